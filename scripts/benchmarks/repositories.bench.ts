// LARCH_BENCH_CLONES names a folder of clones. Their code runs unconfined here, for the comparison.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { PATH_VARIABLES } from "../../src/sandbox/environment.ts";
import { runProcess } from "../../src/sandbox/process.ts";
import { detectCommands } from "../../src/toolchains/detect.ts";
import { coded, scriptAgents } from "../../test/support/agents.ts";
import { createWorld, type World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";

const TIMEOUT_MS = 20 * 60_000;
const MESSAGE = "docs: add a note";
const NOTE = { "NOTE.md": "# Note\n\nA line.\n" };
const COMMIT_HOOKS = ["pre-commit", "commit-msg"];

interface Plain {
  passing: string[];
  failing: string[];
  hooks: "none" | "pass" | "fail";
}

export default async function measure(): Promise<Figure[]> {
  const folder = process.env.LARCH_BENCH_CLONES;
  if (!folder) return [];
  const only = process.env.LARCH_BENCH_ONLY?.split(",");
  const clones = readdirSync(folder).filter((name) => existsSync(join(folder, name, ".git")));
  let [wanted, kept] = [0, 0];
  console.log(
    "| Repository | Commit | Passes in a plain clone | Under larch | Hooks | Outcome |\n|---|---|---|---|---|---|",
  );
  for (const name of clones.filter((name) => only?.includes(name) ?? true).sort()) {
    using world = cloneInto(join(folder, name));
    const commit = world.git("rev-parse", "--short", "HEAD");
    const plain = await runPlainly(world);
    scriptAgents(world, ({ role }) =>
      role === "coder" ? { write: NOTE, reply: coded({ commit_message: MESSAGE }) } : undefined,
    );
    const result = await world.json(["implement", "Add a note", "--panel", "quick"]);
    const checks: { command: string; passed: boolean }[] = result.checks ?? [];
    const passed = plain.passing.filter((wanted) => checks.some(({ command, passed }) => passed && command === wanted));
    wanted += plain.passing.length;
    kept += passed.length;
    const listed = [
      ...plain.passing.map((command) => `\`${command}\``),
      ...plain.failing.map((command) => `not \`${command}\``),
    ];
    const cells = [
      name,
      commit,
      listed.join(", "),
      `${passed.length} of ${plain.passing.length}`,
      plain.hooks,
      result.outcome,
    ];
    console.log(`| ${cells.join(" | ")} |`);
    if (passed.length < plain.passing.length || result.outcome !== "committed") console.error(result);
  }
  const detail = `${kept} of ${wanted} checks`;
  return [{ name: "checks that pass in a plain clone and under larch", value: kept / wanted, atLeast: 1, detail }];
}

/** A new user's machine, with this one's toolchains and certificates. */
function cloneInto(source: string): World {
  const world = createWorld();
  rmSync(world.repo, { recursive: true });
  Bun.spawnSync(["git", "clone", "--quiet", source, world.repo], { env: world.env });
  const usual = { RUSTUP_HOME: join(homedir(), ".rustup"), PYENV_ROOT: join(homedir(), ".pyenv") };
  for (const [name, path] of Object.entries(usual)) if (existsSync(path)) world.env[name] = path;
  for (const name of [...PATH_VARIABLES, "LANG", "HTTPS_PROXY", "COREPACK_NPM_REGISTRY", "COREPACK_INTEGRITY_KEYS"])
    world.env[name] ??= process.env[name];
  return world;
}

/** Installs, checks and commits as a contributor would, and leaves the checkout installed, with its hooks. */
async function runPlainly(world: World): Promise<Plain> {
  const files = world.git("ls-files", "-z").split("\0").filter(Boolean);
  const { setup, checks } = await detectCommands(files, async (path) => readFileSync(join(world.repo, path), "utf8"));
  const passes = async (command: string): Promise<boolean> => {
    // The JVM goes by the account's home, not by HOME.
    const env = { ...world.env, CI: "true", GOFLAGS: "-modcacherw", MAVEN_OPTS: `-Duser.home=${world.home}` };
    const argv = ["/bin/sh", "-c", `exec 2>&1; ${command}`];
    const { status, stdout } = await runProcess({ argv, cwd: world.repo, env, timeoutMs: TIMEOUT_MS });
    if (status !== 0) console.error(`In a plain clone, \`${command}\` fails:\n${stdout.slice(-1500)}`);
    return status === 0;
  };
  const plain: Plain = { passing: [], failing: [], hooks: "none" };
  if (setup && !(await passes(setup))) return { ...plain, failing: [setup] };
  for (const check of checks) plain[(await passes(check)) ? "passing" : "failing"].push(check);

  const start = world.git("rev-parse", "HEAD");
  const hooks = world.git("rev-parse", "--path-format=absolute", "--git-path", "hooks");
  if (COMMIT_HOOKS.some((hook) => existsSync(join(hooks, hook)))) {
    world.write(NOTE);
    plain.hooks = (await passes(`git add NOTE.md && git commit --quiet -m '${MESSAGE}'`)) ? "pass" : "fail";
  }
  world.git("reset", "--quiet", "--hard", start);
  return plain;
}
