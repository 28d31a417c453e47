import { expect, test } from "bun:test";
import { createStagger } from "../../src/calls/stagger.ts";

test("calls with one key wait for the first answer, and one that fails hands the lead on", async () => {
  const stagger = createStagger();
  const started = [];
  const start = (name, key) => stagger(key).then((turn) => started.push(name) && turn);
  const [first, second] = ["first", "second", "third", "fourth"].map((name) => start(name, "diff"));
  using _ = await start("other", "another diff");
  await Bun.sleep(0);
  expect(started).toEqual(["first", "other"]);

  (await first)[Symbol.dispose]();
  using leader = await second;
  await Bun.sleep(0);
  expect(started).toEqual(["first", "other", "second"]);

  leader.begun();
  await start("late", "diff");
  expect(started.slice(3).sort()).toEqual(["fourth", "late", "third"]);
});
