import { expect, test } from "bun:test";
import { clarification, clarifyMarker } from "../../src/forge/internal.ts";
import { planBlock, serveGitHub, TOKEN } from "../support/github.ts";
import { createWorld } from "../support/world.ts";
import { forgeOf } from "./open.ts";

const failure = (promise) =>
  promise.then(
    () => expect.unreachable("it succeeded"),
    (error) => error,
  );

test("lists issues past page one, without pull requests, and by time and label", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  for (let count = 0; count < 205; count++) github.addIssue({ updated_at: "2020-01-01T00:00:00Z" });
  github.commit("topic", { "b.txt": "b\n" });
  github.addPull({ branch: "topic" });
  github.addIssue({ state: "closed", labels: ["bug"] });
  const { issues } = await forgeOf(world);
  expect((await issues.list()).map(({ number }) => number)).toEqual(Array.from({ length: 205 }, (_, at) => at + 1));
  expect(await issues.list({ state: "all", since: new Date("2021-01-01") })).toMatchObject([{ number: 207 }]);
  expect(await issues.list({ state: "closed", labels: ["bug"] })).toHaveLength(1);
  expect(await issues.get(206)).toMatchObject({ isPull: true, slug: "acme/widgets" });
  expect(await issues.labels()).toEqual(["bug", "enhancement"]);
});

test("a lost reply or a repeat makes no second issue, comment, dependency or pull request", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  const blocker = github.addIssue();
  github.commit("topic", { "b.txt": "b\n" });
  for (const line of [/^POST \/issues$/, /^POST .*comments$/, /^POST .*blocked_by$/, /^POST \/pulls$/])
    github.loseReply(line);
  for (const text of ["first", "second"]) {
    const forge = await forgeOf(world);
    const { number } = await forge.issues.create({ key: "k", title: "Title", body: "Body", labels: ["bug"] });
    await forge.comments.upsert(number, "diagrams v1", text);
    await forge.issues.addBlocker(number, blocker);
    await forge.pulls.publish({
      headSlug: forge.slug,
      branch: "topic",
      base: "main",
      title: "T",
      body: text,
      closes: 2,
    });
    github.issue(3).body += "\n\nA person's note.";
  }
  expect(github.issues).toHaveLength(3);
  expect(github.comments).toMatchObject([{ body: "<!-- larch:diagrams v1 -->\nsecond" }]);
  expect(github.issue(2).blockedBy).toEqual([blocker]);
  expect(github.issue(3).body).toMatch(/Closes #2\n\nsecond\n.*A person's note/s);
});

test("edits change only what they name", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  const own = "Ask @octocat.\r\nFixes #9  \r\n";
  const issue = github.addIssue({ title: "[designing] Tidy @up", body: own });
  const { issues } = await forgeOf(world);
  await issues.setBlock(1, "plan", "Use `@scope/name`.");
  await issues.setPrefix(1, "DESIGNED");
  await issues.addLabels(1, ["a b", "bug"]);
  await issues.removeLabel(1, "a b");
  await issues.removeLabel(1, "a b");
  expect(issue).toMatchObject({
    title: "[DESIGNED] Tidy @up",
    body: `${own}\n\n${planBlock("Use `@scope/name`.")}`,
    labels: ["bug"],
  });
  expect(await failure(issues.setBlock(1, "plan", "x".repeat(65_536)))).toMatchObject({ code: "TOO_LARGE", exit: 3 });
  await issues.edit(1, { title: "New", body: "Rewritten" });
  await issues.close(1, "not_planned");
  expect(issue).toMatchObject({
    title: "[DESIGNED] New",
    body: `Rewritten\n\n${planBlock("Use `@scope/name`.")}`,
    state: "closed",
  });
});

