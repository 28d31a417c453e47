import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sumUsage } from "../agent/usage.ts";
import { messageOf } from "../base/errors.ts";
import { tryLock } from "../base/lock.ts";
import { sha256 } from "../base/text.ts";
import { openQueue } from "../fleet/internal.ts";
import { queueUrl } from "../fleet/joined-store.ts";
import { type Next, type Slots, schedule } from "../fleet/scheduler.ts";
import type { InnerHost } from "../session/inner-host.ts";
import { createBoard } from "./board.ts";
import type { Watcher } from "./context.ts";
import { backOff } from "./remedy.ts";
import { concernsAll, createRounds } from "./rounds.ts";
import { followRun } from "./runs.ts";
import { openState } from "./state.ts";
import type { Watched, WatchOptions } from "./types.ts";

/** However short `poll_seconds` is for CI, a whole round is not worth doing more often. */
const SHORTEST_POLL_MS = 200;
const MOST_OUTAGE_DOUBLINGS = 3;

export async function watchIssues(host: InnerHost, options: WatchOptions): Promise<Watched> {
  const [forge, store, config] = await Promise.all([host.forge(), host.store(), host.config()]);
  const name = sha256(`${forge.hosts.join()} ${forge.slug} ${options.label}`.toLowerCase()).slice(0, 16);
  const pollMs = Math.max(config.github.poll_seconds * 1000, SHORTEST_POLL_MS);
  const tally = { merged: 0, usage: sumUsage([]) };
  using held = await standBy(host, join(host.dirs.state, "locks", `watch-${name}`), options.once, pollMs);
  if (!held) return { isBusy: true, issues: [], ...tally };

  using state = openState(join(host.dirs.state, "watch", `${name}.db`));
  const queue = (await queueUrl(host)) ? await openQueue(host) : undefined;
  const tasks = new Map(state.activeTasks().map((task) => [task.key, task]));
  const watcher: Watcher = { host, options, forge, store, state, queue, pollMs, tasks, turns: new Map(), tally };
  const board = createBoard(watcher);
  const rounds = createRounds(watcher, board);
  using _ = host.screen.pin(() => board.render(rounds.inLine()));

  let [outages, retryAt] = [0, 0];
  const step = async (slots: Slots): Promise<Next> => {
    if (Date.now() < retryAt) return "wait";
    try {
      const next = await rounds.step(slots);
      outages = 0;
      return next;
    } catch (error) {
      if (host.signal.aborted) return "wait";
      if (options.once && slots.underWay() === 0) throw error;
      // A list that the forge refuses today it may give tomorrow, and the runs under way are worth finishing.
      if (outages === 0 || !concernsAll(error)) host.warn(`${messageOf(error)} The watcher waits, and tries again.`);
      retryAt = Date.now() + backOff(Math.min(outages++, MOST_OUTAGE_DOUBLINGS), pollMs) / 2;
      return "wait";
    }
  };

  const how = queue ? "for the fleet" : `${options.jobs} at a time`;
  host.info(`Taking the issues of ${forge.slug} with the label ${options.label}, ${how}.`);
  const stopping = (): void => {
    for (const turn of watcher.turns.values()) turn.stop.abort();
  };
  await schedule({ jobs: options.jobs, pollMs, signal: host.signal, step, stopping });
  for (const task of tasks.values()) if (!task.isInFleet) await followRun(watcher, task);
  return { isBusy: false, issues: board.issues(), held: rounds.whyHeld() || undefined, ...tally };
}

/** A second watcher with the same state takes over when the first has gone. */
async function standBy({ signal, info }: InnerHost, path: string, once: boolean, pollMs: number) {
  let held = tryLock(path);
  if (held || once) return held;
  info("Another watcher on this machine has this repository and label. Standing by.");
  while (!held && !signal.aborted) {
    await sleep(pollMs, undefined, { signal }).catch(() => {});
    held = tryLock(path);
  }
  return held;
}
