import { setTimeout as sleep } from "node:timers/promises";

export function repeat(work: (stopped: AbortSignal) => Promise<void>, everyMs: number): AsyncDisposable {
  return inBackground(async (signal) => {
    while (await sleep(everyMs, true, { signal })) await work(signal);
  });
}

export function inBackground(work: (signal: AbortSignal) => Promise<unknown>): AsyncDisposable {
  const stop = new AbortController();
  const ended = work(stop.signal).catch(() => {});
  return {
    async [Symbol.asyncDispose]() {
      stop.abort();
      await ended;
    },
  };
}
