import { expect, test } from "bun:test";
import { coded } from "../support/agents.ts";
import { checksRule } from "../support/github/stage.ts";
import { APP, createGitHubWorld, value } from "../support/github-world.ts";

const PREVIEW = { name: "preview", result: "pending", status: true };
const job = (name, result = "success", fields = {}) => ({ name, result, ...fields });

test("the title is the commit's, and a repair can change it and the description with no commit", async () => {
  const template = "- [ ] Tested\nSee also: fixes #9, @octocat";
  const replies = [
    coded({ commit_message: "feat: raise the value" }),
    coded({ commit_message: `feat: raise the value\n\nDescription:\n${template.replace("[ ]", "[x]")}\nAsk @root.` }),
  ];
  using world = createGitHubWorld(({ role }) => (role === "repairer" ? { reply: replies.shift() } : undefined));
  const { github, issue } = world;
  issue.title = "[DESIGNED] [Feature]: No way to get a higher value";
  github.after(/POST \/pulls/, () => {
    github.pulls()[0].body += `\n\n${template}`;
  });
  github.ci = ({ read }) => {
    if (!read(APP).includes("2")) return [];
    const [{ title, body }] = github.pulls();
    if (!title.startsWith("feat: ")) return [job("form", "failure", { log: `The title "${title}" has no type.` })];
    return [job("form", body.includes("[x]") ? "success" : "failure", { log: "A box is not ticked." })];
  };

  expect(await world.implement("1", "--merge")).toMatchObject({ exit: 0, outcome: "merged" });
  const [first] = world.calls.filter(({ role }) => role === "repairer");
  expect(first.prompt).toContain(`Title: Make the change\nDescription:\n${template}`);
  expect(github.git("log", "--format=%s", "main")).toBe("feat: raise the value (#2)\nStart");
  expect(github.pulls()[0].body).toMatch(
    /Closes #1.*-->\n\n- \[x\] Tested\nSee also: fixes #9, @octocat\nAsk @\u200Broot\.$/s,
  );
});

test("a status that never ends hides no failure, and holds up no merge that the rules allow", async () => {
  const script = ({ role }) => (role === "repairer" ? { write: { [APP]: value(4) } } : undefined);
  using world = createGitHubWorld(script, { settings: { other_checks_seconds: 0.3 } });
  const { github } = world;
  world.branchOut();
  github.rules = [checksRule(["test"])];
  github.ci = ({ read }) => [job("test", read(APP).includes("2") ? "failure" : "success"), PREVIEW];
  const result = await world.json(["ship", "--merge"]);
  expect(result).toMatchObject({ outcome: "merged", message: expect.stringContaining("did not wait for preview") });
  expect(result.unfinished_checks).toEqual(["preview"]);
  expect(result.stderr).toMatch(/Waiting up to .* more for preview/);
  expect(world.roles()).toEqual(["repairer", "reviewer"]);
});

test("where no rule requires any, it waits once, and then offers to skip the one that never ends", async () => {
  using world = createGitHubWorld(undefined, { settings: { ci_finish_seconds: 0.2 } });
  const { github } = world;
  world.branchOut();
  github.ci = () => [job("test"), PREVIEW];
  expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, error_code: "CI_TIMED_OUT" });
  // With the usual two hours, only a run that waits no more can end.
  await Bun.write(
    `${world.larchHome}/config.toml`,
    (await Bun.file(`${world.larchHome}/config.toml`).text()).replace(/ci_finish.*/, ""),
  );
  expect(await world.json(["resume"])).toMatchObject({ exit: 4, gate: { choices: ["wait", "skip"] } });
  expect(await world.json(["resume", "--answer", "skip"])).toMatchObject({ outcome: "merged" });
});

