import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sumUsage } from "larch/internal";
import { type Ending, type Envelope, type Host, LarchError } from "larch/plugin";

export interface ReviewRequest {
  /** The command line of a new review. */
  argv: string[];
  /** An earlier review, to fetch in its place. */
  run?: string;
  seconds?: number;
}

/** The reviews of one server. Each outlives the request that began it, since a client's time limit cancels that. */
export interface Reviews {
  /** Gives the review's end, or `running` once the time is up or the caller has left. */
  ask(request: ReviewRequest, left: AbortSignal, onRun: (id: string) => void): Promise<Ending>;
  settled(): Promise<unknown>;
}

const POLL_MS = 500;
/** Even a wait of 0 seconds is long enough to read a finished review from the store. */
const GLANCE_MS = 250;
const MAX_TIMER_MS = 2 ** 31 - 1;

export function openReviews(host: Host): Reviews {
  const own = new Map<string, Promise<Ending>>();
  /** Those whose caller left before it had an answer. */
  const unheard = new Set<string>();

  const start = (argv: string[]): string => {
    const [forgotten] = unheard;
    if (forgotten) {
      unheard.delete(forgotten);
      const hint = `${fetchHint(forgotten)} It saw the files as they were then. To pay for a new review, call again.`;
      throw new LarchError("REVIEW_NOT_FETCHED", `Review ${forgotten} went on after you stopped waiting for it.`, hint);
    }
    const id = randomBytes(6).toString("hex");
    own.set(id, host.invoke(argv, { id }));
    return id;
  };

  const find = async (written: string): Promise<string> => {
    if (own.has(written)) return written;
    const { id, command, state } = await host.findRun(written);
    if (command !== "review") throw new LarchError("NOT_A_REVIEW", `Run ${id} is no review.`, "Use the status tool.");
    // Its server was ended midway. The journal holds each call that was paid for.
    if (state === "interrupted" && !own.has(id)) own.set(id, host.resume(id));
    return id;
  };

  /** The user may have resumed it, or another server may run it, so the store has the last word. */
  const endOf = async (id: string, stop: AbortSignal): Promise<Ending> => {
    const ending = await own.get(id);
    for (;;) {
      const record = await (await host.store()).get(id);
      if (ending && (!record || record.envelope?.outcome === ending.envelope.outcome)) return ending;
      if (record?.envelope && record.state !== "running") return stored(record.envelope);
      if (record?.state === "interrupted") return ending ?? running(id);
      await sleep(POLL_MS, undefined, { signal: stop });
    }
  };

  return {
    async ask({ argv, run, seconds }, left, onRun) {
      const id = await Promise.try(() => (run === undefined ? start(argv) : find(run))).catch((error) =>
        error instanceof LarchError ? error : Promise.reject(error),
      );
      if (id instanceof LarchError) {
        return unfinished({ run: null, outcome: id.outcome, error_code: id.code, message: id.message, hint: id.hint });
      }
      onRun(id);
      unheard.delete(id);
      // At once, since the client's next request may be in the same packet.
      left.addEventListener("abort", () => unheard.add(id));
      const over = new AbortController();
      const stop = AbortSignal.any([left, host.signal, over.signal]);
      const timeIsUp = sleep(seconds === undefined ? MAX_TIMER_MS : seconds * 1000 + GLANCE_MS, undefined, {
        signal: stop,
      });
      const ending = await Promise.race([endOf(id, stop), timeIsUp])
        .catch((error) => (stop.aborted ? undefined : Promise.reject(error)))
        .finally(() => over.abort());
      return ending ?? running(id);
    },
    settled: () => Promise.allSettled(own.values()),
  };
}

/** The text that a terminal would show is not stored, so the envelope stands in for it. */
function stored(envelope: Envelope): Ending {
  return { envelope, exit: envelope.ok ? 0 : 1, display: JSON.stringify(envelope) };
}

function running(run: string): Ending {
  const message = `Review ${run} has not finished, so it has no result yet.`;
  return unfinished({ run, outcome: "running", error_code: null, message, hint: fetchHint(run) });
}

function unfinished(fields: Pick<Envelope, "run" | "outcome" | "error_code" | "message" | "hint">): Ending {
  return { envelope: { ok: false, command: "review", usage: sumUsage([]), ...fields }, exit: 4 };
}

function fetchHint(run: string): string {
  return `Call review with {"run": "${run}", "wait_seconds": 45} for its result.`;
}
