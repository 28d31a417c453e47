// One look at a task: what its issue, its pull request and its run now call for.
import { excerpt, sha256 } from "../base/text.ts";
import { openBlockersOf } from "../forge/admission.ts";
import { isForgeFault } from "../forge/faults.ts";
import type { Issue, Pull } from "../forge/types.ts";
import type { RunRecord } from "../store/types.ts";
import { claimIssue } from "./claims.ts";
import { hasLabel, sideOf, threadOf, type Watcher } from "./context.ts";
import { cancel, drop, end, finishMerged, finishReview, stop } from "./endings.ts";
import { questionOf, renderQuestion } from "./questions.ts";
import { backOff, type Remedy, remedyFor } from "./remedy.ts";
import { halt, isOverBudget, readRun, requeue } from "./runs.ts";
import type { Task } from "./state.ts";
import type { Status } from "./types.ts";
import { vetLabel, vetWording } from "./vetting.ts";

const READY: Status = { state: "ready", detail: "" };
const OVER_BUDGET: Status = { state: "held", detail: "the daily budget is spent" };
/** A pull request that has changed at so many looks in a row is resumed less and less often. */
const FREE_TRIES = 8;

/** `listed` is the issue, where the last poll found it open and labelled. */
export async function settle(watcher: Watcher, task: Task, listed: Issue | undefined): Promise<Status> {
  const { forge, turns, pollMs } = watcher;
  const turn = turns.get(task.key);
  const record = await readRun(watcher, task);
  const remedy: Remedy = turn ? { by: "itself" } : remedyFor(record, task, pollMs);
  if (task.kind === "review") {
    const isOver = remedy.by === "nothing" || remedy.by === "person";
    return isOver ? finishReview(watcher, task, record) : apply(watcher, task, record, remedy, {});
  }

  if (!turn && record?.state === "done" && record.envelope?.outcome === "merged")
    return finishMerged(watcher, task, record);
  const issue = listed ?? (await findIssue(watcher, task, record));
  if (!issue) return turn ? { state: "running", detail: "stopping" } : end(watcher, task, "The issue is gone.");
  if (!task.isClaimed && !(await claimIssue(watcher, task.number))) return drop(watcher, task);
  task.isClaimed = true;
  if (task.isCancelled) return cancel(watcher, task, record, "It was cancelled by a comment.");
  if (!hasLabel(watcher, issue)) return stop(watcher, task, record, "The label is off.");

  const isParked = remedy.by !== "itself" && remedy.by !== "slot";
  const pull = task.pull && (isParked || issue.state === "closed") ? await forge.pulls.get(task.pull) : undefined;
  if (pull?.state === "closed") return cancel(watcher, task, record, `#${pull.number} was closed without a merge.`);
  if (pull?.state === "merged") {
    const canFinish = remedy.by !== "person" && remedy.by !== "nothing" && remedy.by !== "ci";
    return canFinish ? apply(watcher, task, record, remedy, { issue, pull }) : finishMerged(watcher, task, record);
  }
  if (issue.state === "closed") return stop(watcher, task, record, "The issue is closed.");

  // The label may have been set anew between two polls, which vouches for the wording of that moment.
  const labelledAt = task.edited && (await vetLabel(watcher, task.number));
  if (typeof labelledAt === "number" && labelledAt > task.labelledAt)
    Object.assign(task, { labelledAt, vetted: undefined, edited: undefined });
  // The run writes its plan a moment before it vouches for it.
  await vetWording(forge, task, issue, { withPlan: remedy.by !== "itself" });
  if (!task.edited) return apply(watcher, task, record, remedy, { issue, pull });
  await halt(watcher, task, record);
  return ask(watcher, task, record);
}

async function findIssue(watcher: Watcher, task: Task, record?: RunRecord): Promise<Issue | undefined> {
  return watcher.forge.issues.get(task.number).catch(async (error) => {
    if (!isForgeFault(error, "not_found")) throw error;
    return void (await halt(watcher, task, record));
  });
}

