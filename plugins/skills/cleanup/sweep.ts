import { existsSync, lstatSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isRebuildable, isWithin, measureFolder, removeFolder, runDir, treesOf } from "larch/internal";
import { type Host, hasCode, messageOf, plural, type Repository, type RunRecord, type TreeState } from "larch/plugin";

export interface Sweep {
  days: number;
  dryRun: boolean;
  removed: { run: string; path: string; bytes: number }[];
  kept: { run: string | null; path: string; reason: string }[];
}

const MARKER = "larch-run.json";
const NAMED_PATHS = "named-paths.json";
const DISCARDED = "discarded";
const OWN_FOLDERS = [DISCARDED, "logs", "scratch", "trees"];
const DAY_MS = 86_400_000;
const [SYMLINK, FOREIGN, LIVE] = ["it is a symlink", "larch did not make it", "the run is live"];

/** Removes what one entry of the runs folder can spare. Whatever goes wrong keeps it, and stops no other. */
export async function sweepRun(host: Host, id: string, sweep: Sweep): Promise<void> {
  const path = runDir(host.dirs, id);
  const keep = (reason: string, run: string | null = id): void => void sweep.kept.push({ run, path, reason });
  try {
    const stranger = whyNotFolder(path) ?? (statsOf(join(path, MARKER))?.isFile() ? undefined : FOREIGN);
    if (stranger) return keep(stranger, null);
    const store = await host.store();
    const seen = await store.get(id);
    if (!seen) return keep("this machine's store has no record of the run");
    if (seen.state === "running") return keep(LIVE);
    // A run that was killed worked on after its record was last written.
    const lastStep = (await store.events(id, { types: ["step", "call_end", "wait"] })).at(-1)?.at ?? 0;
    const idleDays = (Date.now() - Math.max(seen.updatedAt, lastStep)) / DAY_MS;
    if (idleDays < sweep.days) return keep(tooRecent(sweep.days));

    // The lease keeps a resume out. One may have come and gone since the first look.
    const lease = await store.claim(id);
    try {
      const record = await store.get(id);
      if (record?.updatedAt !== seen.updatedAt) return keep("it was resumed a moment ago");
      await sweepIdleRun(host, seen, sweep);
    } finally {
      await lease.release();
    }
  } catch (error) {
    keep(hasCode(error, "RUN_BUSY") ? LIVE : messageOf(error));
  }
}

export function tooRecent(days: number): string {
  return `idle for less than ${plural(days, "day")}`;
}

async function sweepIdleRun(host: Host, record: RunRecord, sweep: Sweep): Promise<void> {
  const dir = runDir(host.dirs, record.id);
  const keptBefore = sweep.kept.length;
  const settle = (path: string, reason?: string): void => {
    if (reason) sweep.kept.push({ run: record.id, path, reason });
    else sweep.removed.push({ run: record.id, path, bytes: sweep.dryRun ? measureFolder(path) : discard(path) });
  };
  // A half-deleted tree would look edited, and be kept for ever.
  const discard = (path: string): number => {
    renameSync(path, join(dir, DISCARDED));
    return removeFolder(join(dir, DISCARDED));
  };
  const repository = await repositoryOf(host, record);
  const states = treesOf(await (await host.store()).steps(record.id));

  for (const name of readdirSync(dir)
    .sort()
    .filter((name) => name !== MARKER && name !== NAMED_PATHS)) {
    const path = join(dir, name);
    const stranger = OWN_FOLDERS.includes(name) ? whyNotFolder(path) : "it is neither a tree nor scratch";
    if (stranger || name !== "trees") settle(path, stranger);
    else {
      for (const tree of readdirSync(path)) {
        const folder = join(path, tree);
        settle(folder, await whyTreeStays(folder, record, states.get(tree), repository).catch(messageOf));
      }
    }
  }
  const kept = sweep.kept.slice(keptBefore);
  if (sweep.dryRun || kept.some(({ path }) => isWithin(path, join(dir, "trees")))) return;
  if (repository && record.state === "done") await dropSpareRefs(repository, record.id);
  if (existsSync(join(dir, "trees"))) rmdirSync(join(dir, "trees"));
  if (kept.length > 0) return;

  rmSync(join(dir, NAMED_PATHS), { force: true });
  // The marker goes last, so that a cleanup that is cut short is finished by the next.
  rmSync(join(dir, MARKER));
  rmdirSync(dir);
}

async function whyTreeStays(
  folder: string,
  record: RunRecord,
  state?: TreeState,
  repository?: Repository,
): Promise<string | undefined> {
  const stranger = whyNotFolder(folder) ?? (state ? undefined : "the run's journal does not know it");
  if (stranger || !state) return stranger;
  if (readdirSync(folder, { withFileTypes: true }).some((entry) => entry.isSymbolicLink())) {
    return "a part of it is a symlink";
  }
  if (!statsOf(join(folder, "tree"))) return undefined;
  if (!repository) return `its repository is no longer at ${record.folder}, so this may be the only copy`;
  if (record.state !== "done" && state.checkpoint !== state.head) return "it holds work that the run has not committed";
  const { stdout: holder } = await repository.tryGit(["for-each-ref", "--count=1", "--contains", state.checkpoint]);
  if (!holder) return "no ref of the repository holds its work";
  return (await isRebuildable(repository, folder, state.checkpoint))
    ? undefined
    : "it holds changes that exist nowhere else";
}

/** The checkout that the run was started in may be a worktree that is gone. */
async function repositoryOf(host: Host, { folder, repository }: RunRecord): Promise<Repository | undefined> {
  for (const cwd of repository ? [folder, join(repository, "..")] : []) {
    const found = await host
      .derive({ cwd })
      .findRepository()
      .catch(() => undefined);
    if (found?.commonDir === repository) return found;
  }
}

/** A finished run's refs go where any branch or tag holds the same commit. The others may be all that keeps theirs. */
async function dropSpareRefs(repository: Repository, id: string): Promise<void> {
  const listing = await repository.git(["for-each-ref", "--format=%(refname)", `refs/larch/runs/${id}/`]);
  for (const ref of listing.split("\n").filter(Boolean)) {
    const unheld = await repository.git([
      "rev-list",
      "--max-count=1",
      ref,
      "--not",
      "--branches",
      "--remotes",
      "--tags",
      "--",
    ]);
    if (!unheld) await repository.deleteRef(ref);
  }
}

function whyNotFolder(path: string): string | undefined {
  const stats = statsOf(path);
  if (stats?.isSymbolicLink()) return SYMLINK;
  return stats?.isDirectory() ? undefined : FOREIGN;
}

function statsOf(path: string) {
  return lstatSync(path, { throwIfNoEntry: false });
}
