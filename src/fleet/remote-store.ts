// The queue's runs as a user's machine sees them: it reads, pauses and answers them, and leaves the work to workers.

import type { Host } from "../api/index.ts";
import { refusal } from "../base/errors.ts";
import { claimLost } from "../outcome/parking.ts";
import type { RunRecord, RunState, RunStore } from "../store/types.ts";
import { unpackRun } from "./commit-packs.ts";
import { type Fleet, repositoryKey } from "./connect.ts";
import { sqlStateOf } from "./database.ts";
import { holdLease } from "./lease.ts";
import { journalReader, readRow } from "./reading.ts";
import { recordOf } from "./rows.ts";
import { lockRow, type RunRow } from "./schema.ts";

export type RemoteStore = Omit<RunStore, "create" | "turn">;

const UNIQUE_VIOLATION = "23505";

const CLAIM = `UPDATE larch.runs SET epoch = epoch + 1, writes = 0, held_until = now() + make_interval(secs => $2)
  WHERE id = $1 AND place IN ('parked', 'ended', 'cancelled') AND (held_until IS NULL OR held_until < now()) RETURNING *`;

export async function openRemoteStore(host: Host, fleet: Fleet): Promise<RemoteStore> {
  const { database, settings } = fleet;
  const { query } = database;
  const [key, clone] = await Promise.all([repositoryKey(host), host.findRepository()]);

  // A worker's paths mean nothing here.
  const asSeenHere = (row: RunRow): RunRecord => {
    const record = recordOf(row);
    const state = stateOf(row);
    const repository = row.repository === key ? clone?.commonDir : undefined;
    const envelope = state === "queued" || state === "running" ? undefined : record.envelope;
    return { ...record, state, envelope, folder: clone?.root ?? host.cwd, repository };
  };

  const enqueue = async ({ id, epoch, issue }: RunRow): Promise<void> => {
    const jobs = await fleet.jobs();
    try {
      await database.transaction(async (locked) => {
        const row = await lockRow(locked, id);
        if (row?.epoch !== epoch) throw claimLost(id);
        await jobs.move(locked, row, "queued");
      });
    } catch (error) {
      if (sqlStateOf(error) !== UNIQUE_VIOLATION) throw error;
      throw refusal("ISSUE_TAKEN", `#${issue} is in the queue as another run.`, `See \`larch queue list\`.`);
    }
  };

  return {
    ...journalReader(query),
    async get(id) {
      const row = await readRow(query, id);
      return row && asSeenHere(row);
    },
    async list({ repository, prefix = "", limit } = {}) {
      if (repository && (!key || repository !== clone?.commonDir)) return [];
      const sql = `SELECT * FROM larch.runs WHERE ($1::text IS NULL OR repository = $1) AND starts_with(id, $2)
        ORDER BY position DESC LIMIT $3`;
      return (await query<RunRow>(sql, [repository && key, prefix, limit])).map(asSeenHere);
    },
    async claim(id) {
      const [row] = await query<RunRow>(CLAIM, [id, settings.lease_seconds]);
      if (!row) throw refusal("RUN_BUSY", `Run ${id} is queued, or going on.`, `Watch it: larch logs ${id} -f`);
      const lease = holdLease(database, row, settings.lease_seconds);
      return {
        ...lease,
        enqueue: () => enqueue(row),
        async release() {
          await lease.release();
          await query("UPDATE larch.runs SET held_until = NULL WHERE id = $1 AND epoch = $2", [id, row.epoch]);
        },
      };
    },
    requestPause: async (id) => void (await stopRun(fleet, id, "pause")),
    async fetchCommits(id) {
      const row = await readRow(query, id);
      if (row && row.repository === key) await unpackRun(host, query, row, false);
    },
  };
}

export function stateOf({ place, state }: RunRow): RunState {
  if (place === "held") return "running";
  return place === "queued" || place === "blocked" ? "queued" : state;
}

/** Tells the worker that holds the run, or takes it out of the line. False where it has ended. */
export async function stopRun(fleet: Fleet, id: string, stop: "pause" | "cancel"): Promise<boolean> {
  const jobs = await fleet.jobs();
  return fleet.database.transaction(async (query) => {
    const row = await lockRow(query, id);
    if (!row || row.place === "ended" || row.place === "cancelled") return false;
    if (row.place !== "held") await jobs.move(query, row, stop === "pause" ? "parked" : "cancelled");
    else if (row.stop !== "cancel") await query("UPDATE larch.runs SET stop = $2 WHERE id = $1", [id, stop]);
    return true;
  });
}
