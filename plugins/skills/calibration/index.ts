import {
  LEDGER_ARGS,
  MIN_AGREEMENT,
  measureReviewers,
  measureVoters,
  type ReviewerRow,
  readLedger,
  renderCost,
  type VoterRow,
} from "larch/internal";
import { defineCommand, plural, renderTable } from "larch/plugin";

export default defineCommand({
  name: "calibration",
  description: "Show how often each reviewer's findings are accepted, and how often each voter agrees with the others",
  args: LEDGER_ARGS,

  async run(host, args) {
    // `eval` reviews made-up cases, which say nothing about this repository's panel.
    const runs = (await readLedger(host, args)).filter(({ skill, panels }) => skill !== "eval" && panels.length > 0);
    const [reviewers, voters] = [measureReviewers(runs), measureVoters(runs)];
    const fields = { runs: runs.length, reviewers, voters };
    if (runs.length === 0) {
      return { outcome: "none", message: "No run has held a review.", hint: "`larch review` holds one.", ...fields };
    }
    const flagged = voters.filter((voter) => voter.flagged).length;
    const message = `${plural(runs.length, "run")}, ${plural(reviewers.length, "reviewer")}, ${plural(voters.length, "voter")}, ${flagged} flagged.`;
    const hint =
      flagged > 0
        ? "Read a flagged voter's reasons in `larch report`; `voter` under [roles] names its vendors."
        : undefined;
    const display = [renderReviewers(reviewers), voters.length > 0 && renderVoters(voters), message]
      .filter(Boolean)
      .join("\n\n");
    return { outcome: "reported", message, hint, display, ...fields };
  },
});

function renderReviewers(rows: ReviewerRow[]): string {
  const percent = (share?: number): string => (share === undefined ? "-" : `${Math.round(100 * share)}%`);
  const dollars = (usd: number | null): string => renderCost({ usd, known_usd: usd ?? 0 });
  return renderTable([
    ["REVIEWER", "VENDOR", "SCORE", "FINDINGS", "ACCEPTED", "NEUTRAL", "REJECTED", "COST", "PER ACCEPTED"],
    ...rows.map(({ reviewer, vendor, score, findings, accepted, shares, usd, usd_per_accepted }) => [
      reviewer,
      vendor,
      String(score),
      String(findings),
      ...[shares?.accepted, shares?.neutral, shares?.rejected].map(percent),
      dollars(usd),
      accepted > 0 ? dollars(usd_per_accepted) : "-",
    ]),
  ]);
}

function renderVoters(rows: VoterRow[]): string {
  return renderTable([
    ["VOTER", "VENDOR", "VOTES", "AGREEMENT"],
    ...rows.map(({ voter, vendor, votes, agreement, flagged }) => [
      voter,
      vendor,
      String(votes),
      agreement?.toFixed(2) ?? "-",
      flagged ? `flagged: under ${MIN_AGREEMENT.toFixed(2)}` : "",
    ]),
  ]);
}
