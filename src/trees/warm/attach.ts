import { lutimesSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/types.ts";
import { attempt } from "../../sandbox/paths.ts";
import type { TreeFolder } from "../tree-folder.ts";
import { changesBetween, cloneEntry, foldersAbove, listCommit, listDisk, removeEntry } from "./files.ts";
import { setTimes } from "./inputs.ts";
import { type Built, type Layer, readBuilt } from "./layers.ts";
import type { View } from "./view.ts";

export interface Attachment {
  layer: Layer;
  /** Whether the tree gets what `setup` made, or only the caches with which to run its own. */
  whole: boolean;
  overlays: boolean;
}

export function viewOf({ dir }: Layer, whole: boolean, built?: Built): View {
  const stack = (name: string, withSetup: boolean): string[] => [
    ...(built ? [join(dir, "built", name)] : []),
    ...(withSetup ? [join(dir, name)] : []),
  ];
  return { at: dir, tree: stack("tree", whole), cache: stack("cache", true) };
}

/** Gives a tree a layer's files: as the view that it returns, or else as clones in its own folder. */
export async function attachLayer(
  repository: Repository,
  folder: TreeFolder,
  { layer, whole, overlays }: Attachment,
): Promise<View | undefined> {
  const built = readBuilt(layer.dir);
  if (whole || (built && overlays)) await ageUnchangedFiles(repository, folder, layer, overlays ? built : undefined);
  if (overlays) return viewOf(layer, whole, built);

  await removeEntry(join(folder.dir, "cache"));
  await cloneEntry(join(layer.dir, built ? "built/cache" : "cache"), join(folder.dir, "cache"));
  if (!whole || layer.made.length === 0) return undefined;
  // The commit may have put a symlink where the layer's had a folder.
  const { folders, files } = listDisk(folder.tree.path);
  for (const path of layer.made) {
    if (files.has(path) || !foldersAbove(path).every((above) => folders.has(above))) continue;
    await cloneEntry(join(layer.dir, "tree", path), join(folder.tree.path, path));
  }
  return undefined;
}

/** Cargo and make go by times: a source must look older than what was built from it, and newer where it differs. */
async function ageUnchangedFiles(
  repository: Repository,
  folder: TreeFolder,
  layer: Layer,
  built?: Built,
): Promise<void> {
  const { tree } = folder;
  const [{ files }, changes] = await Promise.all([
    listCommit(repository, tree.checkpoint),
    changesBetween(repository, built?.commit ?? layer.commit, tree.checkpoint),
  ]);
  const changed = new Set(changes.map(({ path }) => path));
  const sources = built ? [...files] : (layer.inputs?.files ?? []).filter((path) => files.has(path));
  setTimes(
    tree.path,
    sources.filter((path) => !changed.has(path)),
    layer.began,
  );
  const now = new Date();
  for (const path of changed.intersection(files)) attempt(() => lutimesSync(join(tree.path, path), now, now));
  if (sources.length + changed.size > 0) await (await folder.workspace()).refresh();
}
