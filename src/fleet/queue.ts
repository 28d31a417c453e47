import { randomBytes } from "node:crypto";
import type { Host } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { readBudget, writeBudget } from "./budget.ts";
import { connect, repositoryKey } from "./connect.ts";
import { queueUrl } from "./joined-store.ts";
import { stateOf, stopRun } from "./remote-store.ts";
import { recordOf, standIn } from "./rows.ts";
import type { RunRow } from "./schema.ts";
import type { Queue, QueueEntry } from "./types.ts";

const INSERT = `INSERT INTO larch.runs (id, repository, issue, flags, base, blockers, record, place, state, look_at)
  VALUES ($1, $2, $3, $4, $5, $6, $7, 'blocked', 'queued', now()) ON CONFLICT DO NOTHING RETURNING *`;

export async function openQueue(host: Host): Promise<Queue> {
  const url = await queueUrl(host);
  if (!url) {
    const hint = "Set LARCH_QUEUE_URL to a Postgres URL. On one machine, `larch implement 1 2 3 --jobs 3` needs none.";
    throw new LarchError("NO_QUEUE", "No queue is set up.", hint);
  }
  const repository = await repositoryKey(host);
  if (!repository) {
    const hint = "Run it in a clone, or set GH_REPO=OWNER/NAME.";
    throw new LarchError("NO_GITHUB_REPOSITORY", "Each repository on a forge has its own queue.", hint);
  }
  const fleet = await connect(url, (await host.config()).queue);
  const { query, transaction } = fleet.database;

  return {
    async add(issues, flags, base) {
      const jobs = await fleet.jobs();
      await jobs.prepare(repository);
      return transaction(async (locked) => {
        const added: number[] = [];
        for (const issue of issues) {
          const record = standIn(randomBytes(6).toString("hex"), `issue #${issue.number}: ${issue.title}`);
          const values = [record.id, repository, issue.number, flags, base, issue.blockers, JSON.stringify(record)];
          const [row] = await locked<RunRow>(INSERT, values);
          if (row) added.push(issue.number);
          if (row && issue.blockers.length === 0) await jobs.move(locked, row, "queued");
        }
        return added;
      });
    },
    async list() {
      const sql = "SELECT * FROM larch.runs WHERE repository = $1 ORDER BY position";
      return (await query<RunRow>(sql, [repository])).map(entryOf);
    },
    cancel: (run) => stopRun(fleet, run, "cancel"),
    budget: () => readBudget(query, repository),
    setBudget: (usd) => writeBudget(query, repository, usd),
    work: async (options) => (await import("./worker.ts")).work(host, fleet, repository, options),
  };
}

function entryOf(row: RunRow): QueueEntry {
  const { issue, id: run, place, worker, blockers, usd } = row;
  return {
    issue,
    run,
    state: place === "blocked" || place === "cancelled" ? place : stateOf(row),
    worker,
    blocked_by: place === "blocked" ? blockers : [],
    usd: Number(usd.toFixed(8)),
    result: ((place === "parked" || place === "ended") && recordOf(row).envelope) || null,
  };
}
