// LARCH_BENCH_CLONES names a folder of clones. Their code also runs unconfined here, for the comparison.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { PATH_VARIABLES } from "../../src/sandbox/environment.ts";
import { runProcess } from "../../src/sandbox/process.ts";
import { detectCommands } from "../../src/toolchains/detect.ts";
import { createWorld, type World } from "../../test/support/world.ts";

const TIMEOUT_MS = 20 * 60_000;
/** A comment in each language, and the files that may take one. */
const SOURCES = [
  ["//", /(?:^|\/)src\/(?!.*(?:test|spec|\.d\.))[\w/-]+\.(?:rs|ts|js|java)$/],
  ["#", /^(?!tests?\/|docs\/|examples\/|scripts\/|setup\.py)(?:.*\/)?[a-z]\w*\.py$/],
  ["//", /^[a-z]+\.(?:go|rs)$/],
  ["//", /^lib\/\w+\.js$/],
] as const;

export function listClones(benchmark: string): string[] {
  const folder = process.env.LARCH_BENCH_CLONES;
  if (!folder) {
    console.log(`skip ${benchmark}: set LARCH_BENCH_CLONES to a folder of clones`);
    return [];
  }
  const names = process.env.LARCH_BENCH_ONLY?.split(",") ?? readdirSync(folder).sort();
  return names.map((name) => join(folder, name)).filter((clone) => existsSync(join(clone, ".git")));
}

/** A fresh clone on a new user's machine, with this one's toolchains, certificates and mirrors. */
export function cloneInto(source: string): World {
  const world = createWorld();
  rmSync(world.repo, { recursive: true });
  Bun.spawnSync(["git", "clone", "--quiet", source, world.repo], { env: world.env });
  const usual = { RUSTUP_HOME: join(homedir(), ".rustup"), PYENV_ROOT: join(homedir(), ".pyenv") };
  for (const [name, path] of Object.entries(usual)) if (existsSync(path)) world.env[name] = path;
  const mirrors = Object.keys(process.env).filter((name) => /REGISTRY|INDEX/i.test(name));
  for (const name of [...PATH_VARIABLES, ...mirrors, "LANG", "HTTPS_PROXY"]) world.env[name] ??= process.env[name];
  return world;
}

export function trackedFiles(world: World): string[] {
  return world.git("ls-files", "-z").split("\0").filter(Boolean);
}

export function commandsOf(world: World): ReturnType<typeof detectCommands> {
  return detectCommands(trackedFiles(world), async (path) => world.read(path));
}

/** The first source file that can take a comment, and the mark that opens one. */
export function findSource(world: World): { file: string; mark: string } | undefined {
  const files = trackedFiles(world);
  for (const [mark, pattern] of SOURCES) {
    const file = files.find((path) => pattern.test(path));
    if (file) return { file, mark };
  }
}

/** Runs a command in the checkout as a contributor would. Gives its output where it fails. */
export async function failureOf(world: World, command: string): Promise<string | undefined> {
  // Only the contributor gets git's variables, such as a `url.*.insteadOf` that leads to a mirror of hooks.
  const git = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("GIT_CONFIG_")));
  // The JVM goes by the account's home, not by HOME.
  const env = { ...git, ...world.env, GOFLAGS: "-modcacherw", MAVEN_OPTS: `-Duser.home=${world.home}` };
  const argv = ["/bin/sh", "-c", `exec 2>&1; ${command}`];
  const { status, stdout } = await runProcess({ argv, cwd: world.repo, env, timeoutMs: TIMEOUT_MS });
  return status === 0 ? undefined : `In a plain clone, \`${command}\` fails:\n${stdout.slice(-1500)}`;
}

/** As larch runs a check, so that no test runner watches. */
export function asInCi(command: string): string {
  return `export CI=true; ${command}`;
}
