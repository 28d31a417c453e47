import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { coded, finding, scriptAgents, votes } from "../support/agents.ts";
import { createWorld } from "../support/world.ts";

const APP = { "src/app.js": "export const a = 1;\n" };
const value = (number) => ({ write: { "src/app.js": `export const a = ${number};\n` } });
const QUICK = ["--panel", "quick"];
const rolesOf = (calls) => calls.map(({ role }) => role);

test("a task is set up, written, repaired, reviewed and fixed on a branch, and the checkout stays as it was", async () => {
  using world = createWorld({
    ...APP,
    "AGENTS.md": "Prefer small functions.\n",
    "larch.toml": `setup = "echo ready > installed"\nchecks = ["echo litter > litter; test -f installed && ! grep 'a = 2' src/app.js"]\n`,
  });
  const calls = scriptAgents(world, ({ role, prompt }) => {
    if (role === "reviewer")
      return prompt.includes("+export const a = 3") ? { reply: { findings: [finding()] } } : undefined;
    return role === "voter" ? undefined : value({ coder: 2, repairer: 3, fixer: 4 }[role]);
  });
  world.write({ "src/app.js": "mine\n", "notes.txt": "mine\n" });
  world.git("add", "notes.txt");
  const checkout = () => [world.git("status", "--porcelain"), world.git("rev-parse", "HEAD"), world.read("src/app.js")];
  const before = checkout();

  const result = await world.json(["implement", `Raise the value in ${world.repo}/src/app.js`, ...QUICK], {
    cwd: join(world.repo, "src"),
  });

  expect(result).toMatchObject({
    ok: true,
    exit: 0,
    command: "implement",
    outcome: "committed",
    error_code: null,
    pull_request: null,
  });
  expect(result.usage).toMatchObject({ calls: 6, input_tokens: 600, output_tokens: 60, usd: 0.06 });
  expect(rolesOf(calls)).toEqual(["coder", "repairer", "reviewer", "voter", "fixer", "reviewer"]);
  expect(calls[0].prompt).toContain(`${calls[0].cwd}/src/app.js`);
  expect(calls[0].prompt).not.toContain(world.repo);
  expect(calls[0].prompt).toContain("Prefer small functions.");
  expect(calls[1].prompt).toContain("export const a = 2;");
  expect(result.findings).toMatchObject([{ id: "F1", verdict: "accepted", state: "fixed" }]);
  expect(world.git("rev-parse", result.branch)).toBe(result.commit);
  expect(world.git("diff", "--name-only", "main", result.branch)).toBe("src/app.js");
  expect(world.git("show", `${result.branch}:src/app.js`)).toBe("export const a = 4;");
  expect(checkout()).toEqual(before);
  expect(result.stderr).toContain("without your uncommitted changes to notes.txt and 1 more.");
  expect(result.stderr).not.toContain("is paid by");
});

test("the coder is sent back once for the plan's files that it left out", async () => {
  using world = createWorld();
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? value(2) : undefined));
  world.write({
    "plan.md": "\uFEFF# Add docs\r\n### UPDATED: src/app.js\r\n### NEW: `docs/a.md`\r\n### MAY_UPDATE: README.md\r\n",
  });
  const result = await world.json(["implement", "--plan", "plan.md", ...QUICK]);
  expect(result).toMatchObject({ outcome: "committed", branch: "larch/add-docs" });
  expect(rolesOf(calls)).toEqual(["coder", "coder", "reviewer"]);
  const reminder = calls[1].prompt.slice(calls[0].prompt.length);
  expect(reminder).toContain("docs/a.md");
  expect(reminder).not.toMatch(/README|app\.js/);
});

