// What gets a parked run going again. The watcher resumes one only where the cause has gone, and never gives consent.
import { isForgeFault } from "../forge/faults.ts";
import { AWAITS_REVIEW } from "../forge/route.ts";
import type { RunRecord } from "../store/types.ts";
import type { Task } from "./state.ts";

export const DAILY_BUDGET_SPENT = "DAILY_BUDGET_SPENT";

export type Remedy =
  /** `slot` is a place among `--jobs`; `pull` is any change of the pull request, and `ci` is its checks' passing. */
  | { by: "slot" | "itself" | "person" | "pull" | "ci" | "blockers" | "budget" | "nothing" }
  | { by: "time"; at: number; isQuota?: boolean };

/** A resume of these only looks again, and stalls anew where nothing has changed. */
export const PULL_STALLS = [
  ...AWAITS_REVIEW,
  ...["PULL_REQUEST_DRAFT", "PULL_REQUEST_CLOSED", "MERGE_REFUSED", "MERGE_IN_BRANCH", "MERGE_QUEUE_TIMED_OUT"],
  ...["CI_NEEDS_APPROVAL", "CI_NEEDS_ACTION", "CI_TIMED_OUT", "CI_RED_ON_BASE"],
];
const CI_STALLS = ["CI_FAILED", "CI_NOT_STARTED", "CI_TIMED_OUT"];
const MOST_TRIES = { outage: 8, failure: 2 };
const MAX_DEATHS = 10;
const LONGEST_POLLS = 120;
const QUOTA_POLLS = 30;

type Known = Pick<Task, "fault" | "tries" | "deaths" | "isPaused" | "isInFleet">;

export function remedyFor(record: RunRecord | undefined, task: Known, pollMs: number): Remedy {
  const retry = (code: string, since: number): Remedy =>
    task.tries < MOST_TRIES[isOutage(code) ? "outage" : "failure"]
      ? { by: "time", at: since + backOff(task.tries, pollMs) }
      : { by: "person" };
  if (record?.state === "running" || (record?.state === "queued" && task.isInFleet)) return { by: "itself" };
  if (record?.state === "done") return { by: "nothing" };
  if (task.fault && !isAtQuestion(record)) return retry(task.fault.code, task.fault.at);
  if (!record?.envelope || record.state === "interrupted" || record.state === "queued")
    return { by: hasDiedTooOften(task) ? "person" : "slot" };

  const { state, envelope, parkedAt, updatedAt } = record;
  const code = envelope.error_code ?? "";
  // What is parked at a step of its journal gets past it only by an answer, which is consent.
  if (parkedAt) return { by: state === "stalled" && CI_STALLS.includes(code) ? "ci" : "person" };
  if (state === "paused") return { by: task.isPaused ? "budget" : "person" };
  if (code === DAILY_BUDGET_SPENT) return { by: "budget" };
  if (code === "ISSUE_BLOCKED") return { by: "blockers" };
  if (PULL_STALLS.includes(code)) return { by: "pull" };
  if (code === "QUOTA_EXCEEDED") {
    const reset = Date.parse(String(envelope.resets_at));
    return { by: "time", at: reset > updatedAt ? reset : updatedAt + QUOTA_POLLS * pollMs, isQuota: true };
  }
  // An issue that is still closed is never asked about.
  return isOutage(code) || state === "failed" || code === "ISSUE_CLOSED" ? retry(code, updatedAt) : { by: "person" };
}

/** Whatever went wrong before, a resume of such a run would be its answer. */
export function isAtQuestion(record: RunRecord | undefined): boolean {
  return record?.parkedAt !== undefined && record.state !== "interrupted";
}

export function hasDiedTooOften({ deaths }: Pick<Task, "deaths">): boolean {
  return deaths >= MAX_DEATHS;
}

export function backOff(tries: number, pollMs: number): number {
  return Math.min(2 ** (tries + 1), LONGEST_POLLS) * pollMs;
}

export function isOutage(code: string): boolean {
  const others = ["REMOTE_FAILED", "BLOCKERS_UNKNOWN", "QUEUE_UNREACHABLE"];
  return isForgeFault(code, "unavailable", "rate_limited", "bad_reply") || others.includes(code);
}