test("a job that waits for a person, a demand for a sign-off and larch's own job are each told from one that runs", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  world.branchOut();
  world.env.GITHUB_RUN_ID = "77";
  const own = job("larch", "pending", { run: 77 });
  github.ci = () => [own, job("deploy", "waiting")];
  expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, error_code: "CI_NEEDS_APPROVAL" });
  github.ci = () => [own, job("DCO", "action_required", { app: "dco", log: "Sign off your commit." })];
  expect(await world.json(["resume"])).toMatchObject({
    error_code: "CI_NEEDS_ACTION",
    message: expect.stringContaining("Sign off your commit."),
  });
  github.ci = () => [own, job("test")];
  expect(await world.json(["resume"])).toMatchObject({ outcome: "merged" });
  expect(world.calls).toEqual([]);
});

test("a failure that the base shares ends no wait, and a job is run again once its workflow allows it", async () => {
  using world = createGitHubWorld();
  const { github } = world;
  const mine = world.branchOut();
  let refusals = 0;
  github.intercept(
    ({ line }) => /rerun/.test(line) && refusals++ < 2 && Response.json({ message: "Running" }, { status: 403 }),
  );
  github.ci = ({ sha, polls, reruns }) => {
    const lint = job("lint", "failure", { status: true });
    if (sha !== mine) return [lint];
    const flaky = polls < 4 ? "pending" : reruns === 0 ? "failure" : "success";
    return [lint, job("flaky", flaky, { run: 5 }), job("slow", refusals < 2 ? "pending" : "success", { run: 5 })];
  };
  expect(await world.json(["ship"])).toMatchObject({ outcome: "opened", ci: "red_on_base" });
  expect([world.calls, github.commits.get(mine).reruns]).toEqual([[], 1]);
});

test("--pr addresses a pull request from any branch, and --resolve resolves only what was mended", async () => {
  const summary =
    "T1: Made it 4.\n\nT2 (unchanged): It is used elsewhere.\n\n**T3 (changed):** See the value.\n\nT4: No.";
  using world = createGitHubWorld(() => ({ write: { [APP]: value(4) }, reply: coded({ summary }) }));
  const { github } = world;
  github.commit("topic", { [APP]: value(2), "other.txt": "x\n" });
  const { number: pull } = github.addPull({ branch: "topic" });
  const threads = [APP, APP, "other.txt", "other.txt"].map((path) =>
    github.addReviewComment({ pull, path, line: 1, body: "Hm." }),
  );
  world.git("switch", "-q", "--detach");
  const before = world.git("for-each-ref", "refs/heads");

  expect(await world.json(["ship", "--pr", "2", "--resolve"])).toMatchObject({ error_code: "USAGE_ERROR" });
  const result = await world.json(["ship", "--pr", "#2", "--address", "--resolve"]);
  expect(result).toMatchObject({ outcome: "opened", branch: "topic", addressed: 4, hint: null });
  expect(threads.map(({ resolved }) => Boolean(resolved))).toEqual([true, false, true, false]);
  expect([github.git("show", `topic:${APP}`), world.git("for-each-ref", "refs/heads")]).toEqual([
    value(4).trim(),
    before,
  ]);

  const source = github.addRepository("someone/widgets", github);
  source.commit("topic", { "b.txt": "b\n" });
  github.addPull({ branch: "topic", source });
  expect(await world.json(["ship", "--pr", "3"])).toMatchObject({ exit: 3, error_code: "OTHER_REPOSITORY" });
});

test.each([
  ["goes into it", { branch: "other", base: "feature" }],
  ["comes from it too", { branch: "feature", base: "other" }],
])("the merged branch stays where another pull request %s", async (_, ends) => {
  using world = createGitHubWorld();
  const { github } = world;
  world.branchOut();
  github.commit("other", { "other.txt": "x\n" });
  github.after(/POST \/pulls/, () => github.addPull(ends));
  const result = await world.json(["ship", "--merge"]);
  expect([result.outcome, result.stderr]).toEqual(["merged", expect.stringMatching(/feature stays .*pull\/3/)]);
  expect([github.tip("feature"), github.issue(3).state]).toEqual([world.git("rev-parse", "HEAD"), "open"]);
});
