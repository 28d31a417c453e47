import { existsSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../base/files.ts";
import { isNoLink } from "../sandbox/paths.ts";
import { type Git, gitBytes, records } from "./command.ts";
import { GITLINK } from "./diff.ts";
import { type GitDirSpec, isolatedGit, readIfThere, writeGitDir } from "./git-dir.ts";
import { clearLeftovers, makeReadable } from "./leftovers.ts";
import { openLargeFiles } from "./lfs.ts";
import { fetchMissing } from "./partial-clone.ts";
import { expandPath } from "./settings.ts";
import type { Repository } from "./types.ts";

/** File names are held as Latin-1, one character a byte, so that one that is not UTF-8 survives. */
const BYTES = "latin1";
/** The settings that decide which bytes a file has on disk, and how objects are stored. */
const CARRIED = ["autocrlf", "eol", "ignorecase", "precomposeunicode", "sharedrepository", "whitespace"];
const OWN_SETTINGS: [string, string][] = [
  ["core.safecrlf", "false"],
  ["core.fsync", "loose-object,index"],
  ["core.fsyncMethod", "batch"],
  ["checkout.workers", "0"],
];
const MAX_ARGUMENT_PATTERNS = 1000;
/** Each pass can uncover files that an untracked .gitignore or a symlink hid. */
const MAX_CLEANING_PASSES = 8;

export interface Differences {
  changed: string[];
  deleted: string[];
  /** A repository inside the folder is listed once, with a slash at its end. */
  untracked: string[];
}

export interface Folder extends Pick<Git, "git"> {
  /** The path of its index file. */
  index: string;
  /** What another git directory for these files needs in order to see them the same way. */
  spec(): GitDirSpec;
  /** Without a commit, empties the folder. */
  checkOut(commit?: string): Promise<void>;
  submodules(commit: string): Promise<{ path: string; commit: string }[]>;
  /** Against the last `checkOut` or `stage`. Unless `exact`, a file that was only touched may count as changed. */
  differences(exact?: boolean): Promise<Differences>;
  /** Gives the tree. Files that are new since `head` leave it again once a .gitignore covers them. */
  stage(differences: Differences, head?: string): Promise<string>;
  ignoreUntracked(paths: string[]): Promise<void>;
  /** Turns a nested repository into ordinary files. */
  dissolve(name: string): void;
}

/**
 * Files that agents can write, and larch's own git directory for them, which agents cannot.
 * `git add` and `git status` are never used here: they start git inside a nested repository, under its configuration.
 */
export async function openFolder(repository: Repository, gitDir: string, path: string): Promise<Folder> {
  const rules = await userRules(repository);
  const ignoredFile = join(gitDir, "ignored");
  const index = join(gitDir, "index");
  const runner = isolatedGit(repository, repository, gitDir, path);
  const { git } = runner;
  const large = await openLargeFiles(repository, runner, gitDir, path);
  const list = async (args: string[]): Promise<string[]> => records((await gitBytes(runner, args)).toString(BYTES));
  const onDisk = (name: string): Buffer => Buffer.concat([Buffer.from(`${path}/`), Buffer.from(name, BYTES)]);
  const spec = (): GitDirSpec => ({ ...rules, exclude: `${rules.exclude}\n${readIfThere(ignoredFile)}` });
  // A .gitignore can overrule info/exclude, but not an argument.
  const ignoring = (): string[] =>
    readIfThere(ignoredFile)
      .split("\n", MAX_ARGUMENT_PATTERNS)
      .flatMap((pattern) => (pattern ? [`--exclude=${pattern}`] : []));
  const untracked = (...more: string[]): Promise<string[]> =>
    list(["ls-files", "-z", "--others", "--exclude-standard", ...ignoring(), ...more]);
  const prepare = (): void => {
    // git would clean whatever that leads to.
    if (!isNoLink(path)) throw new Error(`${path} has been replaced by a symlink.`);
    mkdirSync(path, { recursive: true });
    writeGitDir(gitDir, repository, { ...spec(), settings: [...(rules.settings ?? []), ...OWN_SETTINGS] });
    rmSync(`${index}.lock`, { force: true });
  };

  return {
    git,
    index,
    spec,

    async checkOut(commit?: string): Promise<void> {
      const isNew = !existsSync(path);
      prepare();
      await clearLeftovers(runner, path);
      if (commit) await fetchMissing(repository, [commit]);
      const target = commit ?? (await git(["mktree"])).trim();
      await large.release(target);
      const readTree = ["read-tree", "--reset", "-u", target];
      for (let pass = 0; pass < MAX_CLEANING_PASSES; pass++) {
        await git(readTree).catch(() => {
          // The index is only a cache, which a crash may have damaged.
          rmSync(index, { force: true });
          return git(readTree);
        });
        if (isNew || (await git(["clean", "-ffd", ...ignoring()])) === "") break;
      }
      await large.fill();
    },

    async submodules(commit: string): Promise<{ path: string; commit: string }[]> {
      const entries = records(await repository.git(["ls-tree", "-r", "-d", "-z", commit]));
      return entries.flatMap((entry) => {
        const [, mode, commit = "", path = ""] = entry.match(/^(\d+) \w+ (\w+)\t(.*)$/s) ?? [];
        return mode === GITLINK ? [{ path, commit }] : [];
      });
    },

    async differences(exact = false): Promise<Differences> {
      prepare();
      await clearLeftovers(runner, path);
      await large.release();
      if (exact) await runner.tryGit(["update-index", "-q", "--ignore-submodules", "--refresh"]);
      const [fields, others] = await Promise.all([
        list(["diff-files", "-z", "--name-status", "--ignore-submodules=all"]),
        untracked(),
      ]);
      const found: Differences = { changed: [], deleted: [], untracked: others };
      for (let at = 0; at < fields.length; at += 2) {
        const [status, name = ""] = fields.slice(at, at + 2);
        if (status === "T" && lstatSync(onDisk(name)).isDirectory()) found.untracked.push(`${name}/`);
        else found[status === "D" ? "deleted" : "changed"].push(name);
      }
      return found;
    },

    async stage({ changed, deleted, untracked }: Differences, head?: string): Promise<string> {
      const update = async (flags: string[], names: string[]): Promise<void> => {
        const stdin = Buffer.from(`${names.join("\0")}\0`, BYTES);
        if (names.length > 0) await git(["update-index", ...flags, "-z", "--stdin"], { stdin });
      };
      const written = [...changed, ...untracked];
      for (const name of written) makeReadable(onDisk(name));
      const repointed = await large.repoint(written.map(readableName));
      await update(["--force-remove"], deleted);
      await update(["--add", "--remove", "--replace"], written);
      if (head && written.some((name) => /(?:^|\/)\.gitignore$/.test(name))) {
        const added = new Set(await list(["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", head]));
        const ignored = await list(["ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore"]);
        await update(
          ["--force-remove"],
          ignored.filter((name) => added.has(name)),
        );
      }
      if (repointed) await large.fill();
      return (await git(["write-tree"])).trim();
    },

    async ignoreUntracked(paths: string[]): Promise<void> {
      prepare();
      await clearLeftovers(runner, path);
      const names = [...paths, ...(await untracked("--directory", "--no-empty-directory")).map(readableName)];
      const patterns = new Set([...readIfThere(ignoredFile).split("\n").filter(Boolean), ...names.map(literalPattern)]);
      await writeAtomically(ignoredFile, [...patterns].join("\n"));
    },

    dissolve: (name: string): void => rmSync(onDisk(`${name}.git`), { recursive: true }),
  };
}

export function readableName(name: string): string {
  return Buffer.from(name, BYTES).toString();
}

/** The ignore pattern for this one path. */
function literalPattern(path: string): string {
  const escaped = join("/", path).replace(/[\\*?[ ]/g, "\\$&");
  return escaped.replace(/[\r\n]/g, "?").replaceAll("\uFFFD", "*");
}

async function userRules(repository: Repository): Promise<GitDirSpec> {
  const settings = await repository.settings();
  const globalFile = (key: string, name: string): string =>
    expandPath(repository, settings.get(key) ?? `${repository.env.XDG_CONFIG_HOME || "~/.config"}/git/${name}`);
  const excludes = [globalFile("core.excludesfile", "ignore"), join(repository.commonDir, "info", "exclude")];
  return {
    settings: [
      ...[...settings].filter(([key]) => CARRIED.some((name) => key === `core.${name}`)),
      ["core.attributesFile", globalFile("core.attributesfile", "attributes")],
      ["core.excludesFile", "/dev/null"],
    ],
    exclude: excludes.map((file) => readIfThere(file).replace(/^\uFEFF/, "")).join("\n"),
    attributes: readIfThere(join(repository.commonDir, "info", "attributes")),
  };
}
