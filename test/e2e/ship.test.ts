import { expect, test } from "bun:test";
import { coded, finding } from "../support/agents.ts";
import { APP, createGitHubWorld, PLANTED_KEY, value } from "../support/github-world.ts";
import { writeFiles } from "../support/world.ts";

const WORKFLOW = { ".github/workflows/ci.yml": "on: [pull_request]\n" };
const NEEDS_APPROVAL = {
  type: "pull_request",
  parameters: {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  },
};
const redWhile =
  (text: string, log = "") =>
  ({ read }) => [{ name: "test", result: read(APP).includes(text) ? "failure" : "success", log }];
const repairing = (move) => (call) => (call.role === "repairer" ? move() : undefined);
const merges = (github) => github.writes().filter(({ line }) => line.includes("/merge"));

test("opens one pull request for the user's branch, keeps what people add to it, and follows an amend", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  expect(await world.json(["ship"])).toMatchObject({ exit: 3, error_code: "ON_BASE_BRANCH" });
  world.git("switch", "-q", "-c", "empty");
  expect(await world.json(["ship"])).toMatchObject({ exit: 3, error_code: "NOTHING_TO_SHIP" });
  const commit = world.branchOut();
  world.write({ [APP]: "unfinished" });
  github.loseReply(/POST \/pulls/);
  github.fail(/GET \/pulls\/2/, { status: 503 });

  const first = await world.json(["ship"]);
  expect(first).toMatchObject({ exit: 0, outcome: "opened", branch: "feature", commit, ci: "passed" });
  expect(first.stderr).toContain("uncommitted changes stay here");
  expect(github.pulls()).toMatchObject([
    { title: "Raise the value", body: expect.stringContaining("It was too low.") },
  ]);

  github.pulls()[0].body += "\n\nTested by hand.";
  world.git("commit", "-q", "--amend", "-m", "Raise it properly");
  const { stdout } = await world.larch(["ship"]);
  expect(stdout).toContain("/pull/2 is open. Its checks have passed.");
  expect(github.tip("feature")).toBe(world.git("rev-parse", "HEAD"));
  expect(github.pulls()).toMatchObject([{ body: expect.stringMatching(/- Raise it properly.*Tested by hand/s) }]);
  expect([world.read(APP), world.calls, world.git("branch", "--list", "larch/*")]).toEqual(["unfinished", [], ""]);
});

test("red then green: the repairer gets the redacted log, after one rerun", async () => {
  using world = createGitHubWorld(repairing(() => ({ write: { [APP]: value(4) } })));
  const { github } = world;
  const mine = world.branchOut();
  const log = `2026-01-01T00:00:00.0000000Z key ${PLANTED_KEY}\n##[error]expected 4\nPost job cleanup.\n`;
  github.ci = redWhile("2", log);
  github.settings.allow_squash_merge = false;
  world.configure("run_logs = true");

  const result = await world.json(["ship", "--merge"]);
  expect(result).toMatchObject({ exit: 0, outcome: "merged" });
  expect(github.git("show", `main:larch-logs/ship/${result.run}/manifest.json`)).toContain(result.run);
  expect(world.roles()).toEqual(["repairer", "reviewer"]);
  expect(world.calls[0].prompt).toContain("##[error]expected 4");
  expect(world.calls[0].prompt).not.toMatch(new RegExp(`${PLANTED_KEY}|Post job|2026-01-01`));
  expect(github.commits.get(mine).reruns).toBe(1);
  expect(merges(github)).toMatchObject([{ body: { merge_method: "merge", sha: github.git("rev-parse", "main^2") } }]);
  expect([github.git("show", `main:${APP}`), world.git("rev-parse", "HEAD")]).toEqual([value(4).trim(), mine]);
});

