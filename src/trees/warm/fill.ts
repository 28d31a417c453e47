import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { measureFolder } from "../../base/folders.ts";
import type { Repository } from "../../git/types.ts";
import type { TreeFolder } from "../tree-folder.ts";
import { cloneEntry, entriesBeyond, listCommit, listDisk, mentions, moveEntries, removeEntry } from "./files.ts";
import { setTimes, watchReads } from "./inputs.ts";
import { type Built, type Layer, readBuilt } from "./layers.ts";

export type Contents = Pick<Layer, "began" | "bytes" | "made" | "inputs" | "portable" | "generation">;

export interface Filling {
  /** The layer's folder. */
  dir: string;
  /** An earlier layer of the same family, whose downloads need not be made again. */
  donor?: Layer;
  /** Whether trees will get a copy, and not an overlay. */
  copies: boolean;
  /** Missing where only the checks make anything. Its folder is `dir`, and no agent has been in it. */
  setup?: { folder: TreeFolder; copy(): Promise<unknown>; run(): Promise<void> };
}

/** A cache that is handed down for ever would never lose an old package. */
const MAX_GENERATIONS = 10;
/** git distrusts a file that is as new as its index, and would read it. */
const BEFORE_MS = 5000;

/** Leaves in `dir` only a `tree` with what `setup` made, and the package `cache`. */
export async function fillLayer(repository: Repository, { dir, donor, copies, setup }: Filling): Promise<Contents> {
  const began = Date.now() - BEFORE_MS;
  const [tree, cache] = [join(dir, "tree"), join(dir, "cache")];
  const heir = donor && donor.generation < MAX_GENERATIONS ? donor : undefined;
  if (heir) await cloneEntry(join(heir.dir, setup || !readBuilt(heir.dir) ? "cache" : "built/cache"), cache);
  let found: Pick<Contents, "made" | "inputs"> = { made: [], inputs: { files: [], folders: [] } };

  if (setup) {
    const workspace = await setup.folder.sync();
    await setup.copy();
    const [before, tracked] = [listDisk(tree), await listCommit(repository, setup.folder.tree.base)];
    setTimes(tree, tracked.files, began);
    await workspace.refresh();
    const readsSoFar = watchReads(tree, tracked);
    await setup.run();
    found = { inputs: readsSoFar(), made: entriesBeyond(tree, before) };
    moveEntries(tree, join(dir, "made"), found.made);
    const spare = readdirSync(dir).filter((name) => !["made", "cache", "users"].includes(name));
    for (const name of spare) await removeEntry(join(dir, name));
    renameSync(join(dir, "made"), tree);
  }
  const portable = copies && ![tree, cache].some((folder) => mentions(folder, dir));
  return { ...found, began, bytes: measureFolder(dir), portable, generation: heir ? heir.generation + 1 : 0 };
}

/**
 * Adds to a layer what a first run of the checks left in a tree that no agent has been in: the package cache, and the
 * folders that build tools bring up to date. Anything else could outlive its source, and make a broken change pass.
 */
export async function addBuilt(
  repository: Repository,
  layer: string,
  folder: TreeFolder,
  builds: string[],
): Promise<void> {
  const { dir, tree } = folder;
  const built = join(dir, "built");
  const left = entriesBeyond(tree.path, await listCommit(repository, tree.base));
  moveEntries(
    tree.path,
    join(built, "tree"),
    builds.filter((path) => left.includes(path)),
  );
  if (!existsSync(join(dir, "cache"))) return;
  renameSync(join(dir, "cache"), join(built, "cache"));
  const facts: Built = { version: 1, commit: tree.base, at: Date.now(), bytes: measureFolder(built) };
  writeFileSync(join(built, "built.json"), JSON.stringify(facts));
  // Where another run was first, its own stays.
  if (!readBuilt(layer)) renameSync(built, join(layer, "built"));
}
