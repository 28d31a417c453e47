import { squeeze } from "../panel/rules/quotes.ts";
import type { Dismissal, FindingMark } from "./types.ts";

/** The share of their words that two titles must have in common to be one finding, with and without one quote. */
const OVERLAP = { sameQuote: 0.4, otherQuote: 0.8 };

/** The dismissal that covers a finding, if any. The quote alone is not enough: one line can have two faults. */
export function dismissalOf(finding: FindingMark & { file: string }, dismissals: Dismissal[]): Dismissal | undefined {
  const words = wordsOf(finding.title);
  return dismissals.find(({ file, title, quote }) => {
    if (file !== finding.file) return false;
    const [a, b, other] = [squeeze(quote), squeeze(finding.quote), wordsOf(title)];
    const overlap = words.intersection(other).size / words.union(other).size;
    return overlap >= (a && b && (a.includes(b) || b.includes(a)) ? OVERLAP.sameQuote : OVERLAP.otherQuote);
  });
}

function wordsOf(title: string): Set<string> {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.filter((word) => !/^(?:an?|the|is|are|of|in|on|to)$/.test(word)));
}