test("a question becomes a gate, and the answer reaches the coder", async () => {
  using world = createWorld();
  const asking = { reply: coded({ status: "needs_answers", questions: ["Which number?"] }) };
  const calls = scriptAgents(world, ({ role, prompt }) =>
    role !== "coder" ? undefined : prompt.includes("Seven") ? value(7) : asking,
  );
  const parked = await world.json(["implement", "Pick a number", ...QUICK]);
  expect(parked).toMatchObject({
    ok: false,
    exit: 4,
    outcome: "waiting",
    gate: { choices: ["answer", "proceed", "cancel"] },
  });
  expect(parked.gate.question).toContain("Which number?");
  expect(await world.json(["resume", parked.run, "--answer", "maybe"])).toMatchObject({
    exit: 2,
    error_code: "USAGE_ERROR",
  });
  expect(await world.json(["resume", parked.run, "--answer", "answer"])).toMatchObject({
    exit: 2,
    hint: "Add --note TEXT.",
  });
  expect(await world.json(["resume"])).toMatchObject({ exit: 4, run: parked.run });

  const done = await world.json([
    "resume",
    parked.run.slice(0, 4).toUpperCase(),
    "--answer",
    " Answer",
    "--note",
    "Seven",
  ]);
  expect(done).toMatchObject({ exit: 0, command: "implement", run: parked.run, outcome: "committed" });
  expect(rolesOf(calls)).toEqual(["coder", "coder", "reviewer"]);
  expect(await world.json(["resume", parked.run])).toMatchObject({ exit: 0, commit: done.commit, usage: { calls: 3 } });

  const more = await world.json(["implement", "--continue", parked.run, "Seven again", ...QUICK]);
  expect(more).toMatchObject({ exit: 4, error_code: "EMPTY_CHANGE", branch: done.branch, stall: { class: "vendor" } });
});

test("--continue adds to a finished run's branch", async () => {
  using world = createWorld();
  scriptAgents(world, ({ role, prompt }) =>
    role === "coder" ? value(prompt.includes("Go further") ? 3 : 2) : undefined,
  );
  const first = await world.json(["implement", "Raise it", ...QUICK]);
  const second = await world.json(["implement", "--continue", first.run, "Go further", ...QUICK]);
  expect(second).toMatchObject({ outcome: "committed", branch: first.branch });
  expect(world.git("rev-parse", `${first.branch}^`)).toBe(first.commit);
  world.git("switch", "-q", first.branch);
  expect(await world.json(["implement", "--continue", first.run, "More"])).toMatchObject({
    exit: 3,
    error_code: "BRANCH_CHECKED_OUT",
  });
});

test("a coder that edited files keeps its work when its reply stays broken", async () => {
  using world = createWorld();
  const calls = scriptAgents(world, ({ role }) =>
    role === "coder" ? { ...(calls.length === 1 && value(2)), reply: { status: "done" } } : undefined,
  );
  const result = await world.json(["implement", "Raise it", ...QUICK]);
  expect(rolesOf(calls)).toEqual(["coder", "coder", "coder", "reviewer"]);
  expect(calls[1].prompt).toMatch(/status: Invalid type/);
  expect(world.git("show", `${result.commit}:src/app.js`)).toBe("export const a = 2;");
  expect(result.stderr).toContain("Going on with its work");
});

test("a protected path or a secret is sent back once, and then stalls the run with nothing committed", async () => {
  using world = createWorld({ ...APP, "larch.toml": 'protected = [".github/**"]\n' });
  const key = `ghp_${"a1B2c3D4e5".repeat(4).slice(0, 36)}`;
  const calls = scriptAgents(world, ({ role, prompt }) => {
    if (role !== "coder") return undefined;
    if (prompt.includes("Leave CI alone")) return { ...value(2), shell: "rm -r .github token.txt" };
    return { write: { ".github/ci.yml": "x\n", "token.txt": key, "larch.toml": "protected = []\n" } };
  });
  const stalled = await world.json(["implement", "Raise it", ...QUICK]);
  expect(stalled).toMatchObject({
    exit: 4,
    outcome: "stalled",
    stall: { class: "gate", resume: `larch resume ${stalled.run}` },
  });
  expect(calls[1].prompt).toMatch(/\.github\/ci\.yml[\s\S]*token\.txt/);
  expect(JSON.stringify(stalled)).not.toContain(key);
  expect(world.git("rev-parse", stalled.branch)).toBe(world.git("rev-parse", "main"));

  expect(await world.json(["resume", "--note", "Leave CI alone"])).toMatchObject({ outcome: "committed" });
  expect(calls.filter(({ prompt }) => prompt.includes("Leave CI alone"))).toHaveLength(1);
});

test("a check that stays red stalls the run, which goes on from the user's own fix", async () => {
  using world = createWorld({ ...APP, "larch.toml": `checks = ["! grep 'a = 2' src/app.js"]\n` });
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? value(2) : undefined));
  const stalled = await world.json(["implement", "Raise it", ...QUICK]);
  expect(stalled).toMatchObject({
    exit: 4,
    error_code: "CHECKS_FAILED",
    stall: { class: "checks", tail: "export const a = 2;" },
  });
  expect(stalled.checks).toMatchObject([{ passed: false, failed_before: false }]);
  expect(rolesOf(calls)).toEqual(["coder", "repairer", "repairer", "repairer"]);

  world.git("switch", "-q", stalled.branch);
  const mine = world.commit({ "src/app.js": "export const a = 5;\n" });
  expect(await world.json(["resume"])).toMatchObject({ outcome: "committed", commit: mine });
  expect(calls.at(-1).prompt).toContain("+export const a = 5;");
});