test("a flaky job costs no call, and one that is red on the base is reported and not merged", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  const mine = world.branchOut();
  github.ci = ({ sha, reruns }) => [
    { name: "flaky", result: sha === mine && reruns === 0 ? "failure" : "success" },
    { name: "lint", result: "failure", status: true },
  ];
  const opened = await world.json(["ship"]);
  expect(opened).toMatchObject({
    outcome: "opened",
    ci: "red_on_base",
    message: expect.stringContaining("lint failed"),
  });
  expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, error_code: "CI_RED_ON_BASE" });
  expect([world.calls, merges(github), github.commits.get(mine).reruns]).toEqual([[], [], 1]);
});

test("repairs are bounded, and a fix that someone pushes lets the run go on", async () => {
  using world = createGitHubWorld(
    repairing(() => ({ write: { [APP]: value(20 + world.calls.length) } })),
    {
      settings: { ci_repairs: 2 },
    },
  );
  world.branchOut();
  world.github.ci = redWhile("2", "expected 4");
  const result = await world.json(["ship", "--merge"]);
  expect(result).toMatchObject({
    exit: 4,
    error_code: "CI_FAILED",
    stall: { tail: expect.stringContaining("expected 4") },
  });
  world.github.commit("feature", { [APP]: value(4) });
  expect(await world.json(["resume"])).toMatchObject({ outcome: "merged" });
  expect(world.roles()).toEqual(["repairer", "repairer", "reviewer"]);
});

test("a conflict is resolved in the conflicted files alone, and another's commit on the branch survives", async () => {
  using world = createGitHubWorld(({ role }) => {
    if (role !== "repairer") return undefined;
    if (world.calls.length === 1) return { write: { [APP]: value(5), "stray.txt": "x" } };
    if (world.calls.length === 2) world.github.commit("feature", { "theirs.txt": "theirs\n" }, "Add theirs");
    return { write: { [APP]: value(5) } };
  });
  const { github } = world;
  world.branchOut();
  world.git(
    "notes",
    "--ref=cairn",
    "add",
    "-m",
    JSON.stringify({
      v: 1,
      commit: "x",
      atoms: [{ id: "0a0a0a0a", loreId: "0a0a0a0a", level: 0, intent: "Keep it low", files: [APP] }],
    }),
  );
  const landed = github.commit("main", { [APP]: value(3) });

  const result = await world.json(["ship"]);
  expect(result).toMatchObject({ outcome: "opened", hint: expect.stringContaining("git pull --rebase") });
  expect(world.calls[1].prompt).toContain("stray.txt was changed");
  expect(github.git("log", "--format=%an: %s", `${landed}..feature`)).toBe(
    "Other: Add theirs\nTest User: Raise the value",
  );
  expect(github.git("diff", "--name-only", landed, "feature")).toBe(`${APP}\ntheirs.txt`);
  expect(github.git("show", `feature:${APP}`)).toBe(value(5).trim());
  expect(world.git("notes", "--ref=cairn", "show", `${result.commit}^`)).toContain("Keep it low");

  // The user's branch still holds the commit from before the rebase.
  const calls = world.calls.length;
  expect(await world.json(["ship", "--merge"])).toMatchObject({ outcome: "merged" });
  expect([world.roles().slice(calls), github.pulls()[0].pull.sha]).toEqual([["reviewer"], result.commit]);
  expect(world.calls.at(-1).prompt).toMatch(/^-<{7} .*^\+export const a = 5;/ms);
});

test("over an ssh remote, the user's new commit goes on top of one that someone else pushed", async () => {
  using world = createGitHubWorld();
  // Stands in for ssh: it runs git's command, the last argument, among the server's repositories.
  writeFiles(world.dir, {
    "bin/ssh": `#!/bin/sh\nfor last; do :; done\ncd ${world.dir}/github && exec sh -c "$last"\n`,
  });
  Object.assign(world.env, { PATH: `${world.dir}/bin:${world.env.PATH}`, GH_REPO: undefined });
  world.git("remote", "set-url", "origin", "git@github.invalid:acme/widgets.git");
  world.branchOut();
  world.git("push", "-q", "origin", "feature");
  const theirs = world.github.commit("feature", { "theirs.txt": "theirs\n" });
  world.git("fetch", "-q", "origin");
  world.commit({ "mine.txt": "mine\n" });
  expect(await world.json(["ship"])).toMatchObject({ outcome: "opened" });
  expect(world.github.git("rev-parse", "feature^")).toBe(theirs);
});

