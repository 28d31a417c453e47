// How a task leaves the watcher's hands. Each is safe to repeat, and the task stays active until all of it is done.
import { messageOf } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { readBlock } from "../forge/blocks.ts";
import { isForgeFault } from "../forge/faults.ts";
import { splitTitle } from "../forge/titles.ts";
import type { Comment } from "../forge/types.ts";
import { redact } from "../safety/redact.ts";
import type { RunRecord } from "../store/types.ts";
import { releaseIssue } from "./claims.ts";
import type { Watcher } from "./context.ts";
import { halt, retire } from "./runs.ts";
import type { Task } from "./state.ts";
import type { Status } from "./types.ts";

const STOPPING: Status = { state: "running", detail: "stopping" };

/** The run stays as it is, for when the issue is wanted again. */
export async function stop(watcher: Watcher, task: Task, record: RunRecord | undefined, why: string): Promise<Status> {
  if (!(await halt(watcher, task, record))) return STOPPING;
  const way = `It goes on when the issue is open, and someone with write access has set the label.`;
  if (record) await tell(watcher, task, `larch has stopped. ${why} ${way}`);
  return end(watcher, task, `stopped. ${why}`, { mayGoOn: true });
}

/** The run ends for good, and the issue is free again. */
export async function cancel(watcher: Watcher, task: Task, record: RunRecord | undefined, why: string) {
  if (!(await halt(watcher, task, record)) || !(await retire(watcher, task, record, why))) return STOPPING;
  // A command has had its own reply.
  if (!task.isCancelled) await tell(watcher, task, `${why} larch has taken the label off. Set it again to start anew.`);
  await freeTitle(watcher, task, record);
  await watcher.forge.issues.removeLabel(task.number, watcher.options.label);
  await releaseIssue(watcher, task.number);
  return end(watcher, task, `cancelled. ${why}`);
}

/** Where the run has not finished the issue itself, as it had ended or was at a question when a person merged. */
export async function finishMerged(watcher: Watcher, task: Task, record: RunRecord | undefined): Promise<Status> {
  const { forge, host, tally } = watcher;
  if (record?.envelope?.outcome !== "merged") {
    const why = `A person has merged #${task.pull}.`;
    if (!(await retire(watcher, task, record, why))) return STOPPING;
    await forge.issues.setPrefix(task.number, "DONE");
    await forge.issues.close(task.number).catch((error) => {
      if (!isForgeFault(error, "rejected")) throw error;
      host.warn(`#${task.number} stays open. ${messageOf(error)}`);
    });
    await tell(watcher, task, `${why} This issue is done.`);
  }
  tally.merged++;
  return end(watcher, task, "merged");
}

/** Its words count only what was posted, since any other number could betray a security finding. */
export async function finishReview(watcher: Watcher, task: Task, record: RunRecord | undefined): Promise<Status> {
  const { posted = 0, error_code, degraded } = (record?.envelope ?? {}) as Record<string, unknown>;
  const caveat = Array.isArray(degraded) && degraded.length > 0 ? " The panel was incomplete." : "";
  const said =
    record?.state === "done"
      ? `The review is done, with ${plural(Number(posted), "new finding")} to post here.${caveat}`
      : `The review has stopped with \`${task.fault?.code ?? error_code ?? "INTERRUPTED"}\`. The watcher's log has the cause.`;
  await watcher.forge.pulls.comments.once(task.number, `watcher-end v1 ${task.key}`, redact(`**larch**: ${said}`));
  return end(watcher, task, said);
}

export function drop(watcher: Watcher, task: Task): Status {
  task.isClaimed = false;
  return { ...end(watcher, task, "Another watcher has it."), state: "passed_over" };
}

export function end({ state, tasks }: Watcher, task: Task, detail: string, { mayGoOn = false } = {}): Status {
  if (task.run && !mayGoOn) state.dropPacks(task.run);
  task.active = false;
  state.save(task);
  tasks.delete(task.key);
  return { state: "ended", detail };
}

/** Takes off the prefix by which this task's run holds the issue. */
export async function freeTitle({ forge }: Watcher, task: Task, record: RunRecord | undefined): Promise<void> {
  if (!record || record.envelope?.error_code === "ISSUE_TAKEN") return;
  const { title, body } = await forge.issues.get(task.number);
  if (!["DESIGNING", "IMPLEMENTING", "STALLED"].includes(splitTitle(title).prefix ?? "")) return;
  const isAnothers = ({ marker = "" }: Comment): boolean =>
    marker.startsWith("status v1 ") && !marker.endsWith(`=${record.id}`);
  if ((await forge.comments.list(task.number)).some(isAnothers) && splitTitle(title).prefix !== "DESIGNING") return;
  await forge.issues.setPrefix(task.number, readBlock(body, "plan").status === "found" ? "DESIGNED" : null);
}

async function tell({ forge }: Watcher, { number, run, labelledAt }: Task, text: string): Promise<void> {
  await forge.comments.once(number, `watcher-end v1 run=${run} label=${labelledAt}`, redact(`**larch**: ${text}`));
}
