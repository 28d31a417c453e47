import {
  branchName,
  closedIssue,
  findRoute,
  NEEDS_PERSON,
  publishDiagram,
  type Route,
  slugify,
  stalledBy,
} from "larch/internal";
import {
  excerpt,
  type Forge,
  type Issue,
  LarchError,
  type Result,
  type Run,
  redact,
  refusal,
  stalled,
  type Tree,
  untrusted,
} from "larch/plugin";
import { type Admitted, admit, admitNext, readBlockers, readPlan } from "./admission.ts";
import { auditPlan, auditRefusal, explainAudit } from "./audit.ts";
import { build } from "./build.ts";
import { ship } from "./shipping.ts";
import { summarise } from "./summary.ts";
import { createTracker, SILENT, type Tracker, takenBy } from "./tracking.ts";
import { openTree } from "./tree.ts";
import type { IssueTask, Task } from "./types.ts";

interface Job extends Route {
  issue: Admitted;
  tracker: Tracker;
}

/** Admit, claim, audit, build, ship. Wherever the run stops, the issue shows it. */
export async function implementIssue(run: Run, given: Task, wanted: IssueTask): Promise<Result> {
  const route = await findRoute(await run.forge(), wanted.flags, { pushes: Boolean(given.ship) });
  const isTracked = Boolean(given.ship) && (await route.target.info()).canPush !== false;
  if (wanted.design && wanted.number) await design(run, route.target, wanted.number, given);
  const { isResumed, ...taken } = await take(run, route.target, wanted, isTracked);
  const job = { ...route, ...taken };
  const { target, issue, tracker } = job;
  const task = { ...given, ...taskOf(issue, given.branchPattern), drawFlow: isTracked };
  run.report({ issue: issue.number, issue_title: issue.title });
  run.info(`Issue #${issue.number}: ${excerpt(issue.title, 100)}`);

  try {
    const tree = await openTree(run, task, route);
    if (isResumed) await rejoin(job, tree);
    const audit = issue.skipped ? undefined : await auditPlan(run, tree, untrusted("issue and plan", task.text));
    if (audit && audit.verdict !== "ready") {
      if (isTracked) await run.step("explain", () => explainAudit(run, target, issue.number, audit));
      // With [DESIGNED], `--next` would pay for the audit of an obsolete issue again and again.
      await tracker.release(audit.verdict === "obsolete" ? "STALLED" : "DESIGNED");
      await run.discard(tree, { branch: true });
      throw auditRefusal(issue.number, audit);
    }

    const built = await build(run, tree, task);
    if (!task.ship) return summarise(run, tree, built);
    const notes = [...forcedNote(issue), ...(await noticeEdits(run, job))];
    await run.step("diagram", async () => {
      const faults = built.diagram ? await publishDiagram(target, issue.number, "Code Flow", built.diagram) : [];
      if (faults.length > 0) run.warn(`The coder's diagram is left out. ${faults[0]}`);
    });
    await run.step("show-shipping", () => tracker.show("written and reviewed, and on its way through CI."));
    const result = await ship(run, tree, { task, built, notes, closes: issue.number });
    await tracker.show(`${result.outcome} ${result.pull_request}`);
    return result;
  } catch (error) {
    await tracker.showStop(error);
    throw error;
  }
}

async function design(run: Run, forge: Forge, number: number, { panel, rounds, issue }: Task): Promise<void> {
  // An issue that a plan would not make admissible is refused before the plan is paid for.
  await run.step("admit-for-design", async () => void (await admit(forge, number, true)));
  const { outcome, message = "" } = await run.skill("design", {
    issue: number,
    panel,
    rounds,
    "skip-approve": issue?.skipApprove,
  });
  if (outcome === "designed") return;
  const hint =
    outcome === "split" ? "Take its parts with `larch implement --next`." : "Run it again when you want a plan.";
  throw refusal("NOT_DESIGNED", `#${number} has no plan to implement. ${message}`.trim(), hint);
}