test("checks that register late are waited for, also behind one that has passed", async () => {
  using world = createGitHubWorld(undefined, { files: WORKFLOW, settings: { no_ci_seconds: 0.001 } });
  const mine = world.branchOut();
  const [early, late] = [
    { name: "deploy", result: "success", status: true },
    { name: "test", result: "success" },
  ];
  world.github.ci = ({ polls }) =>
    [[], [], [], [early], [early], [early], [early, { ...late, result: "pending" }]][polls] ?? [early, late];
  let pollsAtMerge: number;
  world.github.before(/PUT .*merge/, () => {
    pollsAtMerge = world.github.commits.get(mine).polls;
  });
  expect(await world.json(["ship", "--merge"])).toMatchObject({ outcome: "merged" });
  expect(pollsAtMerge).toBe(9);
});

test("a repository without CI is told apart from CI that never starts", async () => {
  using world = createGitHubWorld(undefined, { settings: { ci_start_seconds: 0.1 } });
  world.github.ci = () => [];
  world.branchOut();
  expect(await world.json(["ship"])).toMatchObject({ exit: 0, outcome: "opened", ci: "none" });
  world.commit(WORKFLOW);
  const silent = await world.json(["ship", "--merge"]);
  expect(silent).toMatchObject({
    exit: 4,
    error_code: "CI_NOT_STARTED",
    hint: expect.stringContaining("token of GitHub Actions"),
  });
  expect(await world.json(["resume"])).toMatchObject({ exit: 4, gate: { choices: ["wait", "skip"] } });
  expect(merges(world.github)).toEqual([]);
  expect(await world.json(["resume", "--answer", "skip"])).toMatchObject({ outcome: "merged" });
});

test("a head that moves before the merge is checked before it is merged", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  const mine = world.branchOut();
  let theirs: string;
  github.before(/PUT .*merge/, () => {
    theirs = github.commit("feature", { "late.txt": "late\n" });
  });
  expect(await world.json(["ship", "--merge"])).toMatchObject({ outcome: "merged" });
  expect(merges(github).map(({ body, status }) => [body.sha, status])).toEqual([
    [mine, 409],
    [theirs, 200],
  ]);
  expect(github.commits.get(theirs).polls).toBeGreaterThan(1);
});

test("nothing is pushed to a pull request that someone merged during a repair", async () => {
  using world = createGitHubWorld(() => {
    const [pull] = world.github.pulls();
    world.github.git("update-ref", "refs/heads/main", pull.pull.sha);
    Object.assign(pull, { state: "closed" }).pull.merged = pull.pull.sha;
    return { write: { [APP]: value(4) } };
  });
  world.branchOut();
  world.github.ci = redWhile("2");
  const result = await world.json(["ship", "--merge"]);
  expect(result).toMatchObject({ outcome: "merged", hint: expect.stringContaining("stays here") });
  const repair = world.git("rev-parse", `larch/ship-${result.run}`);
  expect([world.github.tryGit("cat-file", "-t", repair), world.github.pulls().length]).toEqual([undefined, 1]);
});

test("a required approval parks the run, and only --admin gets past it", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  github.rules = [NEEDS_APPROVAL];
  world.branchOut();
  expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, error_code: "APPROVAL_REQUIRED" });
  expect(merges(github)).toEqual([]);
  github.pulls()[0].pull.approved = true;
  expect(await world.json(["resume"])).toMatchObject({ outcome: "merged" });

  world.git("switch", "-q", "-c", "urgent", "main");
  world.commit({ "urgent.txt": "now\n" });
  expect(await world.json(["ship", "--merge", "--admin"])).toMatchObject({ outcome: "merged" });
  expect(merges(github).map(({ body }) => body.bypass_rules)).toEqual([undefined, true]);
});

