import { LarchError } from "larch/plugin";
import { type Heading, type Outline, outlineOf } from "./outline.ts";
import type { Draft } from "./types.ts";

const HINT = "Open each issue with a heading of one level, such as `## Title`, and use deeper ones inside it.";

/** What issue templates call the parts of one issue. */
const PART_TITLE =
  /^(summary|description|context|background|problem|proposal|details|notes|environment|steps( to reproduce)?|reproduction|acceptance criteria|(expected|actual)( behaviou?r| results?)?):?$/i;

/** Each heading of the first one's level opens an issue. Where that would plainly not be what was meant, it throws. */
export function parseBatch(markdown: string): { drafts: Draft[]; preamble: string } {
  const outline = outlineOf(markdown);
  const ownTitle = findOwnTitle(outline.headings);
  const headings = outline.headings.slice(ownTitle ? 1 : 0);
  const [first] = headings;
  if (!first) throw new LarchError("BAD_BATCH", "The batch has no heading, and so no issue.", HINT);
  const openings = headings.filter(({ level }) => level <= first.level);
  requireWellFormed(outline, openings, first);

  const between = (from: number, to?: number): string => outline.lines.slice(from, to).join("");
  const titles = withoutNumbering(openings.map(({ title }) => title.replace(/^\*\*([^*]+)\*\*$/, "$1")));
  const drafts = openings.map(({ end }, index) => ({
    title: titles[index] ?? "",
    body: trimBody(between(end, openings[index + 1]?.at)),
  }));
  requireIssues(drafts, headings, first);
  const preamble = ownTitle ? between(0, ownTitle.at) + between(ownTitle.end, first.at) : between(0, first.at);
  return { drafts, preamble: trimBody(preamble).trim() };
}

/** A lone `#` heading above others, unless those are the parts of one issue. */
function findOwnTitle([top, ...rest]: Heading[]): Heading | undefined {
  const isLone = top?.level === 1 && rest.every(({ level }) => level > 1);
  return isLone && rest.some(({ title }) => !PART_TITLE.test(title)) ? top : undefined;
}

function requireWellFormed({ lines, prose }: Outline, openings: Heading[], first: Heading): void {
  for (const { level, title, at } of openings) {
    if (level < first.level) throw badHeading(at, `is of a higher level than that on line ${first.at + 1}`);
    if (!title) throw badHeading(at, "is empty");
  }
  // One `#` before a word is as likely a tag or an issue's number.
  const joined = new RegExp(`^#{${Math.max(first.level, 2)}}[^#\\s]`);
  const stray = prose.find((at) => joined.test(lines[at] ?? ""));
  if (stray !== undefined) throw badHeading(stray, "has no space after its # signs");
}

/** Nobody wants an issue called "TODO" or "High priority". */
function requireIssues(drafts: Draft[], headings: Heading[], first: Heading): void {
  const deeper = headings.filter(({ level }) => level > first.level).map(({ title }) => title);
  const areParts = deeper.some((title) => PART_TITLE.test(title)) || new Set(deeper).size < deeper.length;
  if (!areParts && deeper.length > 1 && drafts.every(({ body }) => /^#{2,6} /.test(body))) {
    const hint = "Remove the groups' headings or, where each is one issue, put a line of text under it.";
    throw badHeading(first.at, "has only deeper headings under it, so it may be a group of issues", hint);
  }
  const [{ body = "" } = {}] = drafts;
  if (drafts.length === 1 && first.level === 1 && /^([-*+]|\d+[.)]) /.test(body)) {
    const hint = "Make each item a `## Title` heading, or file the whole as one issue with --body-file.";
    throw badHeading(first.at, "has a list under it, which may be a list of issues", hint);
  }
}

/** The numbers order the file, and would mean nothing on GitHub. */
function withoutNumbering(titles: string[]): string[] {
  const number = /^\d{1,3}[.)] (?=\S)/;
  return titles.every((title) => number.test(title)) ? titles.map((title) => title.replace(number, "")) : titles;
}

/** Without blank lines around it, or the divider before the next issue. */
function trimBody(text: string): string {
  return text
    .trimEnd()
    .replace(/(^|\n)(---+|\*\*\*+|___+)$/, "")
    .trimEnd()
    .replace(/^\s*\n/, "");
}

function badHeading(at: number, fault: string, hint = HINT): LarchError {
  return new LarchError("BAD_BATCH", `The heading on line ${at + 1} of the batch ${fault}.`, hint);
}
