import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { callsOf, expectCalls, expectCostKept, expectDesigned, expectMerged, watchPublished } from "./expectations.ts";
import { RELEASES } from "./recording/format.ts";
import { load } from "./recording/restore.ts";
import { ANSWER, APP, designWorld, issueWorld, localWorld, writtenBy } from "./worlds.ts";

const BRANCH = "larch/add-a-line";

/** Resumes a task, which must end on its own branch with these writers' lines, after the commits that it had. */
async function finishTask(world, cut, writers: string[], args: string[] = []) {
  const tip = world.git("rev-parse", BRANCH);
  const result = await world.json(["resume", cut.run, ...args]);
  expect(result).toMatchObject({ exit: 0, outcome: "committed", branch: BRANCH, checks: [{ passed: true }] });
  expect(world.git("show", `${BRANCH}:${APP}`)).toBe(writtenBy(...writers));
  expect(world.git("rev-list", BRANCH)).toContain(tip);
  expect(world.git("branch", "--format=%(refname:short)")).toBe(`${BRANCH}\nmain`);
  expectCostKept(world, cut, result);
  return result;
}

describe.each(RELEASES)("a run that %s left unfinished goes on", (release) => {
  test.each([
    ["in the middle of a panel", "implement-mid-panel"],
    ["in the second round, after a fixer's commit", "implement-round-2"],
    ["with the coder's reply stored, and its files not yet", "implement-coder-replied"],
  ])("implement, killed %s", async (_, name) => {
    using world = localWorld();
    const cut = load(world, release, name);
    await finishTask(world, cut, ["coder", "fixer"]);
    expectCalls(world, cut, "coder", 1);
    expectCalls(world, cut, "fixer", 1);
    expect(world.git("log", "--format=%B", BRANCH)).toContain("Constraint: Keep the coder's line, always");
  });

  test("implement, at the coder's second question", async () => {
    using world = localWorld();
    const cut = load(world, release, "implement-gate");
    const waiting = await world.json(["resume", cut.run]);
    expect(waiting).toMatchObject({ exit: 4, gate: { question: expect.stringContaining("In which file?") } });
    expect(world.calls).toEqual([]);

    await finishTask(world, cut, ["coder", "fixer"], ["--answer", "answer", "--note", "In the app itself"]);
    // The one call that the answer is for.
    expect(callsOf(world, "coder")).toHaveLength(1);
    expect(callsOf(world, "coder")[0].prompt).toMatch(new RegExp(`Add a line.*${ANSWER}.*In the app itself`, "s"));
    expect(world.git("show", `${BRANCH}:draft.txt`)).toBe("Begun.");
  });

  test("implement, from a checkpoint that alone knows of the coder's nested repository", async () => {
    using world = localWorld();
    const cut = load(world, release, "implement-trespass");
    rmSync(join(world.larchHome, "runs"), { recursive: true });
    await finishTask(world, cut, ["draft", "coder", "fixer"]);
    expect(callsOf(world, "coder")).toMatchObject([{ prompt: expect.stringContaining("vendored") }]);
  });

  test("review --fix, killed with a fix that is not in the checkout yet", async () => {
    using world = localWorld();
    const cut = load(world, release, "review-fix");
    const head = world.git("rev-parse", "HEAD");
    expect(world.read(APP).trim()).toBe(writtenBy("user"));

    const result = await world.json(["resume", cut.run]);
    expect(result).toMatchObject({ exit: 0, command: "review" });
    expect(world.read(APP).trim()).toBe(writtenBy("user", "fixer"));
    expect([world.git("rev-parse", "HEAD"), world.git("status", "--short")]).toEqual([head, `M ${APP}`]);
    expect(result.findings.filter(({ state }) => state !== "fixed")).toEqual([]);
    expectCalls(world, cut, "fixer", 1);
    expectCostKept(world, cut, result);
  });

  test("an issue's run, stalled with its pull request open, CI repaired and a finding filed", async () => {
    using world = issueWorld();
    const { github } = world;
    const cut = load(world, release, "issue-stalled");
    const expectPublishedKept = watchPublished(world);
    const pushed = github.tip(github.pulls()[0].pull.branch);

    expectMerged(world, cut, await world.json(["resume", cut.run]));
    expectPublishedKept();
    const writes = github.writes();
    expect(writes.filter(({ line }) => /^POST \/(?:pulls|issues(?:\/\d+\/comments)?)$/.test(line))).toEqual([]);
    expect(writes.filter(({ line }) => line.endsWith("/merge"))).toMatchObject([{ body: { sha: pushed } }]);
    for (const role of ["fixer", "repairer"]) expectCalls(world, cut, role, 1);
  });

  test.each([
    ["at its final gate, after a revision", "design-final-gate"],
    ["paused on its issue, on a machine that never had it", "design-paused"],
  ])("a design, %s", async (_, name) => {
    using world = designWorld({ asks: true });
    const cut = load(world, release, name);
    const isElsewhere = name === "design-paused";
    if (isElsewhere) Bun.spawnSync(["git", "clone", "-q", world.github.bare, world.repo], { env: world.env });
    const expectPublishedKept = watchPublished(world);

    const waiting = await world.json(isElsewhere ? ["design", "1"] : ["resume", cut.run]);
    expect(waiting).toMatchObject({ exit: 4, run: cut.run, gate: { name: "plan" } });
    expectDesigned(world, cut, await world.json(["resume", cut.run, "--answer", "approve"]));
    expectPublishedKept();
    expect(callsOf(world, "explorer")).toEqual([]);
    expect(world.github.git("branch")).toBe("* main");
  });
});
