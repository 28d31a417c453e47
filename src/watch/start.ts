// Giving a task that is ready to a slot of this process, or to the fleet.
import { randomBytes } from "node:crypto";
import type { Slots } from "../fleet/scheduler.ts";
import { readBlock } from "../forge/blocks.ts";
import { CLARIFY_LABEL } from "../forge/markers.ts";
import { splitTitle } from "../forge/titles.ts";
import type { Issue } from "../forge/types.ts";
import type { Envelope } from "../outcome/envelope.ts";
import { claimIssue } from "./claims.ts";
import { hasLabel, type Watcher } from "./context.ts";
import { drop, stop } from "./endings.ts";
import { readRun, requeue } from "./runs.ts";
import type { Task } from "./state.ts";
import { takeTurn } from "./turn.ts";
import type { Status } from "./types.ts";
import { vetLabel, vetWording } from "./vetting.ts";

/** Gives undefined where something has changed, so that the task needs another look. */
export async function startTask(
  watcher: Watcher,
  task: Task,
  slots: Slots,
  ended: (envelope: Envelope) => void,
): Promise<Status | undefined> {
  const { forge, options, queue, state } = watcher;
  const record = await readRun(watcher, task);
  if (record && record.state !== "queued" && record.state !== "interrupted" && record.envelope) return undefined;
  let words = ["review", `--pr=${task.number}`, "--comment", ...options.flags.review];

  if (task.kind === "issue") {
    // Each may have changed since the last poll, and changed back.
    const issue = await forge.issues.get(task.number);
    if (!hasLabel(watcher, issue)) return undefined;
    const labelled = await vetLabel(watcher, task.number);
    if (typeof labelled === "string") return stop(watcher, task, record, labelled);
    if (!(await claimIssue(watcher, task.number))) return drop(watcher, task);
    await vetWording(forge, task, issue);
    if (task.edited && issue.state === "open") return undefined;
    const flags = record ? [] : [...options.flags.implement, ...(await designFlags(watcher, issue))];
    words = ["implement", String(task.number), ...flags];

    if (task.isInFleet && record) await requeue(watcher, record);
    else if (queue && !record) await feed(watcher, task, flags);
    if (task.isInFleet) return { state: "running", detail: "in the fleet's queue" };
  }

  task.run ??= randomBytes(6).toString("hex");
  state.save(task);
  const own = [
    ...(options.sandbox ? [] : ["--no-sandbox"]),
    ...(options.budget === undefined ? [] : [`--budget=${options.budget}`]),
  ];
  if (!watcher.host.signal.aborted)
    slots.start((slot) => takeTurn(watcher, task, slot, record ?? [...words, ...own]).then(ended));
  return { state: "running", detail: "" };
}

async function designFlags({ options, forge }: Watcher, issue: Issue): Promise<string[]> {
  if (options.force) return ["--force"];
  const isDesigned = splitTitle(issue.title).prefix === "DESIGNED" && !issue.labels.includes(CLARIFY_LABEL);
  const plan = readBlock(issue.body, "plan");
  if (isDesigned && plan.status === "found" && plan.content && (await forge.issues.hasTrustedBody(issue))) return [];
  return ["--design", ...(options.skipApprove ? ["--skip-approve"] : [])];
}

/** The queue holds one open run of an issue, so that a repeat after a crash finds the first. */
async function feed({ queue, options, state }: Watcher, task: Task, flags: string[]): Promise<void> {
  await queue?.add([{ number: task.number, title: task.title, blockers: [] }], flags, options.base);
  task.run = (await queue?.list())?.findLast(({ issue }) => issue === task.number)?.run;
  task.isInFleet = true;
  state.save(task);
}
