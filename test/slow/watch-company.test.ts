// A watcher beside other watchers, a fleet, people who merge by hand, and jobs in CI.
import { describe, expect, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { coded, finding } from "../support/agents.ts";
import { onGitHub } from "../support/forge-world.ts";
import { startPostgres } from "../support/postgres.ts";
import { asks, createWatchWorld, fileOf, partOf, WATCH, writes } from "../support/watch.ts";
import { PROJECT, until } from "../support/world.ts";

const asksFirst = ({ role, prompt }) =>
  role === "coder" && !prompt.includes("You asked") ? asks("Which?") : undefined;

onGitHub((serve) => {
  test("two machines never take one issue, or act twice on one command", async () => {
    using world = await createWatchWorld(serve, asksFirst);
    const { forge } = world;
    const issue = await world.addPart(1);
    await forge.commit("theirs", { "src/theirs.js": "export const a = 1;\n" });
    const pull = await forge.addPull({ branch: "theirs" });
    await forge.comment(pull, "/larch review");
    // Each claim waits until its rival is on its way too.
    const met = new Map<string, PromiseWithResolvers<void>>();
    forge.intercept(async ({ line, body }) => {
      if (
        !/^<!-- larch:(watcher|reply) v1/.test(`${body?.body}`) ||
        (line.includes(`/${issue}/`) && met.size > 1 && /reply/.test(`${body.body}`))
      )
        return;
      if (met.has(line)) met.get(line).resolve();
      await met.getOrInsert(line, Promise.withResolvers()).promise;
    });
    const machines = [world.machine("a"), world.machine("b")];
    const both = () => Promise.all(machines.map((one) => world.json([...WATCH, "--once", "--force"], one)));
    await both();
    await forge.comment(issue, "/larch proceed");
    await both();
    expect(world.roles().sort()).toEqual(["coder", "coder", "reviewer", "reviewer"]);
    const counts = [
      [issue, "watcher"],
      [issue, "question"],
      [issue, "reply"],
      [pull, "reply"],
      [pull, "watcher-end"],
    ];
    expect(await Promise.all(counts.map(async (one) => (await world.posted(...one)).length))).toEqual([1, 1, 1, 1, 1]);
  }, 300_000);

  test("it notices a person's merge and close, and works on while a run waits for CI", async () => {
    using world = await createWatchWorld(serve);
    const { forge } = world;
    for (const part of [1, 2]) await world.addPart(part);
    // With one slot, the second coder can only be called if the first run's wait has freed it.
    forge.setCi(() => [
      { name: "test", result: world.calls.some((call) => partOf(call) === 2) ? "success" : "pending" },
    ]);
    expect((await world.once("--force")).issues.map(({ state }) => state)).toEqual(["waiting", "waiting"]);
    await forge.merge((await world.pullOf(1)).number);
    await forge.editIssue((await world.pullOf(2)).number, { state: "closed" });
    expect(await world.once("--force")).toMatchObject({ merged: 1, usage: { calls: 0 } });
    expect(await forge.issues()).toMatchObject([
      { state: "closed", title: "[DONE] Add part 1" },
      { state: "open", title: "[DESIGNED] Add part 2", labels: [] },
    ]);
    await forge.label(2, "larch");
    await world.once("--force");
    expect(await world.pullOf(2)).toMatchObject({ state: "open" });
  }, 300_000);

  test("a doubt is asked about on the pull request, and a security finding only at the terminal", async () => {
    using world = await createWatchWorld(serve, (request) => {
      const part = /part-(\d)\.js/.exec(request.prompt)?.[1];
      const fault = { file: fileOf(Number(part)), quote: "export const part" };
      const found = part === "1" ? { title: "It is slow" } : { title: "HOLE", body: "HOLE", focus: "security" };
      if (request.role === "reviewer") return { reply: { findings: [finding({ ...fault, ...found })] } };
      if (request.role === "fixer") return { reply: coded({ status: "bailed", summary: "I cannot.", fixes: [] }) };
    });
    const { forge } = world;
    for (const part of [1, 2]) await world.addPart(part);
    const once = () => world.once("--force", "--merge", "--rounds", "1");
    await once();
    const { number } = await world.pullOf(1);
    expect(await world.posted(number, "question")).toEqual([
      expect.stringMatching(/\/larch merge.*OPEN_FINDING.*It is slow/s),
    ]);
    expect(await world.posted(2, "question")).toEqual([expect.stringContaining("A question waits at the terminal")]);
    await forge.comment(2, "/larch resume");
    await forge.comment(number, "/larch resume");
    expect((await once()).merged).toBe(0);
    await forge.merge(number);
    expect((await once()).merged).toBe(1);
    expect((await forge.issues()).map(({ title }) => title)).toEqual([
      "[DONE] Add part 1",
      "[IMPLEMENTING] Add part 2",
    ]);
    expect(JSON.stringify(forge.writes().map(({ body }) => body))).not.toMatch(/HOLE|SECURITY/);
  }, 300_000);

  test("it waits out a quota, and a forge that is down", async () => {
    let refusals = 2;
    using world = await createWatchWorld(serve, ({ role }) =>
      role === "coder" && refusals-- > 0 ? { stdout: "", stderr: "insufficient_quota", exit: 1 } : undefined,
    );
    const issue = await world.addPart(1);
    expect((await world.once("--force", "--merge")).issues).toMatchObject([{ state: "held" }]);
    world.forge.fail(/^GET \/issues$/, { status: 503, times: 12 });
    world.forge.fail(/^POST \/pulls$/, { status: 503, times: 8 });
    world.start([...WATCH, "--force", "--merge"]);
    await until(() => refusals < 0, "the quota");
    await until(async () => (await world.forge.issue(issue)).title.startsWith("[DONE]"), "the merge");
    expect(await world.posted(issue, "question")).toEqual([]);
  }, 300_000);

  test.skipIf(!Bun.which("gpg"))(
    "by the recipe for Actions, a run goes on in a new clone with no readable state",
    async () => {
      using world = await createWatchWorld(serve, (request) =>
        asksFirst(request) ? { ...writes(2, "export const early = 1;"), ...asks("Which?") } : undefined,
      );
      const page = readFileSync(join(PROJECT, "docs", "watch.md"), "utf8");
      const { steps } = Bun.YAML.parse(page.split("```yaml\n")[1].split("```")[0]).jobs.watch;
      const temp = join(world.dir, "runner");
      const job = async (name: string) => {
        const machine = world.machine(name, join(temp, "larch"));
        const env = { ...world.env, ...machine.env, RUNNER_TEMP: temp, STATE_KEY: "a key for this test" };
        const step = (title: string) => {
          const { run } = steps.find(({ name }) => name === title);
          const { exitCode, stderr } = Bun.spawnSync(["bash", "-eo", "pipefail", "-c", run], { cwd: machine.cwd, env });
          expect({ exitCode, said: exitCode && `${stderr}` }).toEqual({ exitCode: 0, said: 0 });
        };
        step("Open the state");
        const result = await world.json([...WATCH, "--once", "--force", "--merge"], machine);
        step("Seal the state");
        for (const folder of [machine.cwd, machine.env.LARCH_HOME]) rmSync(folder, { recursive: true });
        return result;
      };
      mkdirSync(temp);
      const issue = await world.addPart(1);
      await job("first");
      expect(readFileSync(join(temp, "state.gpg"), "latin1")).not.toMatch(/SQLite|Which/);
      await world.forge.comment(issue, "/larch proceed");
      expect(await job("second")).toMatchObject({ merged: 1 });
      expect(world.forge.git("show", `main:${fileOf(2)}`)).toBe("export const early = 1;");
      expect(world.roles()).toEqual(["coder", "coder", "reviewer"]);
    },
    300_000,
  );

  describe("with a queue", () => {
    test("it feeds the fleet, and passes on answers and approvals", async () => {
      await using postgres = await startPostgres();
      using world = await createWatchWorld(serve, asksFirst);
      const { forge } = world;
      world.env.LARCH_QUEUE_URL = (await postgres.createDatabase()).url;
      await forge.protect("main", { checks: ["test"], approvals: 1 });
      const issue = await world.addPart(1);
      const worker = world.machine("worker");
      const round = async () => {
        const result = await world.once("--force", "--merge");
        await world.json(["worker", "--until-empty"], worker);
        return result;
      };
      expect((await round()).issues).toMatchObject([{ state: "running", detail: "in the fleet's queue" }]);
      await round();
      await forge.comment(issue, "/larch proceed");
      await round();
      await forge.approve((await world.pullOf(issue)).number);
      await round();
      expect(await round()).toMatchObject({ merged: 1 });
      expect(world.calls.map(({ cwd }) => cwd.startsWith(worker.env.LARCH_HOME))).toEqual([true, true, true]);
    }, 300_000);
  });
});
