import type { Env } from "../base/dirs.ts";
import { type LarchError, refusal } from "../base/errors.ts";
import type { System } from "./machine.ts";
import type { NetworkPolicy } from "./network.ts";
import type { FilePolicy } from "./policy.ts";
import type { RefusalLog } from "./refusals.ts";

export interface Call {
  argv: string[];
  cwd: string;
  /** The program's environment, which `Wrapped` adds to. */
  env: Env;
  files: FilePolicy;
  network: NetworkPolicy;
  refusals: RefusalLog;
  /** A folder of larch's for this call, which the program cannot write to. */
  folder: string;
  /** The call's own temporary folder. */
  tmp: string;
  /** Disposed of when the program has ended. */
  cleanup: AsyncDisposableStack;
}

export interface Wrapped {
  argv: string[];
  env: Env;
  /** Whether write attempts are being reported, so that the output need not be searched for them. */
  watchesWrites(): boolean;
  /** Resolves when the last of those reports has come. */
  drained?(): Promise<void>;
}

/** How one operating system confines a program. */
export interface Backend extends System {
  /** Where a call's temporary folder must lie, as the start of its path. */
  tmpPrefix?: string;
  /** Turns a call into a command line. */
  wrap(call: Call): Promise<Wrapped>;
}

export function unavailable(cause: string, remedy: string): LarchError {
  const hint = `${remedy} Or pass --no-sandbox, which lets agents do all that you can.`;
  return refusal("SANDBOX_UNAVAILABLE", `The sandbox cannot start: ${cause}.`, hint);
}
