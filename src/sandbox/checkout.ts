import { existsSync } from "node:fs";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Env } from "../base/dirs.ts";
import { isWithin } from "../base/files.ts";
import { listFolder } from "./paths.ts";
import { runProcess } from "./process.ts";
import { MAX_MOUNTS_A_FOLDER, type View, viewOf } from "./rules.ts";

const MAX_LISTING_BYTES = 16 * 1024 * 1024;
/** In a folder that git knows nothing of, these are still taken for secrets. */
const SECRET_NAME = /^\.(?:git|env(?:rc|\..*)?|npmrc|pypirc|netrc)$/;
const LIST_IGNORED = "ls-files -z --others --ignored --exclude-standard --directory";

/** One of the user's checkouts without its ignored files. What cannot be listed is hidden whole, as is a git directory. */
export function viewCheckout(checkout: string, env: Env): Promise<View> {
  return checkoutView(checkout, env).catch(() => ({ hidden: [checkout], shown: [] }));
}

/** Any other folder without its ignored files, and without the repositories that lie in it. */
export function viewPackage(folder: string, home: string, env: Env): Promise<View> {
  return packageView(folder, home, env).catch(() => ({ hidden: [folder], shown: [] }));
}

/** Replaces the deepest relative paths by their folders, until few enough are left. */
export function coarsen(paths: string[], most: number): string[] {
  let kept = paths;
  let depth = paths.reduce((deepest, path) => Math.max(deepest, path.split("/").length), 0);
  while (kept.length > most && --depth > 0) kept = [...new Set(kept.map((path) => path.split("/", depth).join("/")))];
  return kept;
}

async function checkoutView(checkout: string, env: Env): Promise<View> {
  if (!existsSync(join(checkout, ".git"))) throw new Error("Not a checkout.");
  const entries = (await readdir(checkout)).map((name) => join(checkout, name));
  const ignored = await git(checkout, env, LIST_IGNORED);
  // A submodule has ignored files and a git config of its own.
  const modules = existsSync(join(checkout, ".gitmodules"))
    ? await git(checkout, env, "config -z --file .gitmodules --list")
    : [];
  const submodules = modules.flatMap(
    (entry) => /^submodule\..*\.path\n(?!\/|(?:.*\/)?\.\.)(.+)/s.exec(entry)?.[1] ?? [],
  );
  const secrets = coarsen([".git", ...ignored, ...submodules], MAX_MOUNTS_A_FOLDER);
  const paths = secrets.map((path) => resolve(checkout, path));
  return viewOf(checkout, entries, paths);
}

async function packageView(folder: string, home: string, env: Env): Promise<View> {
  const entries = listFolder(folder);
  const usual = entries.filter((entry) => SECRET_NAME.test(basename(entry)) || existsSync(join(entry, ".git")));
  const ignored = coarsen(await listUnshared(folder, home, env), MAX_MOUNTS_A_FOLDER).map((path) =>
    resolve(folder, path),
  );
  if (ignored.includes(folder)) return { hidden: [folder], shown: [] };
  const view = viewOf(folder, entries, [...usual, ...ignored]);
  // Where nothing is secret, one mount does.
  return view.hidden.includes(folder) && view.hidden.length > 1
    ? view
    : { hidden: [...usual, ...ignored], shown: [folder] };
}

async function listUnshared(folder: string, home: string, env: Env): Promise<string[]> {
  const list = async (gitDir?: string): Promise<string[]> => {
    const [ignored, untracked, tracked] = await Promise.all(
      [LIST_IGNORED, "ls-files -z --others --exclude-standard", "ls-files -z --stage"].map((args) =>
        git(folder, env, args, gitDir),
      ),
    );
    const submodules = tracked?.flatMap((entry) => /^160000 .*?\t(.*)/s.exec(entry)?.[1] ?? []) ?? [];
    return [...(ignored ?? []), ...(untracked ?? []).filter((path) => path.endsWith("/")), ...submodules];
  };
  // A home that is a repository of dotfiles ignores everything else.
  for (let at = folder; !isWithin(home, at); at = dirname(at)) if (existsSync(join(at, ".git"))) return list();
  if (isWithin(home, folder) || !existsSync(join(folder, ".gitignore"))) return [];
  const gitDir = await mkdtemp(join(tmpdir(), "larch-git-"));
  try {
    await git(gitDir, env, "init --quiet --bare --template=");
    return await list(gitDir);
  } finally {
    await rm(gitDir, { recursive: true, force: true });
  }
}

async function git(cwd: string, env: Env, args: string, gitDir?: string): Promise<string[]> {
  const listing = await runProcess({
    argv: ["git", "-c", "core.fsmonitor=false", ...args.split(" ")],
    cwd,
    env: { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: gitDir && cwd, GIT_INDEX_FILE: undefined },
    keepBytes: MAX_LISTING_BYTES,
  });
  if (listing.status !== 0 || listing.truncated || listing.stdout.includes("\uFFFD")) throw new Error("No listing.");
  return listing.stdout.split("\0").filter(Boolean);
}
