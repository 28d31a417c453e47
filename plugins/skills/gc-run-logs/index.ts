import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { listRunLogs, RUN_LOGS } from "larch/internal";
import { defineCommand, excerpt, plural, type Repository, renderTable, usageError } from "larch/plugin";

const DAY_MS = 86_400_000;
/** What the reports read. */
const KEPT = /^(manifest|tallies|tokens)\.json$/;
/** What the larch plugin for Claude Code reads of its own old logs. */
const KEPT_FOR_PLUGIN =
  /^(manifest\.json|(token|timing)-report(-final)?\.json|larch-tokens-.*|session-id|final-summary\.md|review-findings-full\.jsonl|execution-issues\.ndjson|run-statistics\.md|run-params\.json|plan\.txt|gc-slimmed)$/;
const PLUGIN_PAUSE = "pause-state.txt";

export default defineCommand({
  name: "gc-run-logs",
  description: "Slim old run logs in larch-logs/ down to what the reports need, or delete them",
  args: {
    "older-than": {
      type: "string",
      required: true,
      valueHint: "DAYS",
      description: "Only logs of runs that began longer ago",
    },
    delete: { type: "boolean", description: "Delete each log whole, with its cost history" },
    "dry-run": { type: "boolean", description: "Say what would go, and change nothing" },
  },

  async run(host, args) {
    const cutoff = Date.now() - parseDays(args["older-than"]) * DAY_MS;
    const repository = await host.repository();
    const { logs, skipped: kept } = listRunLogs(repository.root);
    const uncommitted = await findUncommitted(repository);
    const changed: { path: string; files: string[] }[] = [];
    for (const { path, startedAt, byPlugin } of logs) {
      if (startedAt !== undefined && startedAt >= cutoff) continue;
      const names = readdirSync(join(repository.root, path));
      const files = names.filter((name) => args.delete || !(byPlugin ? KEPT_FOR_PLUGIN : KEPT).test(name));
      if (files.length === 0) continue;
      if (startedAt === undefined) kept.push({ path, reason: "manifest.json has no valid started_at" });
      else if (names.includes(PLUGIN_PAUSE)) kept.push({ path, reason: "it holds a paused design" });
      else if ([path, dirname(path), RUN_LOGS].some((folder) => uncommitted.has(folder)))
        kept.push({ path, reason: "it holds files or changes that are not committed" });
      else changed.push({ path, files: files.sort() });
    }
    for (const { path, files } of args["dry-run"] ? [] : changed) {
      for (const name of args.delete ? ["."] : files) rmSync(join(repository.root, path, name), { recursive: true });
    }

    const [would, did] = args.delete ? ["Would delete", "Deleted"] : ["Would slim", "Slimmed"];
    const verb = args["dry-run"] ? would : did;
    const message = `${verb} ${changed.length} of ${plural(logs.length, "run log")}.`;
    const table = renderTable([
      ...changed.map(({ path, files }) => [verb, path, args.delete ? "" : excerpt(files.join(", "), 100)]),
      ...kept.map(({ path, reason }) => ["Kept", path, reason]),
    ]);
    return {
      outcome: args.delete ? "deleted" : "slimmed",
      message,
      hint:
        changed.length > 0 && !args["dry-run"]
          ? `Commit the change: git commit -m "Trim old run logs" -- ${RUN_LOGS}`
          : undefined,
      display: `${table}\n${message}`.trim(),
      dry_run: args["dry-run"],
      removed: changed,
      kept,
    };
  },
});

function parseDays(text: string): number {
  const days = text.match(/^\s*(\d+(?:\.\d+)?)\s*(?:d|days?)?\s*$/i)?.[1];
  if (days) return Number(days);
  throw usageError(`--older-than "${excerpt(text, 40)}" is not a number of days.`, "Write it as --older-than 90.");
}

/** The logs with content that git could not bring back. Of a nested repository, git names only the folder. */
async function findUncommitted(repository: Repository): Promise<Set<string>> {
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored"];
  const entries = (await repository.git(["status", ...flags, "--", `:(top)${RUN_LOGS}`])).split("\0");
  const written = entries.filter((entry) => /[^ D]/.test(entry.slice(0, 2)));
  return new Set(written.map((entry) => entry.slice(3).replace(/\/$/, "").split("/", 3).join("/")));
}
