// Takes the clones in the folder that LARCH_BENCH_CLONES names, and runs `larch implement` twice in each.
import { Database } from "bun:sqlite";
import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { measureFolder } from "../../src/base/folders.ts";
import { detectCommands } from "../../src/toolchains/detect.ts";
import { scriptAgents } from "../../test/support/agents.ts";
import { createWorld, type World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { countingProxy } from "./counting-proxy.ts";

/** A comment in each language, and the files that may take one. */
const SOURCES = [
  ["#", /^(?!tests?\/|docs\/)(?:.*\/)?[a-z]\w*\.py$/],
  ["//", /(?:^|\/)src\/(?!.*(?:test|spec|\.d\.))[\w/-]+\.(?:rs|ts|js)$/],
] as const;

export default async function measure(): Promise<Figure[]> {
  const folder = process.env.LARCH_BENCH_CLONES;
  if (!folder) {
    console.log("skip warm: set LARCH_BENCH_CLONES to a folder of clones");
    return [];
  }
  const figures: Figure[] = [];
  const only = process.env.LARCH_BENCH_ONLY?.split(",");
  for (const name of only ?? readdirSync(folder).sort()) {
    figures.push(...(await withOwnChecks(join(folder, name))), await withQuickCheck(join(folder, name)));
  }
  return figures;
}

async function withOwnChecks(clone: string): Promise<Figure[]> {
  await using bench = await openBench(clone);
  const { world, implement, edit } = bench;
  const [cold, warm] = [await implement(), await implement()];

  const files = world.git("ls-files").split("\n");
  const { setup = "true", checks } = await detectCommands(files, async (path) => world.read(path));
  const inCheckout = async (commands: string[]): Promise<number> => {
    const [start, env] = [performance.now(), { ...world.env, CI: "true" }];
    for (const command of commands) await Bun.$`sh -c ${command}`.cwd(world.repo).env(env).quiet();
    return (performance.now() - start) / 1000;
  };
  await inCheckout([setup, ...checks]);
  appendFileSync(join(world.repo, edit.file), edit.line());
  const plain = await inCheckout(warm.checks);

  const name = basename(clone);
  const run = join(world.larchHome, "runs", warm.run);
  const tracked = files.reduce((sum, file) => sum + measureFolder(join(world.repo, file)), 0);
  const [left, kept] = [measureFolder(run) - tracked, measureFolder(join(world.larchHome, "warm"))];
  const against = (a: number, b: number, unit: string): string =>
    `${a.toFixed(1)} ${unit} against ${b.toFixed(1)} ${unit}`;
  return [
    {
      name: `${name}: connections of the second run`,
      value: warm.connections,
      atMost: 0,
      detail: `the first made ${cold.connections}`,
    },
    {
      name: `${name}: its setup, against the first`,
      value: warm.setup / cold.setup,
      atMost: 0.1,
      detail: against(warm.setup, cold.setup, "s"),
    },
    {
      name: `${name}: the second run, against its checks in a warm checkout`,
      value: warm.seconds / plain,
      atMost: 1.25,
      detail: `${against(warm.seconds, plain, "s")}; the first run took ${cold.seconds.toFixed(1)} s`,
    },
    {
      name: `${name}: what it leaves, against the dependencies`,
      value: left / kept,
      atMost: 0.05,
      detail: against(left / 1e6, kept / 1e6, "MB"),
    },
  ];
}

/** A check that is quick only where its dependencies are built. */
async function withQuickCheck(clone: string): Promise<Figure> {
  await using bench = await openBench(clone);
  const isCargo = bench.world.git("ls-files", "Cargo.toml") !== "";
  bench.world.write({ "larch.toml": `checks = ["${isCargo ? "cargo check --all-targets" : "true"}"]\n` });
  const [cold, warm] = [await bench.implement(), await bench.implement()];
  return {
    name: `${basename(clone)}: with a quick check, the second run against the first`,
    value: warm.seconds / cold.seconds,
    atMost: 0.3,
    detail: `${warm.seconds.toFixed(1)} s against ${cold.seconds.toFixed(1)} s, with ${warm.checking.toFixed(1)} s of checks`,
  };
}

async function openBench(clone: string) {
  const world = createWorld();
  const proxy = await countingProxy();
  rmSync(world.repo, { recursive: true });
  await Bun.$`git clone -q ${clone} ${world.repo}`;
  const machine = Object.entries(process.env).filter(([name]) => /CERT|CA_|REGISTRY|INDEX|RUSTUP|PYENV/.test(name));
  const toolchains = { RUSTUP_HOME: join(homedir(), ".rustup"), PYENV_ROOT: join(homedir(), ".pyenv") };
  Object.assign(world.env, toolchains, Object.fromEntries(machine));
  const edit = findEdit(world);
  scriptAgents(world, ({ role }) =>
    role === "coder" ? { write: { [edit.file]: world.read(edit.file) + edit.line() } } : {},
  );

  const implement = async () => {
    const [start, before] = [performance.now(), proxy.count()];
    const result = await world.json(["implement", "Add a comment", "--panel", "quick"], { env: proxy.env });
    const seconds = (performance.now() - start) / 1000;
    if (!result.ok || result.checks.some(({ passed }: { passed: boolean }) => !passed)) {
      throw new Error(`${clone}: ${result.message}\n${result.stderr}\n${JSON.stringify(result.checks)}`);
    }
    const checks: string[] = result.checks.map(({ command }: { command: string }) => command);
    const [setup, checking] = ["setup", "check"].map((kind) => secondsOf(world, result.run, kind)) as [number, number];
    return { run: result.run as string, seconds, setup, checking, checks, connections: proxy.count() - before };
  };
  const close = async (): Promise<void> => {
    proxy.close();
    world[Symbol.dispose]();
  };
  return { world, edit, implement, [Symbol.asyncDispose]: close };
}

/** Each edit is new, so that no build tool has seen it. */
function findEdit(world: World): { file: string; line(): string } {
  const files = world.git("ls-files").split("\n");
  let count = 0;
  for (const [mark, pattern] of SOURCES) {
    const file = files.find((path) => pattern.test(path) && path !== "setup.py");
    if (file) return { file, line: () => `${mark} Note ${++count}.\n` };
  }
  throw new Error("The clone has no source file of Python, Rust or JavaScript.");
}

function secondsOf({ larchHome }: World, run: string, kind: string): number {
  using store = new Database(join(larchHome, "larch.db"), { readonly: true });
  const rows = store.query<{ event: string }, [string]>("SELECT event FROM events WHERE run = ?").all(run);
  const ends = rows.map(({ event }) => JSON.parse(event)).filter((event) => event.type === "program_end");
  return ends.filter((event) => event.kind === kind).reduce((sum, { ms }) => sum + ms / 1000, 0);
}
