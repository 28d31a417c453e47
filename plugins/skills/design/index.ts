import { withPlanTrailers } from "larch/internal";
import { defineSkill, excerpt, LarchError, messageOf, type Result, type Run, redact } from "larch/plugin";
import { createDrafter } from "./draft.ts";
import { planGaps } from "./faults.ts";
import { approvePlan } from "./final-gate.ts";
import { args, type Input, readInput } from "./input.ts";
import { Cancelled, type Job, type Subject, withJob } from "./job.ts";
import { offerSplit } from "./partition.ts";
import { fetchPaused, publishPause } from "./pause.ts";
import { fileOutOfScope, publishPlan, writePlan } from "./publish.ts";
import { reviewPlan } from "./review.ts";
import { settleScope } from "./scope.ts";
import { chooseApproach } from "./sketches.ts";
import { findSubject } from "./subject.ts";
import { createValidator } from "./validate.ts";

export default defineSkill<typeof args, Input>({
  name: "design",
  description: "Turn an issue or an idea into a reviewed plan",
  // Each step leads to a plan that was paid for, or publishes it. One whose meaning changes takes a new name.
  keeps: ["*"],
  args,
  prepare: readInput,
  paused: publishPause,
  fetch: fetchPaused,
  title: ({ issue, idea = "" }) => (issue === undefined ? excerpt(idea, 80) : `#${issue}`),

  async run(run, input) {
    try {
      const subject = await findSubject(run, input);
      run.report({ issue: subject.issue?.number ?? null, issue_title: subject.issue && subject.anchor.split("\n")[0] });
      return await whileMarked(run, subject, () => withJob(run, subject, (job) => design(run, job, input)));
    } catch (error) {
      if (error instanceof Cancelled) return { outcome: "cancelled", message: error.message, plan: error.plan ?? null };
      throw error;
    }
  },
});

async function design(run: Run, opened: Job, input: Input): Promise<Result> {
  const job = await settleScope(run, opened, input);
  const approach = job.hard && !job.request?.plan ? await chooseApproach(run, job) : undefined;
  const drafter = await createDrafter(run, job, approach);
  const validator = createValidator(run, drafter);
  const draft = await validator.mend(await drafter.draft());
  const review = await reviewPlan(run, input, { drafter, validator }, draft);

  const split = await offerSplit(run, job, input, review.plan);
  const { issue } = job;
  if (split) {
    if (issue) await fileOutOfScope(run, issue.number, review.findings);
    return split;
  }

  const approved = input["skip-approve"] ? review.plan : await approvePlan(run, { drafter, validator }, review);
  const status = approved.trim() === review.plan.trim() ? review.status : "changed-since";
  const plan = withPlanTrailers(approved, { review_status: status, rounds_completed: review.rounds });
  await run.step("gaps", () => {
    for (const gap of planGaps(plan)) run.warn(gap);
  });
  const result = {
    outcome: "designed",
    complexity: job.hard ? "hard" : "simple",
    review_status: status,
    findings: review.findings,
    degraded: [...(approach?.degraded ?? []), ...review.degraded],
    overridden: validator.overridden,
  };
  if (!issue) {
    const out = input.out ?? "";
    await writePlan(run, out, plan);
    const hint = `Next: larch implement --plan ${Bun.$.escape(out)}`;
    return { ...result, message: `Wrote the plan to ${out}.`, hint, plan, file: out };
  }
  await publishPlan(run, job, issue.number, plan);
  await fileOutOfScope(run, issue.number, review.findings);
  const hint = `Next: larch implement ${issue.number}`;
  return { ...result, message: `Designed ${issue.url}`, hint, plan: redact(plan) };
}

/** Marks the issue `[DESIGNING]`, and gives it its old prefix back where the run ends without a plan. */
async function whileMarked(run: Run, { issue }: Subject, work: () => Promise<Result>): Promise<Result> {
  if (!issue) return work();
  const { issues } = await run.forge();
  const unmark = () =>
    run.step("unmark", async () => {
      if (!(await issues.get(issue.number)).title.startsWith("[DESIGNING]")) return;
      await issues.setPrefix(issue.number, issue.prefix === "DESIGNING" ? null : (issue.prefix ?? null));
    });
  await run.step("mark", async () => {
    if (issue.prefix === "DESIGNING") run.warn(`#${issue.number} is marked [DESIGNING]: another run may be at it.`);
    await issues.setPrefix(issue.number, "DESIGNING");
  });
  const result = await work().catch(async (error) => {
    const isParked = error instanceof LarchError && (error.outcome === "waiting" || error.outcome === "stalled");
    if (!isParked && !run.signal.aborted) await unmark().catch((failure) => run.warn(messageOf(failure)));
    throw error;
  });
  if (result.outcome !== "designed") await unmark();
  return result;
}
