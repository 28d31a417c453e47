import { isAtLeast } from "./tally.ts";
import type { JudgedFinding, ReviewFinding, Severity } from "./types.ts";

/** Adds a round's findings. One that was raised again, and not voted down, gives way to its repeat. */
export function addRound(earlier: ReviewFinding[], judged: JudgedFinding[], round: number): ReviewFinding[] {
  const fresh = judged.map((finding): ReviewFinding => {
    const before = earlier.find(({ id }) => id === finding.repeats);
    const isUnsettled = finding.votes.length === 0 || finding.undecided === true;
    const stands = finding.verdict === "accepted" || (before !== undefined && isUnsettled);
    if (!stands) return { ...finding, round, state: "declined" };
    if (!before) return { ...finding, round, state: finding.scope === "in" ? "open" : "deferred" };
    // Seen from the fix alone, a fault that the fix missed looks older than the change. It keeps its scope and label.
    const scope = before.scope === "in" ? "in" : finding.scope;
    const focus = before.focus === "security" ? "security" : finding.focus;
    const { votes, severity } = finding.verdict === "accepted" ? finding : before;
    const state = scope === "in" ? "open" : "deferred";
    return { ...finding, scope, focus, votes, severity, verdict: "accepted", round, state };
  });
  const replaced = new Set(fresh.filter(({ state }) => state !== "declined").map(({ repeats }) => repeats));
  return [...earlier.filter(({ id }) => !replaced.has(id)), ...fresh];
}

/** The findings that the fixer's summary says it left alone, with its reasons. */
export function leftAlone(summary: string): Map<string, string> {
  const lines = summary.matchAll(
    /\bnot fixed[\s:*`]*((?:F\d+\b(?:[\s,*`]|and\b)*)+)[:\-–— ]*(.*?)(?=\bnot fixed|$)/gim,
  );
  return new Map(
    [...lines].flatMap(([, ids = "", reason = ""]) =>
      (ids.toUpperCase().match(/F\d+/g) ?? []).map((id): [string, string] => [id, reason.trim()]),
    ),
  );
}

export function isGrave({ severity }: { severity: Severity }): boolean {
  return isAtLeast(severity, "major");
}

/** Accepted, and not fixed since. */
export function stands({ state }: ReviewFinding): boolean {
  return state === "open" || state === "deferred";
}

export function failsOn(findings: ReviewFinding[], threshold?: Severity): boolean {
  return threshold !== undefined && findings.some((one) => stands(one) && isAtLeast(one.severity, threshold));
}