/** Under `--next`, a run that loses the race for one issue goes on to another. */
async function take(
  run: Run,
  forge: Forge,
  { number, force, flags }: IssueTask,
  isTracked: boolean,
): Promise<Pick<Job, "issue" | "tracker"> & { isResumed: boolean }> {
  for (const lost: number[] = []; ; ) {
    let isResumed = true;
    const attempt = lost.length === 0 ? run : run.scope(`try-${lost.length + 1}`);
    const issue = await attempt.step("admit", () => {
      isResumed = false;
      return number === undefined ? admitNext(forge, lost) : admit(forge, number, force);
    });
    const tracker = isTracked ? createTracker(run, forge, issue.number, flags.tend) : SILENT;
    const rival = await attempt.step("claim", () => tracker.claim(issue.lapsed));
    if (!rival) return { issue, tracker, isResumed };
    if (number !== undefined) throw takenBy(rival, number);
    lost.push(issue.number);
  }
}

function taskOf(
  { number, title, text, discussion, plan }: Admitted,
  pattern?: string,
): Pick<Task, "title" | "text" | "plan" | "branch"> {
  const parts = [`# ${title}`, text, discussion && `# Comments\n\n${discussion}`, plan && `# The plan\n\n${plan}`];
  const branch = branchName(pattern, slugify(redact(title), 40) || "issue", number);
  return { title, text: parts.filter(Boolean).join("\n\n"), plan: plan ?? "", branch };
}

/** A resumed run looks at the issue again before it spends anything, unless only tidying up is left. */
async function rejoin(job: Job, tree: Tree): Promise<void> {
  const { target, home, issue, tracker } = job;
  const [pull] = await target.pulls.from(home.slug, tree.branch ?? "");
  if (pull?.state === "merged" && closedIssue(pull) === issue.number) return;
  await tracker.requireHeld();
  await requireStillWanted(job);
  await tracker.show("resumed.", "IMPLEMENTING");
}

async function requireStillWanted({ target, issue: { number } }: Job): Promise<Issue> {
  const parked = (code: string, cause: string, hint: string): LarchError =>
    stalled({ class: "forge", code, cause, hint });
  const issue = await target.issues.get(number);
  if (issue.state === "closed") throw parked("ISSUE_CLOSED", `#${number} has been closed.`, "To go on, reopen it.");
  const blockers = await readBlockers(target, issue).catch((error) => {
    throw error instanceof LarchError ? stalledBy("forge", error) : error;
  });
  if (blockers) throw parked("ISSUE_BLOCKED", `#${number} is now blocked by ${blockers}.`, "Finish that first.");
  return issue;
}

/** Before the first push. A new plan parks the run; other edits are only told. */
async function noticeEdits(run: Run, job: Job): Promise<string[]> {
  const { number, plan, text } = job.issue;
  const edited = await run.step("edits", async () => {
    const now = await readPlan(job.target, await requireStillWanted(job));
    if (now.text !== text) run.warn(`#${number} was edited during the run, which followed its earlier text.`);
    return now.plan !== plan ? "plan" : now.text !== text ? "text" : null;
  });
  if (edited === "plan") {
    const cause = `The plan of #${number} changed during the run. The branch follows the earlier one.`;
    const hint = "Resuming ships it as it is. To start anew, mark the issue [DESIGNED] again.";
    await run.stall("plan-edited", { class: NEEDS_PERSON, code: "PLAN_CHANGED", cause, hint });
  }
  return edited
    ? [`> The issue's ${edited} was edited after this work began. The change follows the earlier version.`]
    : [];
}

function forcedNote({ skipped }: Admitted): string[] {
  const lacks = skipped?.length ? `the issue had ${skipped.join(" and ")}, and ` : "";
  return skipped ? [`> Started with \`--force\`: ${lacks}the plan audit was skipped.`] : [];
}
