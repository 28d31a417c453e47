import { emptyCommit, mergeBase } from "larch/internal";
import { excerpt, LarchError, type Repository, usageError } from "larch/plugin";

/** What `--commit` names: one commit against its first parent, or what `git log A..B` lists. */
export async function resolveCommits(repository: Repository, written: string): Promise<{ base: string; head: string }> {
  const commitOf = async (ref: string): Promise<string> => {
    const commit = await repository.resolve(ref.trim() || "HEAD");
    if (commit) return commit;
    const message = `"${excerpt(ref, 100)}" names no commit here.`;
    throw new LarchError("UNKNOWN_REF", message, "Check the name, or fetch it first.");
  };
  const ends = written.split(/\.\.\.?/);
  if (ends.length > 2 || ends.every((end) => end.trim() === ""))
    throw usageError("--commit takes a commit, or a range A..B.", "Try --commit HEAD.");
  const [first = "", second] = await Promise.all(ends.map(commitOf));
  if (second === undefined) return { base: await parentOf(repository, first), head: first };
  const base = await mergeBase(repository, first, second);
  if (base === second && first !== second)
    throw usageError(`${excerpt(written, 100)} holds no commit.`, "Put the older end first.");
  return { base, head: second };
}

/** The oldest commit of a shallow clone has a parent that is not here, and is no first commit. */
async function parentOf(repository: Repository, commit: string): Promise<string> {
  const [header = ""] = (await repository.git(["cat-file", "commit", commit])).split("\n\n");
  const parent = await (/^parent /m.test(header) ? repository.resolve(`${commit}^`) : emptyCommit(repository));
  if (parent) return parent;
  const message = `This clone is shallow, and lacks the parent of ${commit.slice(0, 12)}.`;
  throw new LarchError("NO_MERGE_BASE", message, "Run `git fetch --unshallow` first.");
}
