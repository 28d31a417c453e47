import { sumUsage, type Usage } from "../agent/usage.ts";
import { diskFault } from "../base/disk.ts";
import { hasCode, LarchError, messageOf, type Stall } from "../base/errors.ts";
import type { OpenGate } from "./gate.ts";

/** What a command or skill returns. Its further fields go into the JSON envelope as they are. */
export interface Result {
  outcome: string;
  /** One line on what happened. */
  message?: string;
  /** What the user can do next. */
  hint?: string;
  /** What stdout gets without `--json`, in place of the message. It is not part of the envelope. */
  display?: string;
  /** 0 by default; 1 where `--fail-on` was met. */
  exit?: number;
  [field: string]: unknown;
}

export interface Envelope {
  ok: boolean;
  command: string | null;
  run: string | null;
  outcome: string;
  error_code: string | null;
  message: string;
  hint: string | null;
  usage: Usage;
  /** Where the run waits for an answer. */
  gate?: OpenGate;
  /** Where it has stalled. `resume` is the command that goes on. */
  stall?: Pick<Stall, "class" | "code" | "cause" | "tail"> & { resume: string };
  [field: string]: unknown;
}

/** How a command ended. */
export interface Ending {
  envelope: Envelope;
  exit: number;
  display?: string;
}

export interface Origin {
  command: string | null;
  run?: string;
  usage?: Usage;
}

export function endingOfResult({ command, run, usage }: Origin, result: Result): Ending {
  const { outcome, message = outcome, hint = null, display, exit = 0, ...fields } = result;
  const head = { ok: exit === 0, command, run: run ?? null, outcome, error_code: null, message, hint };
  return { envelope: { ...head, usage: usage ?? sumUsage([]), ...fields }, exit, display };
}

export function endingOfError(origin: Origin, thrown: unknown): Ending {
  const { outcome, code, message, hint, exit, fields } = asLarchError(thrown, origin.run);
  return endingOfResult(origin, { ...fields, outcome, error_code: code, message, hint: hint || undefined, exit });
}

export function asLarchError(thrown: unknown, run?: string): LarchError {
  const resume = run ? ` Try again with: larch resume ${run}` : "";
  const isRaw = !(thrown instanceof LarchError) || thrown.code === "GIT_FAILED";
  const fault = hasCode(thrown, "DISK_FULL", "NO_ACCESS") ? thrown : isRaw && diskFault(thrown);
  if (fault) return new LarchError(fault.code, fault.message, fault.hint.replace(resume, "") + resume);
  if (thrown instanceof LarchError) return thrown;
  if (process.env.LARCH_DEBUG && thrown instanceof Error) console.error(thrown.stack);
  const message = `Unexpected error: ${messageOf(thrown).trim().replace(/\.$/, "")}.`;
  const hint = "Set LARCH_DEBUG=1 to see where it happened, and report it with `larch bug`.";
  return new LarchError("INTERNAL_ERROR", message, hint + resume, { cause: thrown });
}
