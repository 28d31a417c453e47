import { constants, existsSync, lstatSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { chmod, copyFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/parse.ts";
import { type Git, records } from "./command.ts";
import { readIfThere } from "./git-dir.ts";
import type { Repository } from "./types.ts";

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)\n$/;
const MAX_POINTER_BYTES = 1024;

const FilledFile = v.object({ name: v.string(), oid: v.string(), size: v.number(), stamp: v.string() });
const Filled = v.object({ version: v.literal(1), files: v.array(FilledFile) });
type FilledFile = v.InferOutput<typeof FilledFile>;

/**
 * Git LFS without its filter, which would read the tree's `.lfsconfig` outside the sandbox. A pointer's content is
 * copied from the user's store, and the index is told to overlook the file for as long as nobody changes it.
 */
export interface LargeFiles {
  fill(): Promise<void>;
  /** Lets git see the files that were changed, and those that `target` has otherwise. */
  release(target?: string): Promise<void>;
  /**
   * Turns those of these files that are copies of a filled one into its pointer, so that a move can be committed.
   * False where there is none.
   */
  repoint(names: string[]): Promise<boolean>;
}

export async function openLargeFiles(
  repository: Repository,
  { git }: Git,
  gitDir: string,
  tree: string,
): Promise<LargeFiles> {
  const store = join(
    resolve(repository.commonDir, (await repository.settings()).get("lfs.storage") ?? "lfs"),
    "objects",
  );
  const record = join(gitDir, "lfs.json");
  const filled = (): FilledFile[] => parseJson(Filled, readIfThere(record))?.files ?? [];
  const save = (files: FilledFile[]): Promise<void> => writeAtomically(record, JSON.stringify({ version: 1, files }));
  const mark = (flag: string, names: string[]): Promise<string> =>
    git(["update-index", flag, "-z", "--stdin"], { stdin: names.map((name) => `${name}\0`).join("") });
  const listed = async (...more: string[]): Promise<string[]> =>
    records(await git(["ls-files", "-z", "--cached", ...more, "--", ":(attr:filter=lfs)"]));
  const holds = async (name: string, { oid, size }: FilledFile): Promise<boolean> =>
    statOf(join(tree, name))?.size === size && (await hashOf(join(tree, name))) === oid;
  /** Also those that have been moved away since. */
  const known: FilledFile[] = [];

  return {
    async fill() {
      if (!existsSync(store)) return;
      const added: FilledFile[] = [];
      for (const name of await listed()) {
        const file = join(tree, name);
        const found = statOf(file);
        if (!found || found.size > MAX_POINTER_BYTES) continue;
        const [, oid, size] = POINTER.exec(readFileSync(file, "utf8")) ?? [];
        const content = oid && join(store, oid.slice(0, 2), oid.slice(2, 4), oid);
        if (!oid || !content || !existsSync(content) || Bun.file(content).size !== Number(size)) continue;
        await copyFile(content, file, constants.COPYFILE_FICLONE);
        await chmod(file, found.mode);
        added.push({ name, oid, size: Number(size), stamp: statOf(file)?.stamp ?? "" });
      }
      if (added.length === 0) return;
      const names = new Set(added.map(({ name }) => name));
      await save([...filled().filter(({ name }) => !names.has(name)), ...added]);
      await mark("--skip-worktree", [...names]);
    },

    async release(target) {
      const files = filled();
      if (files.length === 0) return;
      const differing = target
        ? await git(["diff-index", "--cached", "-z", "--name-only", target]).catch(() => "")
        : "";
      const leaving = new Set(records(differing));
      const kept: FilledFile[] = [];
      for (const file of files) {
        const stamp = statOf(join(tree, file.name))?.stamp ?? "";
        if (!leaving.has(file.name) && (stamp === file.stamp || (await holds(file.name, file))))
          kept.push({ ...file, stamp });
        else leaving.add(file.name);
      }
      const released = files.filter(({ name }) => leaving.has(name));
      known.push(...released);
      // A damaged index has lost its marks anyway.
      if (released.length > 0)
        await mark(
          "--no-skip-worktree",
          released.map(({ name }) => name),
        ).catch(() => {});
      if (JSON.stringify(kept) !== JSON.stringify(files)) await save(kept);
    },

    async repoint(names) {
      const bySize = Map.groupBy([...known.splice(0), ...filled()], ({ size }) => size);
      const candidates =
        bySize.size > 0 ? names.filter((name) => bySize.has(statOf(join(tree, name))?.size ?? -1)) : [];
      if (candidates.length === 0) return false;
      const large = new Set(await listed("--others", "--exclude-standard"));
      for (const name of candidates.filter((name) => large.has(name))) {
        const file = join(tree, name);
        const [size, oid] = [Bun.file(file).size, await hashOf(file)];
        if (!bySize.get(size)?.some((other) => other.oid === oid)) continue;
        writeFileSync(file, `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`);
      }
      return true;
    },
  };
}

/** Only of a plain file with no symlink on the way to it. */
function statOf(file: string): { size: number; mode: number; stamp: string } | undefined {
  const found = existsSync(file) ? lstatSync(file) : undefined;
  if (!found?.isFile() || realpathSync(file) !== file) return undefined;
  return { size: found.size, mode: found.mode, stamp: `${found.ino} ${found.size} ${found.ctimeMs}` };
}

async function hashOf(file: string): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const chunk of Bun.file(file).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}
