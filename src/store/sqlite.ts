import { Database } from "bun:sqlite";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { LarchError, messageOf, refusal } from "../base/errors.ts";
import { isLocked, lock, tryLock } from "../base/lock.ts";
import { sha256 } from "../base/text.ts";
import { claimLost } from "../outcome/parking.ts";
import { explaining, storeFault, storePath } from "./faults.ts";
import type { Lease, RunEvent, RunRecord, RunStore } from "./types.ts";

/** The store's version is the number of these that have run. A released one is never edited: add another. */
export const MIGRATIONS = [
  `CREATE TABLE runs (id TEXT PRIMARY KEY, epoch INTEGER NOT NULL, pause INTEGER NOT NULL, record TEXT NOT NULL);
   CREATE INDEX runs_by_repository ON runs (record ->> 'repository', record ->> 'createdAt');
   CREATE TABLE steps (run TEXT NOT NULL, key TEXT NOT NULL, step TEXT NOT NULL, PRIMARY KEY (run, key));
   CREATE TABLE events (id INTEGER PRIMARY KEY, run TEXT NOT NULL, at INTEGER NOT NULL, type TEXT NOT NULL, event TEXT NOT NULL);
   CREATE INDEX events_by_run ON events (run, id);`,
];

/** `larch status` holds a run's lock for a moment when it looks at it. */
const LOCK_WAIT_MS = 300;

