import {
  type Dossier,
  diffOfWork,
  type EvidenceRecord,
  emptyDossier,
  failsOn,
  leadWithDoubts,
  NO_EVIDENCE,
  renderEvidenceMarkdown,
  renderEvidenceText,
  reportEvidence,
  stands,
  unseenWork,
  weigh,
  withEvidence,
} from "larch/internal";
import {
  defineSkill,
  excerpt,
  isAtLeast,
  plural,
  publishable,
  type ReviewOutcome,
  type Run,
  redact,
  type Severity,
} from "larch/plugin";
import { readBackground } from "./background.ts";
import { keepDecisions } from "./fix.ts";
import { args, type Input, prepare } from "./input.ts";
import { postReview } from "./pull-request.ts";
import { renderMarkdown } from "./report/markdown.ts";
import { renderSarif } from "./report/sarif.ts";
import { summarise } from "./report/summary.ts";
import { renderText } from "./report/text.ts";
import { holdRounds } from "./rounds.ts";
import { tidyAlongside } from "./snapshots.ts";
import { findSubject } from "./subject.ts";

/** What the other built-in skills add to the input. */
interface Request extends Input {
  /** It is added to in place, and returned too, since a finished skill does not run again on a resume. */
  dossier?: Dossier;
  /** Reviews only the agents' work in the dossier that no panel has seen. */
  unseen?: boolean;
}

export default defineSkill({
  name: "review",
  description: "Have a voting panel review your change, a pull request, or code that you describe",
  revision: 2,
  keeps: ["subject", "review", "apply", "comment"],
  args,
  prepare,
  title: ({ pull, commit, described }) =>
    pull ? `pull request #${pull}` : excerpt(commit ?? described ?? "the current change", 80),

  async run(run, input: Request) {
    const { dossier = { ...emptyDossier(), findings: input.earlier ?? [] } } = input;
    if (input.fix && !input.tree) run.report({ evidence: NO_EVIDENCE });
    const outcome = await review(run, input, dossier);
    if (input.tree) return { ...outcome, dossier };
    const judged = input.fix && dossier.commit ? reportEvidence(run, dossier, dossier.commit) : undefined;
    const { pull, comment } = input;
    const result = {
      ...outcome,
      message: judged ? leadWithDoubts(judged.evidence, summarise(outcome)) : summarise(outcome),
      hint: outcome.findings.some(stands) ? `To overrule the panel: larch dismiss ${run.id} ID "REASON"` : undefined,
      display: render(run, input, outcome, judged),
      exit: isFailure(outcome, input["fail-on"]) ? 1 : 0,
    };
    if (pull === undefined || !comment) return result;

    const posted = await run.step("comment", () => postReview(run, pull, outcome, input["publish-security"]));
    run.info(`Posted ${plural(posted, "new finding")} on pull request #${pull}.`);
    return { ...result, posted };
  },
});

async function review(run: Run, input: Request, dossier: Dossier): Promise<ReviewOutcome> {
  const repository = await run.repository();
  // The vendors are probed and the sandbox is tried while git works. With no change to review, neither is needed.
  const ready = input.tree ? [] : [run.vendorsFor("reviewer"), run.sandbox()];
  const tried = Promise.allSettled(ready);
  // After an upgrade, a tree of the run is reviewed as it is by then. What the user named stays as it was.
  const subject = await run.step(input.tree ? "range" : "subject", () => findSubject(run, input));
  const { base, head, named } = subject;
  const change = input.unseen
    ? await diffOfWork(repository, unseenWork(dossier))
    : named
      ? undefined
      : await repository.diff(base, head);
  const files = named ?? change?.map(({ path }) => path) ?? [];
  await tried;
  if (change?.length === 0) {
    return { outcome: "empty", base, head, files, findings: [], degraded: [], dropped: 0, rounds: 0, out_of_scope: [] };
  }

  await run.step("ready", async () => void (await Promise.all(ready)));
  const [tree, background] = await Promise.all([
    input.tree ?? run.snapshot("review", head),
    run.step("context", () => readBackground(run, subject, files)),
  ]);
  const finishTidying = input.tree ? undefined : tidyAlongside(run, tree);
  // After an upgrade, the tree has the fixes that were made before it.
  const current = change && tree.head !== head ? await repository.diff(base, tree.head) : change;
  const hold = () => holdRounds(run, { input, subject, tree, background, dossier, isLast: input.unseen }, current);
  const { replies, ...rounds } = await (input.fix && !input.tree ? withEvidence(run, dossier, tree, hold) : hold());
  if (input.fix && !input.tree) run.report({ evidence: weigh(dossier, tree.head) });

  if (!input.tree && tree.head !== head) {
    await run.step("apply", async () => {
      await repository.applyToCheckout(head, tree.head);
      await keepDecisions(run, replies);
    });
    run.info("The fixes are in your checkout, uncommitted.");
  }
  await finishTidying?.();
  const { findings } = dossier;
  const isClean = findings.every(
    ({ state, votes, undecided }) => state === "declined" && votes.length > 0 && !undecided,
  );
  const seen = replies.flatMap((reply) => reply.out_of_scope);
  return { outcome: isClean ? "clean" : "findings", base, head, files, findings, ...rounds, out_of_scope: seen };
}

/** A grave finding that the panel could not decide or place has not been refuted. */
function isFailure({ findings, unplaced = [] }: ReviewOutcome, threshold?: Severity): boolean {
  const unrefuted = [...findings.filter(({ undecided, state }) => undecided && state === "declined"), ...unplaced];
  const isGraveEnough = threshold !== undefined && unrefuted.some(({ severity }) => isAtLeast(severity, threshold));
  return isGraveEnough || failsOn(findings, threshold);
}

function render(run: Run, input: Input, outcome: ReviewOutcome, judged?: EvidenceRecord): string {
  if (input.format === "sarif") return renderSarif(outcome, run.version);
  if (input.format === "json") return JSON.stringify({ ...outcome, evidence: judged?.evidence }, null, 2);
  // A workflow's log is as public as the pull request.
  const isPublic = input.comment && run.env.GITHUB_ACTIONS === "true";
  const { findings: all } = outcome;
  const findings = isPublic ? publishable(all, { openSecurity: input["publish-security"] }) : all;
  const report = (input.format === "markdown" ? renderMarkdown : renderText)(outcome, findings);
  if (judged && input.format === "markdown") return redact(`${report}\n\n${renderEvidenceMarkdown(judged.rows)}`);
  if (judged) {
    const [body, last] = [report.slice(0, report.lastIndexOf("\n") + 1), summarise(outcome)];
    return `${body}${renderEvidenceText(judged.rows)}\n\n${leadWithDoubts(judged.evidence, last)}`;
  }
  const rest =
    findings.length < all.length ? "\n\nNot all findings are shown here. Run the review on your machine." : "";
  return isPublic || input.format === "markdown" ? redact(report + rest) : report;
}
