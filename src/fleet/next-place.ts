import { isForgeFault } from "../forge/faults.ts";
import type { Envelope } from "../outcome/envelope.ts";
import { isResumable, type RunRecord } from "../store/types.ts";
import type { Place, RunRow } from "./schema.ts";

/** `handBack` is for a run that stopped through no fault of its own. */
export function nextPlace(
  { state, envelope, parkedAt }: Pick<RunRecord, "state" | "envelope" | "parkedAt">,
  stop: RunRow["stop"],
  handBack: boolean,
): Exclude<Place, "held"> {
  const isBlocked = envelope?.error_code === "ISSUE_BLOCKED";
  if (!isResumable(state) && !handBack && !isBlocked) return "ended";
  if (stop) return stop === "cancel" ? "cancelled" : "parked";
  // Only a user gets a run past a gate or a stall that is in its journal.
  if (parkedAt) return "parked";
  return handBack ? "queued" : isBlocked ? "blocked" : "parked";
}

/** Whether the run would fail on every machine, so that handing it on would stop one worker after another. */
export function blamesRun({ error_code }: Envelope): boolean {
  return ["UNKNOWN_BASE", "USAGE_ERROR", "QUEUE_DAMAGED", "CODER_UNAVAILABLE"].includes(error_code ?? "");
}

/** Whether the machine is at fault, or its larch is too old. The forge may forbid just one issue. */
export function blamesMachine(envelope: Envelope): boolean {
  if (envelope.error_code === "RUN_INCOMPATIBLE") return true;
  return ["auth", "sandbox"].includes(envelope.stall?.class ?? "") && !isForgeFault(envelope.error_code, "forbidden");
}
