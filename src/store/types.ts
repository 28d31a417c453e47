import type { CallUsage } from "../agent/usage.ts";
import type { VendorFailure } from "../agent/vendor.ts";
import type { RepositoryConfig } from "../config/schema.ts";
import type { TreeState } from "../git/types.ts";
import type { Envelope } from "../outcome/envelope.ts";
import type { PanelResult } from "../panel/rules/types.ts";
import type { Refusal } from "../sandbox/types.ts";

/** `interrupted` is also what a `running` run reads as once its process is dead. A `queued` one waits for a worker. */
export type RunState =
  "queued" | "running" | "waiting" | "paused" | "stalled" | "interrupted" | "done" | "failed" | "refused";

export interface RunOptions {
  /** In US dollars. */
  budget?: number;
  /** Whether to wait for a vendor's quota to reset. */
  wait?: boolean;
  /** False only under `--no-sandbox`. */
  sandbox: boolean;
  /** Set on a fleet's worker, where the user has neither the run's branch nor its clone. */
  queued?: boolean;
}

export interface RunRecord {
  id: string;
  command: string;
  /** The skill's `revision` when the run last went on. */
  revision: number;
  /** Of the record and its journal. 1 where it is missing. */
  format?: number;
  /** One line that says what the run is about. */
  title: string;
  background?: boolean;
  input: unknown;
  options: RunOptions;
  /** Where it was last started or resumed: the checkout's root or, outside git, the working directory. */
  folder: string;
  /** The common git directory there. */
  repository?: string;
  repositoryConfig: RepositoryConfig;
  state: RunState;
  createdAt: number;
  updatedAt: number;
  /** How it last parked or ended. */
  envelope?: Envelope;
  /** The journal key of the gate or stall that it is parked at. */
  parkedAt?: string;
  /** The user's words, until an agent has been given them. */
  note?: string;
}

export interface StepRecord {
  value?: unknown;
  /** Set in place of a value while an agent's call is between two attempts: where it has got to. */
  progress?: unknown;
  /** The trees that the step changed, by name. `sequence` orders the states of one tree. */
  trees?: Record<string, TreeState & { sequence: number }>;
  /** Set while the named tree's work is finished but exists only on this machine's disk. */
  uncaptured?: string;
}

/** One run of `setup` or of a check. */
export interface ProgramFacts {
  key: string;
  kind: "setup" | "check";
  command: string;
  /** Set for a check without the change. */
  base?: boolean;
}

export type RunEvent =
  | { type: "session"; sandbox: boolean }
  | { type: "step"; key: string }
  | { type: "notice"; level: "info" | "warn"; text: string }
  /** What the run waits for; null when the wait is over. */
  | { type: "wait"; reason: string | null }
  | { type: "call_start"; key: string; role: string; vendor: string }
  | { type: "activity"; key: string; text: string }
  | {
      type: "call_end";
      key: string;
      role: string;
      vendor: string;
      model?: string;
      ms: number;
      outcome: "ok" | "invalid" | "interrupted" | VendorFailure["kind"];
      usage: CallUsage;
    }
  | ({ type: "program_start" } & ProgramFacts)
  /** A `warm` setup came from the cache, and has no start. A check that was `stopped` was no longer needed. */
  | ({ type: "program_end"; passed: boolean; ms: number; warm?: boolean; stopped?: boolean } & ProgramFacts)
  | { type: "refusal"; key: string; refusal: Refusal }
  | { type: "panel"; key: string; result: PanelResult }
  /** Whatever a skill keeps for `larch status` and the reports. */
  | { type: "fact"; name: string; value: unknown };

export type StoredEvent = RunEvent & { id: number; at: number };

/** The right to write to one run. Each write carries the lease's epoch, and fails once a later lease exists. */
export interface Lease {
  update(patch: Partial<Omit<RunRecord, "id">>): Promise<void>;
  /** The step and the events are stored together or not at all. */
  writeStep(key: string, step: StepRecord, events?: RunEvent[]): Promise<void>;
  append(event: RunEvent): Promise<void>;
  pauseRequested(): Promise<boolean>;
  release(): Promise<void>;
  /** Only where the run belongs to a fleet's workers: hands it back to them, in place of going on here. */
  enqueue?(): Promise<void>;
}

export interface RunStore {
  create(record: RunRecord): Promise<Lease>;
  /** Takes over from a dead holder, and refuses while a live one has the run. */
  claim(id: string): Promise<Lease>;
  get(id: string): Promise<RunRecord | undefined>;
  /**
   * Newest first. `local` leaves out a fleet's runs, and so never waits for its database. With `changedSince`, runs
   * whose records are older than that may be left out.
   */
  list(filter?: {
    repository?: string;
    prefix?: string;
    limit?: number;
    local?: boolean;
    changedSince?: number;
  }): Promise<RunRecord[]>;
  steps(id: string): Promise<Map<string, StepRecord>>;
  events(id: string, filter?: { after?: number; types?: RunEvent["type"][] }): Promise<StoredEvent[]>;
  requestPause(id: string): Promise<void>;
  /** Waits until no other run on this store holds the name. */
  turn(name: string, signal?: AbortSignal): Promise<AsyncDisposable>;
  /** Brings the commits of a run that was on another machine into this clone. */
  fetchCommits?(id: string): Promise<void>;
  /** On a worker, before each write to GitHub: throws where another worker has taken over. */
  confirmClaim?(): Promise<void>;
  /** On a worker, before each call: throws where the budget that all runs share is spent. */
  requireBudget?(): Promise<void>;
}

/** Whether a run in this state is parked. A failed or refused run can be resumed too, when it is named. */
export function isResumable(state: RunState): boolean {
  return ["waiting", "paused", "stalled", "interrupted"].includes(state);
}
