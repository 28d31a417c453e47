import { join } from "node:path";
import { hasCode } from "../base/errors.ts";
import { tooLarge } from "../base/files.ts";
import { deriveGit, type Git, records, temporaryFolder } from "./command.ts";
import { type Attributes, kindOfPath } from "./file-kind.ts";
import type { ChangedFile, Repository } from "./types.ts";

export const MAX_TEXT_BYTES = 20 * 1024 * 1024;
/** With lockfiles and generated files. */
const MAX_PATCH_BYTES = 64 * 1024 * 1024;
export const GITLINK = "160000";

/** One file of a diff, before it is classed. */
export interface Delta extends Omit<ChangedFile, "kind"> {
  oldMode: string;
  mode: string;
  oldObject: string;
  object: string;
  binary: boolean;
}

const STATUSES: Record<string, Delta["status"]> = { A: "added", D: "deleted", R: "renamed" };
const FIXED_SETTINGS = [
  "core.attributesFile=/dev/null",
  "core.abbrev=12",
  "core.bigFileThreshold=512m",
  "core.sparseCheckout=false",
  "diff.suppressBlankEmpty=false",
];

export async function diff(repository: Repository, from: string, to: string): Promise<ChangedFile[]> {
  const deltas = await readDeltas(repository, from, to);
  const paths = deltas.flatMap(pathsOf);
  // Attributes come from the base, so that a change cannot excuse itself from review.
  const attributes = await attributesAt(repository, from, paths, ["linguist-generated", "diff", "binary", "filter"]);
  const files = deltas.map((delta): ChangedFile => {
    const { path, oldPath, status, added, removed } = delta;
    const kind = kindOf(delta, attributes);
    return {
      path,
      ...(oldPath && { oldPath }),
      status,
      kind,
      added,
      removed,
      patch: kind === "text" ? delta.patch : "",
    };
  });
  const bytes = files.reduce((sum, file) => sum + Buffer.byteLength(file.patch), 0);
  if (bytes > MAX_TEXT_BYTES) throw tooLarge("The diff", MAX_TEXT_BYTES);
  return files;
}

export function pathsOf({ path, oldPath }: Delta): string[] {
  return oldPath === undefined ? [path] : [oldPath, path];
}

function kindOf(delta: Delta, attributes: Map<string, Attributes>): ChangedFile["kind"] {
  if (delta.mode === GITLINK || (delta.oldMode === GITLINK && delta.status === "deleted")) return "submodule";
  const kinds = pathsOf(delta).map((path) => kindOfPath(path, attributes.get(path)));
  // Nor can a rename to a lockfile's name hide a source file.
  const kind = kinds.includes("text") ? "text" : (kinds.at(-1) ?? "text");
  return delta.binary && kind === "text" ? "binary" : kind;
}

export async function readDeltas(repository: Repository, from: string, to: string): Promise<Delta[]> {
  const format = ["-r", "-z", "--raw", "--numstat", "--patch", "--find-renames", "-l1000", "--ignore-submodules=none"];
  const args = ["diff-tree", ...format, "--no-ext-diff", "--no-textconv", "--end-of-options", from, to, "--"];
  try {
    return parseDeltas(await withoutFiles(repository).git(args, { maxBytes: MAX_PATCH_BYTES }));
  } catch (error) {
    throw hasCode(error, "TOO_LARGE") ? tooLarge("The diff", MAX_PATCH_BYTES) : error;
  }
}

/** The output is each file's raw record, then each file's counts, then an empty field, then each file's patch. */
function parseDeltas(output: string): Delta[] {
  let at = 0;
  const field = (): string => {
    const start = at;
    at = output.indexOf("\0", start) + 1;
    return output.slice(start, at - 1);
  };
  const deltas: Delta[] = [];
  while (output[at] === ":") {
    const [oldMode = "", mode = "", oldObject = "", object = "", letter = ""] = field().slice(1).split(" ");
    const status = STATUSES[letter.charAt(0)] ?? "modified";
    const oldPath = status === "renamed" ? field() : undefined;
    deltas.push({
      path: field(),
      oldPath,
      status,
      oldMode,
      mode,
      oldObject,
      object,
      added: 0,
      removed: 0,
      binary: false,
      patch: "",
    });
  }
  for (const delta of deltas) {
    const [added, removed] = field().split("\t");
    Object.assign(delta, { added: Number(added) || 0, removed: Number(removed) || 0, binary: added === "-" });
    if (delta.status === "renamed") for (const _ of pathsOf(delta)) field();
  }
  field();
  const section = (): string => {
    const start = at;
    at = output.indexOf("\ndiff --git ", start) + 1 || output.length;
    return output.slice(start, at);
  };
  for (const delta of deltas) {
    // A file that became a symlink or a submodule is printed as a removal and an addition.
    const retyped = delta.status === "modified" && delta.oldMode.slice(0, 2) !== delta.mode.slice(0, 2);
    delta.patch = retyped ? section() + section() : section();
  }
  return deltas;
}

/** The attributes that each path has at a commit. One that is not specified is left out. */
export async function attributesAt(
  repository: Repository,
  commit: string,
  paths: string[],
  names: string[],
): Promise<Map<string, Attributes>> {
  const found = new Map<string, Attributes>();
  if (paths.length === 0) return found;
  await using folder = await temporaryFolder();
  const { git } = withoutFiles(repository, join(folder.path, "index"));
  await git(["read-tree", "--end-of-options", commit]);
  const stdin = paths.map((path) => `${path}\0`).join("");
  const fields = records(await git(["check-attr", "--cached", "-z", "--stdin", ...names], { stdin }));
  for (let at = 0; at < fields.length; at += 3) {
    const [path = "", name = "", value = ""] = fields.slice(at, at + 3);
    if (value !== "unspecified") found.set(path, { ...found.get(path), [name]: value });
  }
  return found;
}

/** git reads attributes from the files and the index even when it compares commits. Here it finds neither. */
function withoutFiles(repository: Repository, index = join(repository.gitDir, "no-index")): Git {
  const nowhere = join(repository.commonDir, "objects");
  return deriveGit(repository, ["-C", nowhere, ...FIXED_SETTINGS.flatMap((setting) => ["-c", setting])], {
    GIT_DIR: repository.gitDir,
    GIT_WORK_TREE: nowhere,
    GIT_INDEX_FILE: index,
    GIT_ATTR_NOSYSTEM: "1",
  });
}
