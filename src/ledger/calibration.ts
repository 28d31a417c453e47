import { sumUsage } from "../agent/usage.ts";
import { pointsFor } from "../panel/rules/tally.ts";
import type { Verdict } from "../panel/rules/types.ts";
import type { LedgerCall, LedgerPanel, LedgerRun } from "./types.ts";

export const MIN_AGREEMENT = 0.5;
const MIN_VOTES = 20;

export interface ReviewerRow extends Record<Verdict, number> {
  reviewer: string;
  vendor: string;
  reviews: number;
  findings: number;
  score: number;
  /** Of `findings`; null where there are none. */
  shares: Record<Verdict, number> | null;
  usd: number | null;
  usd_per_accepted: number | null;
}

export interface VoterRow {
  voter: string;
  vendor: string;
  /** Only votes on findings that another voter also judged. */
  votes: number;
  agreement: number | null;
  flagged: boolean;
}

type Tally = LedgerPanel["findings"][number];
type Seat = { reviewer: string; vendor: string; reviews: number; calls: Set<LedgerCall[]>; findings: Set<Tally> };

/** Best first. A finding that several reviewers raised counts for each; one that got no vote counts for nobody. */
export function measureReviewers(runs: LedgerRun[]): ReviewerRow[] {
  const seats = new Map<string, Seat>();
  const seatOf = ({ reviewer, vendor }: Pick<Seat, "reviewer" | "vendor">): Seat =>
    seats.getOrInsertComputed(`${reviewer}\n${vendor}`, () => ({
      reviewer,
      vendor,
      reviews: 0,
      calls: new Set(),
      findings: new Set(),
    }));
  for (const run of runs) {
    const attempts = Map.groupBy(run.calls, ({ key }) => key);
    for (const { reviewers, findings } of run.panels) {
      for (const reviewer of reviewers) {
        seatOf(reviewer).reviews++;
        seatOf(reviewer).calls.add(attempts.get(reviewer.call) ?? []);
      }
      for (const finding of findings.filter(({ votes }) => votes.length > 0)) {
        for (const author of finding.authors) seatOf(author).findings.add(finding);
      }
    }
  }
  return [...seats.values()].map(reviewerRow).sort((a, b) => b.score - a.score || a.reviewer.localeCompare(b.reviewer));
}

/**
 * Lowest agreement first. A vote agrees where at least half of the others cast the same one. Counting pairs would
 * let one contrary voter drag the other two down to the threshold.
 */
export function measureVoters(runs: LedgerRun[]): VoterRow[] {
  const voters = new Map<string, { voter: string; vendor: string; votes: number; agreed: number }>();
  for (const { votes } of runs.flatMap(({ panels }) => panels.flatMap(({ findings }) => findings))) {
    const sides = Map.groupBy(votes, ({ vote }) => vote);
    for (const { voter, vendor, vote } of votes) {
      const count = voters.getOrInsert(`${voter}\n${vendor}`, { voter, vendor, votes: 0, agreed: 0 });
      if (votes.length === 1) continue;
      count.votes++;
      if ((sides.get(vote)?.length ?? 0) - 1 >= (votes.length - 1) / 2) count.agreed++;
    }
  }
  return [...voters.values()]
    .map(({ agreed, ...row }) => ({
      ...row,
      agreement: row.votes > 0 ? agreed / row.votes : null,
      flagged: row.votes >= MIN_VOTES && agreed / row.votes < MIN_AGREEMENT,
    }))
    .sort((a, b) => (a.agreement ?? 2) - (b.agreement ?? 2) || a.voter.localeCompare(b.voter));
}

function reviewerRow({ reviewer, vendor, reviews, calls, findings }: Seat): ReviewerRow {
  const judged = [...findings];
  const count = (wanted: Verdict): number => judged.filter(({ verdict }) => verdict === wanted).length;
  const [accepted, neutral, rejected, all] = [count("accepted"), count("neutral"), count("rejected"), judged.length];
  const { usd } = sumUsage([...calls].flat());
  return {
    reviewer,
    vendor,
    reviews,
    findings: all,
    accepted,
    neutral,
    rejected,
    shares: all > 0 ? { accepted: accepted / all, neutral: neutral / all, rejected: rejected / all } : null,
    score: judged.reduce((sum, finding) => sum + pointsFor(finding), 0),
    usd,
    usd_per_accepted: usd !== null && accepted > 0 ? Number((usd / accepted).toFixed(8)) : null,
  };
}