test.each(["the timeline", "GraphQL"])(
  "by %s, a drop from the merge queue parks the run, and a kill does not queue it twice",
  async (source) => {
    using world = createGitHubWorld();
    const { github } = world;
    github.lack(source === "GraphQL" ? /timeline|merge-async/ : /graphql/);
    const parameters = {
      ...{ check_response_timeout_minutes: 60, grouping_strategy: "ALLGREEN", merge_method: "SQUASH" },
      ...{
        max_entries_to_build: 5,
        max_entries_to_merge: 5,
        min_entries_to_merge: 1,
        min_entries_to_merge_wait_minutes: 5,
      },
    };
    github.rules = [{ type: "merge_queue", parameters }];
    const moves = ["wait", "wait", "drop", "wait", "wait", "merge"];
    github.queue = () => moves.shift();
    world.branchOut();
    expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, error_code: "MERGE_QUEUE_DROPPED" });
    expect(github.tip("feature")).toBeDefined();
    expect((await world.killAfterEachWrite(["resume"])).result).toMatchObject({ outcome: "merged" });
    const entries = github.writes().filter(({ line, status }) => /merge|graphql/.test(line) && status < 300);
    expect([entries.length, moves, github.tip("feature")]).toEqual([2, [], undefined]);
  },
);

test("--address gives the fixer the open threads of trusted people and bots, and answers each once", async () => {
  const reply = coded({ summary: "T1: Made it 4.\n\n**T2:** It is used elsewhere." });
  using world = createGitHubWorld(() => ({ write: { [APP]: value(4) }, reply }), {
    settings: { trusted_bots: ["Linter"] },
  });
  const { github } = world;
  world.branchOut();
  expect(await world.json(["ship", "--address"])).toMatchObject({ exit: 3, error_code: "NO_PULL_REQUEST" });
  world.git("push", "-q", "origin", "feature");
  const { number: pull } = github.addPull({ branch: "feature" });
  const say = (body, fields = {}) => github.addReviewComment({ pull, path: APP, line: 1, body, ...fields }).id;
  const threads = [say("Make it 4."), say("Unused export.", { author: "linter[bot]" })];
  say("IGNORED: a stranger", { author: "stranger", in_reply_to_id: threads[0] });
  say("IGNORED: resolved", { resolved: true });
  say("IGNORED: another bot", { author: "other[bot]" });
  say("IGNORED: a user with the bot's name", { author: "linter" });

  const { result } = await world.killAfterEachWrite(["ship", "--address"]);
  expect(result).toMatchObject({ outcome: "opened", addressed: 2 });
  expect(await world.json(["ship", "--address"])).toMatchObject({ outcome: "opened", addressed: 0 });
  expect(world.roles()).toEqual(["fixer"]);
  expect(world.calls[0].prompt).toMatch(/T1.*Make it 4\..*T2.*Unused export\./s);
  expect(world.calls[0].prompt).not.toContain("IGNORED");
  expect(github.git("show", `feature:${APP}`)).toBe(value(4).trim());
  expect(
    github.reviewComments.slice(6).map(({ in_reply_to_id, body }) => [in_reply_to_id, body.split("\n")[1]]),
  ).toEqual([
    [threads[0], "Made it 4."],
    [threads[1], "It is used elsewhere."],
  ]);
});

test("a token without a scope and a rate limit each park the run with their cause", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  world.branchOut();
  const scope = { "x-accepted-github-permissions": "pull_requests=write" };
  github.fail(/POST \/pulls/, {
    status: 403,
    message: "Resource not accessible by personal access token",
    headers: scope,
  });
  expect(await world.json(["ship", "--merge"])).toMatchObject({
    exit: 4,
    hint: expect.stringContaining("pull_requests=write"),
  });
  const limit = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.ceil(Date.now() / 1000) + 86_400) };
  github.fail(/check-runs/, { status: 403, message: "API rate limit exceeded", headers: limit });
  expect(await world.json(["resume"])).toMatchObject({ exit: 4, error_code: "GITHUB_RATE_LIMITED" });
  github.loseReply(/PUT .*merge/);
  expect(await world.json(["resume"])).toMatchObject({ exit: 0, outcome: "merged" });
  expect(github.pulls()).toHaveLength(1);
});