async function apply(
  watcher: Watcher,
  task: Task,
  record: RunRecord | undefined,
  remedy: Remedy,
  { issue, pull }: { issue?: Issue; pull?: Pull },
): Promise<Status> {
  const goOn = async (changes: Partial<Task> = {}): Promise<Status> => {
    if (record?.envelope && record.state !== "interrupted") await requeue(watcher, record);
    Object.assign(task, { fault: undefined, isPaused: false, ...changes });
    return task.isInFleet && record ? { state: "running", detail: "in the fleet's queue" } : READY;
  };

  switch (remedy.by) {
    case "slot":
      return task.isInFleet && isOverBudget(watcher) ? OVER_BUDGET : READY;
    case "itself":
      // A fleet's workers do not ask this watcher before a call.
      if (task.isInFleet && isOverBudget(watcher)) await halt(watcher, task, record);
      return { state: "running", detail: record?.state === "queued" && task.isInFleet ? "in the fleet's queue" : "" };
    case "nothing":
      return { state: "waiting", detail: "for a person to merge or close its pull request" };
    case "budget":
      return isOverBudget(watcher) ? OVER_BUDGET : goOn();
    case "time": {
      if (Date.now() >= remedy.at) return goOn({ tries: task.tries + (remedy.isQuota ? 0 : 1) });
      const cause = task.fault?.code ?? record?.envelope?.error_code;
      return { state: "held", detail: `${cause}, until ${new Date(remedy.at).toISOString()}` };
    }
    case "blockers": {
      const blockers = issue ? await openBlockersOf(watcher.forge, issue) : [];
      if (blockers.length > 0) return { state: "held", detail: `blocked by ${blockers.join(", ")}` };
      return isDue(watcher, task, record) ? goOn({ tries: task.tries + 1 }) : { state: "held", detail: "backing off" };
    }
    case "person":
      return ask(watcher, task, record);
    case "ci": {
      const checks = pull ? await watcher.forge.checks.on(pull.head.commit) : [];
      const isGreen = checks.length > 0 && checks.every(({ state }) => state === "passed");
      // The run may miss a check that is not among these, so the same ones resume it only once.
      const seen = digestOf(checks.map(({ id }) => id));
      return isGreen && seen !== task.seen ? goOn({ seen }) : ask(watcher, task, record);
    }
    case "pull": {
      const status = pull?.state === "merged" ? READY : await ask(watcher, task, record);
      const seen = pull && (await sightOf(watcher, pull, record));
      if (seen === task.seen && pull?.state !== "merged") task.tries = 0;
      else if (isDue(watcher, task, record)) return goOn({ seen, tries: task.tries + 1 });
      return status === READY ? { state: "held", detail: "backing off" } : status;
    }
  }
}

function isDue({ pollMs }: Watcher, { tries }: Task, record?: RunRecord): boolean {
  return tries < FREE_TRIES || Date.now() >= (record?.updatedAt ?? 0) + backOff(tries - FREE_TRIES, pollMs);
}

/** Posts the question, unless it is there. */
async function ask(watcher: Watcher, task: Task, record: RunRecord | undefined): Promise<Status> {
  const question = questionOf(task, record);
  if (task.asked?.key !== question.key) {
    const thread = question.kind === "edited" ? ({ on: "issue", number: task.number } as const) : threadOf(task);
    const text = renderQuestion(question, record?.id);
    // A question that comes back is posted anew, or an answer to the one between would count for it.
    const marker = `question v1 ${question.key} after=${task.asked?.id ?? 0}`;
    const posted = await sideOf(watcher, thread).comments.once(thread.number, marker, text);
    const at = Date.parse(posted.createdAt ?? posted.updatedAt);
    task.asked = { key: question.key, number: thread.number, id: posted.id, at };
  }
  return { state: "waiting", detail: excerpt(question.text, 200) };
}

/** Changes with all that could give the run something to do. GitHub answers each of these with a 304 until then. */
async function sightOf({ forge }: Watcher, pull: Pull, record?: RunRecord): Promise<string> {
  const { number, state, draft, head, base, readiness, updatedAt } = pull;
  const minds = record?.envelope?.error_code === "CI_RED_ON_BASE";
  const baseTip = minds || readiness === "unknown" ? await forge.remote.tip(`refs/heads/${base.branch}`) : undefined;
  const commits = minds && baseTip ? [head.commit, baseTip] : [head.commit];
  const checks = (await Promise.all(commits.map((commit) => forge.checks.on(commit)))).flat();
  const reviews = (await forge.reviews.list(number)).map(({ id, verdict }) => `${id} ${verdict}`);
  // Times count whole seconds, so the comments themselves are counted too.
  const comments = (await forge.pulls.comments.list(number)).length;
  const results = checks.map((check) => `${check.id} ${check.state}`).sort();
  return digestOf([state, draft, head.commit, readiness, updatedAt, baseTip, reviews, comments, results]);
}

function digestOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 16);
}
