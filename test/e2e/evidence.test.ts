import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { coded, finding, scriptAgents } from "../support/agents.ts";
import { createFaultyWorld, FAULTS } from "../support/faulty-run.ts";
import { APP, createGitHubWorld, value } from "../support/github-world.ts";
import { createWorld } from "../support/world.ts";

const codes = ({ evidence }) => evidence.doubts.map(({ code }) => code);
const ballot = (vote) => ({ reply: { votes: [{ id: "W1", vote, severity: "major", reason: "Read it." }] } });
const ADDS = 'test("adds", () => expect(add(1, 2)).toBe(3));\n';

test("a sound change that moves a test and adds one merges unasked, verified, for two calls", async () => {
  const files = {
    "larch.toml": `checks = ['for t in test/*.sh; do sh $t || exit 1; done']\n`,
    "test/there.sh": `test -f ${APP}\n`,
    "a.test.js": ADDS,
  };
  const coder = {
    write: { [APP]: value(2), "test/two.sh": `grep -q 2 ${APP}\n` },
    shell: "mv a.test.js test/b.test.js",
  };
  using world = createGitHubWorld(({ role }) => (role === "coder" ? coder : undefined), { files });

  const result = await world.json(["implement", "Raise it", "--merge"]);

  expect(result).toMatchObject({ exit: 0, outcome: "merged", message: expect.stringMatching(/^Merged /) });
  expect(result.evidence).toEqual({ verified: true, doubts: [], tests_without_change: "fail" });
  expect(world.roles()).toEqual(["coder", "reviewer"]);
  expect(world.calls[0].prompt).toContain("for t in test/*.sh");
  expect(world.github.pulls()[0].body).toMatch(
    /\| check \| for t in .* \| passed \|.*\| review \| change at \w+ \| scripted \(/s,
  );
});

test("a doubt parks the merge until it is answered, follows the branch into the next run, and `fix` clears it", async () => {
  using world = createGitHubWorld(
    ({ role }) =>
      ({
        coder: { write: { [APP]: value(2) }, shell: "rm a.test.js" },
        voter: ballot("no"),
        fixer: { write: { "a.test.js": ADDS } },
      })[role],
    { files: { "a.test.js": ADDS } },
  );
  const parked = await world.json(["implement", "Raise it", "--merge"]);
  const gate = { name: "merge", choices: ["merge", "fix", "leave"] };
  expect(parked).toMatchObject({ exit: 4, outcome: "waiting", gate, evidence: { verified: false } });
  expect(world.github.pulls()).toMatchObject([{ state: "open", body: expect.stringContaining("TESTS_WEAKENED") }]);
  expect(await world.json(["resume"])).toMatchObject({ exit: 4, gate });
  const left = await world.json(["resume", "--answer", "leave"]);
  expect(left).toMatchObject({ exit: 0, outcome: "opened" });
  expect(left.message).toStartWith('Not verified: An agent deleted the test "adds" in a.test.js.');

  world.git("switch", "-q", parked.branch);
  expect(await world.json(["ship", "--merge"])).toMatchObject({ exit: 4, gate });
  const fixed = await world.json(["resume", "--answer", "fix", "--note", "Put it back"]);
  expect(fixed).toMatchObject({ exit: 0, outcome: "merged", evidence: { verified: true } });
  expect(world.roles()).toEqual(["coder", "reviewer", "voter", "fixer", "reviewer"]);
  expect(world.calls[3].prompt).toMatch(/deleted the test "adds".*Put it back/s);
  expect(world.github.pulls()[0].body).not.toContain("TESTS_WEAKENED");
});

test("a deletion that the panel finds needed is no doubt, and larch.toml can add to what stops a merge", async () => {
  using world = createGitHubWorld(({ role }) => ({ coder: { shell: "rm a.test.js" }, voter: ballot("yes") })[role], {
    files: { "a.test.js": ADDS, "larch.toml": '[merge]\nstop_on = "no-checks"\n' },
  });
  world.configure("[merge]\nstop_on = []");
  const parked = await world.json(["implement", "Drop the addition", "--merge"]);
  expect([parked.gate.name, codes(parked), parked.evidence.verified]).toEqual(["merge", ["NO_CHECKS"], true]);
  expect(world.calls[2].prompt).toMatch(/Drop the addition.*^W1 .*-test\("adds"/ms);
  expect(await world.json(["resume", "--answer", "merge"])).toMatchObject({ outcome: "merged" });
});

test("a file that git ignores cannot make a check pass: the coder is told, and a bare resume pays no repairer", async () => {
  using world = createWorld({
    ".gitignore": "local.js\n",
    "larch.toml": 'checks = ["! test -f uses || test -f local.js"]\n',
  });
  const calls = scriptAgents(world, ({ role }) =>
    role === "coder"
      ? { shell: "touch uses local.js" }
      : { reply: coded({ status: "bailed", summary: "It is ignored." }) },
  );
  const stalled = await world.json(["implement", "Use it"]);
  expect(stalled).toMatchObject({ error_code: "CHECKS_FAILED", evidence: { verified: false } });
  expect(calls[1].prompt).toMatch(/git ignores these files.*local\.js/s);
  expect((await world.json(["resume"])).message).toContain("It says: It is ignored.");
  expect(calls.map(({ role }) => role)).toEqual(["coder", "coder", "repairer"]);
});

test("a flaky check is not repaired, an unclear one is explained once, and tests that do not bite are told", async () => {
  using world = createWorld();
  const shared = join(world.dir, "shared");
  mkdirSync(shared);
  world.configure(`[sandbox]\nwrite = ["${shared}"]`);
  const checks = [
    `! grep 2 ${APP} || test -f ${shared}/ran || ! touch ${shared}/ran`,
    'echo "$(ls src | wc -l) failed"; false',
  ];
  world.commit({ "larch.toml": `checks = ${JSON.stringify(checks)}\n` });
  const calls = scriptAgents(world, ({ role, prompt }) => {
    if (role === "reviewer") return { reply: { findings: prompt.includes("+// more") ? [] : [finding()] } };
    if (role === "repairer") return { reply: coded({ summary: "It counts files." }) };
    if (role === "fixer") return { shell: `echo // more >> ${APP}` };
    if (role === "coder") return { write: { [APP]: value(2), "src/b.js": "" } };
  });
  const { exit, stdout, stderr } = await world.larch(["implement", "Raise it"]);
  expect([exit, calls.map(({ role }) => role).join(" ")]).toEqual([0, "coder repairer reviewer voter fixer reviewer"]);
  expect(stderr).toContain("in case it is flaky");
  expect(stdout).toMatch(/^Not verified: .* now fails differently\. The repairer says: It counts files\. Committed/m);
  expect(calls.at(-1).prompt).toContain("Made the change.");

  world.commit({ "larch.toml": 'checks = ["true"]\n' });
  world.write({ "src/c.js": "c\n", "a.test.js": ADDS, "more.txt": "// more\n" });
  expect(await world.json(["review", "--fix", "--base", "HEAD"])).toMatchObject({
    exit: 0,
    evidence: { verified: true, doubts: [{ code: "UNTESTED" }], tests_without_change: "pass" },
  });
});

test.each([
  ["another in each run gets one look and a doubt", "test-$n", "unclear", 1],
  ["the same in both runs is repaired to the end", "test", "broken", 3],
])("in a check that was red, a newly failing test that is %s", async (_, name, standing, repairs) => {
  using world = createWorld();
  const shared = join(world.dir, "shared");
  mkdirSync(shared);
  world.configure(`[sandbox]\nwrite = ["${shared}"]`);
  const counted = `echo >> ${shared}/runs; n=$(wc -l < ${shared}/runs); echo not ok - ${name}`;
  world.commit({ "larch.toml": `checks = ['echo not ok - old; if test -f new; then ${counted}; fi; false']\n` });
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? { write: { new: "" } } : undefined));

  const result = await world.json(["implement", "Add it"]);

  expect(result).toMatchObject({ checks: [{ standing }], evidence: { verified: false } });
  expect(result.checks[0].flaky_tests?.toSorted()).toEqual(standing === "unclear" ? ["test-1", "test-2"] : undefined);
  expect(calls.filter(({ role }) => role === "repairer")).toHaveLength(repairs);
});

