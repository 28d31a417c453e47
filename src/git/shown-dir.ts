import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readIfThere } from "./git-dir.ts";

/** What larch wrote to HEAD. */
const GIVEN_HEAD = "LARCH_HEAD";

/** The tree's `.git`: the git directory that agents, checks and hooks see. larch never runs git on it. */
export interface ShownDir {
  path: string;
  /** Whether it is as larch made it for this commit, so that larch may write into it. */
  isAt(head: string): boolean;
  hasMovedHead(): boolean;
  /** Such as a stash or a branch, which only an unconfined program can make. */
  hasOwnRefs(): boolean;
  /** Takes over the content of `next`, which was made for this commit. */
  show(next: string, head: string): void;
  /** The same, for a program that may write it. Nothing in it counts until the next `show`. */
  lend(next: string): void;
}

export function openShownDir(home: string, tree: string): ShownDir {
  const [path, lent] = [join(tree, ".git"), join(home, "lent")];
  // In the trees of the first release, `.git` is a file that points here.
  const pointedAt = join(home, "view");
  const isFolder = (): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const inUse = (): string => (isFolder() ? path : pointedAt);
  const hasMovedHead = (): boolean =>
    !existsSync(lent) && readIfThere(join(inUse(), "HEAD")) !== readIfThere(join(inUse(), GIVEN_HEAD));
  const isAt = (head: string): boolean =>
    !existsSync(lent) && isFolder() && readIfThere(join(path, GIVEN_HEAD)) === `${head}\n` && !hasMovedHead();

  const lend = (next: string): void => {
    writeFileSync(lent, "");
    // The folder itself stays: a program at work in the tree has it mounted read-only, and would lose that mount.
    if (!isFolder()) rmSync(path, { force: true });
    mkdirSync(path, { recursive: true });
    for (const name of readdirSync(path)) rmSync(join(path, name), { recursive: true, force: true });
    for (const name of readdirSync(next)) renameSync(join(next, name), join(path, name));
    rmSync(pointedAt, { recursive: true, force: true });
  };

  return {
    path,
    isAt,
    hasMovedHead,
    hasOwnRefs: () =>
      !existsSync(lent) &&
      existsSync(inUse()) &&
      [...new Bun.Glob("refs/**").scanSync({ cwd: inUse() })].some((ref) => !/^refs\/remotes\/.+\/HEAD$/.test(ref)),
    lend,
    show(next, head) {
      if (isAt(head)) {
        // Readers may be at work in it.
        for (const name of ["index", "info/exclude"]) renameSync(join(next, name), join(path, name));
        return;
      }
      writeFileSync(join(next, GIVEN_HEAD), `${head}\n`);
      lend(next);
      rmSync(lent);
    },
  };
}
