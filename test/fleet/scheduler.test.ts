import { expect, test } from "bun:test";
import { schedule } from "../../src/fleet/scheduler.ts";

test.each(["a fault", "a stop signal"])(
  "a slot that comes free after %s is not given to the step under way",
  async (why) => {
    const stop = new AbortController();
    let started = 0;
    const work = async () => {
      started++;
      if (why === "a fault") throw new Error("Unfit");
      stop.abort();
    };
    const step = async (slots) => {
      slots.start(work);
      // As a worker that waits for its database.
      while (slots.underWay() > 0) await Bun.sleep(1);
      if (slots.isFree()) slots.start(work);
      return "again";
    };
    const ending = await schedule({ jobs: 1, pollMs: 1, signal: stop.signal, step, stopping() {} }).catch(String);
    expect([started, ending]).toEqual([1, why === "a fault" ? "Error: Unfit" : undefined]);
  },
);
