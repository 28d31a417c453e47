import { existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { deriveGit, type Git } from "./command.ts";
import { renderSettings } from "./settings.ts";
import type { Repository } from "./types.ts";

/** Where a repository's objects are. */
export type ObjectStore = Pick<Repository, "commonDir" | "objectFormat">;

export interface GitDirSpec {
  /** A commit; without one, HEAD is unborn. */
  head?: string;
  branch?: string;
  /** Further refs: for each name an object, or `ref: ` and another name. */
  refs?: Map<string, string>;
  settings?: [string, string][];
  /** The contents of `info/exclude` and `info/attributes`. */
  exclude?: string;
  attributes?: string;
}

/** Lays out a git directory that borrows a repository's objects and knows none of its remotes or hooks. */
export function writeGitDir(path: string, store: ObjectStore, spec: GitDirSpec): void {
  const ref = `refs/heads/${spec.branch ?? "larch"}`;
  const shallow = readIfThere(join(store.commonDir, "shallow"));
  const refs = [...new Map([...(spec.refs ?? []), ...(spec.head && spec.branch ? [[ref, spec.head] as const] : [])])];
  const symbolic = refs.filter(([, value]) => value.startsWith("ref: "));
  const packed = refs.flatMap(([name, value]) => (value.startsWith("ref: ") ? [] : `${value} ${name}\n`)).join("");
  const files = {
    HEAD: spec.head && !spec.branch ? `${spec.head}\n` : `ref: ${ref}\n`,
    config: renderSettings([
      ["core.repositoryformatversion", store.objectFormat === "sha1" ? "0" : "1"],
      ...(store.objectFormat === "sha1" ? [] : [["extensions.objectformat", store.objectFormat] as [string, string]]),
      ["gc.auto", "0"],
      ["maintenance.auto", "false"],
      ...(spec.settings ?? []),
    ]),
    "objects/info/alternates": `${join(store.commonDir, "objects")}\n`,
    "info/exclude": spec.exclude ?? "",
    "info/attributes": spec.attributes ?? "",
    ...(packed && { "packed-refs": packed }),
    ...Object.fromEntries(symbolic.map(([name, value]) => [name, `${value}\n`])),
    ...(shallow && { shallow }),
  };
  for (const folder of ["refs", "info", "objects/info", ...symbolic.map(([name]) => dirname(name))])
    mkdirSync(join(path, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(path, name), content);
}

/**
 * git on a directory from `writeGitDir`, storing its objects in the repository. It reads no other configuration, so
 * no attribute in the files can name a filter, a merge driver or any other program.
 */
export function isolatedGit(parent: Git, store: ObjectStore, gitDir: string, files?: string): Git {
  return deriveGit(parent, ["-C", files ?? gitDir], {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: files,
    GIT_OBJECT_DIRECTORY: join(store.commonDir, "objects"),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_COUNT: undefined,
    GIT_CONFIG_PARAMETERS: undefined,
    GIT_ATTR_NOSYSTEM: "1",
  });
}

/** The repository's object folder, and those that it borrows from. */
export function objectFolders({ commonDir }: ObjectStore): string[] {
  const folders = new Set([join(commonDir, "objects")]);
  for (const folder of folders) {
    const lines = readIfThere(join(folder, "info", "alternates")).split("\n");
    for (const line of lines) if (/^[^#]/.test(line)) folders.add(resolve(folder, line));
  }
  return [...folders].filter(existsSync);
}

/** git distrusts the entries that are as new as the index file, so a copy must not look newer than it is. */
export function copyIndex(from: string, to: string): void {
  const original = statSync(from, { throwIfNoEntry: false });
  if (!original) return;
  writeFileSync(to, readFileSync(from));
  utimesSync(to, original.atime, original.mtime);
}

export function readIfThere(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
}
