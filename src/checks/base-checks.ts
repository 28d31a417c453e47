import { join } from "node:path";
import * as v from "valibot";
import type { CheckResult, Tree } from "../api/index.ts";
import { hasCode, type LarchError, messageOf } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/parse.ts";
import { sha256 } from "../base/text.ts";
import { readIfThere } from "../git/git-dir.ts";
import type { TreeFolder } from "../trees/tree-folder.ts";
import { addBuilt } from "../trees/warm/fill.ts";
import { type Layer, readBuilt, warmDir } from "../trees/warm/layers.ts";
import { BASELINE_DAYS } from "../trees/warm/trim.ts";
import { digestOf } from "./compare.ts";
import type { Setups } from "./setups.ts";
import type { Spawner } from "./spawn.ts";
import { sharedBy } from "./suite-turn.ts";
import type { CacheParts, WarmCache } from "./warm-cache.ts";

/** The checks without the change, each time in a new tree that no agent has been in. None of it is journaled. */
export interface BaseChecks {
  /** Runs them in the background while a coder works, where the two cannot collide. Dispose of it when the coder ends. */
  besideCoder(tree: Tree): Disposable;
  /** Resolves when the warm cache has what a first run of the checks builds, or cannot get it. */
  warmUp(commit: string): Promise<void>;
  resultOf(commit: string, command: string): Promise<CheckResult>;
  /** Ends what is still running. */
  close(): Promise<void>;
}

interface BaseParts extends CacheParts, Pick<Spawner, "check"> {
  cache: WarmCache;
  setups: Setups;
}

const Remembered = v.object({
  version: v.literal(1),
  at: v.number(),
  repeated: v.optional(v.boolean()),
  result: v.looseObject({
    command: v.string(),
    passed: v.boolean(),
    output: v.string(),
    digest: v.optional(v.string()),
  }),
});

const KEY = "base";
/** A coder that answers at once leaves no time to win. */
const HEAD_START_MS = 2000;
const DAY_MS = 86_400_000;

