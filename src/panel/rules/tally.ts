import { SEVERITIES, type Severity, type Verdict, type Vote } from "./types.ts";

export function isAtLeast(severity: Severity, threshold: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);
}

/** `voters` counts all who answered, also those who left this vote out: a missing vote is never a yes. */
export function tally(votes: readonly Vote[], voters: number): Verdict {
  const yes = votes.filter(({ vote }) => vote === "yes").length;
  if (yes === 0) return "rejected";
  return yes > voters / 2 ? "accepted" : "neutral";
}

/** What a finding earns each of its authors. */
export function pointsFor({ verdict, votes }: { verdict: Verdict; votes: Pick<Vote, "severity">[] }): number {
  if (votes.length === 0) return 0;
  if (verdict !== "accepted") return verdict === "neutral" ? -0.25 : -1;
  return votes.filter(({ severity }) => isAtLeast(severity, "major")).length > votes.length / 2 ? 2 : 1;
}
