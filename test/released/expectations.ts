// What holds for each resumed run. No count of reviewers or voters and no key of the journal is named, since a later
// larch may redo a review in its own way.
import { expect } from "bun:test";
import type { Cut } from "./recording/format.ts";
import { APP, DEFERRED, REVISED, writtenBy } from "./worlds.ts";

export const callsOf = (world, role: string) => world.calls.filter((call) => call.role === role);

/** The role is called as often in all as in a run that nothing interrupts. */
export function expectCalls(world, { paid }: Cut, role: string, times: number) {
  const before = paid.filter((one) => one === role).length;
  expect({ role, calls: before + callsOf(world, role).length }).toEqual({ role, calls: times });
}

/** It is the same run, and it has paid for the release's calls and today's, each once. */
export function expectCostKept(world, { run, paid }: Cut, result) {
  expect(result.run).toBe(run);
  expect(result.usage.known_usd).toBeCloseTo((paid.length + world.calls.length) / 100, 6);
}

/** Call it before the resume. It gives the check that all which GitHub had is still there, under the same id. */
export function watchPublished({ github }) {
  const ids = () => [...github.issues, ...github.comments].map(({ id }) => id);
  const before = ids();
  return () => expect(ids()).toEqual(expect.arrayContaining(before));
}

function expectNoRepeatedComment(github) {
  const kinds = github.comments.map(({ issue, body }) => `${issue} ${/<!-- (larch:\S+)/.exec(body)?.[1] ?? body}`);
  expect(kinds).toEqual([...new Set(kinds)]);
}

/** The end of `implement 1 --merge` in the issue's world. */
export function expectMerged(world, cut: Cut, result) {
  const { github } = world;
  expect(result).toMatchObject({ ok: true, outcome: "merged", issue: 1, commit: github.tip("main") });
  expect(github.git("show", `main:${APP}`)).toBe(writtenBy("coder", "fixer", "repairer"));
  expect(github.git("log", "-1", "--format=%B", "main")).toContain("Constraint: Keep the coder's line, always");
  expect(github.issue(1)).toMatchObject({ title: "[DONE] Raise the value", state: "closed" });
  expect(github.pulls()).toHaveLength(1);
  expect(github.issues.filter(({ title }) => title === DEFERRED)).toHaveLength(1);
  expect(github.commentsOn(1).filter(({ body }) => body.includes("larch:status"))).toHaveLength(1);
  expectNoRepeatedComment(github);
  expectCalls(world, cut, "coder", 1);
  expectCostKept(world, cut, result);
}

/** The end of `design 1` in the design's world. */
export function expectDesigned(world, cut: Cut, result) {
  const { github } = world;
  expect(result).toMatchObject({ exit: 0, outcome: "designed" });
  expect(github.issues).toMatchObject([{ title: "[DESIGNED] Raise the value" }]);
  const { body } = github.issue(1);
  expect(body).toStartWith("It is too low.");
  expect(body).toContain(REVISED.split("\n\ndiff_lines")[0]);
  expect(body.match(/larch:plan:start|design-pause/g)).toEqual(["larch:plan:start"]);
  expectNoRepeatedComment(github);
  expectCalls(world, cut, "drafter", 2);
  expectCostKept(world, cut, result);
}
