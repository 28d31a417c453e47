export type StallClass = "auth" | "quota" | "budget" | "checks" | "conflict" | "gate" | "sandbox" | "vendor" | "forge";

/** The class of a stall that only a person's act or consent lifts. Scripts know it by this value. */
export const NEEDS_PERSON = "gate";

export interface ErrorOptions {
  /** `failed` by default. A run that is `waiting` or `stalled` can be resumed. */
  outcome?: "failed" | "refused" | "stalled" | "waiting";
  /** Only where the outcome does not settle it: 5 for a failed redaction, 130 for an interrupt. */
  exit?: number;
  /** Further fields for the JSON envelope. */
  fields?: Record<string, unknown>;
  cause?: unknown;
}

export interface Stall {
  class: StallClass;
  code: string;
  cause: string;
  /** What the user can do before resuming. */
  hint?: string;
  /** The end of the output that shows the cause. It is redacted before it is stored. */
  tail?: string;
  /** Flags that `larch resume` needs to get past this stall. */
  resumeFlags?: string;
  fields?: Record<string, unknown>;
}

const EXIT_STATUS = { failed: 2, refused: 3, stalled: 4, waiting: 4 } as const;

/** The message names the cause in one line; the hint names the next step. */
export class LarchError extends Error {
  readonly code: string;
  readonly hint: string;
  readonly outcome: keyof typeof EXIT_STATUS;
  readonly exit: number;
  readonly fields: Record<string, unknown>;
  stall?: Stall;

  constructor(code: string, message: string, hint: string, options: ErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.hint = hint;
    this.outcome = options.outcome ?? "failed";
    this.exit = options.exit ?? EXIT_STATUS[this.outcome];
    this.fields = options.fields ?? {};
  }
}

export function refusal(code: string, message: string, hint: string, fields?: Record<string, unknown>): LarchError {
  return new LarchError(code, message, hint, { outcome: "refused", fields });
}

/** Thrown from a step, it parks the run; `larch resume` tries that step afresh. */
export function stalled(stall: Stall): LarchError {
  const error = new LarchError(stall.code, stall.cause, stall.hint ?? "", { outcome: "stalled", fields: stall.fields });
  error.stall = stall;
  return error;
}

/** The same error as a stall, for a fault that the user can mend while the run keeps what it has paid for. */
export function stalledBy(kind: StallClass, { code, message, hint, fields }: LarchError): LarchError {
  return stalled({ class: kind, code, cause: message, hint, fields });
}

export function hasCode(error: unknown, ...codes: string[]): error is LarchError {
  return error instanceof LarchError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function usageError(message: string, hint: string): LarchError {
  return new LarchError("USAGE_ERROR", message, hint);
}

export function configError(message: string, hint: string): LarchError {
  return new LarchError("CONFIG_ERROR", message, hint);
}
