import { posix } from "node:path";
import * as v from "valibot";
import type { Env } from "../base/dirs.ts";

export interface Commands {
  setup?: string;
  checks: string[];
}

/** The files of one folder of the repository. Names are relative to it. */
export interface Folder {
  /** A file or folder. */
  has(name: string): boolean;
  /** Empty where there is no such file. */
  read(name: string): Promise<string>;
  /** The files that match a glob. */
  find(glob: string): string[];
}

/** What checks usually cost, cheapest first. */
export const COSTS = ["lint", "types", "test", "build"] as const;

export interface Check {
  command: string;
  cost: (typeof COSTS)[number];
}

/** A project, or a member of its workspace, as others can depend on it. */
export interface Part {
  name?: string;
  /** The names of the packages that it depends on. */
  needs?: string[];
  /** The text in which it names other folders by a relative path. */
  manifest?: string;
}

export interface Member extends Part {
  /** From the project's folder, and empty for that folder itself. */
  path: string;
  /** For a member in the project's own folder: what is its alone. All members share the rest. */
  sources?: string[];
}

export interface Project extends Part {
  setup?: string;
  checks: Check[];
  /** Variables for the checks, where `setup` has run. */
  checkEnv?: Env;
  members?: Member[];
  /** The checks of only these members. */
  checksOf?(members: Member[]): Check[];
  /** Set where checks fill a cache: the folders here that the tool itself brings up to date with any source. */
  builds?: string[];
}

/** Where a confined program finds things. */
export interface Places {
  home: string;
  tmp: string;
  cache: string;
  /** The URL of the sandbox's proxy, and the hosts to reach without it. */
  proxy?: string;
  direct: string[];
}

export interface Toolchain {
  /** Globs of the file names that make a folder a project. */
  markers: string[];
  /** Globs of the other file names that decide what is installed. */
  inputs?: string[];
  /** The programs whose version decides what is installed. */
  programs: string[];
  detect(folder: Folder): Promise<Project | undefined>;
  /** Toolchains that take its place in a folder where they find checks. */
  yieldsTo?: Toolchain[];
  /** Whether a project inside another of its kind is left out of the outer one's checks. */
  standsAlone?(folder: Folder): boolean;
  hosts?: string[];
  /** The variables that give it its cache and proxy in the sandbox. */
  env?(places: Places): Env;
}

/** A manifest's table, empty where it is missing or is something else. */
export const Table = v.fallback(v.record(v.string(), v.unknown()), {});
export const Names = v.fallback(v.array(v.string()), []);

/** Undefined for a broken manifest: the project's own tools will say what is wrong with it. */
export function readManifest<Schema extends v.GenericSchema>(
  schema: Schema,
  parse: (text: string) => unknown,
  text: string,
): v.InferOutput<Schema> | undefined {
  try {
    return v.parse(schema, parse(text));
  } catch {
    return undefined;
  }
}

/** The folders that hold the file `marker` and match a workspace's globs, of which those with `!` exclude. */
export function memberFolders({ find }: Folder, marker: string, globs: string[]): string[] {
  const matcher = (glob: string) => new Bun.Glob(posix.join(glob.replace(/^!/, ""), marker));
  const included = globs.filter((glob) => !glob.startsWith("!")).map(matcher);
  const excluded = globs.filter((glob) => glob.startsWith("!")).map(matcher);
  return find(`*/**/${marker}`)
    .filter((file) => included.some((glob) => glob.match(file)) && !excluded.some((glob) => glob.match(file)))
    .filter((file) => !file.split("/").includes("node_modules"))
    .map((file) => posix.dirname(file));
}

export function shellWord(text: string): string {
  return /^[\w@+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function inFolder(path: string, command: string): string {
  return path ? `cd ${shellWord(path.startsWith("-") ? `./${path}` : path)} && ${command}` : command;
}
