import type { Usage } from "../agent/usage.ts";
import type { Queue } from "../fleet/types.ts";
import type { Comments, Forge, Issue, People } from "../forge/types.ts";
import type { InnerHost } from "../session/inner-host.ts";
import type { RunStore } from "../store/types.ts";
import type { Task, WatchState } from "./state.ts";
import type { WatchOptions } from "./types.ts";

/** A run that goes on in this process. */
export interface Turn {
  stop: AbortController;
  /** What it last said that it waits for. */
  waitsFor?: string;
}

export interface Watcher {
  host: InnerHost;
  options: WatchOptions;
  forge: Forge;
  store: RunStore;
  state: WatchState;
  /** Where a fleet does the work. */
  queue?: Queue;
  pollMs: number;
  /** The active ones, by key. Whoever changes one saves it. */
  tasks: Map<string, Task>;
  turns: Map<string, Turn>;
  tally: { merged: number; usage: Usage };
}

/** An issue or a pull request. They may be on different servers, whose numbers and users have nothing in common. */
export interface Thread {
  on: "issue" | "pull";
  number: number;
}

export function sideOf({ forge }: Watcher, { on }: Pick<Thread, "on">): { comments: Comments; people: People } {
  return on === "pull" ? forge.pulls : { comments: forge.comments, people: forge };
}

/** Where a task's questions go. */
export function threadOf({ kind, number, pull }: Task): Thread {
  return kind === "review" || pull ? { on: "pull", number: pull ?? number } : { on: "issue", number };
}

export function hasLabel({ options }: Watcher, { labels }: Issue): boolean {
  return labels.some((label) => label.toLowerCase() === options.label.toLowerCase());
}
