import type { Gate } from "../api/index.ts";
import type { Verbosity } from "../arguments/verbosity.ts";
import type { Origin } from "../outcome/envelope.ts";
import type { GateAnswer } from "../outcome/gate.ts";
import type { RunEvent } from "../store/types.ts";

/** Where the user watches and answers. The command line provides it. */
export interface Screen {
  /** Until it is disposed of, the run is going on here: a live line shows its cost, and a crash names it. */
  attend(run: string, origin: () => Origin): Disposable;
  show(event: RunEvent, run?: string): void;
  /** Shows less or more than usual, until it is disposed of. */
  setVerbosity(verbosity: Verbosity): Disposable;
  /** On a terminal, keeps these lines up to date below the log, until it is disposed of. */
  pin(lines: () => string[]): Disposable;
  /** Undefined where the user backs out. */
  ask(gate: Gate, signal: AbortSignal, run?: string): Promise<GateAnswer | undefined>;
}
