import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Dirs } from "../base/dirs.ts";
import { configError } from "../base/errors.ts";
import { nearest } from "../base/suggest.ts";
import { readConfigFile } from "./file.ts";
import { type Config, type RepositoryConfig, RepositoryFile, UserFile } from "./schema.ts";

export interface ConfigSources {
  dirs: Dirs;
  /** The checkout's root or, outside git, the working directory. */
  folder: string;
  commonDir?: string;
  /** A run keeps the `larch.toml` that it began with. */
  frozen?: RepositoryConfig;
}

/** Plugins may add roles, so only a near miss of one of these is taken for a typo. */
const ROLES = ["default", "coder", "fixer", "repairer", "reviewer", "voter", "drafter", "scribe"];

export async function loadConfig({ dirs, folder, commonDir, frozen }: ConfigSources): Promise<Config> {
  const file = join(dirs.config, "config.toml");
  const { repos, ...user } = await readConfigFile(file, UserFile);
  const repository = frozen ?? (await readConfigFile(join(folder, "larch.toml"), RepositoryFile));

  for (const role of Object.keys(user.roles)) {
    const meant = nearest(role, ROLES);
    if (meant && meant !== role) throw configError(`${file}: unknown key roles.${role}.`, `Did you mean ${meant}?`);
  }

  const absolute = (written: string): string => {
    const path = /^~(?:\/|$)/.test(written) ? join(dirs.home, written.slice(1)) : written;
    if (isAbsolute(path)) return path;
    throw configError(`${file}: the path "${written}" is relative.`, "Start it with / or ~/.");
  };
  const withAbsolutePaths = <Grants extends { read: string[]; write: string[] }>(grants: Grants): Grants => ({
    ...grants,
    read: grants.read.map(absolute),
    write: grants.write.map(absolute),
  });

  const here = [folder, commonDir, commonDir?.endsWith("/.git") && dirname(commonDir)];
  const isHere = (path: string): boolean => existsSync(path) && here.includes(realpathSync(path));
  const layers = [user, ...Object.entries(repos).flatMap(([path, own]) => (isHere(absolute(path)) ? [own] : []))];
  const all = <Item>(pick: (sandbox: Config["sandbox"]) => Item[]): Item[] =>
    layers.flatMap(({ sandbox }) => pick(sandbox));

  return {
    ...user,
    vendors: Object.fromEntries(Object.entries(user.vendors).map(([name, own]) => [name, withAbsolutePaths(own)])),
    sandbox: withAbsolutePaths({
      reads: layers.findLast(({ sandbox }) => sandbox.reads)?.sandbox.reads,
      copy: all(({ copy }) => copy),
      ports: all(({ ports }) => ports),
      read: all(({ read }) => read),
      write: all(({ write }) => write),
      hosts: all(({ hosts }) => hosts),
      env: all(({ env }) => env),
    }),
    commit: {
      ...Object.assign({}, ...layers.map(({ commit }) => commit)),
      skip_hooks: layers.flatMap(({ commit }) => commit.skip_hooks),
    },
    repository,
    folder,
  };
}
