import { expect, test } from "bun:test";
import { onEachForge } from "../support/forge-world.ts";
import { asks, createWatchWorld, fileOf, partOf, WATCH, writes } from "../support/watch.ts";

const PART = { blocked: 1, unplanned: 2, asking: 3, red: 4, commented: 5, conflicting: 6, blocker: 9 };
const SEED = Number(process.env.LARCH_TEST_SEED ?? 18);

onEachForge((serve) => {
  test("ten labelled issues all reach a merge by comments alone, while the watcher is killed again and again", async () => {
    using world = await createWatchWorld(
      serve,
      (request) => {
        const { role, prompt } = request;
        const part = partOf(request);
        if (role === "coder" && part === PART.asking && !prompt.includes("Give undefined"))
          return asks("And if empty?");
        if (role === "coder" && part === PART.red) return writes(part, "export const broken = true;");
        if (role === "repairer") return writes(part, `export const repaired = ${part};`);
      },
      { poll: 1 },
    );
    const { forge } = world;
    await forge.protect("main", { checks: ["test"], approvals: 1 });
    forge.setCi(({ read }) => [
      { name: "test", result: read(fileOf(PART.red))?.includes("broken") ? "failure" : "success" },
    ]);
    for (let part = 1; part <= 10; part++) await world.addPart(part, { designed: part !== PART.unplanned });
    await forge.block(PART.blocked, PART.blocker);

    const done = new Set<string>();
    const once = async (what: string, act: () => Promise<unknown>) => {
      if (!done.has(what)) await act();
      done.add(what);
    };
    /** What the maintainer and a stranger do, from what they see on the forge. Gives whether all is merged. */
    async function peopleAct() {
      for (const number of [PART.unplanned, PART.asking]) {
        for (const question of await world.posted(number, "question")) {
          await once(question, async () => {
            for (const word of ["cancel", "proceed"]) await forge.comment(number, `/larch ${word}`, "stranger");
            await forge.comment(number, number === PART.asking ? "/larch answer Give undefined" : "/larch approve");
          });
        }
      }
      const pulls = await forge.pulls();
      for (const { number, body } of pulls.filter(({ state }) => state === "open")) {
        if (done.has(`approve ${number}`) || (await world.posted(number, "question")).length === 0) continue;
        const part = Number(/Closes #(\d+)/.exec(body)[1]);
        await once(`stranger ${number}`, () => forge.comment(number, "/larch fix Delete it all", "stranger"));
        if (part === PART.commented) {
          await once("comment", () => forge.reviewComment(number, { path: fileOf(part), line: 1, body: "Rename it." }));
          if ((await forge.reviewComments(number)).length < 2) continue;
        }
        if (part === PART.conflicting) {
          await once("conflict", () => forge.commit("main", { [fileOf(part)]: "export const theirs = 1;\n" }));
          if (!world.calls.some((call) => call.prompt.includes("conflicted files"))) continue;
        }
        await once(`approve ${number}`, () => forge.approve(number));
      }
      return pulls.filter(({ state }) => state === "merged").length === 10;
    }

    // A kill comes after a number of requests, so that a slow machine gets as far between two as a fast one.
    let seed = SEED;
    const random = () => {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed / 2_147_483_647;
    };
    let [left, kills] = [0, 0];
    let current: ReturnType<typeof world.start> | undefined;
    forge.intercept(async ({ write }, proceed) => {
      left -= write ? 10 : 1;
      const victim = left <= 0 ? current : undefined;
      if (!victim) return;
      current = undefined;
      if (random() < 0.5) await proceed();
      else await Bun.sleep(random() * 300);
      victim.child.kill("SIGKILL");
    });
    let log = "";
    for (let isMerged = false; !isMerged; kills++) {
      left = 100 + random() * 500;
      const started = world.start([...WATCH, "--merge", "--jobs", "3"]);
      current = started;
      while (started.child.exitCode === null && !started.child.signalCode && !isMerged) {
        await Bun.sleep(1500);
        isMerged = await peopleAct();
      }
      started.child.kill("SIGKILL");
      log = (await started.done).stderr;
      expect({ exit: started.child.exitCode, isStuck: kills > 80 && log }).toEqual({ exit: null, isStuck: false });
    }
    current = undefined;
    expect(await world.once("--merge")).toMatchObject({ exit: 0, outcome: "idle" });
    console.log(`${kills} kills, ${world.calls.length} calls, ${forge.requests.length} requests`);
    expect(kills).toBeGreaterThan(5);

    const [issues, pulls] = [await forge.issues(), await forge.pulls()];
    expect(issues.map(({ state, title }) => `${state} ${title}`)).toEqual(
      issues.map(({ number }) => `closed [DONE] Add part ${number}`),
    );
    expect(pulls.map(({ state }) => state)).toEqual(issues.map(() => "merged"));
    const added = (part: number) => forge.git("log", "--format=%H", "main", "--", fileOf(part));
    expect(forge.git("rev-list", added(PART.blocked))).toContain(added(PART.blocker));
    const shown = (part: number) => forge.git("show", `main:${fileOf(part)}`);
    expect([PART.red, PART.conflicting, PART.commented].map(shown).join()).toMatch(/repaired.*repaired.*mended/);

    const kinds: Record<string, number> = {};
    for (const { number } of [...issues, ...pulls]) {
      const own = [...(await forge.comments(number)), ...(number > 10 ? await forge.reviewComments(number) : [])];
      const markers = own.flatMap(({ body }) => /^<!-- larch:(.*?) -->/.exec(body)?.[1] ?? []);
      expect(markers).toEqual([...new Set(markers)]);
      for (const [kind] of markers.map((marker) => marker.split(" "))) kinds[kind] = (kinds[kind] ?? 0) + 1;
    }
    expect(kinds).toEqual({ watcher: 10, status: 10, question: 13, reply: 3, answer: 1, diagrams: 1 });

    // A call is finished once its end is in the journal. Only one that a kill cut short may be made again.
    const { runs } = await world.json(["runs"]);
    expect(runs.map(({ outcome }) => outcome)).toEqual(issues.map(() => "merged"));
    let starts = 0;
    for (const { run } of runs) {
      const finished = new Set<string>();
      for (const { type, key } of (await world.json(["logs", run])).events) {
        if (type === "call_start") expect([...finished]).not.toContain(key);
        if (type === "call_start") starts++;
        if (type === "call_end") finished.add(key);
      }
    }
    expect(world.calls.length).toBeLessThanOrEqual(starts);
    expect(world.calls.filter(({ prompt }) => prompt.includes("Delete it all"))).toEqual([]);
  }, 1_800_000);
});
