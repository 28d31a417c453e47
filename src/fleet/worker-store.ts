import { setTimeout as sleep } from "node:timers/promises";
import type { QueueSettings } from "../config/sections/queue.ts";
import { paused } from "../outcome/parking.ts";
import type { RunRecord, RunStore } from "../store/types.ts";
import { overBudget } from "./budget.ts";
import type { Database } from "./database.ts";
import type { FleetLease } from "./lease.ts";
import { journalReader, readRow } from "./reading.ts";
import { recordOf } from "./rows.ts";
import type { RunRow } from "./schema.ts";

/** A turn ends with its run's lease. The lock keeps a lease from ending while its turn is being taken. */
const TAKE_TURN = `
  WITH held AS (SELECT id FROM larch.runs WHERE id = $1 AND epoch = $2 FOR KEY SHARE),
  taken AS (INSERT INTO larch.turns SELECT $3, id FROM held ON CONFLICT DO NOTHING RETURNING run)
  SELECT run FROM taken UNION SELECT run FROM larch.turns WHERE name = $3 AND run = (SELECT id FROM held)`;
const END_TURN = `DELETE FROM larch.turns
  WHERE name = $3 AND run = (SELECT id FROM larch.runs WHERE id = $1 AND epoch = $2 FOR KEY SHARE)`;

/** The store as one run on a worker sees it: it holds that run alone, under a lease that the worker has already. */
export function storeForRun(
  { query }: Database,
  row: RunRow,
  lease: FleetLease,
  settings: QueueSettings,
): { store: RunStore; isOverBudget(): boolean } {
  const { id, epoch, repository } = row;
  // The worker lets go, once it has put the run in its next place.
  const lent = { ...lease, release: async () => {} };
  let isOverBudget = false;

  const own = async (): Promise<RunRecord[]> => {
    const now = await readRow(query, id);
    return now ? [recordOf(now)] : [];
  };

  const store: RunStore = {
    ...journalReader(query),
    async create(record) {
      if (record.id !== id) throw new Error("A queued run cannot start another run.");
      // The session works on this very object, and must see a note that was left while the run was in line.
      const { note, title } = recordOf(row);
      await lease.begin(Object.assign(record, { note, title, options: { ...record.options, queued: true } }));
      return lent;
    },
    async claim(wanted) {
      if (wanted !== id) throw new Error("A queued run cannot resume another run.");
      return lent;
    },
    get: async (wanted) => (wanted === id ? (await own())[0] : undefined),
    list: async ({ prefix = "" } = {}) => (id.startsWith(prefix) ? own() : []),
    async requestPause() {
      await query("UPDATE larch.runs SET stop = coalesce(stop, 'pause') WHERE id = $1 AND epoch = $2", [id, epoch]);
    },
    async turn(name, signal) {
      const values = [id, epoch, name.toLowerCase()];
      while ((await query(TAKE_TURN, values)).length === 0) {
        if (await lease.pauseRequested()) throw paused(id);
        await sleep(settings.poll_seconds * 1000, undefined, { signal });
      }
      return { [Symbol.asyncDispose]: async () => void (await query(END_TURN, values)) };
    },
    confirmClaim: lease.renew,
    async requireBudget() {
      const stall = await overBudget(query, repository);
      isOverBudget ||= stall !== undefined;
      if (stall) throw stall;
    },
  };
  return { store, isOverBudget: () => isOverBudget };
}
