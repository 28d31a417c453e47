import { statSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../base/text.ts";
import { readIfThere } from "../../git/git-dir.ts";
import { confinedEnv, mirrorsOf, words } from "../../sandbox/environment.ts";
import { attempt, existingPath, isFolder } from "../../sandbox/paths.ts";
import type { InnerHost } from "../../session/inner-host.ts";
import { findPins } from "../versions.ts";
import { listDisk } from "./files.ts";

/** Everything beside the commit's files that decides what `setup` and the checks make. */
export interface Recipe {
  /** The repository with its own commands and grants. */
  family: string;
  /** Those, with the `setup` and this machine's toolchains. */
  recipe: string;
}

/** A shim stays the same when one of these picks another version. */
const USERS_VERSIONS = words(
  ".pyenv/version .rbenv/version .nodenv/version .jenv/version .rustup/settings.toml .volta/tools/user/platform.json",
);
/** They differ between two shells of one user, and the programs that they lead to are looked at instead. */
const PASSING_VARIABLES = words("PATH TERM SHELL NO_COLOR CI");

export async function recipeOf(
  host: InnerHost,
  { setup, programs }: { setup?: string; programs: string[] },
  overlays: boolean,
): Promise<Recipe> {
  const [{ root, commonDir }, { sandbox, repository: own }] = await Promise.all([host.repository(), host.config()]);
  const { env, dirs } = host;
  // The checkout's larch.toml may be a pull request's, so what its commands make stays with those very commands.
  const family = sha256(JSON.stringify([commonDir, own.setup ?? null, own.checks ?? null, sandbox, overlays]));
  const given = confinedEnv(env, sandbox.env, { usersHome: dirs.home, home: "", tmp: "", cache: "" });
  const variables = Object.entries({ ...mirrorsOf(env, ""), ...given })
    .filter(([name]) => !PASSING_VARIABLES.includes(name))
    .sort();
  const named = [...programs, ...(setup?.match(/(?<=^|[;&|(])\s*[\w.+-]+/gm) ?? []).map((word) => word.trim())];
  const tools = named.map((name) => stampOf(existingPath(Bun.which(name, { PATH: env.PATH }) ?? "/nowhere")));
  const versions = [findPins(root, dirs.home, env), USERS_VERSIONS.map((name) => readIfThere(join(dirs.home, name)))];
  const copied = sandbox.copy.map((path) => join(root, path)).flatMap(filesOf);
  const machine = [host.version, process.platform, process.arch, variables, tools, versions];
  return { family, recipe: sha256(JSON.stringify([family, setup ?? null, machine, copied.map(stampOf)])) };
}

function filesOf(path: string): string[] {
  return isFolder(path) ? [...listDisk(path).files].sort().map((file) => join(path, file)) : [path];
}

function stampOf(file: string | undefined): unknown {
  const stats = file === undefined ? undefined : attempt(() => statSync(file));
  return stats ? [file, stats.size, stats.mtimeMs] : null;
}
