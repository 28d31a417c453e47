import {
  addRound,
  confirm,
  type Dossier,
  describeUnseen,
  isGrave,
  noteReview,
  settle,
  settleAll,
  stands,
  takeStock,
  tryTests,
  voteOnWeakenings,
} from "larch/internal";
import type { ChangedFile, PanelResult, ReviewFinding, ReviewOutcome, Run, WriterReply } from "larch/plugin";
import { fix, type ProofTest } from "./fix.ts";
import lastCommitsPrompt from "./prompts/last-commits.md" with { type: "text" };
import { proveAll } from "./prove.ts";
import { renderFindings } from "./report/text.ts";
import { type Review, reviewRound } from "./round.ts";

type Gaps = "coverage" | "uncovered" | "undecided" | "unplaced" | "unread";

export type Rounds = Pick<ReviewOutcome, "degraded" | "dropped" | "rounds" | "checks"> &
  Required<Pick<ReviewOutcome, Gaps>> & {
    /** What each fixer said. */
    replies: WriterReply[];
  };

/** A review, with the dossier that its findings and all else that it learns go into. */
export interface OpenReview extends Review {
  dossier: Dossier;
  /** Whether the change is only what agents have committed since the last panel. */
  isLast?: boolean;
}

/** Reviews and, with `fix`, fixes and reviews the fix, until the review settles or the rounds are used up. */
export async function holdRounds(run: Run, review: OpenReview, change: ChangedFile[] | undefined): Promise<Rounds> {
  const { input, background, dossier } = review;
  const gaps = { coverage: [], uncovered: [], undecided: [], unplaced: [], unread: [] };
  const all: Rounds = { ...gaps, degraded: [...background.broken], dropped: 0, rounds: 0, replies: [] };
  try {
    await reviewUntilSettled(run, review, change, all);
    if (input.fix || input.tree) await conclude(run.scope("evidence"), review);
    return all;
  } catch (error) {
    // The user may rather mend these by hand than resume. With --json, the envelope has them.
    const isUntold = input.fix && !input.tree && !run.json && dossier.findings.length > 0;
    if (isUntold)
      run.info(`The findings so far. No fix is in your checkout yet.\n\n${renderFindings(dossier.findings)}\n`);
    throw error;
  }
}

/** Adds to `all` as it goes. */
async function reviewUntilSettled(run: Run, review: OpenReview, change: ChangedFile[] | undefined, all: Rounds) {
  const { input, tree, dossier } = review;
  const roundsBefore = dossier.findings.reduce((most, { round }) => Math.max(most, round), 0);
  const tests: ProofTest[] = [];
  const ofRound = (): ReviewFinding[] => dossier.findings.filter(({ round }) => round === roundsBefore + all.rounds);

  for (let files = change; ; ) {
    const round = run.scope(`round-${++all.rounds}`);
    const result = await holdRound(round, review, files, all.rounds > 1);
    dossier.findings = confirm(addRound(dossier.findings, result.findings, roundsBefore + all.rounds));
    addUp(all, result);
    // They were paid for, so the envelope has them even where the fix, or posting them, fails.
    if (!input.tree) run.report({ findings: dossier.findings });

    if (input.prove) {
      const provable = ofRound().filter((finding) => stands(finding) && finding.focus === "correctness");
      const proofs = await proveAll(round.scope("proof"), tree.head, provable);
      for (const finding of provable) finding.proof = proofs.get(finding.id);
    }

    const open = ofRound().filter(({ state }) => state === "open");
    if (!input.fix || open.length === 0) return;
    const before = tree.head;
    const fixed = await fix(round, review, open, tests);
    dossier.findings = dossier.findings.map((finding) => (open.includes(finding) ? settle(finding, fixed) : finding));
    all.replies.push(fixed.reply);
    tests.push(...fixed.tests);
    if (!fixed.checks) return;
    all.checks = fixed.checks;
    dossier.checks = { commit: tree.head, reports: fixed.checks };

    if (!open.some(isGrave)) {
      await takeStock(round, "minor-fix", dossier, tree);
      for (const work of dossier.work) if (work.review === "unseen" && !work.inherited) work.review = "minor";
      return;
    }
    if (all.rounds >= Number(input.rounds)) return;
    files = await (await run.repository()).diff(before, tree.head);
  }
}

/** One round of the panel. Meanwhile, the change's tests are tried without it. */
async function holdRound(
  run: Run,
  review: OpenReview,
  files: ChangedFile[] | undefined,
  isFix: boolean,
): Promise<PanelResult> {
  const { input, subject, tree, dossier, isLast } = review;
  if (input.fix || input.tree) await takeStock(run, "stock", dossier, tree);
  const commit = tree.head;
  const context = isLast ? await describeUnseen(await run.repository(), dossier) : [];
  const extra = isLast
    ? { instructions: lastCommitsPrompt, context }
    : isFix
      ? { checks: dossier.checks?.reports }
      : {};
  const reviewing = reviewRound(run, review, files, dossier.findings, isFix, extra);
  const trying = input.fix && files ? [tryTests(run.scope("tests"), dossier, tree, subject.base)] : [];
  await settleAll<unknown>([reviewing, ...trying]);
  const result = await reviewing;
  noteReview(dossier, { subject: isLast ? "last commits" : isFix ? "fix" : "change", commit }, result, files);
  return result;
}

/** Completes the evidence on the commit that the review ends with. */
async function conclude(run: Run, { input, subject, tree, dossier }: OpenReview): Promise<void> {
  if (input.fix && dossier.checks?.commit !== tree.head) {
    const reports = await run.verify("checks", tree, "", { base: dossier.base ?? subject.base, repair: false });
    dossier.checks = { commit: tree.head, reports };
  }
  await takeStock(run, "stock", dossier, tree);
  if (input.fix && !subject.named) await tryTests(run.scope("tests"), dossier, tree, subject.base);
  await voteOnWeakenings(run.scope("weakened"), dossier, { tree, task: subject.task, size: input.panel });
}

function addUp(all: Rounds, result: PanelResult): void {
  all.degraded.push(...result.degraded);
  all.dropped += result.dropped;
  all.coverage.push(...(result.coverage ?? []));
  all.unplaced.push(...(result.unplaced ?? []));
  for (const key of ["uncovered", "undecided", "unread"] as const)
    all[key] = [...new Set([...all[key], ...(result[key] ?? [])])];
}
