import { Database, type SQLQueryBindings } from "bun:sqlite";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { hasCode, type LarchError, refusal } from "../base/errors.ts";
import { isLocked, lock } from "../base/lock.ts";
import { excerpt } from "../base/text.ts";
import { damaged, storeFault, storePath } from "./faults.ts";
import { MIGRATIONS } from "./sqlite.ts";

type Row = Record<string, SQLQueryBindings>;

/** The column of each table that must hold JSON. */
const JSON_COLUMNS: Record<string, string> = { runs: "record", steps: "step", events: "event" };
/** After so many rows in a row that cannot be read, the gaps that are tried double. */
const SINGLE_STEPS = 5000;
const LAST_ROW = 2 ** 40;

/** Reads all of the store. Undefined where it is sound, or does not exist yet. */
export function examineStore(state: string): LarchError | undefined {
  if (!existsSync(storePath(state))) return undefined;
  try {
    using db = new Database(storePath(state));
    db.run("PRAGMA busy_timeout = 5000");
    const [verdict] = db.query("PRAGMA integrity_check(1)").values().flat();
    if (verdict !== "ok") return damaged(state, excerpt(String(verdict).replace(/^\*.*\n/, ""), 200));
    if (versionOf(db) === 0) return undefined;
    const isGarbled = ([table, column]: [string, string]): boolean =>
      db.query(`SELECT 1 FROM ${table} WHERE NOT json_valid(${column}) LIMIT 1`).get() !== null;
    const [table] = Object.entries(JSON_COLUMNS).find(isGarbled) ?? [];
    return table === undefined ? undefined : damaged(state, `one of its ${table} is garbled`);
  } catch (error) {
    const fault = storeFault(state, error);
    if (fault) return fault;
    throw error;
  }
}

/** Moves a damaged store to a folder of its own, and puts one with its readable rows in its place. */
export async function repairStore(state: string): Promise<{ runs: number; aside: string } | undefined> {
  const locks = join(state, "locks");
  using _ = await lock([join(locks, "store")]);
  const fault = examineStore(state);
  if (!fault) return undefined;
  if (!hasCode(fault, "STORE_DAMAGED")) throw fault;
  const live = readdirSync(locks).find((name) => name.startsWith("run-") && isLocked(join(locks, name)));
  if (live) throw refusal("RUN_BUSY", `Run ${live.slice(4)} is using the store.`, "Stop it, and try again.");

  const path = storePath(state);
  const runs = salvage(path, `${path}.new`);
  const aside = join(state, `damaged-${new Date().toISOString().replace(/[:.]/g, "-")}`);
  mkdirSync(aside, { mode: 0o700 });
  // The log goes first, or a crash could leave it beside a store that it does not belong to.
  for (const file of [`${path}-wal`, `${path}-shm`, path].filter(existsSync)) {
    renameSync(file, join(aside, basename(file)));
  }
  renameSync(`${path}.new`, path);
  return { runs, aside };
}

/** Gives the number of runs. The new store has the old one's version, and is migrated when it is next opened. */
function salvage(from: string, to: string): number {
  for (const file of [to, `${to}-journal`]) rmSync(file, { force: true });
  using old = new Database(from, { readonly: true });
  using fresh = new Database(to);
  const version = Math.min(attempt(() => versionOf(old)) || MIGRATIONS.length, MIGRATIONS.length);
  fresh.run("BEGIN");
  for (const migration of MIGRATIONS.slice(0, version)) fresh.run(migration);
  fresh.run(`PRAGMA user_version = ${version}`);
  const tables = fresh.query("SELECT name FROM sqlite_schema WHERE type = 'table'").values().flat().map(String);
  for (const table of tables) {
    for (const row of readableRows(old, table)) {
      const json = JSON_COLUMNS[table];
      if (json && !attempt(() => JSON.parse(String(row[json])))) continue;
      const values = Object.values(row);
      fresh.query(`INSERT OR IGNORE INTO ${table} VALUES (${values.map(() => "?").join()})`).run(...values);
    }
  }
  fresh.run("COMMIT");
  fresh.run("PRAGMA journal_mode = WAL");
  return Number(fresh.query("SELECT count(*) FROM runs").values()[0]?.[0]);
}

/** Row by row, since a scan ends at the first bad page. */
function* readableRows(db: Database, table: string): Generator<Row> {
  const sql = `SELECT rowid AS place, * FROM ${table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT 1`;
  using next = attempt(() => db.prepare<Row, [number]>(sql));
  for (let [at, failures] = [0, 0]; next && at < LAST_ROW; ) {
    const found = attempt(() => next.get(at));
    if (found === null) return;
    if (found === undefined) {
      at += 2 ** Math.max(0, ++failures - SINGLE_STEPS);
      continue;
    }
    const { place, ...row } = found;
    [at, failures] = [Math.max(at, Number(place)) + 1, 0];
    yield row;
  }
}

function versionOf(db: Database): number {
  return Number(db.query("PRAGMA user_version").values()[0]?.[0]);
}

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
