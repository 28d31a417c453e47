import { expect, test } from "bun:test";
import { isBugFix } from "../../plugins/skills/eval/commits.ts";
import { removedLines } from "../../plugins/skills/eval/origin.ts";
import { mean, proportion } from "../../plugins/skills/eval/statistics.ts";

test.each([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
  [0, 0, null, null],
])("%i of %i has the Wilson interval %p to %p", (hits, trials, low, high) => {
  expect(proportion(hits, trials)).toMatchObject({ low, high });
});

test.each([
  [2, 12.706],
  [6, 2.571],
  [10, 2.262],
  [30, 2.045],
])("the mean of %i amounts spreads by Student's t of %p", (length, t) => {
  const { value, high } = mean(Array.from({ length }, (_, at) => (at % 2 === 0 ? 90 : 110)));
  expect(value).toBe(100);
  expect((high - value) / (10 / Math.sqrt(length - 1))).toBeCloseTo(t, 2);
});

test("one unknown price makes the mean unknown, and one case has no interval", () => {
  expect(mean([1, null])).toEqual({ value: null, low: null, high: null });
  expect(mean([3])).toEqual({ value: 3, low: null, high: null });
});

test.each([
  ["fix(parser): keep the last token", true],
  ["Fixed a crash on empty input", true],
  ["Regression: dates lost their zone", true],
  ["Fix typo", false],
  ["fix(ci): pin the runner", false],
  ["fix(deps): update dependency left-pad to v2", false],
  ["chore: fix the release script", false],
  ["build(rollup): fix the bundle's name", false],
  ["Fix the build on Windows", false],
  ["Upgrade yaml to 2.1 to fix a crash", false],
  ["fix(url): build the query from all values", true],
  ["Add a prefix to debug lines", false],
  ['Revert "Fix the crash"', false],
])("whether %p is a bug fix: %p", (subject, is) => {
  expect(isBugFix(subject)).toBe(is);
});

test("the lines to blame are those that a fix removes, by their old numbers", () => {
  const patch =
    "--- a/x\n+++ b/x\n@@ -4,4 +4,3 @@\n keep\n-gone\n-}\n+new\n keep\n@@ -20 +19 @@\n--- a comment\n+new\n";
  expect(removedLines(patch)).toEqual([5, 20]);
});
