import * as v from "valibot";
import type { Lease, RunEvent, StepRecord } from "../store/types.ts";
import { markKey, type Part } from "./parts.ts";
import { followTrees, latestStates, type TreeStates } from "./tree-states.ts";
import { planUpgrade, type Upgrade } from "./upgrade.ts";

export interface Journal extends Pick<Upgrade, "keep" | "isKept" | "keepAnswer" | "noteWriting"> {
  /** Gives the stored result of a finished step, and otherwise does the work and stores what it gives. */
  step<Value>(key: string, work: (entry: Entry) => Value | Promise<Value>, options?: StepOptions): Promise<Value>;
  /** Call it before the first step of a skill or a routine, whose keys begin with `prefix`. */
  enter(prefix: string, part: Part): Promise<void>;
  isFinished(key: string): boolean;
  trees: TreeStates;
  /** Lets no new step start, and waits for those under way. */
  close(): Promise<void>;
}

/** For a step that stores its progress on the way. */
export interface Entry {
  /** What a process that died had stored. */
  earlier?: StepRecord;
  save(step: Omit<StepRecord, "trees">, events?: RunEvent[]): Promise<void>;
}

export interface StepOptions {
  /** Keeps a small step out of the run's log. */
  quiet?: boolean;
  /** A stored result is read through it, and the step is done again where that fails. */
  schema?: v.GenericSchema;
}

export interface JournalHooks {
  /** Runs before each step that is not replayed, and throws to stop the run there. */
  beforeStep(): Promise<void>;
  record(event: RunEvent): void;
  flush(): Promise<void>;
}

/** `stored` is in the order in which the steps were last written. */
export function openJournal(lease: Lease, stored: Map<string, StepRecord>, hooks: JournalHooks): Journal {
  const used = new Set<string>();
  const underWay = new Set<Promise<unknown>>();
  const trees = followTrees(stored.values());
  const upgrade = planUpgrade(stored);
  const announced = new Set<string>();
  let closed = false;

  const usable = (key: string): StepRecord | undefined => (upgrade.isOutdated(key) ? undefined : stored.get(key));
  const isFinished = (key: string): boolean => {
    const step = usable(key);
    return step !== undefined && step.progress === undefined && step.uncaptured === undefined;
  };

  const write = async (key: string, json: string, events: RunEvent[] = []): Promise<void> => {
    await hooks.flush();
    await lease.writeStep(key, JSON.parse(json), events);
    stored.delete(key);
    stored.set(key, JSON.parse(json));
    upgrade.noteStored(key);
  };

  const begin = async (key: string): Promise<void> => {
    await hooks.beforeStep();
    if (closed) throw new Error(`The step ${key} began after its run had ended.`);
  };

  const track = async (work: Promise<void>): Promise<void> => {
    underWay.add(work);
    await work.finally(() => underWay.delete(work));
  };

  const perform = async <Value>(key: string, work: (entry: Entry) => Value | Promise<Value>, quiet?: boolean) => {
    const changedTrees = trees.watch();
    const earlier = isFinished(key) ? undefined : usable(key);
    trees.replay(earlier?.trees);
    await begin(key);
    if (!quiet) hooks.record({ type: "step", key });
    let written = JSON.stringify(earlier);
    const save: Entry["save"] = async (step, events = []) => {
      // A step carries what its inner steps did to trees, since those are not replayed once it is finished.
      const json = JSON.stringify({ ...step, trees: changedTrees() });
      if (json === written && events.length === 0) return;
      await write(key, json, events);
      written = json;
    };
    await save({ value: await work({ earlier, save }) });
  };

  const announce = (name: string): void => {
    if (announced.has(name)) return;
    announced.add(name);
    const text = `\`${name}\` has changed since this run began, so it is done again. The run keeps its commits, its answers and all that it has published.`;
    hooks.record({ type: "notice", level: "info", text });
  };

  return {
    async step<Value>(key: string, work: (entry: Entry) => Value | Promise<Value>, options: StepOptions = {}) {
      if (used.has(key)) throw new Error(`The journal key "${key}" is used twice.`);
      used.add(key);
      if (isFinished(key)) {
        const step = stored.get(key);
        const read = v.safeParse(options.schema ?? v.unknown(), step?.value);
        if (read.success) {
          trees.replay(step?.trees);
          return read.output as Value;
        }
        hooks.record({ type: "notice", level: "info", text: `What was stored for ${key} no longer fits. Redoing it.` });
      }
      await track(perform(key, work, options.quiet)).catch((error) => {
        // A step that failed may be tried again under its name.
        used.delete(key);
        throw error;
      });
      // A first run sees its results through JSON too, so that it cannot differ from a resumed one.
      return stored.get(key)?.value as Value;
    },
    async enter(prefix, part) {
      const key = markKey(prefix);
      const { mark, isRedone } = upgrade.enter(prefix, part);
      // The mark holds the trees too, as the outdated steps are about to be written over.
      const states = isRedone ? latestStates(stored.values()) : stored.get(key)?.trees;
      if (isRedone) announce(part.name);
      if (mark) await track(begin(key).then(() => write(key, JSON.stringify({ value: mark, trees: states }))));
      trees.catchUp(states);
    },
    isFinished,
    keep: upgrade.keep,
    isKept: upgrade.isKept,
    keepAnswer: upgrade.keepAnswer,
    noteWriting: upgrade.noteWriting,
    trees,
    async close() {
      closed = true;
      await Promise.allSettled(underWay);
    },
  };
}
