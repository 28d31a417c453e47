import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { coded, finding } from "../support/agents.ts";
import { createFleet } from "../support/fleet.ts";
import { APP, createGitHubWorld, value } from "../support/github-world.ts";
import { startPostgres } from "../support/postgres.ts";

/** Makes the stored run look as if a release with other revisions of these parts had written it. */
function shiftRevisions(world, by, names) {
  using db = new Database(join(world.larchHome, "larch.db"));
  db.run(
    `UPDATE steps SET step = json_set(step, '$.value.revision', (step ->> '$.value.revision') + ?)
     WHERE key LIKE '%@part' AND step ->> '$.value.name' IN (SELECT value FROM json_each(?))`,
    [by, JSON.stringify(names)],
  );
}

/** Its pull request is open, with a repair of CI pushed, and CI stays red until `isGreen` is set. */
async function stallOnCi() {
  const world = createGitHubWorld(({ role, cwd }) => {
    if (role !== "repairer") return undefined;
    const isFirst = !Bun.file(join(cwd, "repair.txt")).size;
    return isFirst ? { write: { "repair.txt": "mended\n" } } : { reply: coded({ summary: "No idea." }) };
  });
  const state = { isGreen: false };
  const base = world.github.tip("main");
  world.github.ci = ({ sha }) => [{ name: "test", result: state.isGreen || sha === base ? "success" : "failure" }];
  const stalled = await world.implement("1");
  expect(stalled).toMatchObject({ error_code: "CI_FAILED" });
  state.isGreen = true;
  world.calls.length = 0;
  return Object.assign(world, { stalled });
}

test("after an upgrade that changed every part, a run keeps its commits and its pull request", async () => {
  using world = await stallOnCi();
  const { github, stalled } = world;
  const [comments, tip] = [github.commentsOn(1).length, github.tip(stalled.branch)];
  shiftRevisions(world, 1, ["panel"]);
  expect(await world.json(["resume"])).toMatchObject({ exit: 3, error_code: "RUN_INCOMPATIBLE" });
  shiftRevisions(world, -1, ["panel"]);
  shiftRevisions(world, -1, ["implement", "review", "ship", "change", "verify", "panel"]);

  const result = await world.json(["resume"]);

  expect(result).toMatchObject({ outcome: "opened", commit: tip, pull_request: stalled.pull_request });
  expect(result.stderr).toContain("`implement` has changed since this run began");
  expect(result.stderr).not.toContain("Someone else");
  expect(world.roles()).toEqual(["reviewer"]);
  expect(result.usage.calls).toBe(stalled.usage.calls + 1);
  expect([github.pulls().length, github.commentsOn(1).length]).toEqual([1, comments]);
});

test("an upgrade that changed only the panel does again the one that was under way, and no finished one", async () => {
  using world = createGitHubWorld(({ role, prompt }) => {
    if (role === "fixer") return { write: { [APP]: value(3) } };
    if (role === "reviewer") return { reply: { findings: [finding(prompt.includes(`+${value(3)}`) ? nit : {})] } };
  });
  const nit = { title: "A name is short", severity: "nit", scope: "out" };
  expect(await world.implement("Raise it", "--budget", "0.05")).toMatchObject({ error_code: "BUDGET_EXCEEDED" });
  expect(world.roles()).toEqual(["coder", "reviewer", "voter", "fixer", "reviewer"]);
  shiftRevisions(world, -1, ["panel"]);

  const result = await world.json(["resume", "--budget", "1"]);

  expect(result).toMatchObject({ outcome: "committed" });
  expect(world.roles().slice(5, 7)).toEqual(["reviewer", "voter"]);
  expect(world.calls[5].prompt).toContain(`+${value(3)}`);
});

test("a worker hands a newer run back to the queue, whether that has begun or not", async () => {
  await using postgres = await startPostgres();
  using world = await createFleet(postgres, ({ role, prompt }) =>
    role === "coder" && !prompt.includes("You asked")
      ? { reply: coded({ status: "needs_answers", questions: ["Why?"] }) }
      : undefined,
  );
  const { query } = world.database;
  world.addIssue();
  await world.add("1");
  const machine = world.machine("a");
  const refused = { exit: 2, error_code: "RUN_INCOMPATIBLE", hint: expect.stringContaining("larch upgrade") };
  const raiseFormat = (by) =>
    query(
      "UPDATE larch.runs SET record = record::jsonb || jsonb_build_object('format', (record::jsonb ->> 'format')::int + $1)",
      [by],
    );

  await raiseFormat(1);
  expect(await machine.work()).toMatchObject(refused);
  expect([await world.list(), world.calls]).toMatchObject([[{ state: "queued" }], []]);
  await raiseFormat(-1);
  const [{ run }] = (await machine.work()).runs;
  await world.json(["resume", run, "--answer", "proceed"]);

  await query(
    "UPDATE larch.steps SET step = jsonb_set(step::jsonb, '{value,revision}', '99') WHERE key = 'code/@part'",
  );
  expect(await machine.work()).toMatchObject(refused);
  expect(await world.list()).toMatchObject([{ state: "queued" }]);
  await query("UPDATE larch.steps SET step = jsonb_set(step::jsonb, '{value,revision}', '0') WHERE key = 'code/@part'");
  expect((await machine.work()).runs).toMatchObject([{ outcome: "opened" }]);
  expect(world.calls.filter(({ role }) => role === "coder")).toHaveLength(2);
});