export function openBaseChecks({ session, trees, cache, setups, commandsAt, check }: BaseParts): BaseChecks {
  const { host } = session;
  const closing = new AbortController();
  const results = new Map<string, Promise<CheckResult>>();
  const suites = new Map<string, Promise<void>>();
  const warmings = new Map<string, Promise<void>>();

  const memoFile = async (commit: string, command: string): Promise<string | undefined> => {
    if ((await cache.mode()) === "off" || !(await cache.isTrusted(commit))) return undefined;
    const { recipe } = await cache.recipeAt(commit);
    return join(warmDir(host.dirs), "baselines", `${sha256(JSON.stringify([recipe, commit, command]))}.json`);
  };
  const readMemo = (file: string | undefined) => {
    const known = file === undefined ? undefined : parseJson(Remembered, readIfThere(file));
    return known && Date.now() - known.at < BASELINE_DAYS * DAY_MS ? known : undefined;
  };
  const recall = async (commit: string, command: string): Promise<CheckResult | undefined> => {
    const known = readMemo(await memoFile(commit, command));
    return known?.result.passed || known?.repeated ? known.result : undefined;
  };

  const runIn = async ({ tree }: TreeFolder, command: string): Promise<CheckResult> => {
    const { log: _, ...result } = await check(KEY, tree, command, { base: true, signal: closing.signal });
    const [file, { sandbox }] = await Promise.all([memoFile(tree.base, command), host.config()]);
    // A timeout, a missing program or a service that is down tells of this machine today, and not of the commit.
    if (!file || result.ended || (!result.passed && sandbox.ports.length > 0)) return result;
    // A flaky failure would excuse each later change that breaks the same test, so one counts only once it repeats.
    const last = readMemo(file)?.result;
    const repeated = last?.passed === false && last.digest === result.digest;
    await writeAtomically(file, JSON.stringify({ version: 1, at: Date.now(), repeated, result }));
    return result;
  };

  const runAlone = (commit: string, command: string): Promise<CheckResult> =>
    inNewTree(commit, async (folder) => {
      for (const earlier of (await commandsAt(commit)).checksBefore(command)) {
        await check(KEY, folder.tree, earlier, { base: true, signal: closing.signal });
      }
      return runIn(folder, command);
    });

  const inNewTree = async <Value>(commit: string, work: (folder: TreeFolder) => Promise<Value>): Promise<Value> => {
    await using scratch = await trees.scratch();
    closing.signal.throwIfAborted();
    using folder = await trees.borrow(commit, scratch.path);
    await setups.prepareFor(KEY, folder.tree, "");
    return await work(folder);
  };

  /** With a layer to fill, also those that are remembered. */
  const runAll = async (commit: string, layer?: Layer): Promise<void> => {
    const { checks, builds = [] } = await commandsAt(commit);
    const known = await Promise.all(checks.map((command) => recall(commit, command)));
    if (!layer && known.every(Boolean)) return;
    await inNewTree(commit, async (folder) => {
      for (const command of checks) {
        // Also one that has been asked for meanwhile, since the next may need what it makes.
        const running = runIn(folder, command);
        results.getOrInsert(`${commit} ${command}`, running);
        await running;
      }
      if (layer) await addBuilt(await host.repository(), layer.dir, folder, builds);
    });
  };
  /** The run does not depend on it: whoever needs a result meets any failure again. */
  const runSuite = (commit: string, layer?: Layer): Promise<void> =>
    suites.getOrInsertComputed(commit, () =>
      runAll(commit, layer).catch((error) => {
        if (closing.signal.aborted || session.signal.aborted || hasCode(error, "SETUP_FAILED")) return;
        session.warn(`Could not run the checks without the change: ${messageOf(error)}`);
      }),
    );

  const unbuiltLayer = async (commit: string): Promise<Layer | undefined> => {
    const { checks, builds } = await commandsAt(commit);
    if (!builds || checks.length === 0 || !(await cache.isTrusted(commit))) return undefined;
    const layer = await cache.layerFor(KEY, commit);
    return layer && !readBuilt(layer.dir) ? layer : undefined;
  };
  const warmUp = (commit: string): Promise<void> =>
    warmings.getOrInsertComputed(commit, async () => {
      const layer = await unbuiltLayer(commit).catch(() => undefined);
      if (layer) await runSuite(commit, layer);
    });

  /** A coder runs the tests too, and takes no turn. */
  const couldMeetCoder = async (): Promise<boolean> => {
    const [{ sandbox, vendors }, { enabled }] = await Promise.all([host.config(), host.sandbox()]);
    const shared = sharedBy(sandbox, enabled);
    const agents = [{}, ...Object.values(vendors)].flatMap((grants) => sharedBy(grants, enabled));
    return agents.some((name) => shared.includes(name));
  };

  const besideCoder = async (commit: string, coding: AbortSignal): Promise<void> => {
    if (await couldMeetCoder()) return;
    await warmUp(commit);
    const timer = setTimeout(() => coding.aborted || closing.signal.aborted || runSuite(commit), HEAD_START_MS);
    timer.unref();
  };

  return {
    besideCoder({ base }) {
      const coding = new AbortController();
      besideCoder(base, coding.signal).catch(() => {});
      return { [Symbol.dispose]: () => coding.abort() };
    },
    warmUp,
    resultOf: (commit, command) =>
      results.getOrInsertComputed(`${commit} ${command}`, async () => {
        try {
          return (await recall(commit, command)) ?? (await runAlone(commit, command));
        } catch (error) {
          if (hasCode(error, "SETUP_FAILED")) return notSetUp(command, error as LarchError);
          throw error;
        }
      }),
    async close() {
      closing.abort();
      await Promise.allSettled([...warmings.values(), ...suites.values()]);
    },
  };
}

/** A change can break `setup` as it can break a check, and the repairer can mend that too. */
export function notSetUp(command: string, { message, stall }: LarchError): CheckResult {
  const output = `${stall?.tail ?? ""}\n${message}`.trim();
  return { command, passed: false, output, ended: "not_started", digest: digestOf(message, null) };
}
