import type { Usage } from "../agent/usage.ts";

export interface WatchOptions {
  label: string;
  jobs: number;
  once: boolean;
  /** In US dollars, for any 24 hours. */
  dailyBudget?: number;
  /** For each run. */
  budget?: number;
  /** False only under `--no-sandbox`. */
  sandbox: boolean;
  force: boolean;
  skipApprove: boolean;
  /** For each run of `implement`, and of `review`. */
  flags: { implement: string[]; review: string[] };
  base?: string;
}

/** `ready` has only to get a slot, `waiting` waits for a person, and `held` for time or for another issue. */
export type Standing = "ready" | "running" | "waiting" | "held" | "passed_over" | "ended";

export interface Status {
  state: Standing;
  detail: string;
}

export interface WatchedIssue extends Status {
  issue: number;
  title: string;
  run: string | null;
  pull_request: number | null;
}

export interface Watched {
  /** Whether another watcher on this machine has the repository and the label. */
  isBusy: boolean;
  issues: WatchedIssue[];
  /** Why it was taking no new issue at the end. */
  held?: string;
  /** How many issues it saw merged. */
  merged: number;
  /** Of the calls that it has counted since it started. */
  usage: Usage;
}
