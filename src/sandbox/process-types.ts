import type { Env } from "../base/dirs.ts";

export interface ProcessSpec {
  argv: string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Env;
  /** A stream is passed on as it comes, for a program that answers before its input ends. */
  stdin?: string | Uint8Array | ReadableStream<Uint8Array>;
  /** Gives it an empty stdin that closes only when larch ends, so that it can wait for that. */
  lifeline?: boolean;
  timeoutMs?: number;
  /** Ends the process and its children. The result then has `ended: "aborted"`. */
  signal?: AbortSignal;
  /** Gets each line as it arrives. A line longer than `keepBytes` is skipped. */
  onLine?(line: string, stream: "stdout" | "stderr"): void;
  /** Gets stdout as it arrives, and the result then keeps none of it. */
  onOutput?(chunk: Uint8Array): void;
  /** Asked each second. A program that is still there a second after the first yes is ended, with `ended: "done"`. */
  isDone?(stdout: () => string): boolean;
  /** How much of the end of each stream the result keeps: 1 MiB by default. */
  keepBytes?: number;
  /** Ends it and its children when larch ends, even by SIGKILL. */
  tethered?: boolean;
  /** With `tethered`: it is asked to stop first, and has a second to remove its lock files. */
  gently?: boolean;
}

export interface ProcessResult {
  /** Null where a signal ended it. */
  status: number | null;
  ended: "exited" | "done" | "timeout" | "aborted";
  stdout: string;
  stderr: string;
  /** `stdout` before decoding. */
  bytes: Buffer;
  /** Whether the start of `stdout` was dropped. */
  truncated: boolean;
}
