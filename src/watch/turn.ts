// One turn at a task's run in this process, from its start or resume until it parks or ends.
import { setTimeout as sleep } from "node:timers/promises";
import { stalled } from "../base/errors.ts";
import type { Slot } from "../fleet/scheduler.ts";
import { paused } from "../outcome/parking.ts";
import type { Lease, RunEvent, RunRecord, RunStore } from "../store/types.ts";
import type { Turn, Watcher } from "./context.ts";
import { withLuggage } from "./luggage.ts";
import { DAILY_BUDGET_SPENT } from "./remedy.ts";
import { followRun, isOverBudget, wasOvertaken } from "./runs.ts";
import type { Task } from "./state.ts";
import { vetWording } from "./vetting.ts";

const SLOT_POLL_MS = 100;

/** `start` is the record of the run to resume, or the command line of a new one. */
export async function takeTurn(watcher: Watcher, task: Task, slot: Slot, start: RunRecord | string[]) {
  const { options, state, store, turns } = watcher;
  const [id, turn] = [task.run ?? "", { stop: new AbortController() }];
  turns.set(task.key, turn);
  task.deaths++;
  state.save(task);
  const { signal } = turn.stop;
  const host = watcher.host.derive({ store: storeFor(watcher, task, slot, turn), signal, interactive: false });
  // Under `--once` a quota parks the run, since a job in CI must not sleep for hours.
  const wait = !options.once;
  try {
    const { envelope } = Array.isArray(start)
      ? await host.invoke([...start, ...(wait ? ["--wait"] : [])], { id })
      : await host.resume(id, { at: start.parkedAt ?? "", here: true, wait, sandbox: options.sandbox });
    const hasBegun = (await store.get(id))?.updatedAt !== (Array.isArray(start) ? undefined : start.updatedAt);
    if (!hasBegun && !envelope.ok && !signal.aborted && !wasOvertaken(envelope)) {
      task.fault = { code: envelope.error_code ?? "", message: envelope.message, at: Date.now() };
    }
    task.deaths = 0;
    state.save(task);
    return envelope;
  } finally {
    turns.delete(task.key);
    // Left to itself, the engine keeps spare heap and compiled code, some 40 MB after a hundred runs.
    Bun.gc(true);
    Bun.shrink();
  }
}

export function waitsForQuota({ waitsFor = "" }: Turn): boolean {
  return /^for the \S+ quota/.test(waitsFor);
}

/** The store as the run sees it. Through it the run gives up its slot while it waits, and asks before each call. */
function storeFor(watcher: Watcher, task: Task, slot: Slot, turn: Turn): RunStore {
  const { state, tasks, forge, options } = watcher;
  const store = withLuggage(watcher, watcher.store);
  let [calls, waits] = [0, 0];

  let isAtWork = true;
  /** A death counts against the run only while it is at work. */
  const setAtWork = (now: boolean): void => {
    if (now === isAtWork) return;
    isAtWork = now;
    task.deaths = Math.max(0, task.deaths + (now ? 1 : -1));
    state.save(task);
  };
  const rest = (): void => {
    slot.rest();
    setAtWork(false);
  };
  const observe = (event: RunEvent): void => {
    if (event.type === "call_start") calls++;
    if (event.type === "call_end") calls--;
    if (event.type === "wait") waits += event.reason === null ? -1 : 1;
    if (event.type === "wait" && event.reason !== null) turn.waitsFor = event.reason;
    if (event.type === "wait" && waits === 0) setAtWork(true);
    // A call that has waited for its vendor may hold that vendor's lock, so it must not wait for a slot too.
    const isVendors = waitsForQuota(turn) || turn.waitsFor?.startsWith("to ask again") === true;
    if (event.type === "call_start" || (isVendors && waits === 0)) {
      slot.seize();
      if (waits === 0) turn.waitsFor = undefined;
    } else if (waits > 0 && calls === 0 && (!isVendors || waitsForQuota(turn))) rest();
  };

  const lend = (lease: Lease): Lease => ({
    ...lease,
    append(event) {
      observe(event);
      return lease.append(event);
    },
    writeStep(key, step, events = []) {
      events.forEach(observe);
      task.deaths = Number(isAtWork);
      state.save(task);
      return lease.writeStep(key, step, events);
    },
    // A run asks this before each step, and so has its slot back before it does any work.
    async pauseRequested() {
      while (!(await lease.pauseRequested())) {
        if (waits > 0 || turn.stop.signal.aborted) return false;
        if (slot.retake()) {
          turn.waitsFor = undefined;
          return false;
        }
        turn.waitsFor = "for a free slot";
        await sleep(SLOT_POLL_MS);
      }
      return true;
    },
  });

  return {
    ...store,
    create: async (record) => lend(await store.create(record)),
    claim: async (id) => lend(await store.claim(id)),
    turn(name, signal) {
      turn.waitsFor = "for its turn to merge";
      rest();
      return store.turn(name, signal).finally(() => setAtWork(true));
    },
    async requireBudget() {
      if (task.isOutsiders) await vetWording(forge, task, await forge.issues.get(task.number));
      if (task.edited) {
        task.isPaused = true;
        state.save(task);
        throw paused(task.run ?? "");
      }
      if (options.dailyBudget === undefined) return;
      for (const key of watcher.turns.keys()) await followRun(watcher, tasks.get(key) ?? task);
      if (!isOverBudget(watcher)) return;
      const cause = `The watcher has used its budget of $${options.dailyBudget} for 24 hours.`;
      throw stalled({ class: "budget", code: DAILY_BUDGET_SPENT, cause, hint: "It goes on by itself when it may." });
    },
  };
}
