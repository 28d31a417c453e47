// Runs `larch implement` in each clone: once cold, and then warm in turn with the same checks in the checkout.
import { Database } from "bun:sqlite";
import { basename, join } from "node:path";
import { measureFolder } from "../../src/base/folders.ts";
import { coded, scriptAgents } from "../../test/support/agents.ts";
import type { World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { asInCi, cloneInto, commandsOf, failureOf, findSource, listClones, trackedFiles } from "./clones.ts";
import { countingProxy } from "./counting-proxy.ts";
import { median } from "./median.ts";

const ROUNDS = 7;

export default async function measure(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const clone of listClones("warm")) figures.push(...(await withOwnChecks(clone)), await withQuickCheck(clone));
  return figures;
}

async function withOwnChecks(clone: string): Promise<Figure[]> {
  await using bench = await openBench(clone);
  const { world, implement, edit } = bench;
  const cold = await implement();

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

  // A suite's time can differ by a third between two runs. The two take turns, so that a change in load meets both.
  const rounds: (typeof cold & { plain: number })[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const warm = await implement();
    const original = world.read(edit.file);
    world.write({ [edit.file]: original + edit.line() });
    rounds.push({ ...warm, plain: await inCheckout(warm.checks) });
    world.write({ [edit.file]: original });
  }
  const usual = (of: (round: (typeof rounds)[number]) => number): number => median(rounds.map(of));
  const ratios = rounds.map(({ seconds, plain }) => (seconds / plain).toFixed(2));
  const own = usual(({ seconds, checking }) => seconds - checking);

  const name = basename(clone);
  const tracked = trackedFiles(world).reduce((sum, file) => sum + measureFolder(join(world.repo, file)), 0);
  const left = Math.max(...rounds.map(({ run }) => measureFolder(join(world.larchHome, "runs", run)))) - tracked;
  const kept = measureFolder(join(world.larchHome, "warm"));
  const [warmSetup, seconds, plain] = [usual((r) => r.setup), usual((r) => r.seconds), usual((r) => r.plain)];
  const against = (a: number, b: number, unit: string): string =>
    `${a.toFixed(1)} ${unit} against ${b.toFixed(1)} ${unit}`;
  return [
    {
      name: `${name}: connections of a warm run`,
      value: Math.max(...rounds.map(({ connections }) => connections)),
      atMost: 0,
      detail: `the first made ${cold.connections}`,
    },
    {
      name: `${name}: its setup, against the first`,
      value: warmSetup / cold.setup,
      atMost: 0.1,
      detail: `${warmSetup.toFixed(2)} s against ${cold.setup.toFixed(1)} s`,
    },
    {
      name: `${name}: its time, against its checks in a warm checkout`,
      value: seconds / plain,
      atMost: 1.25,
      detail: `${against(seconds, plain, "s")}, ${own.toFixed(1)} s outside the checks; by round ${ratios.join(", ")}; the first run took ${cold.seconds.toFixed(1)} s`,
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
  // A hook that `setup` installs may demand this form.
  const reply = coded({ commit_message: "docs: add a comment" });
  scriptAgents(world, ({ role }) =>
    role === "coder" ? { write: { [edit.file]: world.read(edit.file) + edit.line() }, reply } : {},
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
