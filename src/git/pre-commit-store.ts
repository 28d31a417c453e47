// pre-commit clones each `repo` of its config into a store, mostly from github.com, which the sandbox does not reach.
// The user's store also holds other projects' tools and stashed changes, so hooks get one with only this config's.
import { Database } from "bun:sqlite";
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import type { Env } from "../base/dirs.ts";
import { attempt, existingPath, isNoLink, listFolder } from "../sandbox/paths.ts";
import { readManifest } from "../toolchains/project.ts";
import { readIfThere } from "./git-dir.ts";

const Hook = v.object({ id: v.string(), additional_dependencies: v.optional(v.array(v.string())) });
/** `1` is the `rev` under which pre-commit stores the environments of `repo: local`. */
export const HookRepo = v.object({ repo: v.string(), rev: v.optional(v.string(), "1"), hooks: v.array(Hook) });
export type HookRepo = v.InferOutput<typeof HookRepo>;

const Config = v.object({ repos: v.array(HookRepo) });
const Row = v.object({ repo: v.string(), ref: v.string(), path: v.string() });
type Row = v.InferOutput<typeof Row>;

export interface LentStore {
  /** For `PRE_COMMIT_HOME`. */
  home: string;
  /** The user's installed environments, to which it leads. */
  read: string[];
  repos: string[];
}

const SCHEMA = `CREATE TABLE repos (repo TEXT NOT NULL, ref TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (repo, ref));
CREATE TABLE configs (path TEXT NOT NULL, PRIMARY KEY (path))`;
const INSTALLED_MARKS = [".install_state_v1", ".install_state_v2"];

/** A config that pre-commit would refuse names none, and the hook then says what is wrong with it. */
export function hookReposIn(config: string): HookRepo[] {
  return readManifest(Config, Bun.YAML.parse, config)?.repos ?? [];
}

/** Makes a store at `home` from what the user's has of these repos. Undefined where it has none of them. */
export function lendStore(wanted: HookRepo[], users: { home: string; env: Env }, home: string): LentStore | undefined {
  const { PRE_COMMIT_HOME, XDG_CACHE_HOME } = users.env;
  const store = existingPath(PRE_COMMIT_HOME || join(XDG_CACHE_HOME || join(users.home, ".cache"), "pre-commit"));
  const stored = store && wanted.length > 0 ? readRows(store) : [];
  const found = wanted.map((one) => ({ ...one, rows: rowsOf(one, stored) })).filter(({ rows }) => rows.length > 0);
  if (found.length === 0) return undefined;

  mkdirSync(home);
  using index = new Database(join(home, "db.db"));
  index.run(`PRAGMA synchronous = OFF; ${SCHEMA}`);
  const read = [...new Set(found.flatMap(({ rows }) => rows))].flatMap(({ repo, ref, path }) => {
    const copy = join(home, basename(path));
    index.run("INSERT INTO repos VALUES (?, ?, ?)", [repo, ref, copy]);
    return copyClone(path, copy);
  });
  return { home, read, repos: [...new Set(found.map(({ repo }) => repo))] };
}

function readRows(store: string): Row[] {
  const rows = attempt(() => {
    using index = new Database(join(store, "db.db"), { readonly: true });
    index.run("PRAGMA busy_timeout = 2000");
    return v.parse(v.array(Row), index.query("SELECT repo, ref, path FROM repos").all());
  });
  return (rows ?? []).filter(({ path }) => dirname(path) === store && existingPath(path) === path);
}

/** A repo is cloned once for its list of hooks, and once more for each set of further dependencies. */
function rowsOf({ repo, rev, hooks }: HookRepo, stored: Row[]): Row[] {
  const ofRev = stored.filter(({ ref }) => ref === rev);
  const plain = ofRev.find((row) => row.repo === repo);
  const manifest = plain ? readIfThere(join(plain.path, ".pre-commit-hooks.yaml")) : "";
  const offered = readManifest(v.array(Hook), Bun.YAML.parse, manifest);
  const names = hooks.flatMap(({ id, additional_dependencies: own }) => {
    const more = own ?? offered?.find((hook) => hook.id === id)?.additional_dependencies ?? [];
    // Older versions sort them.
    return [more, more.toSorted()].map((list) => `${repo}:${list.join(",")}`);
  });
  return ofRev.filter((row) => row === plain || names.includes(row.repo));
}

/**
 * The sources are copied, and each environment is a folder of symlinks. So pre-commit can replace one that does not
 * work in the sandbox, or install one that is missing. Gives the environments.
 */
function copyClone(from: string, to: string): string[] {
  const isInstalled = (folder: string): boolean => INSTALLED_MARKS.some((mark) => existsSync(join(folder, mark)));
  const environments = listFolder(from).filter((path) => isNoLink(path) && isInstalled(path));
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter: (path) => !environments.includes(path) });
  for (const environment of environments) {
    const links = join(to, basename(environment));
    mkdirSync(links);
    for (const name of readdirSync(environment)) symlinkSync(join(environment, name), join(links, name));
  }
  return environments;
}
