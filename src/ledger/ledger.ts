import type { Host } from "../api/index.ts";
import type { Arguments } from "../arguments/definitions.ts";
import { usageError } from "../base/errors.ts";
import { excerpt, plural } from "../base/text.ts";
import { ledgerRunOf } from "./from-run.ts";
import { label } from "./log-file.ts";
import { listRunLogs, readRunLog } from "./run-logs.ts";
import type { LedgerRun } from "./types.ts";

const MAX_WARNINGS = 5;

/** The flags with which a report across runs chooses them. */
export const LEDGER_ARGS = {
  all: { type: "boolean", description: "Count this machine's runs in every repository" },
  since: { type: "string", valueHint: "YYYY-MM-DD", description: "Only runs that began on or after this day (UTC)" },
} as const;

/** This repository's runs, from the store and from its run logs. Outside a repository, all runs of the store. */
export async function readLedger(host: Host, args: Arguments<typeof LEDGER_ARGS>): Promise<LedgerRun[]> {
  const since = args.since === undefined ? 0 : parseDay(args.since);
  const [store, repository] = await Promise.all([host.store(), host.findRepository()]);
  const records = await store.list({ repository: args.all ? undefined : repository?.commonDir });
  const runs: LedgerRun[] = [];
  for (const record of records.filter(({ createdAt }) => createdAt >= since)) {
    runs.push(ledgerRunOf(record, await store.events(record.id, { types: ["call_end", "panel"] })));
  }
  if (!repository) return runs;

  const { logs, skipped } = listRunLogs(repository.root);
  // The store wins: a log is written before its run ends.
  const known = new Set(records.map(({ id }) => id));
  for (const log of logs) {
    if (known.has(log.id) || (log.startedAt ?? since) < since) continue;
    const run = readRunLog(repository.root, log);
    if (typeof run === "string") skipped.push({ path: log.path, reason: run });
    else {
      runs.push(run);
      known.add(run.id);
    }
  }
  for (const { path, reason } of skipped.slice(0, MAX_WARNINGS)) {
    host.warn(`Skipped ${label(path)}: ${reason}.`);
  }
  if (skipped.length > MAX_WARNINGS) host.warn(`Skipped ${plural(skipped.length - MAX_WARNINGS, "more run log")}.`);
  return runs;
}

function parseDay(text: string): number {
  const time = Date.parse(`${text.trim()}T00:00:00Z`);
  if (!Number.isNaN(time) && new Date(time).toISOString().slice(0, 10) === text.trim()) return time;
  throw usageError(`--since "${excerpt(text, 40)}" is not a day.`, "Write it as 2026-03-31.");
}
