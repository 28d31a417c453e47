import { expect, test } from "bun:test";
import { QUICK, scriptDesign } from "../design/support.ts";
import { forgeOf } from "../forge/open.ts";
import { coded, finding } from "../support/agents.ts";
import { createForgeWorld, onGitea } from "../support/forge-world.ts";
import { registerRunner } from "../support/gitea/runner.ts";
import { planBlock } from "../support/github.ts";
import { APP, value } from "../support/github-world.ts";
import { killAfterEachWrite } from "../support/intercept.ts";
import { startPostgres } from "../support/postgres.ts";
import { createWorld } from "../support/world.ts";

const LONG = 600_000;
const WORKFLOW =
  "name: CI\non: [pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make\n";

onGitea((serve) => {
  test("a pull request is reviewed, addressed, freed of its conflict and merged, and the one on top of it stays", async () => {
    const moves = {
      reviewer: () => ({ reply: { findings: world.calls.some(({ role }) => role === "fixer") ? [] : [finding()] } }),
      fixer: () => ({ write: { "note.txt": "Why.\n" }, reply: coded({ summary: "T1 (changed): See the note." }) }),
      repairer: () => ({ write: { [APP]: value(5) } }),
    };
    using world = await createForgeWorld(serve, ({ role }) => moves[role]?.());
    const { forge } = world;
    await forge.commit("topic", { [APP]: value(2) });
    await forge.addPull({ branch: "topic" });
    expect(await world.json(["review", "--pr", "1", "--comment", ...QUICK])).toMatchObject({ exit: 0, posted: 1 });
    await forge.reviewComment(1, { path: APP, line: 1, body: "IGNORED" }, "stranger");
    await forge.reviewComment(1, { path: APP, line: 1, body: "At least say why." });
    await forge.commit("main", { [APP]: value(3) });
    await forge.api("/branches", { new_branch_name: "stacked", old_ref_name: "main" });
    await forge.addPull({ branch: "stacked", base: "topic" });

    const result = await world.json(["ship", "--pr", "1", "--address", "--resolve", "--merge"]);
    expect(result).toMatchObject({ exit: 0, outcome: "merged", addressed: 1 });
    const { prompt } = world.calls.find(({ role }) => role === "fixer");
    expect([/The value is wrong.*At least say why/s.test(prompt), prompt.includes("IGNORED")]).toEqual([true, false]);
    expect((await forge.reviewComments(1)).at(-1)).toMatchObject({
      line: 1,
      body: expect.stringContaining("See the note."),
    });
    expect(forge.git("show", `main:${APP}`, "main:note.txt")).toBe(`${value(5)}Why.`);
    expect((await forge.pulls())[1]).toMatchObject({ state: "open", base: "topic" });
  });

  test(
    "killed after each write, from the design to the merge, a run repeats no call and no write",
    async () => {
      using world = createWorld();
      const forge = await serve(world);
      const moves = { coder: { write: { [APP]: value(2) } }, repairer: { write: { [APP]: value(4) } } };
      const reviewer = ({ prompt }) => ({
        findings: prompt.includes("+export const a = 2") ? [finding({ scope: "out", severity: "minor" })] : [],
      });
      const calls = scriptDesign(world, { reviewer }, undefined, ({ role }) => moves[role]);
      forge.setCi(({ read }) => [{ name: "test", result: read(APP).includes("2") ? "failure" : "success" }]);
      await forge.protect("main", { checks: ["test"] });
      await forge.addIssue({ title: "Raise the value", as: "stranger" });

      const args = ["implement", "1", "--design", "--skip-approve", "--merge", ...QUICK];
      const { result, kills } = await killAfterEachWrite(world, forge, args);
      expect(result).toMatchObject({ exit: 0, outcome: "merged" });
      for (const write of [
        /POST .*comments/,
        /PATCH \/issues\/1/,
        /POST \/issues$/,
        /POST \/pulls$/,
        /receive-pack/,
        /POST .*merge/,
      ]) {
        expect(kills).toContainEqual(expect.stringMatching(write));
      }
      expect(["drafter", "auditor", "coder", "repairer"].map((role) => calls.of(role).length)).toEqual([1, 1, 1, 1]);
      expect((await forge.issues()).map(({ title }) => title)).toEqual([
        "[DONE] Raise the value",
        "The value is wrong",
      ]);
      const markers = (await forge.comments(1)).map(({ body }) => body.split(" ")[1]);
      expect(markers.sort()).toEqual(["larch:diagrams", "larch:plan-digest", "larch:status"]);
      expect([(await forge.pulls()).length, forge.git("branch"), world.git("branch")]).toEqual([1, "* main", "* main"]);
      expect(forge.git("log", "--format=%s", "main")).toBe("Make the change (#3)\nStart");
    },
    LONG,
  );

  test(
    "killed after each write, a review and its answers are posted once, and nobody's unfinished review is published",
    async () => {
      const moves = {
        reviewer: { reply: { findings: [finding()] } },
        fixer: { write: { [APP]: "" }, reply: coded({ summary: "T1: It is gone." }) },
      };
      using world = await createForgeWorld(serve, ({ role }) => moves[role]);
      const { forge } = world;
      await forge.commit("topic", { [APP]: value(2) });
      await forge.addPull({ branch: "topic" });
      const draft = { body: "Unsure", comments: [{ path: APP, new_position: 1, body: "Private doubts" }] };
      const { id } = await forge.api("/pulls/1/reviews", draft, "larch-user");
      const review = ["review", "--pr", "1", "--comment", ...QUICK];
      expect((await world.json(review)).message).toContain("has begun a review");
      await forge.api(`/pulls/1/reviews/${id}`, undefined, "larch-user", "DELETE");

      expect((await world.killAfterEachWrite(review)).result).toMatchObject({ exit: 0 });
      expect((await world.killAfterEachWrite(["ship", "--pr", "1", "--address"])).result).toMatchObject({
        addressed: 1,
      });
      expect(await world.json(["ship", "--pr", "1", "--address"])).toMatchObject({ addressed: 0 });
      expect((await forge.reviewComments(1)).map(({ body }) => body.split(" ")[1])).toEqual([
        "larch:note",
        "larch:answer",
      ]);
    },
    LONG,
  );

  test(
    "a failed job of Actions gives the repairer its log, a rule can demand the newest base, and only --admin passes one",
    async () => {
      const files = { ".gitea/workflows/ci.yml": WORKFLOW };
      using world = await createForgeWorld(
        serve,
        ({ role }) => (role === "repairer" ? { write: { [APP]: value(4) } } : undefined),
        { files },
      );
      const { forge } = world;
      const work = await registerRunner(forge);
      forge.setCi(() => []);
      forge.intercept(async ({ line }) => {
        if (/status$/.test(line))
          await work((sha) => ({ passed: forge.git("show", `${sha}:${APP}`).includes("4"), log: "expected 4" }));
      });
      await forge.protect("main", { checks: ["CI / test (pull_request)"], upToDate: true });
      world.branchOut();
      // One more than the rebases that larch makes unasked.
      let landed = 0;
      forge.intercept(async ({ line }) => {
        if (!/POST .*merge/.test(line) || landed === 4) return;
        await forge.commit("main", { [`landed-${++landed}.txt`]: "x\n" });
        await Bun.sleep(3000);
      });
      expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 0, outcome: "merged" });
      expect(world.calls[0].prompt).toMatch(/\.gitea\/workflows\/.*=== CI \/ test \(pull_request\) ===\nexpected 4/s);
      const opened = await forgeOf(world);
      const { head } = await opened.pulls.get(1);
      expect(await opened.checks.on(head.commit)).toMatchObject([{ kind: "job", state: "passed" }]);
      // The run read the public page. An owner's token also finds the log of a private repository.
      await forge.api("", { private: true }, "root", "PATCH");
      const owner = await forgeOf(world, { env: { GITEA_TOKEN: forge.server.tokens.root } });
      const [job] = await owner.checks.on(head.commit);
      expect([await owner.checks.trimmedLog(job), await opened.checks.log(job)]).toEqual(["expected 4\n", job.summary]);
      expect(forge.git("rev-parse", `${head.commit}~2`)).toBe(forge.git("rev-parse", "main^"));

      await forge.api("/branch_protections/main", { required_approvals: 1 }, "root", "PATCH");
      world.commit({ [APP]: value(4), "urgent.txt": "now\n" });
      world.git("branch", "-m", "urgent");
      expect(await world.json(["ship", "--draft"])).toMatchObject({ outcome: "opened" });
      expect(await world.json(["ship", "--merge", "--admin"])).toMatchObject({ error_code: "PULL_REQUEST_DRAFT" });
      await forge.editIssue(2, { title: "Ready" });
      expect(await world.json(["resume"])).toMatchObject({ outcome: "merged" });
    },
    LONG,
  );

  test(
    "a fleet takes issues in the order of their dependencies, with a token that may only write",
    async () => {
      await using postgres = await startPostgres();
      using world = await createForgeWorld(serve, ({ role, prompt }) =>
        role === "coder" ? { write: { [/part-\d\.js/.exec(prompt)[0]]: "export {};\n" } } : undefined,
      );
      const { forge } = world;
      await forge.api("/collaborators/larch-user", { permission: "write" }, "root", "PUT");
      const database = await postgres.createDatabase();
      world.env.LARCH_QUEUE_URL = database.url;
      world.configure("[queue]\npoll_seconds = 0.1");
      for (const part of [1, 2])
        await world.addDesigned({ body: planBlock(`### NEW: part-${part}.js\n\nAdd it.\n\ndiff_lines: 1`) });
      await forge.block(1, 2);

      expect(await world.json(["queue", "add", "1", "2", "--merge", ...QUICK])).toMatchObject({ outcome: "queued" });
      expect(await world.json(["worker", "--until-empty"])).toMatchObject({ exit: 0 });
      expect((await forge.pulls()).map(({ branch, state }) => `${branch[6]} ${state}`)).toEqual([
        "2 merged",
        "1 merged",
      ]);
      expect(await database.query("SELECT DISTINCT repository FROM larch.runs")).toEqual([
        { repository: `${forge.server.host}/${forge.slug}` },
      ]);
      // Gitea tells such a token no more of an organisation's people than that they are members.
      const { trusts, hasWriteAccess } = await forgeOf(world);
      const told = [trusts("maintainer"), hasWriteAccess("maintainer"), trusts("stranger")];
      expect(await Promise.all(told)).toEqual([true, false, false]);
    },
    LONG,
  );

  test(
    "--forked opens the pull request on the parent, also after that has been renamed",
    async () => {
      using world = await createForgeWorld(serve);
      const { forge } = world;
      const fork = await forge.api("/forks", {}, "stranger");
      world.git("remote", "set-url", "origin", fork.clone_url);
      world.env.GITEA_TOKEN = forge.server.tokens.stranger;
      forge.setCi(() => []);
      await world.addDesigned();
      expect(await world.implement("1", "--forked")).toMatchObject({ exit: 0, outcome: "opened" });
      expect(await forge.api("/pulls/2")).toMatchObject({ head: { repo: { full_name: fork.full_name } } });

      const { full_name } = await forge.api("", { name: `${fork.name}-moved` }, "root", "PATCH");
      const moved = (await forgeOf(world)).at(forge.slug);
      await moved.comments.once(1, "note v1", "It is written, and not only read.");
      expect(await forge.server.api(`/repos/${full_name}/issues/1/comments`)).toHaveLength(1);
      expect(await moved.pulls.from(fork.full_name, (await moved.pulls.get(2)).head.branch)).toHaveLength(1);
    },
    LONG,
  );
});
