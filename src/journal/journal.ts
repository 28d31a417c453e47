import type { TreeState } from "../git/types.ts";
import type { Lease, RunEvent, StepRecord } from "../store/types.ts";

type TreeStates = NonNullable<StepRecord["trees"]>;

export interface Journal {
  /** Gives the stored result of a finished step, and otherwise does the work and stores what it gives. */
  step<Value>(key: string, work: (entry: Entry) => Value | Promise<Value>, options?: StepOptions): Promise<Value>;
  isFinished(key: string): boolean;
  /** A tree as the steps so far, replayed or new, have left it. */
  treeState(name: string): TreeState | undefined;
  setTreeState(name: string, state: TreeState): void;
  /** False while the replay has yet to reach a later state of the tree. */
  isLatest(name: string): boolean;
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
}

export interface JournalHooks {
  /** Runs before each step that is not replayed, and throws to stop the run there. */
  beforeStep(): Promise<void>;
  record(event: RunEvent): void;
  flush(): Promise<void>;
}

export function openJournal(lease: Lease, stored: Map<string, StepRecord>, hooks: JournalHooks): Journal {
  const used = new Set<string>();
  const underWay = new Set<Promise<unknown>>();
  const trees = new Map<string, TreeStates[string]>();
  const highest = new Map<string, number>();
  let closed = false;

  for (const [name, { sequence }] of stored.values().flatMap((step) => Object.entries(step.trees ?? {}))) {
    highest.set(name, Math.max(sequence, highest.get(name) ?? 0));
  }

  const isFinished = (key: string): boolean => {
    const step = stored.get(key);
    return step !== undefined && step.progress === undefined && step.uncaptured === undefined;
  };

  const perform = async <Value>(key: string, work: (entry: Entry) => Value | Promise<Value>, quiet?: boolean) => {
    const before = new Map(trees);
    const earlier = stored.get(key);
    replayTrees(earlier);
    await hooks.beforeStep();
    if (closed) throw new Error(`The step ${key} began after its run had ended.`);
    if (!quiet) hooks.record({ type: "step", key });
    let written = JSON.stringify(earlier);
    const save: Entry["save"] = async (step, events = []) => {
      // A step carries what its inner steps did to trees, since those are not replayed once it is finished.
      const changed = [...trees].filter(([name, state]) => before.get(name) !== state);
      const json = JSON.stringify({ ...step, trees: changed.length > 0 ? Object.fromEntries(changed) : undefined });
      if (json === written && events.length === 0) return;
      await hooks.flush();
      await lease.writeStep(key, JSON.parse(json), events);
      stored.set(key, JSON.parse(json));
      written = json;
    };
    await save({ value: await work({ earlier, save }) });
  };

  const replayTrees = (step?: StepRecord): void => {
    for (const [name, state] of Object.entries(step?.trees ?? {})) {
      if (state.sequence > (trees.get(name)?.sequence ?? 0)) trees.set(name, state);
    }
  };

  return {
    async step<Value>(key: string, work: (entry: Entry) => Value | Promise<Value>, { quiet }: StepOptions = {}) {
      if (used.has(key)) throw new Error(`The journal key "${key}" is used twice.`);
      used.add(key);
      if (isFinished(key)) replayTrees(stored.get(key));
      else {
        const performing = perform(key, work, quiet);
        underWay.add(performing);
        try {
          await performing;
        } catch (error) {
          // A step that failed may be tried again under its name.
          used.delete(key);
          throw error;
        } finally {
          underWay.delete(performing);
        }
      }
      // A first run sees its results through JSON too, so that it cannot differ from a resumed one.
      return stored.get(key)?.value as Value;
    },
    isFinished,
    treeState: (name) => trees.get(name),
    setTreeState(name, { head, checkpoint }) {
      const sequence = (highest.get(name) ?? 0) + 1;
      highest.set(name, sequence);
      trees.set(name, { head, checkpoint, sequence });
    },
    isLatest: (name) => trees.get(name)?.sequence === highest.get(name),
    async close() {
      closed = true;
      await Promise.allSettled(underWay);
    },
  };
}
