import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LarchError } from "../base/errors.ts";
import { mergeBase } from "./ancestry.ts";
import { records, succeeded, temporaryFolder } from "./command.ts";
import { isolatedGit, writeGitDir } from "./git-dir.ts";
import { writePrivateCommit } from "./objects.ts";
import { fetchMissing } from "./partial-clone.ts";
import type { Repository } from "./types.ts";

export interface Merge {
  /** Conflicted files hold git's markers, labelled `upstream` and `change`. */
  tree: string;
  conflicts: string[];
}

/** Carries the change from `base` to `change` over to `upstream`, with no files and none of the user's merge drivers. */
export async function mergeTrees(
  repository: Repository,
  trees: Record<"base" | "upstream" | "change", string>,
): Promise<Merge> {
  if (trees.base === trees.upstream) return { tree: trees.change, conflicts: [] };
  await fetchMissing(repository, Object.values(trees));
  await using folder = await temporaryFolder();
  // With no driver configured, attributes can pick only git's own, such as `merge=union`.
  const attributes = await repository.readFile(trees.upstream, ".gitattributes");
  writeGitDir(folder.path, repository, { attributes, settings: [["core.bare", "true"]] });
  const git = isolatedGit(repository, repository, folder.path);
  // Before git 2.40, merge-tree cannot be told its base: it finds it in this small history.
  const base = { id: await writePrivateCommit(git, trees.base, undefined, "base"), date: "0 +0000" };
  for (const side of ["upstream", "change"] as const) {
    writeFileSync(join(folder.path, "refs", side), `${await writePrivateCommit(git, trees[side], base, side)}\n`);
  }
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "upstream", "change"];
  const result = await git.tryGit(args);
  if (/usage: git merge-tree|unknown rev --write-tree/.test(result.stderr)) {
    throw new LarchError("OLD_GIT", "This git is too old to merge without a checkout.", "Install git 2.38 or newer.");
  }
  const [tree, ...conflicts] = records(result.stdout);
  // Some conflicts, such as a folder renamed two ways, belong to no one file.
  if (tree && result.status === 1) return { tree, conflicts: conflicts.length > 0 ? conflicts : ["."] };
  succeeded(args, result);
  return { tree: tree ?? "", conflicts };
}

/** Whether merging one of these commits into the other would conflict. */
export async function wouldConflict(repository: Repository, upstream: string, change: string): Promise<boolean> {
  const treeOf = async (commit: string): Promise<string> =>
    (await repository.git(["rev-parse", `${commit}^{tree}`])).trim();
  const base = await treeOf(await mergeBase(repository, upstream, change));
  const trees = { base, upstream: await treeOf(upstream), change: await treeOf(change) };
  return (await mergeTrees(repository, trees)).conflicts.length > 0;
}
