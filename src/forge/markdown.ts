import { type Fence, readMarkdown } from "../base/markdown.ts";

export interface Line {
  /** With its line end. */
  text: string;
  offset: number;
  /** Whether it opens, closes or lies in a code fence. */
  fenced: boolean;
}

/** Splits Markdown into lines. `openFence` is the line that would close a fence that the text leaves open. */
export function scanLines(markdown: string): { lines: Line[]; openFence?: string } {
  const { lines, fences } = readMarkdown(markdown);
  const last = fences.at(-1);
  // A fence in a quote needs no closing: the next line without a `>` ends it.
  const isOpen = last && !last.closed && last.end === markdown.length && !last.lead.includes(">");
  return {
    lines: lines.map(({ text, offset, fenced }) => ({ text, offset, fenced })),
    openFence: isOpen ? closingLineOf(last) : undefined,
  };
}

export function closeFence(markdown: string): string {
  const { openFence } = scanLines(markdown);
  return openFence ? `${markdown}\n${openFence}` : markdown;
}

/** Changes each line outside the code fences. */
export function mapUnfenced(markdown: string, change: (line: string) => string): string {
  return readMarkdown(markdown)
    .lines.map(({ text, fenced }) => (fenced ? text : change(text)))
    .join("");
}

function closingLineOf({ nested, lead, marks }: Fence): string {
  return nested ? lead.replace(/\S/g, " ") + marks : marks;
}
