import type { Usage } from "../agent/usage.ts";
import type { Envelope } from "../outcome/envelope.ts";
import type { RunState } from "../store/types.ts";

export interface QueueEntry {
  issue: number;
  run: string;
  state: RunState | "blocked" | "cancelled";
  /** The worker that holds it, as `host:pid`. */
  worker: string | null;
  /** As `#7` or `owner/name#7`. */
  blocked_by: string[];
  /** As budgets count it. */
  usd: number;
  /** How it last parked or ended. */
  result: Envelope | null;
}

export interface QueueBudget {
  usd: number;
  /** Since it was set. */
  spent: number;
}

export interface QueuedIssue {
  number: number;
  title: string;
  blockers: string[];
}

export interface WorkOptions {
  jobs: number;
  untilEmpty: boolean;
  /** False only under `--no-sandbox`. */
  sandbox: boolean;
}

export interface Worked {
  /** How each of the worker's turns at a run ended. */
  runs: Pick<Envelope, "run" | "outcome" | "error_code">[];
  /** Of this worker's own calls. */
  usage: Usage;
}

/** One repository's part of the fleet's database. */
export interface Queue {
  /** Each is to be run as `larch implement NUMBER …flags`. Gives the numbers that were not in the queue already. */
  add(issues: QueuedIssue[], flags: string[], base?: string): Promise<number[]>;
  /** In the order in which they were added. */
  list(): Promise<QueueEntry[]>;
  /** A run under way stops after its current step. False where the run has ended. */
  cancel(run: string): Promise<boolean>;
  budget(): Promise<QueueBudget | null>;
  /** What all runs together may spend from now on. */
  setBudget(usd: number | null): Promise<void>;
  /** Takes runs until the host's signal fires, and finishes those that it holds. */
  work(options: WorkOptions): Promise<Worked>;
}
