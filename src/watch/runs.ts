// A task's run in the store, be it this machine's or a fleet's.
import { spentOn } from "../agent/budget.ts";
import { addUsage, sumUsage } from "../agent/usage.ts";
import type { ResumeOptions } from "../api/index.ts";
import { hasCode, LarchError, refusal } from "../base/errors.ts";
import { type Envelope, endingOfError } from "../outcome/envelope.ts";
import type { RunRecord, RunStore, StoredEvent } from "../store/types.ts";
import type { Watcher } from "./context.ts";
import type { Task } from "./state.ts";

/** Also takes in the events that are new: what they cost, and what they tell of the run. */
export async function readRun(watcher: Watcher, task: Task): Promise<RunRecord | undefined> {
  const record = task.run === undefined ? undefined : await watcher.store.get(task.run);
  // Someone else has moved the run since, or it has parked before the watcher's pause could land.
  if (record && task.fault && record.updatedAt > task.fault.at) task.fault = undefined;
  if (record && ["waiting", "stalled"].includes(record.state) && !watcher.turns.has(task.key)) task.isPaused = false;
  if (record) await followRun(watcher, task);
  // The store leaves a fleet's runs out while its database is silent, and the queue then throws.
  else if (task.isInFleet) await watcher.queue?.budget();
  return record;
}

export async function followRun({ store, state, tally }: Watcher, task: Task): Promise<void> {
  const { run } = task;
  if (run === undefined) return;
  for (const event of await store.events(run, { after: task.read, types: ["call_end", "fact", "panel"] })) {
    if (event.id <= task.read || task.run !== run) continue;
    task.read = event.id;
    task.isWriterWary ||= event.type === "fact" && event.name === "security_remark";
    task.isSensitive ||= task.isWriterWary || isSensitive(event);
    if (event.type === "fact" && event.name === "pull_request") task.pull = Number(event.value);
    if (event.type !== "call_end") continue;
    state.spend(run, event.id, event.at, spentOn([event.usage]));
    tally.usage = addUsage([tally.usage, sumUsage([event.usage])]);
    if (event.outcome === "ok") Object.assign(task, { tries: 0, deaths: 0 });
  }
  state.save(task);
}

function isSensitive(event: StoredEvent): boolean {
  if (event.type === "panel") return event.result.findings.some(({ focus }) => focus === "security");
  return event.type === "fact" && event.name === "security_finding";
}

export function isOverBudget({ options: { dailyBudget }, state }: Watcher): boolean {
  return dailyBudget !== undefined && state.spentInDay() >= dailyBudget;
}

/**
 * Stores the answer and leaves the run `queued`, as for a fleet's worker. So an answer stands from this moment, also
 * where no slot is free. False where someone else has moved the run since the record was read.
 */
export async function requeue({ host, store }: Watcher, record: RunRecord, given: ResumeOptions = {}) {
  const queueing: RunStore = {
    ...store,
    async claim(id) {
      const lease = await store.claim(id);
      return { enqueue: () => lease.update({ state: "queued" }), ...lease };
    },
  };
  const { envelope } = await host
    .derive({ store: queueing })
    .resume(record.id, { ...given, at: record.parkedAt ?? "" });
  if (envelope.outcome === "queued") return true;
  if (envelope.ok || wasOvertaken(envelope)) return false;
  throw new LarchError(envelope.error_code ?? "INTERNAL_ERROR", envelope.message, envelope.hint ?? "");
}

export function wasOvertaken({ error_code }: Envelope): boolean {
  return ["ALREADY_ANSWERED", "RUN_BUSY", "RUN_FINISHED"].includes(error_code ?? "");
}

/** Asks the run to stop, if it is going on. Gives whether it stands still already. */
export async function halt({ turns, store, state }: Watcher, task: Task, record?: RunRecord): Promise<boolean> {
  const turn = turns.get(task.key);
  turn?.stop.abort();
  if (turn) return false;
  if (record?.state !== "running" && !(record?.state === "queued" && task.isInFleet)) return true;
  task.isPaused = true;
  state.save(task);
  await store.requestPause(record.id);
  return false;
}

/** Ends a parked run that nobody is to answer any more. False where someone has just resumed it. */
export async function retire({ store, queue }: Watcher, task: Task, record: RunRecord | undefined, why: string) {
  if (!record || record.state === "done" || record.state === "refused") return true;
  if (task.isInFleet) {
    await queue?.cancel(record.id);
    return true;
  }
  const lease = await store.claim(record.id).catch((error) => {
    if (!hasCode(error, "RUN_BUSY")) throw error;
  });
  if (!lease) return false;
  const { command, id: run, envelope: last } = record;
  const { envelope } = endingOfError({ command, run, usage: last?.usage }, refusal("CANCELLED", why, ""));
  const kept = { ...last, ...envelope, gate: undefined, stall: undefined };
  await lease.update({ state: "refused", envelope: kept, parkedAt: undefined }).finally(() => lease.release());
  return true;
}

/** So that the next start is a new run's. */
export function forgetRun({ state }: Watcher, task: Task): void {
  if (task.run) state.dropPacks(task.run);
  const none = { run: undefined, pull: undefined, seen: undefined, fault: undefined };
  const off = { isInFleet: false, isSensitive: false, isWriterWary: false, isPaused: false, isCancelled: false };
  Object.assign(task, { ...none, ...off, read: 0, tries: 0, deaths: 0 } satisfies Partial<Task>);
}
