import { LarchError } from "../base/errors.ts";
import type { RunState } from "../store/types.ts";
import type { Database, Query } from "./database.ts";

/**
 * The schema's version is the number of these that have run. A released one is never edited: add another.
 * JSON is kept as text, since jsonb refuses a NUL. The table `parcels` holds the runs' commit packs.
 */
const MIGRATIONS = [
  `CREATE SCHEMA IF NOT EXISTS larch;
   CREATE TABLE larch.version (version int NOT NULL);
   INSERT INTO larch.version VALUES (0);
   CREATE TABLE larch.runs (
     id text PRIMARY KEY, position int GENERATED ALWAYS AS IDENTITY, repository text NOT NULL, issue int NOT NULL,
     flags text[] NOT NULL, base text, place text NOT NULL, blockers text[] NOT NULL, look_at timestamptz,
     job uuid, worker text, epoch int NOT NULL DEFAULT 0, held_until timestamptz, writes int NOT NULL DEFAULT 0,
     deaths int NOT NULL DEFAULT 0, stop text, started boolean NOT NULL DEFAULT false, usd float8 NOT NULL DEFAULT 0,
     moved_at timestamptz NOT NULL DEFAULT now(), state text NOT NULL, record text NOT NULL);
   CREATE UNIQUE INDEX ON larch.runs (repository, issue) WHERE place NOT IN ('ended', 'cancelled');
   CREATE INDEX ON larch.runs (repository, place);
   CREATE TABLE larch.steps (
     run text REFERENCES larch.runs ON DELETE CASCADE, key text, position bigint GENERATED ALWAYS AS IDENTITY,
     step text NOT NULL, PRIMARY KEY (run, key));
   CREATE TABLE larch.events (
     run text REFERENCES larch.runs ON DELETE CASCADE, id bigint GENERATED ALWAYS AS IDENTITY,
     at timestamptz NOT NULL DEFAULT now(), type text NOT NULL, event text NOT NULL, PRIMARY KEY (run, id));
   CREATE TABLE larch.parcels (
     run text REFERENCES larch.runs ON DELETE CASCADE, id bigint GENERATED ALWAYS AS IDENTITY,
     commits text[] NOT NULL, pack bytea NOT NULL, notes text NOT NULL, PRIMARY KEY (run, id));
   CREATE TABLE larch.turns (name text PRIMARY KEY, run text NOT NULL REFERENCES larch.runs ON DELETE CASCADE);
   CREATE TABLE larch.budgets (repository text PRIMARY KEY, usd float8 NOT NULL, spent float8 NOT NULL);`,
];

/** Where a run is in the queue. Only a `queued` or `held` one has a job in pg-boss. */
export type Place = "blocked" | "queued" | "held" | "parked" | "ended" | "cancelled";

export interface RunRow {
  id: string;
  position: number;
  /** `owner/name`, in lower case. */
  repository: string;
  issue: number;
  flags: string[];
  base: string | null;
  place: Place;
  blockers: string[];
  job: string | null;
  worker: string | null;
  epoch: number;
  /** The workers that have died on it since its last step. */
  deaths: number;
  /** What a user has asked of the worker that holds it. */
  stop: "pause" | "cancel" | null;
  /** Until a worker has started the run, `record` only stands in for it. */
  started: boolean;
  usd: number;
  state: RunState;
  record: string;
}

export async function lockRow(query: Query, id: string): Promise<RunRow | undefined> {
  return (await query<RunRow>("SELECT * FROM larch.runs WHERE id = $1 FOR UPDATE", [id]))[0];
}

export async function migrate(database: Database): Promise<void> {
  if ((await schemaVersion(database.query)) === MIGRATIONS.length) return;
  await database.transaction(async (query) => {
    await query("SELECT pg_advisory_xact_lock(hashtext('larch.version'))");
    for (const migration of MIGRATIONS.slice(await schemaVersion(query))) await query(migration);
    await query("UPDATE larch.version SET version = $1", [MIGRATIONS.length]);
  });
}

async function schemaVersion(query: Query): Promise<number> {
  const tables = await query("SELECT 1 FROM pg_tables WHERE schemaname = 'larch' AND tablename = 'version'");
  if (tables.length === 0) return 0;
  const [{ version } = { version: 0 }] = await query<{ version: number }>("SELECT version FROM larch.version");
  if (version <= MIGRATIONS.length) return version;
  throw new LarchError("STORE_TOO_NEW", "A newer larch wrote the queue's database.", "Run `larch upgrade`.");
}
