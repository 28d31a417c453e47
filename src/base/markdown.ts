import type { Token } from "markdown-it";
import { parseBlocks } from "./markdown-parser.ts";

export interface MarkdownLine {
  /** With its line end. */
  text: string;
  offset: number;
  /** Whether it opens, closes or lies in a code fence. */
  fenced: boolean;
  /** Whether it lies in a quote, or in a fenced or indented code block. Past a limit of the parser, every line does. */
  quotedOrCode: boolean;
}

export interface Fence {
  /** The backticks or tildes that open it. */
  marks: string;
  /** What stands before them on their line: spaces, list markers and `>`. */
  lead: string;
  /** The first word after them, in lower case. */
  language: string;
  /** Without the fence's indent and the last line end, and with LF line ends. */
  content: string;
  /** The offsets of its first line, of its second, and of the one after its last. */
  start: number;
  contentStart: number;
  end: number;
  closed: boolean;
  /** Whether it lies in a list or a quote. */
  nested: boolean;
}

/** Joined, the lines give the text. */
export function readMarkdown(markdown: string): { lines: MarkdownLine[]; fences: Fence[] } {
  const source = markdown.replace(/^\uFEFF/, "");
  const { tokens, doubtFrom } = parseBlocks(/[\r\n]$/.test(source) ? source : `${source}\n`);
  const lines = Array.from(markdown.matchAll(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g), ({ 0: text, index: offset }, at) => ({
    text,
    offset,
    fenced: false,
    quotedOrCode: at >= doubtFrom,
  }));
  const fences: Fence[] = [];
  for (const token of tokens) {
    if (!token.map || !["fence", "code_block", "blockquote_open"].includes(token.type)) continue;
    const own = lines.slice(...token.map);
    for (const line of own) {
      line.quotedOrCode = true;
      line.fenced ||= token.type === "fence";
    }
    if (token.type === "fence") fences.push(fenceOf(token, own));
  }
  return { lines, fences };
}

/** The text in order: the fences that `counts` picks, and what lies before, between and after them. */
export function splitAtFences(markdown: string, counts: (fence: Fence) => boolean): (string | Fence)[] {
  const fences = readMarkdown(markdown).fences.filter(counts);
  const pieces = fences.flatMap((fence, at) => [markdown.slice(fences[at - 1]?.end ?? 0, fence.start), fence]);
  return [...pieces, markdown.slice(fences.at(-1)?.end ?? 0)];
}

/** For code that a model may have put in a fence. A text that does not begin with one stays as it is. */
export function afterOpeningFence(text: string): string {
  const trimmed = text.trimStart();
  const [fence] = readMarkdown(trimmed.slice(0, trimmed.indexOf("\n") + 1)).fences;
  return fence?.lead === "" ? trimmed.slice(fence.contentStart) : text;
}

function fenceOf({ markup: marks, info, content, level }: Token, lines: MarkdownLine[]): Fence {
  const { text: opening = "", offset: start = 0 } = lines[0] ?? {};
  const contentLines = content.split("\n").length - 1;
  return {
    marks,
    lead: opening.slice(0, opening.indexOf(marks)).replace(/^\uFEFF/, ""),
    language: /\S+/.exec(info)?.[0].toLowerCase() ?? "",
    content: content.slice(0, -1),
    start,
    contentStart: start + opening.length,
    end: lines.reduce((end, { text }) => end + text.length, start),
    closed: lines.length === contentLines + 2,
    nested: level > 0,
  };
}