test("the repairer can read the whole log, and gets the lines of the test that fails only now", async () => {
  const noise = "seq 4000 | sed 's/^/ok - passes /'";
  const check = `echo 'not ok - old'; ! grep 2 ${APP} || echo 'not ok - new'; ${noise}; false`;
  using world = createWorld({ [APP]: value(1), "larch.toml": `checks = ${JSON.stringify([check])}\n` });
  let read: string;
  const calls = scriptAgents(world, ({ role, prompt, results }) => {
    if (role !== "repairer") return role === "coder" ? { write: { [APP]: value(2) } } : undefined;
    read = results[0]?.output;
    return read
      ? { write: { [APP]: value(3) } }
      : { shell: `head -1 ${/output is in (\S+)\.$/m.exec(prompt)[1]}`, again: true };
  });
  const result = await world.json(["implement", "Raise it"]);
  expect(calls[1].prompt).toMatch(/^not ok - new$.*fail only with the change:\n.*\nnew\n/ms);
  expect([read, result.exit, codes(result)]).toEqual(["not ok - old\n", 0, ["CHECK_NOT_RUN"]]);
});

test("without --merge a doubt changes no status, but --fail-on counts a blocker that was never refuted", async () => {
  using world = createFaultyWorld([
    FAULTS["a blocker whose quote is off"],
    FAULTS["a major that the fixer cannot mend"],
  ]);
  const result = await world.run();
  expect([result.exit, result.outcome, codes(result)]).toEqual([0, "committed", ["OPEN_FINDING", "PANEL_INCOMPLETE"]]);
  expect(result.message).toMatch(/^Not verified: .*Overflows.*It needs a new format\./);
  world.write({ [APP]: value(2) });
  expect(await world.json(["review", "--fail-on", "blocker"])).toMatchObject({ exit: 1 });
});

test("--continue does not turn a check that the branch made worse into one that fails as before", async () => {
  using world = createWorld({ [APP]: value(1), "larch.toml": `checks = ['echo "$(ls src | wc -l) failed"; false']\n` });
  scriptAgents(world, ({ role, prompt }) =>
    role === "coder" ? { write: { "src/b.js": prompt.includes("Go further") ? "2" : "1" } } : undefined,
  );
  const first = await world.json(["implement", "Add a file"]);
  const second = await world.json(["implement", "--continue", first.run, "Go further"]);
  expect([first, second].map(codes)).toEqual([["CHECK_UNCLEAR"], ["CHECK_UNCLEAR"]]);
});
