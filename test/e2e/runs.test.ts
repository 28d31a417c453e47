import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { coded, scriptAgents } from "../support/agents.ts";
import { BINARY, createWorld, until } from "../support/world.ts";

const IMPLEMENT = ["implement", "Raise it", "--panel", "quick"];
const EDIT = { write: { "src/app.js": "export const a = 2;\n" } };

/** The coder edits a file, and then waits for the test. */
function holdCoder(world) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const calls = scriptAgents(world, async ({ role, results }) => {
    if (role !== "coder") return undefined;
    if (calls.length > 1) return EDIT;
    if (results.length === 0) return { shell: "echo half > half-done", again: true };
    reached.resolve();
    await released.promise;
    return EDIT;
  });
  return { calls, reached: reached.promise, release: released.resolve };
}

function startOnTerminal(world, args, onText) {
  const child = Bun.spawn([BINARY, ...args], {
    cwd: world.repo,
    env: { ...world.env, TERM: "xterm" },
    terminal: { cols: 120, rows: 30, data: (_, bytes) => void onText(Buffer.from(bytes).toString()) },
  });
  world.onDispose(() => child.kill("SIGKILL"));
  return child;
}

test("a live run can be watched and paused from another terminal, and resumed by only one", async () => {
  using world = createWorld();
  const envelopes = join(world.dir, "envelopes");
  const { calls, reached, release } = holdCoder(world);
  world.configure(`notify = "cat >> ${envelopes}"`);
  const { done } = world.start([...IMPLEMENT, "--json"]);
  await reached;

  const status = await world.json(["status"]);
  expect(status).toMatchObject({
    state: "running",
    step: "code/coder",
    agents: [{ role: "coder", vendor: "scripted" }],
  });
  expect((await world.json(["runs"])).runs).toMatchObject([
    { run: status.run, command: "implement", state: "running" },
  ]);
  expect(await world.json(["resume", status.run])).toMatchObject({ exit: 3, error_code: "RUN_BUSY" });
  const following = world.larch(["logs", status.run, "-f"]);
  expect(await world.json(["review"])).toMatchObject({ outcome: "empty" });
  expect(await world.json(["pause"])).toMatchObject({ ok: true, run: status.run });
  release();

  const { exit, stdout } = await done;
  expect({ exit, ...JSON.parse(stdout) }).toMatchObject({ exit: 4, outcome: "waiting", error_code: "PAUSED" });
  expect((await following).stdout).toMatch(/Writing the change: scripted started[\s\S]*scripted finished[\s\S]*paused/);
  expect(await world.json(["status", status.run])).toMatchObject({ state: "paused", agents: [], usage: { usd: 0.01 } });

  await Promise.all([world.json(["resume", status.run]), world.json(["resume", status.run])]);
  expect(calls.map(({ role }) => role)).toEqual(["coder", "reviewer"]);
  const outcomes = readFileSync(envelopes, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).outcome);
  expect(outcomes).toEqual(["empty", "waiting", "committed"]);
});

test.each(["SIGINT", "SIGKILL"])(
  "after %s a writer starts from its checkpoint, and what it had written is kept",
  async (signal) => {
    using world = createWorld();
    const { reached } = holdCoder(world);
    const { child, done } = world.start(IMPLEMENT);
    await reached;
    child.kill(signal);
    const { exit, stderr } = await done;
    const { run, state } = await world.json(["status"]);
    expect(state).toBe("interrupted");
    if (signal === "SIGINT")
      expect({ exit, stderr }).toEqual({ exit: 130, stderr: expect.stringContaining(`larch resume ${run}`) });

    const result = await world.json(["resume"], { cwd: world.home });
    expect(world.git("diff", "--name-only", "main", result.branch)).toBe("src/app.js");
    const kept = world.git("for-each-ref", "--format=%(refname)", `refs/larch/runs/${run}/interrupted`);
    expect(world.git("show", `${kept}:half-done`)).toBe("half");
  },
);

test("a terminal shows a live line for each agent, and asks a gate's question", async () => {
  using world = createWorld();
  let screen = "";
  const calls = scriptAgents(world, async ({ role }) => {
    if (role !== "coder") return undefined;
    if (calls.length > 1) return EDIT;
    await until(() => /▸ Writing the change: scripted, \d+s · \$0\.00/.test(screen), "the live line");
    return { reply: coded({ status: "needs_answers", questions: ["Which \x1b]0;evil\x07one?"] }) };
  });
  const child = startOnTerminal(world, IMPLEMENT, (text) => {
    screen += text;
  });
  await until(() => screen.includes("cancel"), "the gate");
  child.terminal.write("\r");
  await until(() => screen.includes("In your words"), "the note");
  child.terminal.write("The second\r");
  expect(await child.exited).toBe(0);
  expect(calls[1].prompt).toContain("The second");
  expect(screen).not.toContain("evil");
});

test("another run's progress waits for an open prompt, and Ctrl-C there stops both", async () => {
  using world = createWorld();
  let screen = "";
  const calls = scriptAgents(world, async ({ role, prompt }) => {
    if (prompt.includes("Ask first")) return { reply: coded({ status: "needs_answers", questions: ["Which?"] }) };
    await until(() => screen.includes("cancel"), "the gate");
    return role === "coder" ? EDIT : new Promise(() => {});
  });
  const child = startOnTerminal(world, [...IMPLEMENT, "Ask first", "--jobs", "2"], (text) => {
    screen += text;
  });
  await until(() => calls.some(({ role }) => role === "reviewer"), "the other run's review");
  expect(screen).not.toContain("No checks were found");
  child.terminal.write("\x03");
  expect(await child.exited).toBe(130);
  await until(() => /No checks were found.*0 of 2 runs finished/s.test(screen), "the held lines");
});

test("a run whose repository has moved goes on there with --here", async () => {
  using world = createWorld();
  scriptAgents(world, ({ role }) => (role === "coder" ? EDIT : undefined));
  const { run } = await world.json([...IMPLEMENT, "--budget", "0.01"]);
  const cwd = join(world.home, "moved");
  Bun.spawnSync(["mv", world.repo, cwd]);
  expect(await world.json(["resume", run, "--budget", "1"], { cwd })).toMatchObject({ error_code: "FOLDER_GONE" });
  expect(await world.json(["resume", run, "--budget", "1", "--here"], { cwd })).toMatchObject({ outcome: "committed" });
  expect(existsSync(world.repo)).toBe(false);
});
