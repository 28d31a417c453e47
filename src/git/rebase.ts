import { mergeBase } from "./ancestry.ts";
import { renderCheckpointMessage } from "./checkpoint.ts";
import { checkCommitRules } from "./commit-rules.ts";
import { mergeTrees } from "./merge.ts";
import { type CommitRecord, readCommit, readCommits, writePrivateCommit } from "./objects.ts";
import { findIdentity, writeCommit } from "./signing.ts";
import type { CommitProblem, Repository, TreeState } from "./types.ts";

/** A commit and its copy. One that the new base made empty is dropped, and has no pair. */
export interface Rewritten {
  from: string;
  to: string;
}

/** Plain JSON that holds all there is to know: nothing is kept on disk between calls. */
export interface RebaseConflict {
  status: "conflict";
  /** `head` is what has been replayed so far; `checkpoint` adds the conflicting commit, with markers. */
  state: TreeState;
  files: string[];
  /** The conflicting commit's subject. */
  subject: string;
  /** The conflicting commit, then those after it. */
  remaining: string[];
  rewritten: Rewritten[];
}

export type RebaseResult = { status: "rebased"; head: string; rewritten: Rewritten[] } | RebaseConflict;

const MARKER = /^(<{7} upstream|>{7} change)(:.*)?\r?$/m;

/** Replays on `onto` the commits of `head` that it lacks. It moves no ref, touches no file and runs no hook. */
export async function rebase(repository: Repository, head: string, onto: string): Promise<RebaseResult> {
  const base = await mergeBase(repository, head, onto);
  const tip = await readCommit(repository, onto);
  if (base === tip.id) return { status: "rebased", head, rewritten: [] };
  const order = ["--reverse", "--topo-order", "--no-merges", "--right-only", "--cherry-pick"];
  return replay(repository, tip, await readCommits(repository, [...order, `${tip.id}...${head}`]), []);
}

/** The commit rules, for what a writer did to a conflict's files. Ask before `continueRebase`, which has none. */
export function checkResolution(
  repository: Repository,
  { state }: RebaseConflict,
  resolved: string,
  globs: string[],
): Promise<CommitProblem[]> {
  return checkCommitRules(repository, { head: state.head, checkpoint: resolved }, globs, { since: state.checkpoint });
}

/**
 * Goes on with the files of `resolved`, a checkpoint or commit made from the conflict's state. While one of them
 * still holds markers, gives the same conflict again with those files.
 */
export async function continueRebase(
  repository: Repository,
  conflict: RebaseConflict,
  resolved: string,
): Promise<RebaseResult> {
  const texts = await Promise.all(conflict.files.map((path) => repository.readFile(resolved, path)));
  const files = conflict.files.filter((_, at) => MARKER.test(texts[at] ?? ""));
  const [tip, { tree }] = await Promise.all([
    readCommit(repository, conflict.state.head),
    readCommit(repository, resolved),
  ]);
  if (files.length > 0) return { ...conflict, files, state: await stateOf(repository, tip, tree) };
  const commits = await readCommits(repository, ["--no-walk=unsorted", ...conflict.remaining]);
  return replay(repository, tip, commits, conflict.rewritten, tree);
}

async function replay(
  repository: Repository,
  onto: CommitRecord,
  commits: CommitRecord[],
  earlier: Rewritten[],
  resolvedTree?: string,
): Promise<RebaseResult> {
  const identity = await findIdentity(repository);
  const rewritten = [...earlier];
  let tip = onto;
  for (const [at, commit] of commits.entries()) {
    const [parent] = commit.parents;
    const base = parent ? (await readCommit(repository, parent)).tree : (await repository.git(["mktree"])).trim();
    const { tree, conflicts } =
      at === 0 && resolvedTree
        ? { tree: resolvedTree, conflicts: [] }
        : await mergeTrees(repository, { base, upstream: tip.tree, change: commit.tree });
    if (conflicts.length > 0) {
      const state = await stateOf(repository, tip, tree);
      const [subject = ""] = commit.message.split("\n");
      const remaining = commits.slice(at).map(({ id }) => id);
      return { status: "conflict", state, files: conflicts, subject, remaining, rewritten };
    }
    if (tree === tip.tree && commit.tree !== base) continue;
    const { message, author } = commit;
    tip = await readCommit(
      repository,
      await writeCommit(repository, identity, { tree, parent: tip.id, message, author }),
    );
    rewritten.push({ from: commit.id, to: tip.id });
  }
  return { status: "rebased", head: tip.id, rewritten };
}

async function stateOf(repository: Repository, tip: CommitRecord, tree: string): Promise<TreeState> {
  if (tree === tip.tree) return { head: tip.id, checkpoint: tip.id };
  return { head: tip.id, checkpoint: await writePrivateCommit(repository, tree, tip, renderCheckpointMessage()) };
}
