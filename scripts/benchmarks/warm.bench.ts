// Runs `larch implement` twice in each clone.
import { Database } from "bun:sqlite";
import { appendFileSync } from "node:fs";
import { basename, join } from "node:path";
import { measureFolder } from "../../src/base/folders.ts";
import { scriptAgents } from "../../test/support/agents.ts";
import type { World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { asInCi, cloneInto, commandsOf, failureOf, findSource, listClones, trackedFiles } from "./clones.ts";
import { countingProxy } from "./counting-proxy.ts";

export default async function measure(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const clone of listClones("warm")) figures.push(...(await withOwnChecks(clone)), await withQuickCheck(clone));
  return figures;
}

async function withOwnChecks(clone: string): Promise<Figure[]> {
  await using bench = await openBench(clone);
  const { world, implement, edit } = bench;
  const [cold, warm] = [await implement(), await implement()];

  const { setup = "true", checks } = await commandsOf(world);
  const inCheckout = async (commands: string[]): Promise<number> => {
    const start = performance.now();
    for (const command of commands) {
      const failure = await failureOf(world, asInCi(command));
      if (failure) throw new Error(failure);
    }
    return (performance.now() - start) / 1000;
  };
  await inCheckout([setup, ...checks]);
  appendFileSync(join(world.repo, edit.file), edit.line());
  const plain = await inCheckout(warm.checks);

  const name = basename(clone);
  const run = join(world.larchHome, "runs", warm.run);
  const tracked = trackedFiles(world).reduce((sum, file) => sum + measureFolder(join(world.repo, file)), 0);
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
  const world = cloneInto(clone);
  const proxy = await countingProxy();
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
  const source = findSource(world);
  if (!source) throw new Error("The clone has no source file that can take a comment.");
  let count = 0;
  return { file: source.file, line: () => `${source.mark} Note ${++count}.\n` };
}

function secondsOf({ larchHome }: World, run: string, kind: string): number {
  using store = new Database(join(larchHome, "larch.db"), { readonly: true });
  const rows = store.query<{ event: string }, [string]>("SELECT event FROM events WHERE run = ?").all(run);
  const ends = rows.map(({ event }) => JSON.parse(event)).filter((event) => event.type === "program_end");
  return ends.filter((event) => event.kind === kind).reduce((sum, { ms }) => sum + ms / 1000, 0);
}
