// What lies in a tree beside the commit's files. An agent may have left a symlink anywhere, so nothing here follows one.
import { constants, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { removeFolder } from "../../base/folders.ts";
import { records } from "../../git/command.ts";
import type { Repository } from "../../git/types.ts";
import { attempt, linkTarget } from "../../sandbox/paths.ts";

/** Logs, and the entries of Node's compile cache, which serve only the path that they were made for. */
const MAY_NAME_OLD_PATH = /\.log$|^v\d+\.\d+\.\d+-[^/]+\/[\da-f]+$/;

/** Paths from the top of a tree. A folder that is listed among the files is not looked into. */
export interface Listing {
  files: Set<string>;
  folders: Set<string>;
}

export interface Change {
  path: string;
  /** Whether it was added or deleted, which a listing of its folder shows. */
  comesOrGoes: boolean;
}

export async function listCommit({ git }: Repository, commit: string): Promise<Listing> {
  const listing: Listing = { files: new Set(), folders: new Set([""]) };
  for (const entry of records(await git(["ls-tree", "-r", "-t", "-z", commit]))) {
    listing[entry.startsWith("040000") ? "folders" : "files"].add(entry.slice(entry.indexOf("\t") + 1));
  }
  return listing;
}

export async function changesBetween({ git }: Repository, from: string, to: string): Promise<Change[]> {
  if (from === to) return [];
  const fields = records(await git(["diff-tree", "-r", "-z", "--name-status", "--no-renames", from, to]));
  return fields.flatMap((path, at) => (at % 2 === 1 ? { path, comesOrGoes: fields[at - 1] !== "M" } : []));
}

export function listDisk(tree: string): Listing {
  const listing: Listing = { files: new Set(), folders: new Set([""]) };
  for (const folder of listing.folders) {
    for (const { path, isFolder } of entriesOf(tree, folder)) listing[isFolder ? "folders" : "files"].add(path);
  }
  return listing;
}

/** The outermost files and folders on disk that the listing lacks. */
export function entriesBeyond(tree: string, known: Listing, folder = ""): string[] {
  return entriesOf(tree, folder).flatMap(({ path, isFolder }) => {
    if (isFolder && known.folders.has(path)) return entriesBeyond(tree, known, path);
    return known.files.has(path) || known.folders.has(path) ? [] : path;
  });
}

/** Whether a path is one of these, or lies above or below one. */
export function overlapping(paths: string[]): (path: string) => boolean {
  const own = new Set(paths);
  const above = new Set(paths.flatMap(foldersAbove));
  return (path) => own.has(path) || above.has(path) || foldersAbove(path).some((folder) => own.has(folder));
}

/** The nearest last, and the top as an empty name. */
export function foldersAbove(path: string): string[] {
  return path.split("/").map((_, at, names) => names.slice(0, at).join("/"));
}

export async function removeEntry(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() => removeFolder(path));
}

export function moveEntries(from: string, to: string, paths: string[]): void {
  mkdirSync(to, { recursive: true });
  for (const path of paths) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    renameSync(join(from, path), join(to, path));
  }
}

/** A clone where the file system has them, else a copy. Never a hard link, since a write would go through it. */
export async function cloneEntry(from: string, to: string): Promise<void> {
  if (!lstatSync(from, { throwIfNoEntry: false })) return;
  // An overlay marks a deleted file with a device.
  const filter = (path: string): boolean => {
    const stats = lstatSync(path);
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  };
  const mode = constants.COPYFILE_FICLONE;
  await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode, filter });
}

/** Whether a file or symlink below the folder holds the text, as a virtual environment holds its own path. */
export function mentions(folder: string, text: string): boolean {
  if (!existsSync(folder)) return false;
  return listDisk(folder)
    .files.values()
    .filter((path) => !MAY_NAME_OLD_PATH.test(path))
    .map((path) => join(folder, path))
    .some((file) => {
      if (!lstatSync(file).isFile()) return linkTarget(file)?.includes(text);
      return attempt(() => readFileSync(file).includes(text)) ?? true;
    });
}

function entriesOf(tree: string, folder: string): { path: string; isFolder: boolean }[] {
  return readdirSync(join(tree, folder), { withFileTypes: true })
    .filter(({ name }) => folder !== "" || name !== ".git")
    .map((entry) => ({ path: folder ? `${folder}/${entry.name}` : entry.name, isFolder: entry.isDirectory() }));
}
