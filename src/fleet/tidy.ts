// All that a queued run needs is in the database, so a worker keeps nothing of one that it does not hold.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../api/index.ts";
import { runDir } from "../base/dirs.ts";
import { messageOf } from "../base/errors.ts";
import { removeFolder } from "../base/folders.ts";
import { tryLock } from "../base/lock.ts";
import { runRef } from "../trees/branch.ts";
import type { Query } from "./database.ts";

/** Whoever works in a run's folder, or removes it, holds this. */
export function folderLock({ dirs }: Host, id: string): string {
  return join(dirs.state, "locks", `run-${id}`);
}

/** Removes the run's folder, its checkpoints' refs, and each branch that is still where the run left it. */
export async function tidyRun(host: Host, id: string): Promise<void> {
  const [repository, folder, marks] = [await host.repository(), runDir(host.dirs, id), runRef(id, "branches", "")];
  const format = "--format=%(objectname) %(refname)";
  const listing = await repository.git(["for-each-ref", format, marks, runRef(id, "checkpoints", "")]);
  for (const [, commit, ref = ""] of listing.matchAll(/^(\w+) (.+)$/gm)) {
    const branch = ref.startsWith(marks) && `refs/heads/${ref.slice(marks.length)}`;
    if (branch && (await repository.resolve(branch)) === commit) await repository.deleteRef(branch);
    await repository.deleteRef(ref);
  }
  if (existsSync(folder)) removeFolder(folder);
}

/** Deletes runs that ended long ago, with their journals. In batches, so that no statement runs into its time limit. */
export async function dropOldRuns(query: Query, repository: string, days: number): Promise<void> {
  const sql = `DELETE FROM larch.runs WHERE id IN (
    SELECT id FROM larch.runs WHERE repository = $1 AND place IN ('ended', 'cancelled')
      AND greatest(moved_at, held_until) < now() - $2 * interval '1 day' LIMIT 50 FOR UPDATE SKIP LOCKED) RETURNING id`;
  while ((await query(sql, [repository, days])).length > 0);
}

/** What a worker that was killed on this machine has left. A held run's branch may be in use by a worker in this clone. */
export async function tidyLeftovers(host: Host, query: Query, repository: string): Promise<void> {
  const parent = runDir(host.dirs, "");
  const folders = existsSync(parent) ? readdirSync(parent) : [];
  const sql = "SELECT id FROM larch.runs WHERE repository = $1 AND id = ANY ($2) AND place <> 'held'";
  for (const { id } of await query<{ id: string }>(sql, [repository, folders])) {
    using free = tryLock(folderLock(host, id));
    if (free) await tidyRun(host, id).catch((error) => host.warn(`Could not tidy run ${id}: ${messageOf(error)}`));
  }
}
