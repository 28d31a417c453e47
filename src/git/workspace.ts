import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import * as v from "valibot";
import { writeAtomically } from "../base/files.ts";
import { lazy } from "../base/lazy.ts";
import { parseJson } from "../base/parse.ts";
import { isBlameless, renderCheckpointMessage } from "./checkpoint.ts";
import { type Differences, type Folder, openFolder, readableName } from "./folder.ts";
import { copyIndex, type GitDirSpec, objectFolders, readIfThere, writeGitDir } from "./git-dir.ts";
import { readCommit, writePrivateCommit } from "./objects.ts";
import { listShownRefs } from "./refs.ts";
import { openShownDir } from "./shown-dir.ts";
import { openSubmodules } from "./submodules.ts";
import type { Repository, TreeState, Workspace } from "./types.ts";

const Filled = v.object({ version: v.literal(1), submodules: v.array(v.string()) });

/**
 * `dir` holds `tree`, the files with the git directory that agents see; and `control`, the one that larch uses.
 * One process uses a workspace at a time. Agents also see `moreRefs`, unless the repository has refs of those names.
 */
export async function openWorkspace(
  repository: Repository,
  dir: string,
  moreRefs: ReadonlyMap<string, string> = new Map(),
): Promise<Workspace> {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const home = realpathSync(dir);
  const [path, next, record] = [join(home, "tree"), join(home, "view.next"), join(home, "filled.json")];
  const folder = await openFolder(repository, join(home, "control"), path);
  const submodules = openSubmodules(repository, join(home, "submodules"), path);
  const knownSubmodules = (): string[] => parseJson(Filled, readIfThere(record))?.submodules ?? [];
  const inTurn = pLimit(1);

  const shown = openShownDir(home, path);
  const refs = lazy(async () => new Map([...moreRefs, ...(await listShownRefs(repository))]));
  let shownHead: string | undefined;

  const layOut = async (spec: GitDirSpec): Promise<void> => {
    rmSync(next, { recursive: true, force: true });
    writeGitDir(next, repository, { ...spec, refs: await refs() });
    mkdirSync(join(next, "hooks"));
    writeFileSync(join(next, "COMMIT_EDITMSG"), "");
  };

  const showToAgents = async (head: string, isClean = false): Promise<void> => {
    await layOut({ ...folder.spec(), head });
    if (isClean) copyIndex(folder.index, join(next, "index"));
    else await folder.git(["read-tree", "--reset", "-i", `--index-output=${join(next, "index")}`, head]);
    shown.show(next, head);
    shownHead = head;
  };

  /** A lent directory waits for the next `restore`. */
  const showAgain = async (): Promise<void> => {
    if (shownHead && shown.isAt(shownHead)) await showToAgents(shownHead);
  };

  const restore = async (state: TreeState): Promise<void> => {
    if (!existsSync(path)) rmSync(record, { force: true });
    const [links] = await Promise.all([folder.submodules(state.checkpoint), folder.checkOut(state.checkpoint), refs()]);
    const filled = JSON.stringify({ version: 1, submodules: await submodules.fill(links) });
    await showToAgents(state.head, state.checkpoint === state.head);
    if (filled !== readIfThere(record)) await writeAtomically(record, filled);
  };

  const capture = async (head: string, newFiles?: string[]): Promise<string> => {
    const [parent, { differences, nestedRepositories }, editedSubmodules] = await Promise.all([
      readCommit(repository, head),
      findWork(folder, newFiles),
      submodules.edited(knownSubmodules()),
    ]);
    const tree = await folder.stage(differences, head);
    const trespasses = { movedHead: shown.hasMovedHead(), editedSubmodules, nestedRepositories };
    if (tree === parent.tree && isBlameless(trespasses)) return head;
    return writePrivateCommit(folder, tree, parent, renderCheckpointMessage(trespasses));
  };

  const holdsOnly = async (checkpoint: string): Promise<boolean> => {
    if (shown.hasOwnRefs() || shown.hasMovedHead() || (await submodules.edited(knownSubmodules())).length > 0)
      return false;
    const differences = await folder.differences(true);
    if (Object.values(differences).some((names) => names.length > 0)) return false;
    return (await folder.stage(differences)) === (await readCommit(repository, checkpoint)).tree;
  };

  return {
    path,
    readable: objectFolders(repository),
    isFilled: () => existsSync(record) && existsSync(path),
    restore: (state) => inTurn(restore, state),
    capture: (head, newFiles) => inTurn(capture, head, newFiles),
    holdsOnly: (checkpoint) => inTurn(holdsOnly, checkpoint),
    ignoreUntracked: (paths = []) =>
      inTurn(async () => {
        await folder.ignoreUntracked(paths);
        await submodules.ignoreUntracked(knownSubmodules());
        await showAgain();
      }),
    refresh: () =>
      inTurn(async () => {
        await folder.differences(true);
        await showAgain();
      }),
    lendGitDir: (head, { branch, settings }) =>
      inTurn(async () => {
        const spec = folder.spec();
        await layOut({ ...spec, head, branch, settings: [...(spec.settings ?? []), ...settings] });
        copyIndex(folder.index, join(next, "index"));
        shown.lend(next);
        return { write: [shown.path] };
      }),
  };
}

async function findWork(
  folder: Folder,
  newFiles?: string[],
): Promise<{ differences: Differences; nestedRepositories: string[] }> {
  const wanted = newFiles && new Set(newFiles);
  const nestedRepositories: string[] = [];
  for (;;) {
    const differences = await folder.differences();
    if (wanted) differences.untracked = differences.untracked.filter((name) => wanted.has(readableName(name)));
    const nested = differences.untracked.filter((name) => name.endsWith("/"));
    if (nested.length === 0) return { differences, nestedRepositories };
    for (const name of nested) folder.dissolve(name);
    nestedRepositories.push(...nested.map(readableName));
  }
}
