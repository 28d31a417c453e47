import { existsSync, lstatSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { Tree } from "../api/index.ts";
import { configError, type LarchError } from "../base/errors.ts";
import { isWithin } from "../base/files.ts";
import { removeFolder } from "../base/folders.ts";
import { records } from "../git/command.ts";
import type { Repository } from "../git/types.ts";
import { realPath } from "../sandbox/paths.ts";

const SYMLINK = "120000";

/** Copies the files of `[sandbox] copy` from the user's checkout into a tree, and gives those that it found. */
export async function copyIgnoredFiles(repository: Repository, tree: Tree, wanted: string[]): Promise<string[]> {
  const { root, commonDir } = repository;
  // A linked worktree starts without the ignored files of the main one.
  const checkouts = basename(commonDir) === ".git" ? [root, dirname(commonDir)] : [root];
  const copied: string[] = [];
  for (const written of wanted) {
    const to = join(tree.path, written);
    const path = relative(tree.path, to);
    const checkout = checkouts.find((folder) => existsSync(join(folder, path)));
    if (!checkout) continue;
    if (/^(?:\.git(?:\/|$)|$)/i.test(path)) throw notIgnored(written);
    const [inTree, inCheckout] = await Promise.all([
      modesAlong(repository, root, tree.checkpoint, path),
      modesAlong(repository, checkout, "HEAD", path),
    ]);
    // One list serves all of the user's repositories, and this one may have committed the file.
    if (inTree.get(path)?.startsWith("100")) continue;
    // The repository must not choose, by a symlink, what is read or where it is written.
    const isLinked = [...inCheckout.values()].includes(SYMLINK) || !isWithin(realPath(dirname(to)), tree.path);
    if (isLinked || inTree.has(path)) throw notIgnored(written);
    if (lstatSync(to, { throwIfNoEntry: false })) removeFolder(to);
    await cp(realPath(join(checkout, path)), to, { recursive: true, verbatimSymlinks: true });
    copied.push(path);
  }
  return copied;
}

/** The modes that a commit has for a path and the folders above it. */
async function modesAlong(
  { git }: Repository,
  cwd: string,
  commit: string,
  path: string,
): Promise<Map<string, string>> {
  const steps = path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"));
  const listing = await git(["-C", cwd, "--literal-pathspecs", "ls-tree", "-z", commit, "--", ...steps]);
  return new Map(records(listing).map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.slice(0, 6)]));
}

function notIgnored(path: string): LarchError {
  const message = `[sandbox] copy names ${path}, which is no ignored file: git tracks it, or a symlink on the way to it.`;
  return configError(message, "Name only ignored files and folders there, in config.toml.");
}
