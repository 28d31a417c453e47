import { failsOn, stands } from "larch/internal";
import { defineSkill, excerpt, plural, publishable, type ReviewOutcome, type Run, redact } from "larch/plugin";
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

export default defineSkill({
  name: "review",
  description: "Have a voting panel review your change, a pull request, or code that you describe",
  keeps: ["subject", "review", "apply", "comment"],
  args,
  prepare,
  title: ({ pull, commit, described }) =>
    pull ? `pull request #${pull}` : excerpt(commit ?? described ?? "the current change", 80),

  async run(run, input) {
    const outcome = await review(run, input);
    if (input.tree) return outcome;
    const { pull, comment } = input;
    const result = {
      ...outcome,
      message: summarise(outcome),
      hint: outcome.findings.some(stands) ? `To overrule the panel: larch dismiss ${run.id} ID "REASON"` : undefined,
      display: render(run, input, outcome),
      exit: failsOn(outcome.findings, input["fail-on"]) ? 1 : 0,
    };
    if (pull === undefined || !comment) return result;

    const posted = await run.step("comment", () => postReview(run, pull, outcome, input["publish-security"]));
    run.info(`Posted ${plural(posted, "new finding")} on pull request #${pull}.`);
    return { ...result, posted };
  },
});

async function review(run: Run, input: Input): Promise<ReviewOutcome> {
  const repository = await run.repository();
  // The vendors are probed and the sandbox is tried while git works. With no change to review, neither is needed.
  const ready = input.tree ? [] : [run.vendorsFor("reviewer"), run.sandbox()];
  const tried = Promise.allSettled(ready);
  // After an upgrade, a tree of the run is reviewed as it is by then. What the user named stays as it was.
  const subject = await run.step(input.tree ? "range" : "subject", () => findSubject(run, input));
  const { base, head, named } = subject;
  const change = named ? undefined : await repository.diff(base, head);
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
  const { replies, ...rounds } = await holdRounds(run, { input, subject, tree, background }, current);

  if (!input.tree && tree.head !== head) {
    await run.step("apply", async () => {
      await repository.applyToCheckout(head, tree.head);
      await keepDecisions(run, replies);
    });
    run.info("The fixes are in your checkout, uncommitted.");
  }
  await finishTidying?.();
  const isClean = rounds.findings.every(({ state, votes }) => state === "declined" && votes.length > 0);
  const seen = replies.flatMap((reply) => reply.out_of_scope);
  return { outcome: isClean ? "clean" : "findings", base, head, files, ...rounds, out_of_scope: seen };
}

function render(run: Run, input: Input, outcome: ReviewOutcome): string {
  if (input.format === "sarif") return renderSarif(outcome, run.version);
  if (input.format === "json") return JSON.stringify(outcome, null, 2);
  // A workflow's log is as public as the pull request.
  const isPublic = input.comment && run.env.GITHUB_ACTIONS === "true";
  const { findings: all } = outcome;
  const findings = isPublic ? publishable(all, { openSecurity: input["publish-security"] }) : all;
  const report = (input.format === "markdown" ? renderMarkdown : renderText)(outcome, findings);
  const rest =
    findings.length < all.length ? "\n\nNot all findings are shown here. Run the review on your machine." : "";
  return isPublic || input.format === "markdown" ? redact(report + rest) : report;
}
