// The loop of a worker and of a watcher: take work while a slot is free, and sleep until there may be more.
import { setTimeout as sleep } from "node:timers/promises";
import type { Envelope } from "../outcome/envelope.ts";

export type Next = "again" | "wait" | "empty";

/** A run's place among `--jobs`. */
export interface Slot {
  /** Gives it up, while the run only waits. */
  rest(): void;
  /** Takes it again if one is free. Otherwise this gives false, and no new run starts before this one has its own. */
  retake(): boolean;
  /** Takes it again, also where none is free. */
  seize(): void;
}

export interface Slots {
  isFree(): boolean;
  /** With those that rest. */
  underWay(): number;
  /** An error of the work stops the scheduler. */
  start(work: (slot: Slot) => Promise<void>): void;
}

interface Plan {
  jobs: number;
  pollMs: number;
  signal: AbortSignal;
  /** Does the next thing that there is to do. */
  step(slots: Slots): Promise<Next>;
  /** Called where it ends with runs under way, which it then waits for. */
  stopping(): void;
}

/** A run that rests still takes memory, and polls. */
const MAX_RESTING = 16;
/** To keep on after so many like stalls of these classes would stall every issue. */
const MAX_TROUBLES = 5;
const TROUBLES = ["vendor", "checks", "auth"];

export async function schedule({ jobs, pollMs, signal, step, stopping }: Plan): Promise<void> {
  const underWay = new Set<Promise<void>>();
  const [holding, wanting] = [new Set<Slot>(), new Set<Slot>()];
  let fault: unknown;
  let wake = new AbortController();
  const rouse = (): void => wake.abort();
  const isStopped = (): boolean => signal.aborted || Boolean(fault);
  const stopFor = (error: unknown): Next => {
    fault ??= error;
    return "wait";
  };

  const slots: Slots = {
    // A step may be under way when the stop comes.
    isFree: () => !isStopped() && holding.size + wanting.size < jobs && underWay.size < jobs + MAX_RESTING,
    underWay: () => underWay.size,
    start(work) {
      const slot: Slot = {
        rest() {
          wanting.delete(slot);
          if (holding.delete(slot)) rouse();
        },
        retake() {
          if (holding.has(slot) || holding.size < jobs) slot.seize();
          else wanting.add(slot);
          return holding.has(slot);
        },
        seize() {
          wanting.delete(slot);
          holding.add(slot);
        },
      };
      slot.seize();
      const working: Promise<void> = work(slot)
        .catch((error) => void stopFor(error))
        .finally(() => {
          underWay.delete(working);
          slot.rest();
          rouse();
        });
      underWay.add(working);
    },
  };

  signal.addEventListener("abort", rouse);
  while (!isStopped()) {
    wake = new AbortController();
    const next = await step(slots).catch(stopFor);
    if (next === "empty" || fault) break;
    if (next === "wait") await sleep(pollMs, undefined, { signal: wake.signal }).catch(() => {});
  }
  signal.removeEventListener("abort", rouse);
  if (underWay.size > 0) stopping();
  await Promise.all(underWay);
  if (fault) throw fault;
}

/** Is told how each run ends. Gives how many in a row have met the same trouble, once those are too many, or else 0. */
export function countTroubles(): (envelope: Envelope) => number {
  let [last, count]: [string | null, number] = [null, 0];
  return ({ outcome, stall, error_code }) => {
    const isTrouble = outcome === "failed" || TROUBLES.includes(stall?.class ?? "");
    count = isTrouble ? (error_code === last ? count : 0) + 1 : 0;
    last = error_code;
    return count >= MAX_TROUBLES ? count : 0;
  };
}
