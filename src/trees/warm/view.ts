import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../../base/files.ts";
import { parseJson } from "../../base/parse.ts";
import { readIfThere } from "../../git/git-dir.ts";
import type { Repository } from "../../git/types.ts";
import { isFolder } from "../../sandbox/paths.ts";
import type { Access, Confinement } from "../../sandbox/types.ts";
import type { TreeFolder } from "../tree-folder.ts";
import { entriesBeyond, listCommit, overlapping, removeEntry } from "./files.ts";

const Paths = v.array(v.string());
const View = v.object({
  /**
   * The layer's folder. Virtual environments and build tools store absolute paths, so the tree and its package cache
   * are also shown at its `tree` and `cache`, where those were made.
   */
  at: v.string(),
  /** What lies under the tree's own files, and under its own package cache. The topmost first. */
  tree: Paths,
  cache: Paths,
});
const Install = v.object({
  version: v.literal(1),
  /** False while its own `setup` runs, and after one that failed. */
  ready: v.boolean(),
  /** The commit whose manifests it was set up for. */
  commit: v.string(),
  /** The files that `setup` is known to read, and the folders that it lists. */
  reads: Paths,
  lists: v.optional(Paths, []),
  /** What `setup` put in the tree's own folder, and what it put in a layer. */
  own: Paths,
  shared: Paths,
  copied: Paths,
  builds: Paths,
  view: v.optional(View),
});

export type View = v.InferOutput<typeof View>;
/** How a tree got its dependencies on this machine. */
export type Install = v.InferOutput<typeof Install>;

const MARKER = "set-up";

export function bareInstall(commit: string): Install {
  return { version: 1, ready: true, commit, reads: [], lists: [], own: [], shared: [], copied: [], builds: [] };
}

export function readInstall({ dir, tree }: TreeFolder): Install | undefined {
  if (!isFolder(tree.path) || !existsSync(join(dir, MARKER))) return undefined;
  const text = readIfThere(join(dir, MARKER));
  // The first release left the file empty.
  return text === "" ? bareInstall(tree.base) : parseJson(Install, text);
}

export function writeInstall({ dir }: TreeFolder, install: Install): Promise<void> {
  return writeAtomically(join(dir, MARKER), JSON.stringify(install));
}

/** Removes the files beside the commit's that `isSpare` picks. */
export async function sweepTree(
  repository: Repository,
  { tree }: TreeFolder,
  isSpare: (path: string) => boolean,
): Promise<void> {
  const entries = entriesBeyond(tree.path, await listCommit(repository, tree.checkpoint));
  for (const path of entries.filter(isSpare)) await removeEntry(join(tree.path, path));
}

/** Removes a tree's dependencies and builds, so that it must be set up again. */
export async function shedInstall(repository: Repository, folder: TreeFolder, keepCache = false): Promise<void> {
  const install = readInstall(folder);
  if (!install) return;
  const { own, shared, builds } = install;
  rmSync(join(folder.dir, MARKER), { force: true });
  const paths = [...own, ...shared, ...builds];
  if (paths.length > 0) await sweepTree(repository, folder, overlapping(paths));
  if (!keepCache) await removeEntry(join(folder.dir, "cache"));
}

/** The mounts with which a program sees a tree over its view. Its writes go to the tree's own folder. */
export function mountsOf(
  { dir, tree }: TreeFolder,
  view: View,
  access: Access,
): Pick<Confinement, "overlays" | "cache"> {
  const [at, cache] = [[tree.path, join(view.at, "tree")], join(view.at, "cache")];
  if (access === "read") return { overlays: [{ at, lower: [tree.path, ...view.tree] }] };
  const overlays = [
    { at, lower: view.tree, upper: tree.path },
    { at: [cache], lower: view.cache, upper: join(dir, "cache") },
  ];
  return { cache, overlays };
}

/** For a reader: the tree stays read-only, and what it writes at the view's place ends with its scratch folder. */
export function playgroundMounts(
  { dir, tree }: TreeFolder,
  view: View,
  scratch: string,
): Pick<Confinement, "overlays" | "cache"> {
  const [upper, cache] = [mkdtempSync(join(scratch, "playground-")), join(view.at, "cache")];
  for (const name of ["tree", "cache"]) mkdirSync(join(upper, name));
  const overlays = [
    { at: [tree.path], lower: [tree.path, ...view.tree] },
    { at: [join(view.at, "tree")], lower: [tree.path, ...view.tree], upper: join(upper, "tree") },
    { at: [cache], lower: [join(dir, "cache"), ...view.cache].filter(isFolder), upper: join(upper, "cache") },
  ];
  return { cache, overlays };
}
