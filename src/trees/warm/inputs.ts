// A `setup` may read any file: a `prepare` script compiles the sources. Their access times tell which it did read.
import { lstatSync, lutimesSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../sandbox/paths.ts";
import { isManifest } from "../../toolchains/catalog.ts";
import { type Change, foldersAbove, type Listing } from "./files.ts";

export interface Inputs {
  files: string[];
  /** Those whose names it listed. */
  folders: string[];
}

/** Gives these files and folders a time of access and of change, in whole seconds. */
export function setTimes(tree: string, paths: Iterable<string>, ms: number): void {
  const seconds = Math.floor(ms / 1000);
  for (const path of paths) attempt(() => lutimesSync(join(tree, path), seconds, seconds));
}

/** Gives what tells the paths that have been read since. It gives nothing where the file system does not record reads. */
export function watchReads(tree: string, { files, folders }: Listing, ms: number): () => Inputs | undefined {
  const wasRead = (path: string): boolean => (attempt(() => lstatSync(join(tree, path)).atimeMs) ?? Infinity) > ms;
  const sample = files.values().find((path) => (attempt(() => lstatSync(join(tree, path)).size) ?? 0) > 0) ?? "";
  setTimes(tree, [sample, ""], ms);
  attempt(() => [readFileSync(join(tree, sample)), readdirSync(tree)]);
  const isRecorded = wasRead(sample) && wasRead("");
  setTimes(tree, [...files, ...folders], ms);
  return () => (isRecorded ? { files: [...files].filter(wasRead), folders: [...folders].filter(wasRead) } : undefined);
}

/** Whether a change calls for another `setup`. `read` is what the last one is known to have read. */
export function editsInputs(changes: Change[], read: string[] = []): boolean {
  const files = new Set(read);
  return changes.some(({ path }) => isManifest(path) || files.has(path));
}

/** Whether `setup` would do the same after these changes. Where its inputs are unknown, any change may matter. */
export function sparesInputs(changes: Change[], inputs: Inputs | undefined): boolean {
  if (!inputs) return changes.length === 0;
  const listed = new Set(inputs.folders);
  // A new file may bring new folders, so any listing on its way counts. Nearly every tool lists the top.
  const altersListing = ({ path, comesOrGoes }: Change): boolean =>
    comesOrGoes &&
    foldersAbove(path).some((folder, _, all) => listed.has(folder) && (folder !== "" || all.length === 1));
  return !editsInputs(changes, inputs.files) && !changes.some(altersListing);
}
