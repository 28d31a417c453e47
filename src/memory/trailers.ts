import { redact } from "../safety/redact.ts";
import { idOf, isDecisionId, oneLine, parseRejected, unique, uniqueById } from "./decision.ts";
import { CONFIDENCES, type Decision, type Rejected } from "./types.ts";

export type TrailerRecord = Pick<Decision, "id" | "intent" | "constraints" | "rejected" | "confidence" | "supersedes">;

const TRAILER = /^([A-Za-z][A-Za-z0-9-]*):(.*)$/s;
const OWN_TRAILER = /^(?:Lore-id|Constraint|Rejected|Confidence|Supersedes):/i;
/** What `git cherry-pick -x` and GitHub's squash put among trailers. */
const FILLER = /^(?:\(cherry picked from commit \w+\)|-{3,})$/;
/** commitlint's stock limit. */
const MAX_LINE = 100;

/** A quick test, true of each message that has a record. */
export function namesLoreId(message: string): boolean {
  return /^(?: {4})?Lore-id:/im.test(message);
}

/**
 * The Lore records of a message. There is one at most, except in a squash that strings several messages together, as
 * GitHub, `git rebase` and `git merge --squash` propose. `malformed` tells of a `Lore-id` that made no record.
 */
export function parseTrailers(message: string): { records: TrailerRecord[]; malformed: boolean } {
  const named = message.match(/^Lore-id:/gim)?.length ?? 0;
  const text = message.replaceAll("\r", "").trimEnd();
  if (named === 0) return { records: quotedIn(text).flatMap(parseSection), malformed: false };
  const whole = named === 1 ? parseSection(text) : [];
  const records = whole.length > 0 ? whole : sectionsOf(text, named > 1).flatMap(parseSection);
  return { records, malformed: records.length < named };
}

/** Gives the message one `Lore-id` and the decisions' trailers. Its other trailers, and its own Lore values, stay. */
export function withDecisionTrailers(message: string, decisions: Decision[]): string {
  if (decisions.length === 0) return message;
  const { records } = parseTrailers(message);
  const replaced = new Set(decisions.flatMap(({ supersedes }) => supersedes));
  const all = [...records, ...uniqueById(decisions)];
  const standing = all.filter(({ id }) => !replaced.has(id));
  const own = [
    `Lore-id: ${records.length === 1 ? records[0]?.id : commitIdOf(decisions)}`,
    ...standing.flatMap(({ constraints }) => constraints.map((text) => `Constraint: ${oneLine(text)}`)),
    ...standing.flatMap(({ rejected }) => rejected.map((item) => `Rejected: ${renderRejected(item)}`)),
    `Confidence: ${CONFIDENCES.find((level) => standing.some(({ confidence }) => confidence === level)) ?? "medium"}`,
    ...[...replaced]
      .filter((id) => isDecisionId(id) && !all.some((one) => one.id === id))
      .map((id) => `Supersedes: ${id}`),
  ];
  const [subject = "", ...paragraphs] = message.replaceAll("\r", "").trimEnd().split("\n\n");
  const last = isTrailerBlock(paragraphs.at(-1) ?? "") ? linesOf(paragraphs.pop() ?? "") : [];
  const others = last.filter((line) => !/^Lore-id:/i.test(line) && !(records.length > 0 && OWN_TRAILER.test(line)));
  const body = [subject, ...paragraphs]
    .join("\n\n")
    .replace(/\nLore-id:.*/gi, "")
    .trimEnd();
  return `${body}\n\n${unique([...others, ...own.map(fold)]).join("\n")}\n`;
}

/** A commit with one decision goes by that decision's id, which then means the same with and without the note. */
export function commitIdOf(decisions: { id: string }[]): string {
  const ids = unique(decisions.map(({ id }) => id)).sort();
  return ids.length === 1 && ids[0] && isDecisionId(ids[0]) ? ids[0] : idOf(ids);
}

export function renderRejected({ alternative, reason }: Rejected): string {
  return oneLine(reason ? `${alternative} | ${reason}` : alternative);
}

