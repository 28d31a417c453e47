import type { default as MarkdownIt, StateBlock, Token } from "markdown-it";

/** Deeper blocks are read as plain lines. A quote is one level, and a list with its item two. */
export const MAX_NESTING = 40;
/** Each quote looks ahead over the lines without a `>` that may continue it. Unbounded, that takes quadratic time. */
export const MAX_LOOKS_AHEAD = 10_000;

export interface Blocks {
  tokens: Token[];
  /** The first line that a limit kept from being read in full, counted from 0. */
  doubtFrom: number;
}

type Reading = { looksAhead: number; doubtFrom: number };

let parser: InstanceType<typeof MarkdownIt> | undefined;

/** CommonMark's blocks, without their inline content. HTML is text, so an unclosed tag hides no fence. */
export function parseBlocks(markdown: string): Blocks {
  parser ??= createParser();
  const reading: Reading = { looksAhead: 0, doubtFrom: Number.POSITIVE_INFINITY };
  const tokens = parser.parse(markdown, reading);
  return { tokens, doubtFrom: reading.doubtFrom };
}

function createParser(): InstanceType<typeof MarkdownIt> {
  // Loaded at its first use, since most commands read no Markdown.
  const Parser: typeof MarkdownIt = require("markdown-it");
  // At its own limit of nesting, the parser would skip the rest of the text.
  const made = new Parser("commonmark", { html: false, maxNesting: 2 * MAX_NESTING });
  made.core.ruler.enableOnly(["normalize", "block"]);
  const { ruler } = made.block;
  ruler.disable("reference");
  ruler.before("code", "too_deep", tooDeep);
  ruler.before("lheading", "comment", commentLine, { alt: ["paragraph", "blockquote"] });
  ruler.before("lheading", "too_far", tooFar, { alt: ["blockquote"] });
  return made;
}

function tooDeep(state: StateBlock, line: number): boolean {
  if (state.level <= MAX_NESTING) return false;
  doubt(state, line);
  state.line = line + 1;
  return true;
}

/** A marker's line is no paragraph, so the text after it reads as it does alone. */
function commentLine(state: StateBlock, line: number, _end: number, onlyAsking: boolean): boolean {
  if (!state.src.startsWith("<!--", (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0))) return false;
  if (!onlyAsking) state.line = line + 1;
  return true;
}

function tooFar(state: StateBlock, line: number, _end: number, onlyAsking: boolean): boolean {
  if (!onlyAsking || ++(state.env as Reading).looksAhead <= MAX_LOOKS_AHEAD) return false;
  doubt(state, line);
  return true;
}

function doubt(state: StateBlock, line: number): void {
  const reading = state.env as Reading;
  reading.doubtFrom = Math.min(reading.doubtFrom, line);
}
