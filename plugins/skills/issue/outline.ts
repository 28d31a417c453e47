import { scanLines } from "larch/internal";
import { LarchError } from "larch/plugin";

export interface Heading {
  level: number;
  title: string;
  /** Its first line, and the one after its last, as indices. */
  at: number;
  end: number;
}

export interface Outline {
  /** With their line ends. Front matter is blanked. */
  lines: string[];
  headings: Heading[];
  /** The indices of the lines that are neither code nor a comment. */
  prose: number[];
}

const FRONT_MATTER = /^---\n[\w-]+:.*\n(?:.+\n)*?---\n/;

/** The headings that a reader of the rendered Markdown would see. */
export function outlineOf(markdown: string): Outline {
  const scanned = scanLines(markdown.replace(FRONT_MATTER, (block) => block.replace(/.+/g, "")));
  if (scanned.openFence) {
    const message = "The batch has a code fence that is never closed.";
    throw new LarchError(
      "BAD_BATCH",
      message,
      `Close it with ${scanned.openFence.trim()}, and give each fence its own line.`,
    );
  }
  const lines = scanned.lines.map(({ text }) => text);
  const prose: number[] = [];
  let commentAt: number | undefined;
  for (const [at, { text, fenced }] of scanned.lines.entries()) {
    if (!fenced && /^ {0,3}<!--/.test(text)) commentAt ??= at;
    if (!fenced && commentAt === undefined) prose.push(at);
    if (text.includes("-->")) commentAt = undefined;
  }
  if (commentAt !== undefined) {
    const message = `The comment on line ${commentAt + 1} of the batch is never closed.`;
    throw new LarchError("BAD_BATCH", message, "Close it with -->.");
  }
  const marked = prose.flatMap((at) => markedHeading(lines, at));
  const underlined = prose.flatMap((at) => underlinedHeading(lines, at));
  // Beside headings with # signs, dashes under a line are meant as a divider.
  const counted = underlined.filter(({ level }) => level === 1 || marked.length === 0);
  return { lines, prose, headings: [...marked, ...counted].sort((a, b) => a.at - b.at) };
}

function markedHeading(lines: string[], at: number): Heading[] {
  const [, marks, rest = ""] = /^ {0,3}(#{1,6})(?=\s|$)(.*)/s.exec(lines[at] ?? "") ?? [];
  const title = rest.replace(/\s+/g, " ").replace(/ #+ ?$/, "");
  return marks ? [{ level: marks.length, title: title.trim(), at, end: at + 1 }] : [];
}

function underlinedHeading(lines: string[], at: number): Heading[] {
  const [above = "", text = "", below = ""] = [lines[at - 1], lines[at], lines[at + 1]];
  const rule = /^(={3,}|-{3,})\s*$/.exec(below)?.[1];
  if (!rule || above.trim() || !/^(?![-*+] )[^\s#>|]/.test(text)) return [];
  return [{ level: rule.startsWith("=") ? 1 : 2, title: text.trim(), at, end: at + 2 }];
}