/** Git's folding: a line that starts with a space goes on. Only a word that no line holds is cut, with a backslash. */
function fold(trailer: string): string {
  // The redactor would not know a secret once it is cut.
  let rest: string = redact(trailer);
  const lines: string[] = [];
  while (rest.length > MAX_LINE) {
    const space = rest.lastIndexOf(" ", MAX_LINE - 2);
    if (space > (lines.length === 0 ? rest.indexOf(" ") : 0)) {
      lines.push(rest.slice(0, space));
      rest = rest.slice(space);
      continue;
    }
    const cut = rest.slice(0, MAX_LINE - 1).isWellFormed() ? MAX_LINE - 1 : MAX_LINE - 2;
    lines.push(`${rest.slice(0, cut)}\\`);
    rest = ` ${rest.slice(cut)}`;
  }
  return [...lines, rest].join("\n");
}

/** Only a line that was cut comes so near to the limit. */
function joinCutWords(trailer: string): string {
  const lines = trailer.split("\n");
  const isCut = (line = ""): boolean => line.length >= MAX_LINE - 1 && line.endsWith("\\");
  const joined = lines.map((line, at) => {
    const start = isCut(lines[at - 1]) ? 1 : 0;
    return isCut(line) && at < lines.length - 1 ? line.slice(start, -1) : `${line.slice(start)}\n`;
  });
  return joined.join("");
}

/** GitHub opens each commit's message with `* `; in git's own squash, only the end of a record shows where one ends. */
function sectionsOf(message: string, several: boolean): string[] {
  const paragraphs = message.split("\n\n");
  const opens = (text: string, at: number): boolean =>
    text.startsWith("* ") || (several && /^Lore-id:/im.test(paragraphs[at - 1] ?? ""));
  return paragraphs.reduce<string[]>((sections, text, at) => {
    sections.push(at === 0 || opens(text, at) ? text : `${sections.pop()}\n\n${text}`);
    return sections;
  }, []);
}

/** The messages that `git merge --squash` quotes, oldest first. */
function quotedIn(message: string): string[] {
  const entries = message.split(/^commit [0-9a-f]{40,}.*\n(?:\w+: .*\n)+\n/m).slice(1);
  const unquoted = (entry: string): string => entry.replace(/^\S.*/gm, "").replace(/^ {4}/gm, "").trimEnd();
  return entries.map(unquoted).reverse();
}

function parseSection(section: string): TrailerRecord[] {
  const [subject = "", ...paragraphs] = section.split(/\n[ \t]*\n+/);
  const closing = paragraphs.slice(paragraphs.findLastIndex((paragraph) => !isTrailerBlock(paragraph)) + 1);
  const block = closing.findLast((paragraph) => /^Lore-id:/im.test(paragraph));
  const intent = oneLine(subject.replace(/^\* /, ""));
  const record: TrailerRecord = { id: "", intent, constraints: [], rejected: [], confidence: "medium", supersedes: [] };
  for (const line of linesOf(block ?? "")) {
    const [, name = "", rest = ""] = TRAILER.exec(joinCutWords(line)) ?? [];
    const [key, value] = [name.toLowerCase(), oneLine(rest.trim())];
    if (!value) continue;
    if (key === "lore-id") record.id = value.toLowerCase();
    else if (key === "constraint") record.constraints.push(value);
    else if (key === "rejected") record.rejected.push(parseRejected(value));
    else if (key === "supersedes") record.supersedes.push(value.toLowerCase());
    else if (key === "confidence")
      record.confidence = CONFIDENCES.find((one) => one === value.toLowerCase()) ?? "medium";
  }
  return isDecisionId(record.id) ? [record] : [];
}

/** Git's rule, near enough: all lines are trailers, or a quarter of them beside one that a tool wrote. */
function isTrailerBlock(paragraph: string): boolean {
  const lines = linesOf(paragraph);
  const trailers = lines.filter((line) => TRAILER.test(line) || FILLER.test(line)).length;
  if (trailers === lines.length) return true;
  return trailers * 4 >= lines.length && /^(?:Lore-id|Signed-off-by):/i.test(paragraph);
}

/** A folded value stays with its line. */
function linesOf(paragraph: string): string[] {
  return paragraph.split(/\n(?![ \t])/);
}
