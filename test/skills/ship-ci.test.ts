import { expect, test } from "bun:test";
import fc from "fast-check";
import * as v from "valibot";
import { assess, NO_CI } from "../../plugins/skills/ship/ci.ts";
import { rewording } from "../../plugins/skills/ship/wording.ts";
import { GitHubSection } from "../../src/config/sections/github.ts";

const settings = v.parse(GitHubSection, {});
const check = (name, state = "passed", kind = "job") => ({ name, state, kind, id: 1, summary: "" });
const preview = check("preview", "pending", "status");
const required = { required: ["test"] };

test.each([
  [
    "a required check beside one that runs",
    [check("test"), preview],
    required,
    0,
    { status: "green", others: [preview] },
  ],
  ["a required check that runs", [check("test", "pending")], required, 7200, { status: "overdue", maySkip: false }],
  ["a required job behind another", [check("build", "pending")], required, 300, { status: "waiting" }],
  ["a required check that never starts", [preview], required, 300, { status: "absent" }],
  ["a workflow held before its required job", [check("CI", "held", "workflow")], required, 0, { status: "held" }],
  ["a held job that no rule requires", [check("test"), check("deploy", "held")], required, 0, { status: "green" }],
  ["no rule", [check("test"), preview], {}, 7199, { status: "waiting" }],
  ["no rule, at the end", [check("test"), preview], {}, 7200, { status: "overdue", maySkip: true }],
  ["the only check, skipped", [preview], { skipped: ["preview"] }, 0, { status: "none" }],
  ["a failure of the base's", [check("a", "failed"), preview], { inherited: ["a"] }, 0, { status: "waiting" }],
  ["that, and nothing else", [check("a", "failed"), check("b")], { inherited: ["a"] }, 0, { status: "red" }],
])("%s", (_, checks, expected, seconds, state) => {
  expect(assess(checks, { ...NO_CI, ...expected }, seconds, settings)).toMatchObject(state);
});

test("CI is green only where one has passed, none has failed, and each that decides has passed", () => {
  const name = fc.constantFrom("a", "b", "c");
  const all = fc.array(fc.tuple(name, fc.constantFrom("passed", "failed", "pending", "held")), { maxLength: 3 });
  fc.assert(
    fc.property(all, fc.array(name, { maxLength: 2 }), fc.nat(10_000), (given, required, seconds) => {
      const checks = given.map((each) => check(...each));
      const { status } = assess(checks, { ...NO_CI, required }, seconds, settings);
      const deciding = checks.filter(({ name }) => required.length === 0 || required.includes(name));
      const isWhole = checks.length > 0 && required.every((wanted) => checks.some(({ name }) => name === wanted));
      const isRed = checks.some(({ state }) => state === "failed");
      expect(status === "red").toBe(isRed);
      expect(status === "green").toBe(isWhole && !isRed && deciding.every(({ state }) => state === "passed"));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ["feat: add\n\nIt has a type now.", "The PR title has no type", { title: "feat: add" }],
  ["Title: feat: add", 'subject "Add it" is wrong', { title: "feat: add" }],
  ["Make the change", "No space left on device", undefined],
  ["", "The title has no type", undefined],
  ["Add it\r\n\r\nDescription:\r\n- [x] Tested", "A box is not ticked", { description: "- [x] Tested" }],
  ["Description: Why it matters", "The title and the body are checked", { description: "Why it matters" }],
])("a repairer's %j after %j", (message, failures, changes) => {
  expect(rewording(message, { title: "Add it", description: "" }, failures)).toEqual(changes);
});
