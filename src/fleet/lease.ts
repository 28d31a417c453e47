import pLimit from "p-limit";
import { spentOn } from "../agent/budget.ts";
import type { CallUsage } from "../agent/usage.ts";
import { claimLost } from "../outcome/parking.ts";
import type { Lease, RunEvent, RunRecord, StepRecord } from "../store/types.ts";
import type { CommitPack, Packer } from "./commit-packs.ts";
import type { Database } from "./database.ts";
import { bindNames } from "./named-values.ts";
import { recordOf } from "./rows.ts";
import type { RunRow } from "./schema.ts";

export interface FleetLease extends Lease {
  /** Fires once another process has the run. */
  lost: AbortSignal;
  /** Those that were made under this lease. */
  calls: CallUsage[];
  /** Gives the lease its whole time again, or throws. */
  renew(): Promise<void>;
  /** Stores the record that the run begins with, in place of its stand-in. */
  begin(record: RunRecord): Promise<void>;
}

interface Write {
  record?: RunRecord;
  starts?: boolean;
  key?: string;
  step?: StepRecord;
  events?: RunEvent[];
  packed?: CommitPack;
}

const RENEWALS_PER_LEASE = 6;

/** One statement, so all or nothing. It is fenced by the epoch, and its number makes a repeat change nothing. */
const WRITE = `
  WITH held AS (SELECT * FROM larch.runs WHERE id = $id AND epoch = $epoch FOR NO KEY UPDATE),
  fresh AS (SELECT id, repository FROM held WHERE writes < $number),
  run AS (
    UPDATE larch.runs SET writes = $number, record = coalesce($record, record), state = coalesce($state, state),
      started = started OR $starts, usd = usd + $usd, deaths = CASE WHEN $key::text IS NULL THEN deaths ELSE 0 END
    WHERE id = (SELECT id FROM fresh)),
  budget AS (
    UPDATE larch.budgets SET spent = spent + $usd WHERE $usd > 0 AND repository = (SELECT repository FROM fresh)),
  step AS (
    INSERT INTO larch.steps (run, key, step) SELECT id, $key::text, $step FROM fresh WHERE $key IS NOT NULL
    ON CONFLICT (run, key) DO UPDATE SET step = excluded.step, position = DEFAULT),
  events AS (
    INSERT INTO larch.events (run, type, event) SELECT id, type, event
    FROM fresh, unnest($eventTypes::text[], $events::text[]) WITH ORDINALITY AS e (type, event, n) ORDER BY n),
  packed AS (
    INSERT INTO larch.parcels (run, commits, pack, notes)
    SELECT id, $commits::text[], $pack, $notes FROM fresh WHERE $commits IS NOT NULL)
  SELECT stop FROM held`;

const RENEW = `UPDATE larch.runs SET held_until = now() + make_interval(secs => $seconds)
  WHERE id = $id AND epoch = $epoch RETURNING stop`;

/** Keeps the claim that `row` stands for alive until it is released. With a packer, each step takes its commits along. */
export function holdLease(database: Database, row: RunRow, seconds: number, packer?: Packer): FleetLease {
  const { id, epoch } = row;
  const lost = new AbortController();
  const inTurn = pLimit(1);
  /** By key: the events of a writer whose files have yet to be captured. */
  const heldBack = new Map<string, RunEvent[]>();
  const calls: CallUsage[] = [];
  let record = recordOf(row);
  let stop = row.stop;
  let writes = 0;
  let heartbeat: Timer | undefined;

  const fenced = async (sql: string, values: Record<string, unknown>): Promise<void> => {
    lost.signal.throwIfAborted();
    const [held] = await database.query<Pick<RunRow, "stop">>(...bindNames(sql, { id, epoch, ...values }));
    if (held) stop ??= held.stop;
    else lost.abort(claimLost(id));
    lost.signal.throwIfAborted();
  };
  const renew = (): Promise<void> => fenced(RENEW, { seconds });
  const beat = (): void => {
    const next = (): void => void (heartbeat && !lost.signal.aborted && beat());
    heartbeat = setTimeout(() => renew().then(next, next), (seconds * 1000) / RENEWALS_PER_LEASE);
  };

  const write = async ({ record: next, starts = false, key, step, events = [], packed }: Write): Promise<void> => {
    const paid = events.flatMap((event) => (event.type === "call_end" ? [event.usage] : []));
    calls.push(...paid);
    await fenced(WRITE, {
      number: ++writes,
      record: next && JSON.stringify(next),
      state: next?.state,
      starts,
      usd: spentOn(paid),
      key,
      step: step && JSON.stringify(step),
      eventTypes: events.map(({ type }) => type),
      events: events.map((event) => JSON.stringify(event)),
      commits: packed?.commits,
      pack: packed?.pack,
      notes: packed && JSON.stringify(packed.notes),
    });
    record = next ?? record;
  };

  beat();
  return {
    lost: lost.signal,
    calls,
    renew,
    begin: (first) => inTurn(write, { record: first, starts: true }),
    update: (patch) => inTurn(() => write({ record: { ...record, updatedAt: Date.now(), ...patch } })),
    append: (event) => inTurn(write, { events: [event] }),
    async writeStep(key, step, given = []) {
      // Another machine could not use a reply without its files, so the two are stored together, a moment later.
      const events = [...(heldBack.get(key) ?? []), ...given];
      heldBack.set(key, events);
      if (step.uncaptured) return;
      await inTurn(async () => {
        const store = (packed?: CommitPack): Promise<void> => write({ key, step, events, packed });
        await (packer ? packer.send(step, store) : store());
      });
      heldBack.delete(key);
    },
    // Each write and each renewal brings it along.
    pauseRequested: async () => stop !== null,
    async release() {
      clearTimeout(heartbeat);
      heartbeat = undefined;
      // A call whose files could not be stored was paid for all the same.
      const events = [...heldBack.values()].flat();
      heldBack.clear();
      if (events.length > 0 && !lost.signal.aborted) await inTurn(write, { events });
    },
  };
}