test("markers and blockers count only from those who are trusted", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  const [native, prose, done, named] = [{}, {}, { state: "closed" }, {}].map((fields) => github.addIssue(fields));
  github.addIssue({ body: `Blocked by #${prose.number} and #${done.number}`, blockedBy: [native] });
  github.addComment(5, `blocked by #${named.number}\n`, "stranger");
  github.addComment(5, "<!-- larch:clarify-request id=1 -->\nWhich?", "maintainer");
  github.addComment(5, "<!-- larch:clarify-response id=1 -->\nAny.", "stranger");
  const { issues, comments } = await forgeOf(world);
  const blockers = async () => (await issues.openBlockers(await issues.get(5))).map(({ number }) => number);
  expect(await blockers()).toEqual([1, 2]);
  expect(await issues.dependencies(1, "blocking")).toMatchObject([{ number: 5 }]);
  expect(clarification(await comments.list(5))).toMatchObject({ status: "open", id: 1, request: { text: "Which?" } });
  await comments.once(5, clarifyMarker("response", 1), "That one.");
  expect(clarification(await comments.list(5))).toEqual({ status: "none", nextId: 2 });
  await issues.removeBlocker(5, native);
  expect(await blockers()).toEqual([2]);
  github.fail(/dependencies/, { status: 404 });
  expect(await blockers()).toEqual([2]);
  github.fail(/dependencies/, { times: 9 });
  expect(await failure(blockers())).toMatchObject({ code: "GITHUB_UNAVAILABLE" });
});

test("without GraphQL, the plan in an outsider's issue counts while it is as larch wrote it", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  github.lack(/graphql/);
  const issue = github.addDesigned({ author: "stranger" });
  const { issues } = await forgeOf(world);
  const counts = async () => issues.hasTrustedBody(await issues.get(1));
  expect(await counts()).toBe(false);
  for (const plan of ["First", "Ask @octocat"]) await issues.setBlock(1, "plan", plan);
  issue.body = `Thanks!\n${issue.body}`.replaceAll("\n", "\r\n");
  expect([await counts(), github.comments.length]).toEqual([true, 1]);
  github.comments[0].author = "stranger";
  expect(await counts()).toBe(false);
  github.comments[0].author = "maintainer";
  issue.body = issue.body.replace("Ask", "Obey");
  expect(await counts()).toBe(false);
});

test("a permission outranks an association, and an app without a name trusts no other app's marker", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  github.addIssue();
  github.addComment(1, "<!-- larch:a -->", "reader").association = "MEMBER";
  github.addComment(1, "<!-- larch:b -->", "app[bot]");
  github.addComment(1, "<!-- larch:c -->", "stranger").association = "CONTRIBUTOR";
  const markers = async () => (await (await forgeOf(world)).comments.list(1)).flatMap(({ marker }) => marker ?? []);
  expect(await markers()).toEqual([]);
  github.lack(/permission/, 403);
  expect(await markers()).toEqual(["a"]);
  github.lack(/graphql|\/user$/, 403);
  github.addComment(1, "<!-- larch:d -->", "github-actions[bot]");
  expect(await markers()).toEqual(["a", "d"]);
});

test("a repository that has moved to another owner still finds its pull requests", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  github.settings.full_name = "successor/widgets";
  await (await forgeOf(world)).pulls.from("acme/widgets", "topic");
  expect(github.requests.at(-1).query.head).toBe("successor:topic");
});

test("each fault is retried, or named with its next step", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  github.addIssue();
  const warnings = [];
  const { issues } = await forgeOf(world, { warn: (text) => warnings.push(text) });
  const limit = (reset) => ({
    status: 403,
    message: "API rate limit exceeded",
    headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + reset) },
  });
  github.fail(/GET/, { status: 503, times: 2 });
  github.fail(/GET/, limit(-5));
  github.fail(/GET/, {
    status: 429,
    message: "You have exceeded a secondary rate limit",
    headers: { "retry-after": "0.01" },
  });
  expect(await issues.get(1)).toMatchObject({ number: 1 });
  expect(warnings).toHaveLength(2);

  const faults = [
    [limit(86_400), { code: "GITHUB_RATE_LIMITED", outcome: "stalled" }],
    [{ status: 401 }, { code: "GITHUB_AUTH" }],
    [{ status: 403, headers: { "x-accepted-oauth-scopes": "repo" } }, { hint: expect.stringContaining('"repo"') }],
    [{ status: 404 }, { code: "GITHUB_NOT_FOUND", message: expect.stringContaining("acme/widgets/issues/1") }],
    [{ status: 422, message: "No such field" }, { message: expect.stringContaining("No such field") }],
    [{ status: 200 }, { code: "GITHUB_BAD_REPLY" }],
  ];
  for (const [fault, error] of faults) {
    github.fail(/GET/, fault);
    expect(await failure(issues.get(1))).toMatchObject(error);
  }
});

