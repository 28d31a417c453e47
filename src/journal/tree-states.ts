import type { TreeState } from "../git/types.ts";
import type { StepRecord } from "../store/types.ts";

export type StoredStates = NonNullable<StepRecord["trees"]>;

/** The run's trees as the steps so far, replayed or new, have left them. */
export interface TreeStates {
  get(name: string): TreeState | undefined;
  set(name: string, state: TreeState): void;
  /** False while the replay has yet to reach a later state of the tree. */
  isLatest(name: string): boolean;
  /** This tree keeps the commits of steps that an upgrade outdates. */
  keepCommits(name: string): void;
  replay(states?: StoredStates): void;
  /** Brings each such tree to these commits, in place of the steps that made them. */
  catchUp(states?: StoredStates): void;
  /** Gives what tells the trees that have changed from now on. */
  watch(): () => StoredStates | undefined;
}

export function followTrees(steps: Iterable<StepRecord>): TreeStates {
  const trees = new Map<string, StoredStates[string]>();
  const highest = new Map(Object.entries(latestStates(steps)).map(([name, { sequence }]) => [name, sequence]));
  const lasting = new Set<string>();
  const ahead = new Map<string, StoredStates[string]>();
  const sequenceOf = (name: string): number => trees.get(name)?.sequence ?? 0;

  const moveAhead = (): void => {
    for (const [name, state] of ahead) {
      const now = trees.get(name);
      if (!now || !lasting.has(name) || state.sequence <= now.sequence) continue;
      // Uncommitted work returns with the step that made it, if that step is kept.
      trees.set(name, { ...state, checkpoint: state.head === now.head ? now.checkpoint : state.head });
    }
  };

  return {
    get: (name) => trees.get(name),
    set(name, { head, checkpoint }) {
      const sequence = (highest.get(name) ?? 0) + 1;
      highest.set(name, sequence);
      trees.set(name, { head, checkpoint, sequence });
    },
    isLatest: (name) => trees.get(name)?.sequence === highest.get(name),
    keepCommits(name) {
      lasting.add(name);
      moveAhead();
    },
    replay(states = {}) {
      for (const [name, state] of Object.entries(states))
        if (state.sequence >= sequenceOf(name)) trees.set(name, state);
    },
    catchUp(states = {}) {
      for (const [name, state] of Object.entries(states))
        if (state.sequence > (ahead.get(name)?.sequence ?? 0)) ahead.set(name, state);
      moveAhead();
    },
    watch() {
      const before = new Map(trees);
      return () => {
        const changed = [...trees].filter(([name, state]) => !Bun.deepEquals(before.get(name), state));
        return changed.length > 0 ? Object.fromEntries(changed) : undefined;
      };
    },
  };
}

export function latestStates(steps: Iterable<StepRecord>): StoredStates {
  const states = [...steps].flatMap(({ trees = {} }) => Object.entries(trees));
  return Object.fromEntries(states.sort(([, a], [, b]) => a.sequence - b.sequence));
}
