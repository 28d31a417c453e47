import { describe, expect, test } from "bun:test";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { compare, digestOf } from "../../src/checks/compare.ts";
import { failedTests, failureCount } from "../../src/checks/failures.ts";
import { failedInJunit, failedInReports } from "../../src/checks/junit.ts";
import { failingLines } from "../../src/checks/reading.ts";
import { writeFiles } from "../support/world.ts";

/** What each runner printed for a small failing project, less its stack frames. */
const sample = (name) => readFileSync(join(import.meta.dir, "samples", `${name}.txt`), "utf8");
const JS = ["adds two", "nests (3 ms)", "top level"];
const within = (file, gap) =>
  [["sum", JS[0]], ["sum", "deep", JS[1]], [JS[2]]].map((parts) => [...file, ...parts].join(gap));

const red = (output, fields = {}) => ({
  ...{ command: "test", passed: false, output, digest: digestOf(output, 1) },
  ...{ failed_tests: failedTests(output), failure_count: failureCount(output), ...fields },
});

test.each([
  ["jest", [...within(["j/sum.test.js"], " › "), "j/broken.test.js › Test suite failed to run"]],
  ["vitest", [...within(["v/sum.test.mjs"], " > "), "v/broken.test.mjs"]],
  ["bun", within([], " > ")],
  ["node-tap", [...JS, "deep", "sum"]],
  ["node-spec", [...JS, "deep", "sum"]],
  ["mocha", [...JS, "sum"]],
  [
    "pytest",
    ["test_adds", "test_each[a - b]", "TestSum::test_deep", "test_setup"].map((name) => `test_sum.py::${name}`),
  ],
  ["unittest", ["test_deep (test_sum.TestSum.test_deep)"]],
  ["go", ["example.com/s/a › TestAdds", "example.com/s/a › TestAdds/deep_case", "example.com/s/b"]],
  ["cargo", ["tests::adds", "src/lib.rs - a"]],
  ["cargo-quiet", ["tests::adds"]],
  ["maven", ["demo.SumTest.adds", "demo.SumTest.crashes"]],
  ["maven-2", ["adds(demo.SumTest)", "crashes(demo.SumTest)"]],
  ["ctest", ["adds", "absent"]],
])("the failed tests of %s are known by name", (runner, names) => {
  expect(failedTests(sample(runner)).sort()).toEqual(names.sort());
});

test("JUnit XML names its failures, and only a fresh report inside the tree is read", () => {
  expect(failedInJunit(sample("vitest-junit"))).toEqual([
    "v/broken.test.mjs › v/broken.test.mjs",
    ...within([], " > ").map((name) => `v/sum.test.mjs › ${name}`),
  ]);
  const report = (name) =>
    `<testcase name="ok"/><testcase name='quiet'><system-out><![CDATA[<failure>]]></system-out></testcase><testcase name="${name}"><error/></testcase>`;
  const dir = mkdtempSync(join(tmpdir(), "larch-test-"));
  try {
    const files = { "target/surefire-reports/TEST-a.xml": "usual", "out/deep/r.xml": "named", "old.xml": "stale" };
    for (const [path, name] of Object.entries(files)) writeFiles(join(dir, "tree"), { [path]: report(name) });
    writeFiles(dir, { "outside/r.xml": report("outside") });
    utimesSync(join(dir, "tree/old.xml"), 1, 1);
    symlinkSync("../outside", join(dir, "tree/reports"));
    const said = "pytest --junitxml=out/deep/r.xml\nwrote ../outside/r.xml";
    expect(failedInReports(join(dir, "tree"), said, Date.now() - 60_000).sort()).toEqual(["named", "usual"]);
  } finally {
    rmSync(dir, { recursive: true });
  }
});

describe("a red check, beside its baseline", () => {
  const timeout = { ended: "timeout" };
  test.each([
    ["a test that fails only now", red("not ok 1 - a\nnot ok 2 - b"), red("not ok 1 - a\nok 2 - b"), "broken"],
    ["a second test of one name", red("not ok 1 - a\nnot ok 2 - a"), red("not ok 1 - a"), "broken"],
    ["one mended and another broken", red("not ok 2 - b"), red("not ok 1 - a"), "broken"],
    ["a timeout that the base lacks", red("not ok 1 - a", timeout), red("not ok 1 - a"), "broken"],
    ["a base that passes", red("no"), { passed: true }, "broken"],
    ["fewer failures, among new tests", red("ok 1 - c\nnot ok 2 - a"), red("not ok 1 - a\nnot ok 2 - b"), "as_before"],
    ["a red test whose file has moved", red("FAILED b.py::test_a"), red("FAILED a.py::test_a"), "as_before"],
    ["a timeout on both", red("1 of 9", timeout), red("2 of 9", timeout), "as_before"],
    ["other times and places", red("a.js:3:1 no in 2.5s /tmp/x"), red("a.js:14:2 no in 31ms /tmp/y/z"), "as_before"],
    ["another count", red("40 failed"), red("1 failed"), "unclear"],
    ["the same names, and a higher count", red("not ok 1 - a\n# fail 2"), red("not ok 1 - a\n# fail 1"), "unclear"],
    ["tests that no longer compile", red("error: no such name"), red("not ok 1 - a"), "unclear"],
    ["a base whose tests never ran", red("not ok 1 - a"), red("error: no such name"), "unclear"],
    ["another file", red("b.js: unused"), red("a.js: unused"), "unclear"],
  ])("%s", (_, now, before, standing) => expect(compare(now, before).standing).toBe(standing));

  test("is broken exactly where a test fails that did not", () => {
    const names = fc.subarray([..."abcdef"], { minLength: 1 });
    const tap = (failing) => red(failing.map((name, at) => `not ok ${at + 1} - ${name}`).join("\n"));
    const holds = fc.property(names, names, (now, before) => {
      const added = now.filter((name) => !before.includes(name));
      const expected = added.length > 0 ? { standing: "broken", new_failures: added } : { standing: "as_before" };
      expect(compare(tap(now), tap(before))).toEqual(expected);
    });
    fc.assert(holds, { seed: 13 });
  });

  test("keeps each count, and no time", () => {
    const count = fc.nat(9999);
    const output = (failed, ms) => digestOf(`${failed} failed (${ms}ms)\nthread 'a' (${ms}) done in ${ms / 1000} s`, 1);
    const holds = fc.property(count, count, fc.nat(), fc.nat(), (a, b, first, second) => {
      expect(output(a, first) === output(b, second)).toBe(a === b);
      expect(output(a, first)).toBe(output(a, second));
    });
    fc.assert(holds, { seed: 13 });
  });
});

test("the repairer's lines are those of the new failure, however much passed or failed around it", () => {
  const many = (line) => Array.from({ length: 3000 }, (_, at) => `${line} ${at} - test ${at}`).join("\n");
  const log = [many("not ok"), "not ok 1 - adds\n  expected: 3", many("ok")].join("\n");
  const lines = failingLines(log, ["adds"], 2000);
  expect(lines).toContain("not ok 1 - adds\n  expected: 3");
  expect([lines.length < 3000, /^ok/m.test(lines)]).toEqual([true, false]);
});
