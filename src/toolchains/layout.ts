import { posix } from "node:path";
import { normaliseText } from "../base/files.ts";
import { namesMatcher, TOOLCHAINS } from "./catalog.ts";
import { makeChecks } from "./make.ts";
import type { Folder, Project, Toolchain } from "./project.ts";

export type ReadFile = (path: string) => Promise<string | undefined>;

export interface Placed extends Project {
  /** Its folder, which is empty at the top. */
  path: string;
  /** Missing for a Makefile. */
  toolchain?: Toolchain;
}

/** Projects below these are samples, test data or other people's code. */
const ASIDES =
  /^(?:\..*|_.*|node_modules|vendor(?:ed)?|(?:third|3rd)[-_]?party|extern(?:al)?|deps|subprojects|contrib|(?:.*[-_])?(?:examples?|samples?|demos?|fixtures?|templates?)|playgrounds?|test[-_]?data|tests?|spec|e2e|bench(?:es|marks?)?|fuzz(?:ing)?|docs?|website)$/i;
const MAX_DEPTH = 4;
const MAX_FOLDERS = 200;

/** The projects among a repository's files, each before those inside it. */
export async function findProjects(files: string[], read: ReadFile): Promise<Placed[]> {
  const open = folderOpener(files, read);
  const projects: Placed[] = [];
  for (const [path, toolchains] of markedFolders(files)) {
    const here: Placed[] = [];
    for (const toolchain of toolchains) {
      if (
        here.some(
          (other) => other.toolchain && toolchain.yieldsTo?.includes(other.toolchain) && other.checks.length > 0,
        )
      ) {
        continue;
      }
      if (isCovered(path, toolchain, projects, open(path))) continue;
      const project = await toolchain.detect(open(path));
      // At the top, agents and hooks need the dependencies even where nothing is checked.
      if (project && (path === "" || project.checks.length > 0)) here.push({ ...project, path, toolchain });
    }
    projects.push(...here);
  }
  if (projects.some(({ path, checks }) => path === "" && checks.length > 0)) return projects;
  const checks = await makeChecks(open(""));
  return checks.length > 0 ? [{ path: "", checks }, ...projects] : projects;
}

export function isInside(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

export function joinPath(...parts: string[]): string {
  return posix.join(...parts, ".").replace(/^\.$|\/$/, "");
}

/** Whether a project further up installs and checks this one too. */
function isCovered(path: string, toolchain: Toolchain, projects: Placed[], folder: Folder): boolean {
  const isKin = (other?: Toolchain): boolean =>
    other !== undefined &&
    (other === toolchain || !!toolchain.yieldsTo?.includes(other) || !!other.yieldsTo?.includes(toolchain));
  return projects.some(
    (outer) =>
      isKin(outer.toolchain) &&
      isInside(path, outer.path) &&
      (outer.members?.some((member) => joinPath(outer.path, member.path) === path) ||
        (outer.checks.length > 0 && !toolchain.standsAlone?.(folder))),
  );
}

/** Shallowest first, each with the toolchains that it has a marker of. */
function markedFolders(files: string[]): [string, Toolchain[]][] {
  const isAnyMarker = namesMatcher(TOOLCHAINS.flatMap(({ markers }) => markers));
  const marks = files.filter((file) => {
    const names = file.split("/");
    return (
      isAnyMarker(names.pop() ?? "") &&
      names.length <= MAX_DEPTH &&
      !names.some((name) => ASIDES.test(name) && !isTestProject(file))
    );
  });
  const matchers = new Map(TOOLCHAINS.map((toolchain) => [toolchain, namesMatcher(toolchain.markers)]));
  const depth = (path: string): number => (path ? path.split("/").length : 0);
  return [...Map.groupBy(marks, (file) => joinPath(posix.dirname(file)))]
    .sort(([a], [b]) => depth(a) - depth(b) || (a < b ? -1 : 1))
    .slice(0, MAX_FOLDERS)
    .map(([path, found]) => [
      path,
      TOOLCHAINS.filter((toolchain) => found.some((file) => matchers.get(toolchain)?.(posix.basename(file)))),
    ]);
}

/** .NET keeps its tests in projects of their own. */
function isTestProject(file: string): boolean {
  return /^tests?\/[^/]+\/[^/]+\.[cf]sproj$/i.test(file);
}

function folderOpener(files: string[], read: ReadFile): (path: string) => Folder {
  const entries = new Set<string>();
  for (const file of files)
    for (let path = file; path !== "." && !entries.has(path); path = posix.dirname(path)) entries.add(path);
  const texts = new Map<string, Promise<string | undefined>>();
  return (folder) => {
    const prefix = folder && `${folder}/`;
    const has = (name: string): boolean => entries.has(prefix + name);
    return {
      has,
      read: async (name) => normaliseText((has(name) && (await texts.getOrInsertComputed(prefix + name, read))) || ""),
      find(pattern) {
        const glob = new Bun.Glob(pattern);
        const own = files.filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length));
        return own.filter((file) => glob.match(file));
      },
    };
  };
}
