import { addRound, isGrave, stands } from "larch/internal";
import type { ChangedFile, ReviewFinding, ReviewOutcome, Run, WriterReply } from "larch/plugin";
import { type Fix, fix, type ProofTest } from "./fix.ts";
import { proveAll } from "./prove.ts";
import { renderFindings } from "./report/text.ts";
import { type Review, reviewRound } from "./round.ts";

export type Rounds = Pick<ReviewOutcome, "findings" | "degraded" | "dropped" | "rounds" | "checks"> & {
  /** What each fixer said. */
  replies: WriterReply[];
};

const UNREVIEWED = "The fixer worked on it, but no round was left to review that fix.";

/** Reviews and, with `fix`, fixes and reviews the fix, until the review settles or the rounds are used up. */
export async function holdRounds(run: Run, review: Review, change: ChangedFile[] | undefined): Promise<Rounds> {
  const { input, background } = review;
  // This review looks at the fixes that the earlier one could not, and raises again what they missed.
  const earlier = (input.earlier ?? []).map(
    (one): ReviewFinding => (one.note === UNREVIEWED ? { ...one, state: "fixed", note: undefined } : one),
  );

  const all: Rounds = { findings: earlier, degraded: [...background.broken], dropped: 0, rounds: 0, replies: [] };
  try {
    return await reviewUntilSettled(run, review, change, all);
  } catch (error) {
    // The user may rather mend these by hand than resume. With --json, the envelope has them.
    const isUntold = input.fix && !input.tree && !run.json && all.findings.length > 0;
    if (isUntold) run.info(`The findings so far. No fix is in your checkout yet.\n\n${renderFindings(all.findings)}\n`);
    throw error;
  }
}

/** Adds to `all` as it goes. */
async function reviewUntilSettled(
  run: Run,
  review: Review,
  change: ChangedFile[] | undefined,
  all: Rounds,
): Promise<Rounds> {
  const { input, tree } = review;
  const roundsBefore = all.findings.reduce((most, { round }) => Math.max(most, round), 0);
  const tests: ProofTest[] = [];
  const ofRound = (): ReviewFinding[] => all.findings.filter(({ round }) => round === roundsBefore + all.rounds);

  for (let files = change; ; ) {
    const round = run.scope(`round-${++all.rounds}`);
    const { findings, degraded, dropped } = await reviewRound(round, review, files, all.findings, all.rounds > 1);
    all.findings = addRound(all.findings, findings, roundsBefore + all.rounds);
    all.degraded.push(...degraded);
    all.dropped += dropped;
    // They were paid for, so the envelope has them even where the fix, or posting them, fails.
    if (!input.tree) run.report({ findings: all.findings });

    if (input.prove) {
      const provable = ofRound().filter((finding) => stands(finding) && finding.focus === "correctness");
      const proofs = await proveAll(round.scope("proof"), tree.head, provable);
      for (const finding of provable) finding.proof = proofs.get(finding.id);
    }

    const open = ofRound().filter(({ state }) => state === "open");
    if (!input.fix || open.length === 0) return all;
    const before = tree.head;
    const fixed = await fix(round, review, open, tests);
    const isLast = all.rounds >= Number(input.rounds);
    for (const finding of open) Object.assign(finding, settle(finding, fixed, isLast));
    all.checks = fixed.checks ?? all.checks;
    all.replies.push(fixed.reply);
    tests.push(...fixed.tests);

    if (isLast || !fixed.checks || !open.some(isGrave)) return all;
    files = await (await run.repository()).diff(before, tree.head);
  }
}

/** For a blocker or a major finding the fixer's word is not enough: it takes a later round, or a proof that passes. */
function settle(finding: ReviewFinding, { left, tests }: Fix, isLast: boolean): Partial<ReviewFinding> {
  if (left.has(finding.id)) return { note: left.get(finding.id) };
  const isUnconfirmed = isLast && isGrave(finding) && !tests.some(({ id }) => id === finding.id);
  return isUnconfirmed ? { note: UNREVIEWED } : { state: "fixed" };
}
