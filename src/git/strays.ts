// What an install or a build leaves behind, which a repository without the right .gitignore would take for work.
import { basename, dirname, extname } from "node:path";
import { plural } from "../base/text.ts";
import { records } from "./command.ts";
import type { Repository } from "./types.ts";

export interface SizedFile {
  path: string;
  bytes: number;
}

const HUGE_BYTES = 10 * 1024 * 1024;
const MANY_FILES = 20;

/** Nobody writes these folders by hand. */
const MADE_FOLDER =
  /^(?:node_modules|bower_components|\.pnpm-store|\.next|\.nuxt|\.svelte-kit|\.turbo|\.parcel-cache|\.nyc_output|__pycache__|\.(?:pytest|mypy|ruff)_cache|\.venv|\.tox|\.nox|site-packages|htmlcov|.+\.egg-info|\.gradle|CMakeFiles|\.terraform|\.dart_tool|\.zig-cache|Pods)$/;
/** Each marks the folder that holds it, whatever that is called. */
const MARKER = /^(?:pyvenv\.cfg|CACHEDIR\.TAG|CMakeCache\.txt|\.rustc_info\.json)$/;
/** These count only at the top of a project, and the second kind only where it is large or holds compiled files. */
const OUTPUT_FOLDER = /^(?:dist|target|coverage|_build)$/;
const DOUBTFUL_FOLDER = /^(?:build|out|obj|vendor|deps)$/;
const MANIFEST =
  /^(?:package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?|composer\.json|Gemfile|mix\.exs|CMakeLists\.txt|.+\.[cf]sproj)$/;
const COMPILED = /\.(?:py[co]|o|class|rlib|tsbuildinfo)$/;

/** What the writer must take out of the work between two commits, a sentence for each. */
export async function strayMessages(
  repository: Repository,
  from: string,
  to: string,
  isAllowed: (path: string) => boolean,
): Promise<string[]> {
  const listing = ["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=AMT", from, to];
  const fields = records(await repository.git(listing));
  const written = fields.flatMap((field, at) => (at % 2 === 0 ? { raw: field.split(" "), path: fields[at + 1] } : []));
  if (written.length === 0) return [];
  const stdin = written.map(({ raw }) => `${raw[3]}\n`).join("");
  const sizes = (await repository.git(["cat-file", "--batch-check=%(objectsize)"], { stdin })).split("\n");
  const files = written
    .map(({ path = "" }, at) => ({ path, bytes: Number(sizes[at]) || 0 }))
    .filter(({ path }) => !isAllowed(path));
  // Most changes have no suspect, and then the whole tree need not be listed.
  if (!files.some(isSuspect)) return [];
  const tracked = records(await repository.git(["ls-tree", "-r", "-z", "--long", from])).map((entry) => {
    const [, size = "", path = ""] = /^\S+ \S+ \S+ +(\S+)\t(.*)$/s.exec(entry) ?? [];
    return { path, bytes: Number(size) || 0 };
  });
  return findStrays(files, tracked);
}

export function findStrays(written: SizedFile[], tracked: SizedFile[]): string[] {
  const known = new Set(tracked.map(({ path }) => path));
  const added = written.filter(({ path }) => !known.has(path));
  const folders = strayFolders(added, tracked);
  const inFolders = new Set([...folders.values()].flat());
  const kinds = (least: number): Set<string> =>
    new Set(tracked.filter(({ bytes }) => bytes >= least).map(({ path }) => extname(path) || path));
  const [trackedKinds, largeKinds] = [kinds(0), kinds(HUGE_BYTES / 2)];
  const isNew = ({ path }: SizedFile, among: Set<string>): boolean => !among.has(extname(path) || path);
  const compiled = added.filter(
    (file) => !inFolders.has(file) && COMPILED.test(file.path) && isNew(file, trackedKinds),
  );
  const huge = written.filter((file) => !inFolders.has(file) && file.bytes > HUGE_BYTES && isNew(file, largeKinds));
  const mend = "Delete it, or add it to .gitignore.";
  return [
    ...[...folders].map(
      ([folder, { length }]) =>
        `${JSON.stringify(`${folder}/`)} (${plural(length, "new file")}) looks like dependencies or build output. ${mend}`,
    ),
    ...huge.map(
      ({ path, bytes }) => `${JSON.stringify(path)} has ${Math.round(bytes / 1e6)} MB, too much to commit. ${mend}`,
    ),
    ...compiled.map(({ path }) => `${JSON.stringify(path)} looks like build output. ${mend}`),
  ];
}

function isSuspect({ path, bytes }: SizedFile): boolean {
  const isNamed = (name: string): boolean =>
    [MADE_FOLDER, OUTPUT_FOLDER, DOUBTFUL_FOLDER, MARKER, COMPILED].some((pattern) => pattern.test(name));
  return bytes > HUGE_BYTES || path.split("/").some(isNamed);
}

function strayFolders(added: SizedFile[], tracked: SizedFile[]): Map<string, SizedFile[]> {
  const holding = (files: SizedFile[], name: RegExp): Set<string> =>
    new Set(files.filter(({ path }) => name.test(basename(path))).map(({ path }) => dirname(path)));
  const [marked, projects] = [holding(added, MARKER), holding([...tracked, ...added], MANIFEST).add(".")];
  const usual = new Set(tracked.flatMap(({ path }) => foldersOf(path).map(likeness)));
  const isCertain = (folder: string): boolean =>
    marked.has(folder) ||
    MADE_FOLDER.test(basename(folder)) ||
    (OUTPUT_FOLDER.test(basename(folder)) && projects.has(dirname(folder)));
  const isDoubtful = (folder: string): boolean =>
    DOUBTFUL_FOLDER.test(basename(folder)) && projects.has(dirname(folder));

  const outermost = (path: string): string | undefined =>
    foldersOf(path).find((one) => isCertain(one) || isDoubtful(one));
  const strays = new Map<string, SizedFile[]>();
  for (const [folder, files] of Map.groupBy(added, ({ path }) => outermost(path))) {
    if (folder === undefined || usual.has(likeness(folder))) continue;
    const looksMade = files.some(({ path }) => COMPILED.test(path) || foldersOf(path).some(isCertain));
    if (looksMade || files.length >= MANY_FILES) strays.set(folder, files);
  }
  // A tracked folder of scripts called `build` is no licence for a `node_modules` inside it.
  const isAlien = (one: string): boolean => MADE_FOLDER.test(basename(one)) && !usual.has(likeness(one));
  const rest = added.filter(({ path }) => !strays.has(outermost(path) ?? ""));
  for (const [folder, files] of Map.groupBy(rest, ({ path }) => foldersOf(path).find(isAlien))) {
    if (folder !== undefined) strays.set(folder, files);
  }
  return strays;
}

/** `packages/a/dist` is like `packages/b/dist`, but a fixture's `node_modules` is not like one at the top. */
function likeness(folder: string): string {
  return folder.includes("/") ? `${folder.split("/", 1)[0]}/${basename(folder)}` : folder;
}

/** Outermost first. */
function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
