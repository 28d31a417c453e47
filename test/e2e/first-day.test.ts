import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { runAtHand } from "../../src/host/find-run.ts";
import { coded, scriptAgents } from "../support/agents.ts";
import { createWorld } from "../support/world.ts";

test("a bare larch shows six commands, and a slip starts nothing", async () => {
  using world = createWorld();
  expect((await world.larch([])).stdout.match(/^ {2}larch \w+/gm)).toHaveLength(6);
  expect((await world.larch(["--help"])).stdout).toContain("calibration");
  const slip = await world.json(["implement", "fix", "typo", "--merge", "false"]);
  expect(slip).toMatchObject({ exit: 2, run: null, hint: expect.stringMatching(/mean: larch implement "fix typo"$/) });
});

test("a run says what its choices do, why finds its decision before the merge, and cleanup takes it by name", async () => {
  using world = createWorld();
  const decisions = [
    {
      intent: "Keep a at 2",
      files: [],
      constraints: ["Callers double it"],
      rejected: [],
      confidence: "high",
      supersedes: [],
    },
  ];
  const calls = scriptAgents(world, ({ role }) => {
    if (role !== "coder") return;
    if (calls.length === 1) return { reply: coded({ status: "needs_answers", questions: ["Which value?"] }) };
    return { write: { "src/app.js": "export const a = 2;\n" }, reply: coded({ decisions }) };
  });
  const asked = await world.larch(["implement", "change a", "--panel", "quick"]);
  const choices = /answer --note TEXT +Answer in your own words\.\n +proceed +Leave it to the coder's/;
  expect(asked.stderr).toMatch(choices);
  expect((await world.larch(["status"])).stdout).toMatch(choices);
  expect(Object.keys((await world.json(["status"])).result.gate.meanings)).toEqual(["answer", "proceed", "cancel"]);
  const { run, branch } = await world.json(["resume", "--answer", "proceed"]);

  await world.json(["review"]);
  for (const command of ["status", "logs", "report"]) expect((await world.json([command])).run).toBe(run);

  expect((await world.json(["why", "src/app.js"])).unmerged).toMatchObject([{ intent: "Keep a at 2", branch }]);
  expect((await world.json(["why", "other.js"])).unmerged).toEqual([]);
  world.git("merge", "--squash", branch);
  world.git("commit", "-C", branch);
  world.git("commit", "--amend", "--no-edit", "--date", "2020-01-01T00:00:00Z");
  expect(await world.json(["why", "src/app.js"])).toMatchObject({ outcome: "found", unmerged: [], history: [] });

  const folder = join(world.larchHome, "runs", run);
  expect((await world.json(["cleanup"])).removed).toEqual([]);
  expect((await world.json(["cleanup", run.slice(0, 6)])).kept).toEqual([]);
  expect(existsSync(folder)).toBe(false);
});

test("why shows the commits behind a file, a folder or a line that has no decision", async () => {
  using world = createWorld({ "src/[a].js": "one\ntwo\nthree\nfour\n" });
  world.commit({ "src/[a].js": "one\n2\nthree\nfour\n" }, "Use a digit\n\nWords broke the parser.");
  world.git("mv", "src/[a].js", "src/b.js");
  world.commit({ "other.js": "" }, "Rename");
  const subjects = async (...args) =>
    (await world.json(["why", ...args])).history.map(({ message }) => message.split("\n")[0]);

  expect(await subjects("src/b.js")).toEqual(["Start", "Use a digit", "Rename"]);
  expect(await subjects("src/b.js:2")).toEqual(["Start", "Use a digit"]);
  expect(await subjects("src/b.js:1")).toEqual(["Start"]);
  expect(await subjects(".", "--tokens", "1")).toEqual(["Rename"]);
  expect(await subjects("typo.js")).toEqual([]);
  const { stdout } = await world.larch(["why", "src"]);
  expect(stdout).toMatch(/^No decision is recorded on src\.\n\nHistory.*Use a digit\n.*\n {2}Words broke the parser/s);
});

test("the run at hand is never a dry run or a refused command", () => {
  const run = (id, state, calls, input = {}) => ({ id, state, input, updatedAt: 1, envelope: { usage: { calls } } });
  const [refused, listing] = [run("refused", "refused", 0), run("listing", "done", 1, { "dry-run": true })];
  const [idle, paid, live] = [run("idle", "done", 0), run("paid", "refused", 2), run("live", "running", 0)];
  const atHand = (...runs) => runAtHand(runs)?.id;
  expect(atHand(refused, listing)).toBeUndefined();
  expect(atHand(refused, listing, idle)).toBe("idle");
  expect(atHand(refused, listing, idle, paid)).toBe("paid");
  expect(atHand(paid, { ...run("resumed", "stalled", 0), updatedAt: 2 })).toBe("resumed");
  expect(atHand(paid, live)).toBe("live");
});
