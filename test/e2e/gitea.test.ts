import { expect, test } from "bun:test";
import { QUICK, scriptDesign } from "../design/support.ts";
import { coded } from "../support/agents.ts";
import { createForgeWorld, onGitea } from "../support/forge-world.ts";
import { APP, PLANTED_KEY, value } from "../support/github-world.ts";
import { createWorld } from "../support/world.ts";

onGitea((serve) => {
  test("an issue is designed, implemented, repaired, held for its approval and merged", async () => {
    using world = createWorld({ [APP]: value(1), ".gitea/pull_request_template.md": "- [ ] Docs\n" });
    const forge = await serve(world);
    const moves = {
      coder: { write: { [APP]: value(2) }, reply: coded({ summary: `For @maintainer, with ${PLANTED_KEY}.` }) },
      repairer: { write: { [APP]: value(4) } },
    };
    const calls = scriptDesign(world, {}, undefined, ({ role }) => moves[role]);
    await forge.protect("main", { checks: ["ci/*"], approvals: 1 });
    forge.setCi(({ read }) => [
      { name: "ci/unit/test", result: read(APP) === value(2).trim() ? "failure" : "success", log: "expected 4" },
    ]);
    await forge.addIssue({ title: "[Feature]: No way to get more", body: "It is too low.", as: "stranger" });
    const url = `${forge.server.url}/${forge.slug}/issues/1`;

    expect(await world.json(["design", url, "--skip-approve", ...QUICK])).toMatchObject({ outcome: "designed" });
    const parked = await world.json(["implement", "1", "--merge", ...QUICK]);
    expect(parked).toMatchObject({ exit: 4, error_code: "APPROVAL_REQUIRED" });
    expect(calls.of("repairer")).toMatchObject([{ prompt: expect.stringContaining("expected 4") }]);
    await forge.approve(2);
    expect(await world.json(["resume"])).toMatchObject({ exit: 0, outcome: "merged", commit: forge.tip("main") });

    expect(await forge.issue(1)).toMatchObject({ title: "[DONE] [Feature]: No way to get more", state: "closed" });
    const [pull] = await forge.pulls();
    expect(pull).toMatchObject({ state: "merged", body: expect.stringMatching(/Closes #1.*- \[ \] Docs$/s) });
    expect(pull.body).not.toMatch(new RegExp(`${PLANTED_KEY}|@maintainer`));
    expect(forge.git("log", "--format=%s", "main")).toBe("Make the change (#2)\nStart");
    expect([forge.git("show", `main:${APP}`), forge.git("branch")]).toEqual([value(4).trim(), "* main"]);
    expect(world.read(".git/config") + JSON.stringify(calls)).not.toContain(world.env.GITEA_TOKEN);
  });

  test("issue, block-issue and deps keep the backlog, and a blocked issue is not taken", async () => {
    const changes = { add: [{ issue: 3, blocked_by: 1, reason: "It builds on it." }], rewrite: [], close: [] };
    const reply = { ...changes, remove: [{ issue: 2, blocked_by: 1, reason: "Unrelated." }] };
    using world = await createForgeWorld(serve, ({ schema }) =>
      "rewrite" in schema.properties ? { reply } : undefined,
    );
    const { forge } = world;
    await forge.addIssue({ title: "Parser", labels: ["bug"] });
    const filed = await world.json(["issue", "Check the types", "--label", "bug", "--blocked-by-issue", "1"]);
    expect(filed).toMatchObject({ exit: 0, issues: [{ number: 2, status: "created" }] });
    expect((await forge.issue(2)).labels).toEqual(["bug"]);
    expect(await world.json(["block-issue", "1", "2"])).toMatchObject({
      exit: 3,
      message: expect.stringContaining("cycle"),
    });
    await world.addDesigned();

    expect(await world.json(["deps"])).toMatchObject({ exit: 4, gate: { question: "Make 2 changes?" } });
    expect(await world.json(["resume", "--answer", "approve"])).toMatchObject({ exit: 0, skipped: [] });
    expect((await forge.api("/issues/1/blocks")).map(({ number }) => number)).toEqual([3]);
    expect(await world.implement("3")).toMatchObject({ exit: 3, error_code: "ISSUE_BLOCKED" });
    expect(
      await world.json(["implement", "3"], { env: { GITEA_TOKEN: undefined, GH_TOKEN: "for-github" } }),
    ).toMatchObject({
      error_code: "NO_FORGE_TOKEN",
      hint: "Set GITEA_TOKEN or FORGEJO_TOKEN.",
    });
  });
});
