import { existsSync, lstatSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import * as v from "valibot";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/parse.ts";
import { isBlameless, renderCheckpointMessage } from "./checkpoint.ts";
import { type Differences, type Folder, openFolder, readableName } from "./folder.ts";
import { copyIndex, objectFolders, readIfThere, writeGitDir } from "./git-dir.ts";
import { readCommit, writePrivateCommit } from "./objects.ts";
import { openSubmodules } from "./submodules.ts";
import type { Repository, TreeState, Workspace } from "./types.ts";

const Filled = v.object({ version: v.literal(1), submodules: v.array(v.string()) });
/** In the agents' git directory: what larch wrote to HEAD. */
const GIVEN_HEAD = "LARCH_HEAD";

/**
 * `dir` holds `tree`, the files; `view`, the git directory that agents see; and `control`, the one that larch uses.
 * larch never runs git on `view`. One process uses a workspace at a time.
 */
export async function openWorkspace(repository: Repository, dir: string): Promise<Workspace> {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const home = realpathSync(dir);
  const [path, view, record] = [join(home, "tree"), join(home, "view"), join(home, "filled.json")];
  const folder = await openFolder(repository, join(home, "control"), path);
  const submodules = openSubmodules(repository, join(home, "submodules"), path);
  const knownSubmodules = (): string[] => parseJson(Filled, readIfThere(record))?.submodules ?? [];
  const inTurn = pLimit(1);

  const hasMovedHead = (): boolean =>
    readIfThere(join(view, "HEAD")) !== readIfThere(join(view, GIVEN_HEAD)) ||
    lstatSync(join(path, ".git"), { throwIfNoEntry: false })?.isDirectory() === true;

  const showToAgents = async ({ head, checkpoint }: TreeState): Promise<void> => {
    const next = `${view}.next`;
    rmSync(next, { recursive: true, force: true });
    writeGitDir(next, repository, { ...folder.spec(), head });
    writeFileSync(join(next, GIVEN_HEAD), `${head}\n`);
    if (checkpoint === head) copyIndex(folder.index, join(next, "index"));
    else await folder.git(["read-tree", "--reset", `--index-output=${join(next, "index")}`, head]);
    if (readIfThere(join(view, GIVEN_HEAD)) === `${head}\n` && !hasMovedHead()) {
      // Readers may be at work in it, so the directory itself stays.
      for (const name of ["index", "info/exclude"]) renameSync(join(next, name), join(view, name));
    } else {
      rmSync(view, { recursive: true, force: true });
      renameSync(next, view);
    }
    pointAt(path, view);
  };

  const restore = async (state: TreeState): Promise<void> => {
    if (!existsSync(path)) rmSync(record, { force: true });
    const [links] = await Promise.all([folder.submodules(state.checkpoint), folder.checkOut(state.checkpoint)]);
    const filled = JSON.stringify({ version: 1, submodules: await submodules.fill(links) });
    await showToAgents(state);
    if (filled !== readIfThere(record)) await writeAtomically(record, filled);
  };

  const capture = async (head: string, newFiles?: string[]): Promise<string> => {
    const [parent, { differences, nestedRepositories }, editedSubmodules] = await Promise.all([
      readCommit(repository, head),
      findWork(folder, newFiles),
      submodules.edited(knownSubmodules()),
    ]);
    const tree = await folder.stage(differences, head);
    const trespasses = { movedHead: hasMovedHead(), editedSubmodules, nestedRepositories };
    if (tree === parent.tree && isBlameless(trespasses)) return head;
    return writePrivateCommit(folder, tree, parent, renderCheckpointMessage(trespasses));
  };

  const holdsOnly = async (checkpoint: string): Promise<boolean> => {
    const hasOwnRefs = !new Bun.Glob("refs/**").scanSync({ cwd: view }).next().done;
    if (hasOwnRefs || hasMovedHead() || (await submodules.edited(knownSubmodules())).length > 0) return false;
    const differences = await folder.differences(true);
    if (Object.values(differences).some((names) => names.length > 0)) return false;
    return (await folder.stage(differences)) === (await readCommit(repository, checkpoint)).tree;
  };

  return {
    path,
    readable: [view, ...objectFolders(repository)],
    isFilled: () => existsSync(record) && existsSync(path),
    restore: (state) => inTurn(restore, state),
    capture: (head, newFiles) => inTurn(capture, head, newFiles),
    holdsOnly: (checkpoint) => inTurn(holdsOnly, checkpoint),
    ignoreUntracked: (paths = []) =>
      inTurn(async () => {
        await folder.ignoreUntracked(paths);
        await submodules.ignoreUntracked(knownSubmodules());
        await writeAtomically(join(view, "info", "exclude"), folder.spec().exclude ?? "");
      }),
    lendGitDir: (gitDir, head, { branch, settings }) =>
      inTurn(() => {
        const spec = folder.spec();
        writeGitDir(gitDir, repository, { ...spec, head, branch, settings: [...(spec.settings ?? []), ...settings] });
        copyIndex(folder.index, join(gitDir, "index"));
        pointAt(path, gitDir);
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

function pointAt(tree: string, gitDir: string): void {
  const [file, pointer] = [join(tree, ".git"), `gitdir: ${gitDir}\n`];
  if (lstatSync(file, { throwIfNoEntry: false })?.isFile() && readIfThere(file) === pointer) return;
  rmSync(file, { recursive: true, force: true });
  writeFileSync(file, pointer, { flag: "wx" });
}
