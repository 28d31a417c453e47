import { setTimeout as sleep } from "node:timers/promises";
import type { CallUsage } from "../agent/usage.ts";
import { migrateFormat1 } from "../journal/format-1.ts";
import { type Journal, openJournal } from "../journal/journal.ts";
import { interrupted, paused } from "../outcome/parking.ts";
import type { Refusal } from "../sandbox/types.ts";
import type { Lease, RunEvent, RunRecord } from "../store/types.ts";
import type { InnerHost } from "./inner-host.ts";

/** One process's turn at a run, from its start or a resume until it parks or ends. */
export interface Session {
  host: InnerHost;
  record: RunRecord;
  journal: Journal;
  /** Fires on Ctrl-C, and when the journal can no longer be written. */
  signal: AbortSignal;
  /** Of all sessions so far. */
  calls: (CallUsage & { role: string; ok: boolean })[];
  refusals: Refusal[];
  /** What the envelope carries however the session ends. */
  reported: Record<string, unknown>;
  log(event: RunEvent): void;
  /** Counts and shows an event that is stored together with a step. */
  observe(event: RunEvent): void;
  info(text: string): void;
  warn(text: string): void;
  /** Says it only the first time in this session. */
  once(level: "info" | "warn", text: string): void;
  update(patch: Partial<RunRecord>): Promise<void>;
  /** Throws where the user has paused or interrupted the run. */
  giveWay(): Promise<void>;
  wait(ms: number, reason: string): Promise<void>;
  flush(): Promise<void>;
}

const PAUSE_POLL_MS = 250;

export async function openSession(host: InnerHost, record: RunRecord, lease: Lease): Promise<Session> {
  const store = await host.store();
  const broken = new AbortController();
  const signal = AbortSignal.any([host.signal, broken.signal]);
  const calls: Session["calls"] = [];
  const refusals: Refusal[] = [];
  const said = new Set<string>();
  let appended = Promise.resolve();

  const count = (event: RunEvent): void => {
    if (event.type === "call_end") calls.push({ ...event.usage, role: event.role, ok: event.outcome === "ok" });
    if (event.type === "refusal") refusals.push(event.refusal);
  };
  const observe = (event: RunEvent): void => {
    count(event);
    host.screen.show(event, record.id);
  };
  const log = (event: RunEvent): void => {
    observe(event);
    appended = appended.then(() => lease.append(event)).catch((error) => broken.abort(error));
  };
  const flush = async (): Promise<void> => {
    await appended;
    broken.signal.throwIfAborted();
  };
  const giveWay = async (): Promise<void> => {
    broken.signal.throwIfAborted();
    if (host.signal.aborted) throw interrupted(record.id);
    if (await lease.pauseRequested()) throw paused(record.id);
  };

  (await store.events(record.id, { types: ["call_end", "refusal"] })).forEach(count);
  const steps = migrateFormat1(await store.steps(record.id));
  return {
    host,
    record,
    journal: openJournal(lease, steps, { beforeStep: giveWay, record: log, flush }),
    signal,
    calls,
    refusals,
    reported: {},
    log,
    observe,
    info: (text) => log({ type: "notice", level: "info", text }),
    warn: (text) => log({ type: "notice", level: "warn", text }),
    once(level, text) {
      if (!said.has(text)) log({ type: "notice", level, text });
      said.add(text);
    },
    async update(patch) {
      await lease.update(patch);
      Object.assign(record, patch);
    },
    giveWay,
    async wait(ms, reason) {
      log({ type: "wait", reason });
      try {
        // By the clock, so that the time a laptop sleeps counts too.
        for (const end = Date.now() + ms; Date.now() < end; await giveWay()) {
          await sleep(Math.max(0, Math.min(PAUSE_POLL_MS, end - Date.now())));
        }
      } finally {
        log({ type: "wait", reason: null });
      }
    },
    flush,
  };
}