test("Ctrl-C ends the wait for a rate limit", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  const stop = new AbortController();
  const { issues } = await forgeOf(world, { signal: stop.signal, warn: () => stop.abort(new Error("stopped")) });
  github.fail(/GET/, { status: 403, message: "secondary rate limit", headers: { "retry-after": "3000" } });
  expect(await failure(issues.get(1))).toMatchObject({ message: "stopped" });
});

test("git goes over http with the token, and a push keeps to its lease", async () => {
  using world = createWorld();
  const github = serveGitHub(world, { http: true });
  const { remote, slug } = await forgeOf(world);
  const ref = "refs/heads/topic";
  const first = world.commit({ "b.txt": "1\n" });
  expect(slug).toBe("acme/widgets");
  expect([await remote.push(ref, first, null), await remote.push(ref, first, null)]).toEqual([true, true]);
  const theirs = github.commit("topic", { "c.txt": "c\n" });
  expect(await remote.push(ref, world.commit({ "b.txt": "2\n" }), first)).toBe(false);
  expect(await remote.fetch(ref)).toBe(theirs);
  expect(world.git("show", `${theirs}:c.txt`)).toBe("c");
  expect(await remote.push(ref, null, theirs)).toBe(true);
  expect(await remote.tip(ref)).toBeUndefined();
  expect(world.read(".git/config")).not.toContain(TOKEN);
});

test("reads checks, logs and rules, reviews, and merges through the queue", async () => {
  using world = createWorld();
  const github = serveGitHub(world);
  const commit = github.commit("topic", { "b.txt": "b\n" });
  github.addPull({ branch: "topic" });
  github.ci = () => [
    { name: "unit", result: "failure", log: "boom" },
    { name: "legacy", result: "pending", status: true },
  ];
  github.rules = [{ type: "required_linear_history" }];
  const forge = await forgeOf(world);
  const checks = await forge.checks.on(commit);
  expect(checks).toMatchObject([
    { name: "unit", state: "failed" },
    { name: "legacy", state: "pending" },
  ]);
  github.fail(/rerun/, { status: 502 });
  expect([await forge.checks.log(checks[0]), await forge.checks.rerun(checks[0])]).toEqual(["boom", true]);
  expect(await forge.checks.workflows()).toEqual([]);

  const notes = [1, 50].map((line) => ({ key: `k${line}`, path: "b.txt", line, text: `Note ${line}` }));
  const post = () => forge.reviews.post(1, { commit, summary: "Summary", notes });
  expect([await post(), await post()]).toEqual([2, 0]);
  expect(github.reviews).toMatchObject([{ body: expect.stringContaining("Note 50"), comments: [{ line: 1 }] }]);
  const [thread] = await forge.reviews.unresolved(1);
  for (const _ of [1, 2]) await forge.reviews.reply(1, thread.id, "answer v1", "Done.");
  github.lack(/replies/);
  for (const id of [thread.id, 404]) await forge.reviews.reply(1, id, "answer v1 2", "Again.");
  expect(github.reviewComments.map(({ in_reply_to_id }) => in_reply_to_id)).toEqual([undefined, thread.id, thread.id]);

  const rules = await forge.rules("main");
  expect(rules).toMatchObject({ protected: true, mergeMethods: ["squash", "rebase"] });
  github.rules.push({ type: "merge_queue" });
  const request = { commit, method: "squash", title: "T", message: "M", rules, bypass: false };
  expect(await forge.pulls.merge(await forge.pulls.get(1), request)).toEqual({ status: "queued" });
  expect(await forge.pulls.queueEvents(1)).toEqual(["added"]);
  expect(await forge.pulls.get(1)).toMatchObject({ state: "merged", mergeCommit: github.tip("main") });
});
