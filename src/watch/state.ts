// What a watcher knows of one repository and label. All that a run knows stays in the run store.
import { Database } from "bun:sqlite";
import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import * as v from "valibot";
import { LarchError, messageOf } from "../base/errors.ts";
import type { CommitPack } from "../fleet/commit-packs.ts";
import { Commit } from "../store/stored-trees.ts";

/** The version is the number of these that have run. A released one is never edited: add another. */
const MIGRATIONS = [
  `CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
   CREATE TABLE tasks (key TEXT PRIMARY KEY, active INTEGER NOT NULL, task TEXT NOT NULL);
   CREATE TABLE heard (comment TEXT PRIMARY KEY);
   CREATE TABLE spending (run TEXT NOT NULL, event INTEGER NOT NULL, at INTEGER NOT NULL, usd REAL NOT NULL,
     PRIMARY KEY (run, event));
   CREATE TABLE packs (id INTEGER PRIMARY KEY, run TEXT NOT NULL, about TEXT NOT NULL, pack BLOB NOT NULL);`,
];
const DAY_MS = 24 * 3_600_000;

const Count = v.optional(v.number(), 0);
/** Digests of an issue's parts. Edits from `since` on are not covered. */
const Wording = v.object({ since: v.number(), title: v.string(), body: v.string(), plan: v.string() });

const Task = v.object({
  /** The number, or for a review the comment that asked for it. */
  key: v.string(),
  kind: v.picklist(["issue", "review"]),
  number: v.number(),
  title: v.string(),
  active: v.boolean(),
  /** When the label that counts was set. */
  labelledAt: Count,
  isClaimed: v.optional(v.boolean()),
  isOutsiders: v.optional(v.boolean()),
  /** The wording that someone with write access stands behind, and a later one that nobody does yet. */
  vetted: v.optional(Wording),
  edited: v.optional(Wording),

  run: v.optional(v.string()),
  isInFleet: v.optional(v.boolean()),
  pull: v.optional(v.number()),
  /** The last of the run's events that was read. */
  read: Count,
  /** Whether the run has met a security finding. */
  isSensitive: v.optional(v.boolean()),
  /** Whether a writer has named one, which can be before any review. */
  isWriterWary: v.optional(v.boolean()),
  /** Whether it was the watcher that paused the run. */
  isPaused: v.optional(v.boolean()),
  isCancelled: v.optional(v.boolean()),
  /** Why the run could not be started or resumed. */
  fault: v.optional(v.object({ code: v.string(), message: v.string(), at: v.number() })),

  /** The comment that holds the latest question. */
  asked: v.optional(v.object({ key: v.string(), number: v.number(), id: v.number(), at: v.number() })),
  /** Counts people's resumes, after which the same stall is told again. */
  round: Count,
  /** The last command that changed it, for a reply that a crash has cut off. */
  last: v.optional(v.object({ comment: v.string(), reply: v.string() })),
  /** The command whose answer was last on its way to the run. */
  answering: v.optional(v.string()),
  /** A digest of the pull request, from before the run last looked at it. */
  seen: v.optional(v.string()),
  /** Resumes in a row that nobody asked for, and starts in a row that a crash ended. */
  tries: Count,
  deaths: Count,
});

const AboutPack = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ commits: v.array(Commit), notes: v.record(Commit, v.string()) }),
);

export type Task = v.InferOutput<typeof Task>;
export type Wording = v.InferOutput<typeof Wording>;

export function newTask(fields: v.InferInput<typeof Task>): Task {
  return v.parse(Task, fields);
}

export interface WatchState extends Disposable {
  /** Names this watcher in its claims. */
  id: string;
  fact(name: string): string | undefined;
  setFact(name: string, value: string): void;
  task(key: string): Task | undefined;
  activeTasks(): Task[];
  save(task: Task): void;
  hasHeard(comment: string): boolean;
  markHeard(comment: string): void;
  /** Safe to repeat. */
  spend(run: string, event: number, at: number, usd: number): void;
  spentInDay(): number;
  /** What the run has added to git, oldest first. */
  packs(run: string): CommitPack[];
  addPack(run: string, pack: CommitPack): void;
  dropPacks(run: string): void;
}

export function openState(path: string): WatchState {
  const db = openDatabase(path);
  const all = <Row>(sql: string, ...values: (string | number | Uint8Array)[]): Row[] =>
    db.query(sql).all(...values) as Row[];
  const tasks = (where: string, ...values: string[]): Task[] =>
    all<{ task: string }>(`SELECT task FROM tasks WHERE ${where}`, ...values).map(({ task }) => {
      try {
        return v.parse(Task, JSON.parse(task));
      } catch (error) {
        throw unreadable(path, error);
      }
    });
  const fact = (name: string) => all<{ value: string }>("SELECT value FROM facts WHERE name = ?", name)[0]?.value;
  all("INSERT OR IGNORE INTO facts VALUES ('id', ?)", randomBytes(6).toString("hex"));

  return {
    id: fact("id") ?? "",
    fact,
    setFact: (name, value) => void all("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value),
    task: (key) => tasks("key = ?", key)[0],
    activeTasks: () => tasks("active"),
    save(task) {
      const sql = `INSERT INTO tasks VALUES (?1, ?2, ?3)
        ON CONFLICT DO UPDATE SET active = ?2, task = ?3 WHERE task <> ?3`;
      all(sql, task.key, Number(task.active), JSON.stringify(task));
    },
    hasHeard: (comment) => all("SELECT 1 FROM heard WHERE comment = ?", comment).length > 0,
    markHeard: (comment) => void all("INSERT OR IGNORE INTO heard VALUES (?)", comment),
    spend(run, event, at, usd) {
      all("DELETE FROM spending WHERE at <= ?", Date.now() - DAY_MS);
      all("INSERT OR IGNORE INTO spending VALUES (?, ?, ?, ?)", run, event, at, usd);
    },
    spentInDay() {
      const sql = "SELECT round(total(usd), 8) AS usd FROM spending WHERE at > ?";
      return all<{ usd: number }>(sql, Date.now() - DAY_MS)[0]?.usd ?? 0;
    },
    packs(run) {
      const rows = all<{ about: string; pack: Uint8Array }>("SELECT * FROM packs WHERE run = ? ORDER BY id", run);
      return rows.map(({ about, pack }) => ({ ...v.parse(AboutPack, about), pack }));
    },
    addPack: (run, { pack, ...about }) =>
      void all("INSERT INTO packs (run, about, pack) VALUES (?, ?, ?)", run, JSON.stringify(about), pack),
    dropPacks: (run) => void all("DELETE FROM packs WHERE run = ?", run),
    [Symbol.dispose]: () => db.close(),
  };
}

function openDatabase(path: string): Database {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const db = new Database(path);
    const { user_version: version } = db.query("PRAGMA user_version").get() as { user_version: number };
    if (version > MIGRATIONS.length) {
      throw new LarchError("STORE_TOO_NEW", `A newer larch wrote the watcher's state ${path}.`, "Run `larch upgrade`.");
    }
    db.run("PRAGMA journal_mode = WAL");
    db.transaction(() => {
      for (const migration of MIGRATIONS.slice(version)) db.run(migration);
      db.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
    })();
    return db;
  } catch (error) {
    throw error instanceof LarchError ? error : unreadable(path, error);
  }
}

function unreadable(path: string, error: unknown): LarchError {
  const hint = "Check its permissions and the disk. If it is damaged, move it aside: the runs are stored elsewhere.";
  return new LarchError("STORE_UNREADABLE", `Cannot read the watcher's state ${path}: ${messageOf(error)}.`, hint);
}
