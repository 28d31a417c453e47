import { lstatSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { runDir, trimWarmCache } from "larch/internal";
import { defineCommand, excerpt, type Host, plural, usageError } from "larch/plugin";
import { schedule } from "./schedule.ts";
import { type Sweep, sweepRun, tooRecent } from "./sweep.ts";

const DEFAULT_DAYS = 7;

export default defineCommand({
  name: "cleanup",
  description: "Remove the worktrees, snapshots and scratch of idle runs, in every repository. Cost history stays",
  args: {
    run: {
      type: "positional",
      required: false,
      description: "Only this run, however recent: its id, or the start of it",
    },
    "dry-run": { type: "boolean", description: "Say what would happen, and change nothing" },
    schedule: {
      type: "enum",
      options: ["daily", "weekly", "off"],
      description: "Have cron do it, in place of doing it now",
    },
  },

  async run(host, args) {
    if (args.run !== undefined && args.schedule)
      throw usageError("--schedule applies to all runs.", "Drop it, or the run.");
    const named = args.run === undefined ? undefined : (await host.findRun(args.run)).id;
    const [days, dryRun] = [named ? 0 : retentionDays(host), args["dry-run"]];
    if (args.schedule) return schedule(host, args.schedule, days, dryRun);

    const sweep: Sweep = { days, dryRun, removed: [], kept: [] };
    const runs = dirname(runDir(host.dirs, "any"));
    const stats = lstatSync(runs, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) sweep.kept.push({ run: null, path: runs, reason: "it is a symlink" });
    for (const id of stats?.isDirectory() ? readdirSync(runs).sort() : []) {
      host.signal.throwIfAborted();
      if (named === undefined || id === named) await sweepRun(host, id, sweep);
    }

    // A config file that cannot be read must not keep the disk full.
    const maxGb = (await host.config().catch(() => undefined))?.cache.max_gb ?? Infinity;
    const cache = await trimWarmCache(host.dirs, named ? { maxGb: Infinity, dryRun } : { maxGb, days, dryRun });

    const { removed, kept } = sweep;
    const verb = dryRun ? "Would remove" : "Removed";
    const bytes = bytesOf([...removed, ...cache.removed]);
    const message = `${verb} ${plural(removed.length + cache.removed.length, "folder")} (${megabytes(bytes)}); kept ${kept.length}.`;
    const display = [
      renderSweep(sweep, verb),
      cache.removed.length > 0 && `${verb} ${megabytes(bytesOf(cache.removed))} of the warm cache.`,
      cache.bytes > 0 && `Kept ${megabytes(cache.bytes)} of the warm cache.`,
      message,
    ]
      .filter(Boolean)
      .join("\n");
    return { outcome: "cleaned", message, display, removed, kept, cache, bytes, retention_days: days, dry_run: dryRun };
  },
});

/** One line a run, and one for all the recent runs, so that what needs a look stands out. */
function renderSweep({ days, removed, kept }: Sweep, verb: string): string {
  const recent = kept.filter(({ reason }) => reason === tooRecent(days));
  const runs = [...Map.groupBy(removed, ({ run }) => run)];
  return [
    ...runs.map(([run, folders]) => `${verb} ${megabytes(bytesOf(folders))} of run ${run}.`),
    ...kept.filter(({ reason }) => reason !== tooRecent(days)).map(({ path, reason }) => `Kept ${path}: ${reason}.`),
    ...(recent.length > 0 ? [`Kept ${plural(recent.length, "run")}: ${tooRecent(days)}.`] : []),
  ].join("\n");
}

function bytesOf(folders: { bytes: number }[]): number {
  return folders.reduce((sum, { bytes }) => sum + bytes, 0);
}

function retentionDays(host: Host): number {
  const text = host.env.LARCH_CLEANUP_RETENTION_DAYS?.trim();
  if (!text) return DEFAULT_DAYS;
  if (/^\d{0,9}\.?\d{1,9}$/.test(text) && Number(text) > 0) return Number(text);
  host.warn(`LARCH_CLEANUP_RETENTION_DAYS is "${excerpt(text, 40)}", not a number above 0. Using ${DEFAULT_DAYS}.`);
  return DEFAULT_DAYS;
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
