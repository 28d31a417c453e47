import { expect, test } from "bun:test";
import * as v from "valibot";
import { lapsedClaims } from "../../plugins/skills/implement/tracking.ts";
import { assess, NO_CI } from "../../plugins/skills/ship/ci.ts";
import { summariseCommits } from "../../plugins/skills/ship/description.ts";
import { nextLook } from "../../plugins/skills/ship/pace.ts";
import { startsOn } from "../../plugins/skills/ship/workflows.ts";
import { GitHubSection } from "../../src/config/sections/github.ts";

const settings = v.parse(GitHubSection, {});
const check = (name, state = "passed", kind = "job") => ({ name, state, kind, id: 1, summary: "" });

test.each([
  ["no checks yet", [], {}, 29, "waiting"],
  ["no checks, and none expected", [], {}, 30, "none"],
  ["a workflow that has yet to start", [], { workflow: true }, 299, "waiting"],
  ["a workflow that never starts", [check("deploy", "passed", "status")], { workflow: true }, 300, "absent"],
  [
    "another app's check, and no workflow",
    [{ ...check("deploy", "passed", "check"), app: "vercel" }],
    { workflow: true },
    300,
    "absent",
  ],
  ["a service that never reports", [], { service: true }, 300, "absent"],
  ["a required check that is missing", [check("lint")], { required: ["test"] }, 300, "absent"],
  ["a check of the base that may be late", [check("lint")], { usual: ["test"] }, 29, "waiting"],
  ["a check that only the base runs", [check("lint")], { usual: ["release"] }, 30, "green"],
  ["a failure while another runs", [check("a", "failed"), check("b", "pending")], {}, 0, "red"],
  ["a check that never ends", [check("a", "pending")], {}, 7200, "overdue"],
  ["a workflow that needs approval", [check("a", "held")], {}, 0, "held"],
])("%s", (_, checks, expected, seconds, status) => {
  expect(assess(checks, { ...NO_CI, ...expected }, seconds, settings).status).toBe(status);
});

test.each([
  ["on: push", true],
  ["\uFEFFon:\r\n  schedule: [{ cron: '0 0 * * *' }]\r\n", false],
  ["'on': [workflow_dispatch, pull_request]", true],
  ["on:\n  pull_request:\n", true],
  ["on: { push: { branches: [main] } }", false],
  ["on: { push: { branches: ['larch/**'] } }", true],
  ["on: { push: { branches: ['*'] } }", false],
  ["on: { push: { tags: ['v*'] } }", false],
  ["on: { pull_request: { branches: main } }", true],
  ["on: { pull_request: { branches-ignore: [main] } }", false],
  ["on: { pull_request: { types: [labeled, closed] } }", false],
  ["on: { pull_request: { paths: ['src/**'] } }", false],
  ["on: { pull_request: { paths: ['**.md'] } }", true],
  ["on: { pull_request: { paths: ['**', '!docs/**'] } }", false],
  ["on: { pull_request: { paths-ignore: ['**/*.md'] } }", false],
  ["on: [", true],
])("for a change to the docs, %j starts: %p", (workflow, starts) => {
  expect(startsOn(workflow, { branch: "larch/1-x", base: "main", paths: ["docs/a/b.md"], forked: false })).toBe(starts);
});

test("polling adds at most a tenth to a wait, within its bounds", () => {
  expect([0, 60, 3600].map((seconds) => nextLook(0, settings, seconds * 1000))).toEqual([1000, 6000, 30_000]);
});

test("a claim lapses after ten minutes, and a status comment once the title is free", () => {
  const at = (id, marker, minutes) => ({ id, marker, updatedAt: new Date(-minutes * 60_000).toISOString() });
  const comments = [
    at(1, "claim v1 run=a", 9),
    at(2, "claim v1 run=b", 11),
    at(3, "status v1 run=c", 0),
    at(4, undefined, 99),
  ];
  expect(lapsedClaims(comments, 0)).toEqual([2, 3]);
});

test("a squash keeps the trailers that give credit", () => {
  const credit = "Co-authored-by: Ada <ada@example.com>";
  expect(summariseCommits([`One\n\n${credit}`, `Two\n\n${credit}`])).toBe(`- One\n- Two\n\n${credit}`);
});
