import { rm } from "node:fs/promises";
import { join } from "node:path";
import { runDir } from "larch/internal";
import type { Run, Tree } from "larch/plugin";

/** Deleting 50,000 files takes many seconds on some disks, and the user would wait for that with the result at hand. */
const MANY_FILES = 5000;
const RECENT_RUNS = 50;

/**
 * While the panel sits, removes the snapshots that this repository's finished reviews have left. Gives the last step
 * of this review, which removes its own snapshot unless that is large.
 */
export function tidyAlongside(run: Run, tree: Tree): () => Promise<void> {
  const isSmall = sweep(run, tree).catch(() => true);
  return async () => {
    if (await isSmall) await run.discard(tree);
  };
}

async function sweep(run: Run, tree: Tree): Promise<boolean> {
  const [repository, store] = await Promise.all([run.repository(), run.store()]);
  const recent = await store.list({ repository: repository.commonDir, limit: RECENT_RUNS, local: true });
  for (const { id, command, state } of recent) {
    if (command !== "review" || state !== "done") continue;
    await rm(join(runDir(run.dirs, id), "trees"), { recursive: true, force: true });
  }
  return (await repository.listFiles(tree.base)).length <= MANY_FILES;
}
