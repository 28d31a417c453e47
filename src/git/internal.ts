export { changedPaths, isAncestor, mergeBase } from "./ancestry.ts";
export { globMatcher } from "./commit-rules.ts";
export { wouldConflict } from "./merge.ts";
export { commitMessages, emptyCommit } from "./objects.ts";
export { overlayFiles } from "./overlay.ts";
export { readableChange } from "./readable.ts";
export { checkResolution, continueRebase, type RebaseConflict, type RebaseResult, rebase } from "./rebase.ts";

import type { Repository } from "./types.ts";

export type { ChangedFile, CommitProblem, CommitResult, Repository, TreeState } from "./types.ts";

/** Whether the workspace in `dir` can be rebuilt from the checkpoint, so that deleting it loses only ignored files. */
export async function isRebuildable(repository: Repository, dir: string, checkpoint: string): Promise<boolean> {
  const { openWorkspace } = await import("./workspace.ts");
  return (await openWorkspace(repository, dir)).holdsOnly(checkpoint);
}
