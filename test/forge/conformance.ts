// What every adapter must do, seen through the `Forge` that skills get. `serve` gives a world a repository on it.
import { expect, test } from "bun:test";
import { hasPassedCi, isForgeFault } from "larch/plugin";
import type { Serve } from "../support/forge-world.ts";
import { createWorld, until } from "../support/world.ts";
import { forgeOf } from "./open.ts";

const failure = (promise) =>
  promise.then(
    () => expect.unreachable("it succeeded"),
    (error) => error,
  );
const numbers = (items) => items.map(({ number }) => number);
const LATER = new Date(Date.now() + 86_400_000);

export function conform(serve: Serve, adapters = []) {
  async function setUp() {
    const world = createWorld();
    const stage = await serve(world);
    return Object.assign(world, { stage, forge: await forgeOf(world, { adapters }) });
  }

  test("issues: filed once, edited in place, labelled, listed past one page, and closed", async () => {
    using world = await setUp();
    const { stage, forge } = world;
    const { issues } = forge;
    const own = "Ask @octocat.\r\nKeep this é";
    const first = await stage.addIssue({ title: "[designing] Tidy up", body: own, as: "stranger" });
    stage.loseReply(/^POST \/issues$/);
    const draft = { key: "k", title: "Tell @octocat", body: "Fixes #1, closes !1", labels: ["new label"] };
    const [filed, again] = [await issues.create(draft), await issues.create(draft)];
    expect([again.number, (await stage.issues()).length]).toEqual([filed.number, 2]);
    expect(await issues.get(filed.number)).toMatchObject({
      slug: stage.slug,
      title: "Tell @\u200Boctocat",
      body: expect.stringContaining("Fixes issue #1, closes issue !1"),
      author: await forge.account(),
      labels: ["new label"],
      isPull: false,
    });

    await issues.setBlock(first, "plan", "The plan.");
    await issues.setPrefix(first, "DESIGNED");
    await issues.addLabels(first, ["a/b c", "new label"]);
    for (const _ of [1, 2]) await issues.removeLabel(first, "a/b c");
    expect(await stage.issue(first)).toMatchObject({
      title: "[DESIGNED] Tidy up",
      body: expect.stringMatching(new RegExp(`^${own}\n\n.*The plan`, "s")),
      labels: ["new label"],
    });
    expect(await issues.labels()).toContain("new label");
    expect(await issues.hasTrustedBody(await issues.get(first))).toBe(true);
    await stage.editIssue(first, { body: (await stage.issue(first)).body.replace("The", "My") }, "stranger");
    expect(await issues.hasTrustedBody(await issues.get(first))).toBe(false);

    for (let count = 0; count < 100; count++) await stage.addIssue();
    for (const _ of [1, 2]) await issues.close(filed.number, "not_planned");
    const open = numbers(await issues.list());
    expect([open.length, open[0], open]).toEqual([101, first, open.toSorted((a, b) => a - b)]);
    expect(numbers(await issues.list({ state: "all", labels: ["new label"] }))).toEqual([first, filed.number]);
    expect(await issues.list({ state: "closed" })).toMatchObject([{ closedAt: expect.any(String) }]);
    expect([await issues.list({ labels: ["unheard of"] }), await issues.list({ since: LATER })]).toEqual([[], []]);
    expect(isForgeFault(await failure(issues.get(9999)), "not_found")).toBe(true);
  });

  test("people: whose markers count, who may write, and who did what when", async () => {
    using world = await setUp();
    const { stage, forge } = world;
    const { issues, comments } = forge;
    const began = new Date();
    const number = await stage.addIssue({ as: "stranger" });
    const command = await stage.comment(number, "<!-- larch:a -->\nMine.");
    const forged = await stage.comment(number, "<!-- larch:status v1 -->\nForged.", "stranger");
    stage.loseReply(/^POST .*comments$/);
    const mine = await comments.upsert(number, "status v1", "First");
    await stage.label(number, "larch");
    await stage.unlabel(number, "larch", "larch-user");
    // A forge's times count whole seconds.
    await Bun.sleep(1100);
    await comments.upsert(number, "status v1", "Second");
    await stage.editComment(forged, "<!-- larch:status v1 -->\nEdited.", "stranger");
    expect(await comments.list(number)).toMatchObject([
      { id: command, author: "maintainer", marker: "a", text: "Mine.", edited: false },
      { id: forged, author: "stranger", marker: undefined, text: "Edited.", edited: true },
      { id: mine.id, marker: "status v1", text: "Second" },
    ]);
    expect(numbers(await comments.since(began))).toEqual([number, number, number]);
    expect([await comments.since(LATER), await forge.pulls.comments.since(began)]).toEqual([[], []]);
    for (const _ of [1, 2]) await comments.remove(mine.id);
    expect(await stage.comments(number)).toHaveLength(2);

    const logins = ["larch-user", "maintainer", "stranger", "nobody"];
    expect(await Promise.all(logins.map(forge.hasWriteAccess))).toEqual([true, true, false, false]);
    expect(await Promise.all(logins.map(forge.trusts))).toEqual([true, true, false, false]);

    for (const _ of [1, 2]) expect(await comments.react(command, "eyes")).toBe(forge.can("reactions"));
    if (forge.can("reactions")) expect(await stage.reactions(command)).toEqual(["eyes"]);
    await stage.editIssue(number, { title: "Renamed", body: "Rewritten" }, "stranger");
    const edit = [{ by: "stranger", at: expect.any(String) }];
    expect(await issues.edits(number, "body")).toEqual(forge.can("body_edits") ? edit : undefined);
    if (!forge.can("label_events")) return;
    expect(await issues.edits(number, "title")).toEqual(edit);
    expect(await issues.labelEvents(number)).toMatchObject([
      { label: "larch", action: "added", by: "maintainer" },
      { label: "larch", action: "removed", by: "larch-user" },
    ]);
  });

  test("blockers: native ones where it has them, and those in prose", async () => {
    using world = await setUp();
    const { stage, forge } = world;
    const { issues } = forge;
    const [native, named] = [await stage.addIssue(), await stage.addIssue()];
    const number = await stage.addIssue({ body: `Blocked by ${(await issues.get(named)).url}.` });
    const blockers = async () => numbers(await issues.openBlockers(await issues.get(number)));
    if (forge.can("dependencies")) {
      const blocker = await issues.get(native);
      stage.loseReply(/^POST .*dependencies/);
      for (const _ of [1, 2]) await issues.addBlocker(number, blocker);
      expect(await blockers()).toEqual([native, named]);
      expect(numbers(await issues.dependencies(native, "blocking"))).toEqual([number]);
      for (const _ of [1, 2]) await issues.removeBlocker(number, { id: blocker.id });
    }
    expect(await blockers()).toEqual([named]);
  });

  test("a pull request: opened once, checked, reviewed, held by its rules, and merged at one commit", async () => {
    using world = await setUp();
    const { stage, forge } = world;
    const { pulls, checks, reviews, remote, slug } = forge;
    const [began, issue, branch] = [new Date(), await stage.addIssue(), "larch/a#b"];
    const commit = world.commit({ "a b.txt": "one\ntwo\n" });
    for (const _ of [1, 2]) expect(await remote.push(`refs/heads/${branch}`, commit, null)).toBe(true);
    expect(await forge.info()).toMatchObject({ slug, defaultBranch: "main", canPush: true });
    expect(await forge.rules("main")).toMatchObject({ protected: false, requiredChecks: [], mergeQueue: false });

    stage.loseReply(/^POST \/pulls$/);
    const request = { headSlug: slug, branch, base: "main", title: "Title", closes: issue, template: "- [ ] Docs" };
    const { number } = await pulls.publish({ ...request, body: "First" });
    await pulls.edit(number, { title: "feat: title", description: "- [x] Docs" });
    await pulls.publish({ ...request, body: "Second" });
    expect(await stage.pulls()).toMatchObject([
      { title: "feat: title", body: expect.stringMatching(/Closes #\d+\n\nSecond\n.*-->\n\n- \[x\] Docs$/s) },
    ]);
    const pull = await pulls.get(number);
    expect(pull).toMatchObject({
      state: "open",
      draft: false,
      head: { branch, commit, slug },
      base: { branch: "main" },
    });
    expect(await pulls.fetchHead(pull)).toBe(commit);
    const lists = [
      pulls.from(slug, branch),
      pulls.into("main"),
      pulls.since(began),
      pulls.into(branch),
      pulls.since(LATER),
    ];
    expect((await Promise.all(lists)).map(numbers)).toEqual([[number], [number], [number], [], []]);
    expect(await pulls.files(number)).toEqual([{ path: "a b.txt", patch: expect.stringContaining("+two") }]);
    await pulls.comments.once(number, "note v1", "On the pull request.");
    expect(await pulls.comments.since(began)).toMatchObject([{ number, marker: "note v1" }]);
    expect(await forge.comments.since(began)).toEqual([]);

    await stage.protect("main", { checks: ["test"], approvals: 1 });
    const rules = await forge.rules("main");
    expect(rules).toMatchObject({ protected: true, requiredChecks: ["test"] });
    for (const [result, state] of [
      ["pending", "pending"],
      ["failure", "failed"],
      ["success", "passed"],
    ]) {
      stage.setCi(() => [{ name: "test", result, log: "boom" }]);
      const found = await checks.on(commit);
      expect(found).toMatchObject([{ name: "test", state }]);
      expect([await checks.trimmedLog(found[0]), hasPassedCi(found, rules)]).toEqual(["boom", state === "passed"]);
    }

    stage.loseReply(/^POST .*reviews$/);
    const notes = [2, 50].map((line) => ({ key: `k${line}`, path: "a b.txt", line, text: `Note ${line}` }));
    const post = () => reviews.post(number, { commit, summary: "Summary", notes });
    expect([await post(), await post()]).toEqual([2, 0]);
    await stage.reviewComment(number, { path: "a b.txt", line: 1, body: "Why?" });
    const [, thread] = await reviews.unresolved(number);
    for (const _ of [1, 2]) await reviews.reply(number, thread.id, "answer v1", "Because.");
    expect(await reviews.unresolved(number)).toMatchObject([
      { path: "a b.txt", line: 2, comments: [{ text: "Note 2" }] },
      { line: 1, comments: [{ author: "maintainer" }, { marker: "answer v1", text: "Because." }] },
    ]);
    const isResolved = await reviews.resolve(number, thread.id);
    expect(await reviews.unresolved(number)).toHaveLength(isResolved ? 1 : 2);

    const merge = async (changes) =>
      pulls.merge(await pulls.get(number), {
        commit,
        method: "squash",
        title: "T",
        message: "M",
        rules,
        bypass: false,
        ...changes,
      });
    await until(async () => (await pulls.get(number)).readiness === "blocked", "the missing approval to show");
    expect(await merge({})).toMatchObject({ status: "refused" });
    await stage.approve(number);
    expect((await reviews.list(number)).at(-1)).toMatchObject({ author: "maintainer", verdict: "approved" });
    expect(await pulls.get(number)).toMatchObject({ readiness: "ready", mergeState: "clean" });
    expect((await merge({ commit: stage.tip("main") })).status).toMatch(/moved|refused/);
    expect(await merge({})).toEqual({ status: "merged" });
    expect(stage.git("log", "-1", "--format=%B", "main")).toStartWith("T\n\nM");
    expect(await remote.push(`refs/heads/${branch}`, null, commit)).toBe(true);
    expect(await pulls.from(slug, branch)).toMatchObject([
      { state: "merged", mergeCommit: stage.tip("main"), head: { branch, commit } },
    ]);
  });

  test("a reply that does not parse is an error on every route, and so is a bad token", async () => {
    using world = await setUp();
    const { stage } = world;
    const issue = await stage.addIssue({ as: "stranger", labels: ["bug"] });
    const comment = await stage.comment(issue, "Hello");
    const commit = await stage.commit("topic", { "b.txt": "b\n" });
    const pull = await stage.addPull({ branch: "topic" });
    await stage.reviewComment(pull, { path: "b.txt", line: 1, body: "Why?" });
    const reads = {
      info: (forge) => forge.info(),
      rules: (forge) => forge.rules("main"),
      access: (forge) => forge.hasWriteAccess("maintainer"),
      issues: (forge) => forge.issues.list(),
      labels: (forge) => forge.issues.labels(),
      blockers: async (forge) => forge.issues.openBlockers(await forge.issues.get(issue)),
      events: (forge) => forge.issues.labelEvents(issue),
      since: (forge) => forge.comments.since(new Date(0)),
      pull: (forge) => forge.pulls.get(pull),
      from: (forge) => forge.pulls.from(forge.slug, "topic"),
      into: (forge) => forge.pulls.into("main"),
      checks: (forge) => forge.checks.on(commit),
      workflows: (forge) => forge.checks.workflows(),
      threads: (forge) => forge.reviews.unresolved(pull),
    };
    let garble: { line: string; text: string };
    stage.intercept(({ line }) => {
      const type = garble?.text.startsWith("<") ? "text/html" : "application/json";
      if (line === garble?.line) return new Response(garble.text, { headers: { "content-type": type } });
    });
    const outcome = async (use) =>
      use(await forgeOf(world, { adapters })).then(
        () => "accepted",
        (error) => (isForgeFault(error, "bad_reply") ? "refused" : error.message),
      );
    for (const [name, read] of Object.entries(reads)) {
      garble = undefined;
      stage.requests.length = 0;
      expect([name, await outcome(read)]).toEqual([name, "accepted"]);
      for (const line of new Set(stage.requests.map((request) => request.line))) {
        for (const text of ["<html>Maintenance</html>", "{}", ""]) {
          garble = { line, text };
          expect([name, garble, await outcome(read)]).toEqual([name, garble, "refused"]);
        }
      }
    }
    garble = { line: `DELETE /issues/comments/${comment}`, text: "<html>Sign in</html>" };
    expect(await outcome((forge) => forge.comments.remove(comment))).toBe("refused");

    const tokens = Object.keys(world.env).filter((name) => name.endsWith("_TOKEN"));
    const intruder = await forgeOf(world, { adapters, env: Object.fromEntries(tokens.map((name) => [name, "wrong"])) });
    expect(await failure(intruder.issues.get(issue))).toMatchObject({ outcome: "stalled", stall: { class: "auth" } });
  });
}
