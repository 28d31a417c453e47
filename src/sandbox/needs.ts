import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, resolve } from "node:path";
import { isWithin } from "../base/files.ts";
import { words } from "./environment.ts";
import { pathWords } from "./path-words.ts";
import { entryPath, existingPath, follow, isFolder, linkTarget, listFolder } from "./paths.ts";
import { isPackage, isProgram, isSource, scriptText } from "./programs.ts";

/** What some programs need in order to run. */
export interface Needs {
  /** Files, and folders that an installer made. */
  whole: string[];
  /** Folders that may also hold someone's work, and so are shown without their ignored files. */
  sifted: string[];
  /** Files that only their ending marks as programs, and so are shown unless git ignores them. */
  sources: string[];
}

export interface NeedsFinder {
  needs: Needs;
  program(file: string): void;
  /** A folder on the PATH. */
  programFolder(folder: string): void;
  /** A path of any kind that the user named. */
  path(path: string): void;
}

const PROGRAM_FOLDER = /^(?:\.?bin|sbin|condabin|shims)$/;
const INSTALLER_MARKS = words("pyvenv.cfg conda-meta jmods lib/modules pkg/tool");
const BESIDE_PROGRAMS = words("lib lib64 libexec include share conf boot");
const BESIDE_INSTALLED = words(
  "bin etc ssl pyvenv.cfg conda-meta envs x86_64-conda-linux-gnu aarch64-conda-linux-gnu",
  "release jmods jre pkg src api misc VERSION go.env",
);
const MAX_PROGRAMS = 5000;
const MAX_PACKAGE_DEPTH = 4;

/** `isSystem` tells what is shown anyway, with all that it needs. */
export function findNeeds(home: string, isSystem: (path: string) => boolean): NeedsFinder {
  const needs: Needs = { whole: [], sifted: [], sources: [] };
  const seen = new Set<string>();
  const isNew = (key: string): boolean => !seen.has(key) && Boolean(seen.add(key));
  const isTooWide = (folder: string): boolean =>
    isWithin(home, folder) || /^(?:\/private)?(?:\/var)?\/tmp$/.test(folder);

  const prefixOf = (folder: string): void => {
    const prefix = dirname(folder);
    if (!PROGRAM_FOLDER.test(basename(folder)) || isTooWide(prefix) || !isNew(`prefix ${prefix}`)) return;
    const beside = (names: string[]): string[] => names.map((name) => join(prefix, name)).filter(existsSync);
    if (beside(INSTALLER_MARKS).length > 0) needs.whole.push(...beside([...BESIDE_PROGRAMS, ...BESIDE_INSTALLED]));
    else needs.sifted.push(...beside(BESIDE_PROGRAMS));
  };

  const packageOf = (file: string): string | undefined => {
    let folder = dirname(file);
    for (let depth = 0; depth < MAX_PACKAGE_DEPTH && !isTooWide(folder); depth++, folder = dirname(folder)) {
      if (isPackage(folder)) return folder;
    }
    return undefined;
  };

  const script = (file: string, text: string): void => {
    for (const word of pathWords(text, home)) if (isAbsolute(word) && !seen.has(word) && isProgram(word)) program(word);
    if (isSystem(file)) return;
    const own = packageOf(file);
    if (own) {
      needs.sifted.push(own);
      needs.whole.push(join(own, "node_modules"));
      return;
    }
    const mentioned = new Set(text.split(/[^\w-]+/));
    for (const other of listFolder(dirname(file)))
      if (mentioned.has(parse(other).name) && isProgram(other)) program(other);
  };

  const program = (file: string): void => {
    const real = existingPath(file);
    if (!real || seen.size > MAX_PROGRAMS || !isNew(file)) return;
    // A virtual environment's interpreter is a symlink, whose own place counts as much as its target's.
    const places = [entryPath(file), ...follow(file).links.map(({ path }) => path), real].filter((at) => !isSystem(at));
    if (places.length === 0) return;
    needs[isSource(real) ? "sources" : "whole"].push(file);
    const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
    if (modules) return void needs.whole.push(modules);
    for (const place of places) prefixOf(dirname(place));
    if (!isNew(`content ${real}`) || isSystem(real)) return;
    const text = scriptText(real);
    if (text !== undefined) script(real, text);
    else if (isNew(`libraries ${dirname(real)}`)) {
      needs.whole.push(...listFolder(dirname(real)).filter((path) => /\.(?:so(?:\.\d+)*|dylib)$/.test(path)));
    }
  };

  return {
    needs,
    program,
    programFolder(folder) {
      const real = existingPath(folder);
      if (!real || !isNew(`folder ${real}`)) return;
      // A version manager's shims lead to anything in its folder, and to nothing else.
      const manager = dirname(real);
      const has = (name: string): boolean => existsSync(join(manager, name));
      if (has("shims") && (has("versions") || has("installs")) && !isTooWide(manager))
        return void needs.whole.push(manager, folder);
      if (!isSystem(real)) {
        if (!isTooWide(real)) needs.sifted.push(folder);
        prefixOf(real);
      }
      // Thousands of the system's programs are symlinks, and nearly all stay in it.
      const leaves = (link: string): boolean => !isSystem(resolve(real, linkTarget(link) ?? link));
      const entries = isSystem(real)
        ? listFolder(real, (entry) => entry.isSymbolicLink()).filter(leaves)
        : listFolder(real);
      for (const entry of entries) if (isProgram(entry)) program(entry);
    },
    path(path) {
      const real = existingPath(path);
      if (!real || isTooWide(real)) return;
      if (isFolder(real)) needs.sifted.push(path);
      else if (isProgram(real)) program(path);
      else needs.whole.push(path);
    },
  };
}
