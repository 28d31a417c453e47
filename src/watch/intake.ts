// Which labelled issue to take next: the oldest that may be taken, and before it those that block it.
import { objectionTo, openBlockersOf } from "../forge/admission.ts";
import { splitTitle } from "../forge/titles.ts";
import type { Issue } from "../forge/types.ts";
import { holderOf } from "./claims.ts";
import type { Watcher } from "./context.ts";
import { freeTitle } from "./endings.ts";
import { forgetRun } from "./runs.ts";
import { newTask, type Task } from "./state.ts";
import type { Status } from "./types.ts";
import { isInsider, vetLabel, vetWording } from "./vetting.ts";

/** An issue that was not taken. It is looked at again once it has changed, or at `lookAt`. */
export interface Passed extends Status {
  updatedAt: string;
  lookAt: number;
  /** The labelled issues that block it. */
  blockers: number[];
}

export interface Backlog {
  /** Open and labelled, oldest first. */
  issues: Map<number, Issue>;
  passed: Map<number, Passed>;
}

/** The polls between looks at an issue that has not changed. A label's setter can gain access, and a claim can go. */
const POLLS = { blocked: 4, other: 20 };

/** `attempt` turns a failure of the work into a verdict. */
export async function takeNext(
  watcher: Watcher,
  { issues, passed }: Backlog,
  attempt: (issue: Issue, work: () => Promise<Task | Verdict>) => Promise<Task | Verdict>,
): Promise<Task | undefined> {
  const visited = new Set<number>();
  const line = [...issues.keys()].reverse();
  for (let number = line.pop(); number !== undefined; number = line.pop()) {
    const issue = issues.get(number);
    if (!issue || visited.has(number) || watcher.tasks.has(String(number))) continue;
    visited.add(number);
    let last = passed.get(number);
    const isFreed = last?.blockers.some((blocker) => !issues.has(blocker));
    if (!last || isFreed || last.updatedAt !== issue.updatedAt || Date.now() >= last.lookAt) {
      const verdict = await attempt(issue, () => consider(watcher, issue));
      passed.delete(number);
      if ("key" in verdict) return verdict;
      const blockers = (verdict.blockers ?? []).filter((blocker) => issues.has(blocker));
      const polls = Math.max(verdict.blockers ? POLLS.blocked : POLLS.other, passed.size / 2);
      last = { ...verdict, blockers, updatedAt: issue.updatedAt, lookAt: Date.now() + polls * watcher.pollMs };
      passed.set(number, last);
    }
    line.push(...last.blockers.toReversed());
  }
}

export type Verdict = Status & { blockers?: number[] };

async function consider(watcher: Watcher, issue: Issue): Promise<Task | Verdict> {
  const { forge, state, store, tasks } = watcher;
  const { number } = issue;
  const pass = (detail: string): Verdict => ({ state: "passed_over", detail });
  const labelledAt = await vetLabel(watcher, number);
  if (typeof labelledAt === "string") return pass(labelledAt);
  if ((await holderOf(watcher, { on: "issue", number })) === "other") return pass("Another watcher has it.");

  const [key, title] = [String(number), splitTitle(issue.title).text];
  const task = state.task(key) ?? newTask({ key, kind: "issue", number, title, active: true });
  const record = task.run === undefined ? undefined : await store.get(task.run);
  const pull = task.pull === undefined ? undefined : await forge.pulls.get(task.pull);
  const goesOn = record && record.state !== "refused" && !task.isCancelled && (pull?.state ?? "open") === "open";
  if (!goesOn) {
    if (record && pull?.state !== "merged" && !task.isCancelled) await freeTitle(watcher, task, record);
    const objection = objectionTo(record ? await forge.issues.get(number) : issue);
    if (objection) return pass(objection.message);
    const blockers = await openBlockersOf(forge, issue);
    const own = blockers.flatMap((blocker) => Number(/^#(\d+)$/.exec(blocker)?.[1]) || []);
    if (blockers.length > 0) return { state: "held", detail: `blocked by ${blockers.join(", ")}`, blockers: own };
    forgetRun(watcher, task);
  }

  // Whoever sets the label anew stands behind the wording of that moment.
  if (labelledAt !== task.labelledAt) Object.assign(task, { vetted: undefined, edited: undefined });
  const isOutsiders = !(await isInsider(forge, issue.author));
  Object.assign(task, { title, labelledAt, isOutsiders, active: true, isClaimed: false } satisfies Partial<Task>);
  await vetWording(forge, task, issue);
  state.save(task);
  tasks.set(key, task);
  return task;
}
