// A `setup` may read any file: a `prepare` script compiles the sources. Their access times tell which it did read.
import { lstatSync, lutimesSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { attempt } from "../../sandbox/paths.ts";
import { isManifest } from "../../toolchains/catalog.ts";
import { type Change, foldersAbove, type Listing } from "./files.ts";

export interface Inputs {
  files: string[];
  /** Those whose names it listed. */
  folders: string[];
}

const UNREAD = new Date(1000);

/** Gives these files and folders a time of access and of change, in whole seconds. */
export function setTimes(tree: string, paths: Iterable<string>, ms: number): void {
  const seconds = Math.floor(ms / 1000);
  for (const path of paths) attempt(() => lutimesSync(join(tree, path), seconds, seconds));
}

/** Gives what tells the paths that have been read since. It gives nothing where the file system does not record reads. */
export function watchReads(tree: string, { files, folders }: Listing): () => Inputs | undefined {
  const statOf = (path: string) => attempt(() => lstatSync(join(tree, path)));
  const wasRead = (path: string): boolean => (statOf(path)?.atimeMs ?? Infinity) > UNREAD.getTime();
  // Build tools go by the time of change, so it stays.
  const markUnread = (paths: string[]): void => {
    for (const path of paths) attempt(() => lutimesSync(join(tree, path), UNREAD, (statOf(path)?.mtimeMs ?? 0) / 1000));
  };
  const sample = files.values().find((path) => statOf(path)?.isFile() && statOf(path)?.size) ?? "";
  markUnread([sample, ""]);
  attempt(() => [readFileSync(join(tree, sample)), readdirSync(tree)]);
  const isRecorded = wasRead(sample) && wasRead("");
  markUnread([...files, ...folders]);
  return () => (isRecorded ? { files: [...files].filter(wasRead), folders: [...folders].filter(wasRead) } : undefined);
}

/**
 * Adds each new file that `setup` would read: one of a kind that it read in a folder that it listed. A listing alone
 * does not tell that, since `git status` lists every folder.
 */
export function withNewFiles({ files, folders }: Inputs, changes: Change[]): Inputs {
  const kindIn = (folder: string, path: string): string => `${folder}/*${posix.extname(path)}`;
  const [listed, sought] = [new Set(folders), new Set<string>()];
  for (const path of files) {
    const folder = foldersAbove(path).at(-1) ?? "";
    if (listed.has(folder) && !isManifest(path)) sought.add(kindIn(folder, path));
  }
  const isSought = ({ path, comesOrGoes }: Change): boolean =>
    comesOrGoes && listingsOf(path).some((folder) => sought.has(kindIn(folder, path)));
  return { files: [...new Set([...files, ...changes.filter(isSought).map(({ path }) => path)])], folders };
}

export function joinInputs(...all: (Inputs | undefined)[]): Inputs {
  const of = (kind: keyof Inputs): string[] => [...new Set(all.flatMap((inputs) => inputs?.[kind] ?? []))];
  return { files: of("files"), folders: of("folders") };
}

/** Whether a change calls for another `setup`. `inputs` are what the last one is known to have read. */
export function editsInputs(changes: Change[], inputs?: Inputs): boolean {
  const files = new Set(inputs && withNewFiles(inputs, changes).files);
  return changes.some(({ path }) => isManifest(path) || files.has(path));
}

/** Whether `setup` would do the same after these changes. Where its inputs are unknown, any change may matter. */
export function sparesInputs(changes: Change[], inputs: Inputs | undefined): boolean {
  if (!inputs) return changes.length === 0;
  const listed = new Set(inputs.folders);
  const altersListing = ({ path, comesOrGoes }: Change): boolean =>
    comesOrGoes && listingsOf(path).some((folder) => listed.has(folder));
  return !editsInputs(changes, inputs) && !changes.some(altersListing);
}

/** A new file may bring new folders, so any listing on its way counts. Nearly every tool lists the top. */
function listingsOf(path: string): string[] {
  return foldersAbove(path).filter((folder, _, all) => folder !== "" || all.length === 1);
}