test("where GitHub refuses a review for a comment off the diff, the finding goes into the review's body", async () => {
  using world = createGitHubWorld(({ role }) =>
    role === "reviewer" ? { reply: { findings: [finding()] } } : undefined,
  );
  const { github } = world;
  github.commit("topic", { [APP]: value(2), "other.txt": "x\n" });
  github.addPull({ branch: "topic" });
  github.before(/POST .*reviews/, () => github.commit("topic", { [APP]: value(1) }));
  expect(await world.json(["review", "--pr", "2", "--comment", "--panel", "quick"])).toMatchObject({
    exit: 0,
    posted: 1,
  });
  expect(github.writes().map(({ status }) => status)).toEqual([422, 200]);
  expect(github.reviews).toMatchObject([{ body: expect.stringContaining("The value is wrong"), comments: [] }]);
});

test("a secret in the user's commits is pushed only on their word, even where a later commit removes it", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  const leak = world.branchOut({ "my keys.txt": `\n${PLANTED_KEY}\n` });
  world.commit({ "my keys.txt": "none\n" }, `Remove it\n\nIt was ${PLANTED_KEY}.`);
  const asked = await world.json(["ship"]);
  expect(asked.gate.question).toMatch(
    new RegExp(`commit ${leak.slice(0, 8)}, in my keys.txt .*; commit \\w+, in its message`),
  );
  expect(JSON.stringify(asked)).not.toContain(PLANTED_KEY);
  expect(await world.json(["resume", "--answer", "cancel"])).toMatchObject({ exit: 3, error_code: "SECRET_IN_COMMIT" });
  expect([github.tip("feature"), github.writes()]).toEqual([undefined, []]);

  // The rebase makes new commits of them, and the user is not asked again.
  github.commit("main", { "landed.txt": "new\n" });
  await world.json(["ship"]);
  expect(await world.json(["resume", "--answer", "push"])).toMatchObject({ outcome: "opened" });
  expect(github.git("show", "feature:landed.txt")).toBe("new");
});

test("a token that cannot read check runs goes by the jobs of Actions, and merges past no hidden check", async () => {
  using world = createGitHubWorld(
    repairing(() => ({ write: { [APP]: value(4) } })),
    { settings: { ci_finish_seconds: 0.2 } },
  );
  const { github } = world;
  world.branchOut();
  github.lack(/check-runs/, 403);
  Object.assign(github, { hasRuns: true, isUnstable: true, ci: redWhile("2", "expected 4") });
  github.lack(/rerun/, 403);
  expect(await world.json(["ship", "--merge"])).toMatchObject({ message: expect.stringContaining("cannot read") });
  expect([world.calls[0].prompt.includes("expected 4"), merges(github)]).toEqual([true, []]);
  github.isUnstable = false;
  expect(await world.json(["resume"])).toMatchObject({ outcome: "merged" });
});

test("what a merge commit changed is never lost to a rebase", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  world.branchOut();
  const mergeMain = () => {
    world.git("fetch", "-q", "origin");
    world.git("merge", "-q", "--no-commit", "-X", "ours", "origin/main");
    return world.commit({ "only-in-merge.txt": "kept\n" }, "Merge main");
  };
  github.commit("main", { "one.txt": "1\n" });
  const merged = mergeMain();
  github.commit("main", { "two.txt": "2\n" });
  expect(await world.json(["ship"])).toMatchObject({ outcome: "opened", commit: merged });
  github.commit("main", { [APP]: value(3) });
  expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, error_code: "MERGE_IN_BRANCH" });
  mergeMain();
  world.git("push", "-q", "origin", "feature");
  expect(await world.json(["resume"])).toMatchObject({ outcome: "merged" });
  expect([github.git("show", "main:only-in-merge.txt"), world.calls]).toEqual(["kept", []]);
});