export async function openSqliteStore(state: string): Promise<RunStore> {
  const db = await openDatabase(state);
  const lockOf = (name: string): string => join(state, "locks", name);
  const rows = <Row>(sql: string, ...values: (string | number | null)[]): Row[] =>
    db.query(sql).all(...values) as Row[];
  const stored = (id: string): RunRecord | undefined =>
    rows<{ record: string }>("SELECT record FROM runs WHERE id = ?", id).map(({ record }) => JSON.parse(record))[0];

  const asItStands = (record: RunRecord): RunRecord => {
    if (record.state !== "running" || isLocked(lockOf(`run-${record.id}`))) return record;
    // It may have ended between the two looks.
    const now = stored(record.id) ?? record;
    return now.state === "running" ? { ...now, state: "interrupted" } : now;
  };

  const hold = (id: string, take: () => number | undefined): Lease => {
    using stack = new DisposableStack();
    if (!stack.use(tryLock(lockOf(`run-${id}`), LOCK_WAIT_MS))) {
      throw refusal("RUN_BUSY", `Run ${id} is going on in another process.`, `Watch it: larch logs ${id} -f`);
    }
    const epoch = take();
    if (epoch === undefined) throw new LarchError("UNKNOWN_RUN", `There is no run ${id}.`, "`larch runs` lists them.");
    return lease(id, epoch, stack.move());
  };

  const lease = (id: string, epoch: number, held: Disposable): Lease => {
    const write = async (durable: boolean, change: () => void): Promise<void> => {
      // A line of the log is not worth a wait for the disk; a paid result is.
      db.run(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"}`);
      const fenced = db.transaction(() => {
        if (rows("SELECT 1 FROM runs WHERE id = ? AND epoch = ?", id, epoch).length === 0) throw claimLost(id);
        change();
      });
      fenced.immediate();
    };
    const append = (event: RunEvent): void => {
      const sql = "INSERT INTO events (run, at, type, event) VALUES (?, ?, ?, ?)";
      rows(sql, id, Date.now(), event.type, JSON.stringify(event));
    };
    return explaining<Lease>(state, {
      update: (patch) =>
        write(true, () => {
          const record = { ...stored(id), updatedAt: Date.now(), ...patch };
          rows("UPDATE runs SET record = ? WHERE id = ?", JSON.stringify(record), id);
        }),
      writeStep: (key, step, events = []) =>
        write(true, () => {
          rows("INSERT OR REPLACE INTO steps VALUES (?, ?, ?)", id, key, JSON.stringify(step));
          events.forEach(append);
        }),
      append: (event) => write(false, () => append(event)),
      pauseRequested: async () => rows("SELECT 1 FROM runs WHERE id = ? AND pause", id).length > 0,
      release: async () => held[Symbol.dispose](),
    });
  };

  let known = { writes: "", at: 0 };
  /** The newest time in any record. A dashboard asks twice a second, so they are read only after a write. */
  const lastChange = (): number => {
    const writes = JSON.stringify(rows("SELECT data_version, total_changes() FROM pragma_data_version"));
    if (writes === known.writes) return known.at;
    known = { writes, at: rows<{ at: number }>("SELECT max(record ->> 'updatedAt') AS at FROM runs")[0]?.at ?? 0 };
    return known.at;
  };

  const epochAfter = (sql: string, ...values: string[]): number | undefined =>
    rows<{ epoch: number }>(`${sql} RETURNING epoch`, ...values)[0]?.epoch;

  return explaining<RunStore>(state, {
    create: async (record) =>
      hold(record.id, () => epochAfter("INSERT INTO runs VALUES (?, 1, 0, ?)", record.id, JSON.stringify(record))),
    claim: async (id) => hold(id, () => epochAfter("UPDATE runs SET epoch = epoch + 1, pause = 0 WHERE id = ?", id)),
    async get(id) {
      const record = stored(id);
      return record && asItStands(record);
    },
    async list({ repository, prefix = "", limit = -1, changedSince } = {}) {
      if (changedSince !== undefined && changedSince > lastChange()) return [];
      const sql = `SELECT record FROM runs WHERE ${repository ? "record ->> 'repository' = ?1" : "?1 IS NULL"}
        AND instr(id, ?2) = 1 AND (?4 IS NULL OR record ->> 'updatedAt' >= ?4)
        ORDER BY record ->> 'createdAt' DESC, rowid DESC LIMIT ?3`;
      const found = rows<{ record: string }>(sql, repository ?? null, prefix, limit, changedSince ?? null);
      return found.map(({ record }) => asItStands(JSON.parse(record)));
    },
    async steps(id) {
      const found = rows<{ key: string; step: string }>("SELECT key, step FROM steps WHERE run = ? ORDER BY rowid", id);
      return new Map(found.map(({ key, step }) => [key, JSON.parse(step)]));
    },
    async events(id, { after = 0, types } = {}) {
      const sql = `SELECT id, at, event FROM events WHERE run = ?1 AND id > ?2
        AND (?3 IS NULL OR type IN (SELECT value FROM json_each(?3))) ORDER BY id`;
      const found = rows<{ id: number; at: number; event: string }>(
        sql,
        id,
        after,
        types ? JSON.stringify(types) : null,
      );
      return found.map(({ event, ...place }) => ({ ...JSON.parse(event), ...place }));
    },
    requestPause: async (id) => void rows("UPDATE runs SET pause = 1 WHERE id = ?", id),
    async turn(name, signal) {
      const held = await lock([lockOf(`turn-${sha256(name).slice(0, 16)}`)], signal);
      return { [Symbol.asyncDispose]: async () => held[Symbol.dispose]() };
    },
  });
}

async function openDatabase(state: string): Promise<Database> {
  const path = storePath(state);
  try {
    mkdirSync(state, { recursive: true, mode: 0o700 });
    const db = new Database(path);
    db.run("PRAGMA busy_timeout = 60000");
    const version = (): number => (db.query("PRAGMA user_version").get() as { user_version: number }).user_version;
    if (version() > MIGRATIONS.length) {
      throw new LarchError("STORE_TOO_NEW", `A newer larch wrote the run store ${path}.`, "Run `larch upgrade`.");
    }
    if (version() === MIGRATIONS.length) return db;
    // The switch to a write-ahead log does not wait for other processes by itself.
    using _ = await lock([join(state, "locks", "store")]);
    db.run("PRAGMA journal_mode = WAL");
    const migrate = db.transaction(() => {
      for (const migration of MIGRATIONS.slice(version())) db.run(migration);
      db.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
    migrate.immediate();
    return db;
  } catch (error) {
    if (error instanceof LarchError) throw error;
    const fault = storeFault(state, error);
    // Whatever the cause, scripts know a store that does not open by this code.
    if (fault) throw new LarchError("STORE_UNREADABLE", fault.message, fault.hint);
    const hint = "Check its permissions and the disk, or set LARCH_HOME to another folder.";
    throw new LarchError("STORE_UNREADABLE", `Cannot open the run store ${path}: ${messageOf(error)}.`, hint);
  }
}
