import { squeeze } from "./quotes.ts";
import { isAtLeast } from "./tally.ts";
import type { Finding, JudgedFinding } from "./types.ts";

export interface Merged<Author> {
  finding: Finding;
  authors: Author[];
}

const NEAR_LINES = 3;
const ALIKE = 0.5;
const FILLER = new Set("a an and are as at be by for in is it its of on or that the this to when with".split(" "));

/**
 * Joins findings that are in one place and say the same, and orders them by place. It errs towards keeping two: a
 * duplicate costs a vote, but a wrong merge loses a fault.
 */
export function mergeDuplicates<Author>(reports: { finding: Finding; author: Author }[]): Merged<Author>[] {
  const all = [...Map.groupBy(reports, ({ finding }) => finding.file).values()].flatMap((ofFile) => {
    const groups: Merged<Author>[] = [];
    for (const { finding, author } of ofFile) {
      // Two findings of one reviewer are two faults, unless their titles are the same.
      const open = groups.filter((group) => !group.authors.includes(author) || group.finding.title === finding.title);
      const twin = closest(finding, open, (group) => group.finding);
      if (!twin) groups.push({ finding, authors: [author] });
      else
        Object.assign(twin, { finding: join(twin.finding, finding), authors: [...new Set([...twin.authors, author])] });
    }
    return groups;
  });
  return all.sort(({ finding: a }, { finding: b }) => a.file.localeCompare(b.file, "en") || a.line - b.line);
}

/** The finding of an earlier round that this one says again. */
export function findRepeated<Earlier extends Finding & Pick<JudgedFinding, "also">>(
  finding: Finding,
  earlier: readonly Earlier[],
): Earlier | undefined {
  const tellings = earlier.flatMap((one) =>
    [one, ...(one.also ?? [])].map((told) => ({ one, told: { ...one, ...told } })),
  );
  return closest(finding, tellings, ({ told }) => told)?.one;
}

export function wasVotedDown({ verdict, votes, undecided }: JudgedFinding): boolean {
  return verdict !== "accepted" && votes.length > 0 && !undecided;
}

/** The graver one speaks for both. The security label, and being in scope, survive. */
function join(a: Finding, b: Finding): Finding {
  const graver = isAtLeast(a.severity, b.severity) ? a : b;
  return {
    ...graver,
    focus: a.focus === "security" || b.focus === "security" ? "security" : graver.focus,
    scope: a.scope === "in" || b.scope === "in" ? "in" : "out",
  };
}

/** Of equally close items, the last. */
function closest<Item>(finding: Finding, items: readonly Item[], pick: (item: Item) => Finding): Item | undefined {
  let best: Item | undefined;
  let most = ALIKE;
  for (const item of items) {
    const other = pick(item);
    const likeness = samePlace(finding, other) ? overlap(finding.title, other.title) : 0;
    if (likeness >= most) [best, most] = [item, likeness];
  }
  return best;
}

/** Between rounds lines move, so there the same quote is the same place. */
function samePlace(a: Finding, b: Finding): boolean {
  if (a.file !== b.file) return false;
  return Math.abs(a.line - b.line) <= NEAR_LINES || ("verdict" in b && squeeze(a.quote) === squeeze(b.quote));
}

function overlap(a: string, b: string): number {
  if (a === b) return 1;
  const [left, right] = [wordsOf(a), wordsOf(b)];
  return left.intersection(right).size / Math.max(1, left.union(right).size);
}

function wordsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  return new Set(words.filter((word) => !FILLER.has(word)).map((word) => word.replace(/(?<=\w{3})s$/, "")));
}