test("a check that was red before the change is reported, and nobody is asked to mend it", async () => {
  using world = createWorld({ ...APP, "larch.toml": 'checks = ["echo broken in $PWD at $(date +%N); exit 1"]\n' });
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? value(2) : undefined));
  const result = await world.json(["implement", "Raise it", ...QUICK]);
  expect(result).toMatchObject({ outcome: "committed", checks: [{ passed: false, failed_before: true }] });
  expect(result.message).toContain("failing as before");
  expect(rolesOf(calls)).toEqual(["coder", "reviewer"]);
});

test.each([
  ["blocker", { exit: 4, error_code: "OPEN_BLOCKER" }],
  ["minor", { exit: 0, message: expect.stringContaining("1 accepted finding still open") }],
])("a %s that is open at the last round is stated in the result", async (severity, expected) => {
  using world = createWorld();
  scriptAgents(world, ({ role, prompt }) => {
    if (role === "reviewer") return { reply: { findings: [finding({ severity })] } };
    if (role === "voter") return { reply: votes(prompt, "yes", severity) };
    return role === "coder" ? value(2) : undefined;
  });
  const result = await world.json(["implement", "Raise it", "--rounds", "1", ...QUICK]);
  expect(result).toMatchObject({ ...expected, findings: [{ state: "open" }] });
});

test("a security hole out of scope shows in the result and in status until it is seen", async () => {
  using world = createWorld();
  const out_of_scope = [{ title: "Login can be skipped", body: "See auth.js.", focus: "security" }];
  scriptAgents(world, ({ role }) => (role === "coder" ? { ...value(2), reply: coded({ out_of_scope }) } : undefined));
  const result = await world.json(["implement", "Raise it", ...QUICK]);
  expect(result.security_findings).toMatchObject([{ title: "Login can be skipped" }]);
  expect((await world.larch(["status"])).stdout).toContain("Login can be skipped");
  await world.larch(["status", "--seen"]);
  expect((await world.larch(["status"])).stdout).not.toContain("Login can be skipped");
});

test("several tasks and several processes share a repository, within a vendor's limit", async () => {
  using world = createWorld();
  let [atWork, most] = [0, 0];
  const twoAtOnce = Promise.withResolvers();
  scriptAgents(world, async ({ role, prompt }) => {
    most = Math.max(most, ++atWork);
    if (atWork === 2) twoAtOnce.resolve();
    await twoAtOnce.promise;
    await Bun.sleep(50);
    atWork--;
    const name = /file (\w+)\n<\/untrusted/.exec(prompt)?.[1];
    return role === "coder" && name !== "none" ? { write: { [name]: "x\n" } } : undefined;
  });
  const config = Bun.file(join(world.larchHome, "config.toml"));
  await config.write((await config.text()).replace('type = "command"', 'type = "command"\nparallel = 2'));
  const task = (name) => `One and the same start of a long title, then: file ${name}`;
  const [several, single] = await Promise.all([
    world.json(["implement", task("a"), task("none"), task("b"), "--jobs", "3", ...QUICK]),
    world.json(["implement", task("c"), ...QUICK]),
  ]);
  expect(several).toMatchObject({ exit: 4, ok: false, outcome: "stalled", usage: { calls: 5 } });
  expect(several.runs.map(({ outcome }) => outcome)).toEqual(["committed", "stalled", "committed"]);
  const changed = [several.runs[0], several.runs[2], single].map(({ branch }) =>
    world.git("diff", "--name-only", "main", branch),
  );
  expect(changed).toEqual(["a", "b", "c"]);
  expect(most).toBe(2);
});

test("the demo needs no key, no repository and no config, and says that it is scripted", async () => {
  using world = createWorld();
  const result = await world.json(["demo"], { cwd: world.home });
  expect(result).toMatchObject({ ok: true, command: "demo", outcome: "committed", scripted: true, sandbox: true });
  expect(result.findings.map(({ state }) => state).sort()).toEqual(["declined", "fixed"]);
  expect(world.git("-C", result.repository, "log", "--format=%s", result.branch).split("\n")).toHaveLength(3);
  expect(existsSync(join(world.larchHome, "larch.db"))).toBe(false);
});
