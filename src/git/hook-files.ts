import {
  accessSync,
  constants,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../base/files.ts";
import { records } from "./command.ts";
import { hooksPath } from "./settings.ts";
import type { CommitRequest, Repository, Workspace } from "./types.ts";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
const MAX_SCRIPT_BYTES = 1024 * 1024;

export interface Hooks {
  /** Where they are in the user's checkout, or on their machine. */
  folder: string;
  /** The same folder, relative to the checkout, where it is one of its own. */
  inTree?: string;
  /** Those of git's that the user does not skip. */
  wanted: string[];
  /** The other names to skip, which may be steps of a hook manager. */
  skippedSteps: string[];
}

/** Undefined where no hook would run on a commit. The workspace must be filled. */
export async function findHooks(
  repository: Repository,
  workspace: Workspace,
  { installed = [], skipHooks = [] }: Pick<CommitRequest, "installed" | "skipHooks">,
): Promise<Hooks | undefined> {
  const { root, commonDir } = repository;
  const named = await hooksPath(repository);
  const isOwn = isWithin(named, root) && !isWithin(named, commonDir) && !isWithin(named, join(root, ".git"));
  const inTree = isOwn ? relative(root, named) || "." : undefined;
  // In a linked worktree `.git` is a file, and `.git/hooks` can only mean the shared folder.
  const folder = named === join(root, ".git", "hooks") ? join(commonDir, "hooks") : named;
  const places = inTree ? [folder, ...[workspace.path, ...installed].map((top) => join(top, inTree))] : [folder];
  const wanted = HOOKS.filter((hook) => !skipHooks.some((name) => name.toLowerCase() === hook));
  const skippedSteps = skipHooks.filter((name) => !HOOKS.includes(name.toLowerCase()));
  const runs = places.some((place) => wanted.some((hook) => isExecutable(join(place, hook))));
  return runs ? { folder, inTree, wanted, skippedSteps } : undefined;
}

/** The `core.hooksPath` under which git finds the wanted hooks. Without one it looks where `installHooks` writes. */
export function hooksPathOf({ inTree, wanted }: Hooks): string | undefined {
  return wanted.length === HOOKS.length ? inTree : undefined;
}

/** Fills the hooks folder of the tree's git directory, which must be fresh. */
export function installHooks(repository: Repository, hooks: Hooks, tree: string): void {
  const to = join(tree, ".git", "hooks");
  if (hooks.inTree === undefined) {
    copyHooks(repository, hooks.folder, tree, to);
    for (const hook of HOOKS) if (!hooks.wanted.includes(hook)) rmSync(join(to, hook), { force: true });
  } else if (hooksPathOf(hooks) === undefined) {
    for (const hook of hooks.wanted) {
      const own = `'${join(tree, hooks.inTree, hook).replaceAll("'", "'\\''")}'`;
      writeFileSync(join(to, hook), `#!/bin/sh\n[ ! -x ${own} ] || exec ${own} "$@"\n`, { mode: 0o755 });
    }
  }
}

/** Such as husky's `.husky/_`, which an install script wrote in the user's checkout alone. Gives their paths. */
export async function copyUntracked(
  repository: Repository,
  { commit, folder, tree, to }: { commit: string; folder: string; tree: string; to: string },
): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[]> =>
    records(await repository.git(["--literal-pathspecs", ...args, "--", folder]));
  const [untracked, committed] = await Promise.all([
    list("ls-files", "-z", "--others"),
    list("ls-tree", "-r", "-z", "--name-only", commit),
  ]);
  // The folder may hold ignored files that are none of the hooks' business.
  const isHookFile = (path: string): boolean => HOOKS.includes(relative(folder, path)) || /(^|\/)_\//.test(path);
  const paths = untracked.filter((path) => isHookFile(path) && !committed.includes(path));
  for (const path of paths) copyForTree(repository, join(repository.root, path), join(to, path), tree);
  return paths;
}

function copyHooks(repository: Repository, from: string, tree: string, to: string): void {
  const { root, commonDir } = repository;
  for (const name of readdirSync(from)) {
    if (name.endsWith(".sample") || name.startsWith(".") || !existsSync(join(from, name))) continue;
    const target = realpathSync(join(from, name));
    // A link to one of the repository's scripts must find that script's neighbours.
    const twin = join(tree, relative(root, target));
    if (isWithin(target, root) && !isWithin(target, commonDir) && existsSync(twin)) symlinkSync(twin, join(to, name));
    else copyForTree(repository, target, join(to, name), tree);
  }
}

/** A hook manager writes the path of its own program into the hook, and the tree has that program's twin. */
function copyForTree({ root, commonDir }: Repository, from: string, to: string, tree: string): void {
  mkdirSync(dirname(to), { recursive: true });
  if (!existsSync(from)) return;
  cpSync(realpathSync(from), to, { recursive: true, dereference: true });
  const found = statSync(to);
  const script = found.isFile() && found.size <= MAX_SCRIPT_BYTES ? readFileSync(to, "utf8") : "";
  // The worktrees share their hooks, which any of them may have installed.
  const checkouts = commonDir.endsWith("/.git") ? [root, dirname(commonDir)] : [root];
  const inCheckout = new RegExp(`(?<![\\w./-])(?:${checkouts.map(RegExp.escape).join("|")})(?=[/"'\\s])`, "g");
  if (/[\0\uFFFD]/.test(script) || !script.match(inCheckout)) return;
  rmSync(to);
  writeFileSync(
    to,
    script.replace(inCheckout, () => tree),
    { mode: found.mode },
  );
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
