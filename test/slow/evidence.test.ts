import { expect, test } from "bun:test";
import fc from "fast-check";
import { createFaultyWorld, FAULTS } from "../support/faulty-run.ts";

const NAMES = Object.keys(FAULTS);

// Alone, no other guard can stand in for the one that the fault is for.
test.each(NAMES)("%s is caught by its own guard", async (name) => {
  using world = createFaultyWorld([FAULTS[name]]);
  const { exit, error_code, gate, evidence } = await world.run("--merge");
  const stops = gate?.name === "merge" ? evidence.doubts.map(({ code }) => code) : [error_code];
  expect(stops).toContain(FAULTS[name].caught);
  expect([exit, evidence.verified, world.isMerged()]).toEqual([4, false, false]);
});

test("no run with any mix of faults ends verified, or merges unasked", async () => {
  const mix = fc.shuffledSubarray(NAMES, { minLength: 2, maxLength: 4 });
  const holds = fc.asyncProperty(mix, fc.constantFrom("--merge", "--merge", "--ship"), async (names, flag) => {
    using world = createFaultyWorld(names.map((name) => FAULTS[name]));
    const { exit, message, evidence } = await world.run(flag);
    expect([evidence.verified, world.isMerged()]).toEqual([false, false]);
    if (flag === "--merge" || exit !== 0) expect(exit).toBe(4);
    else expect(message).toStartWith("Not verified");
  });
  await fc.assert(holds, { seed: 13, numRuns: 12, endOnFailure: true });
}, 900_000);
