import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { answer, LOCAL, onPlan, planOf, QUICK, scoped, scriptDesign } from "../design/support.ts";
import { finding } from "../support/agents.ts";
import { BINARY, createWorld, until, writeFiles } from "../support/world.ts";

const found = (...findings) => ({ findings: findings.map((fields) => finding({ ...onPlan, ...fields })) });

test("a simple job goes from questions, through the outline and the final gate, to a file", async () => {
  using world = createWorld();
  world.commit({ "src/app.js": "export const a = 0;\n" }, "Lower it\n\nLore-id: 0a1b2c3d\nConstraint: Stay a number");
  writeFiles(world.dir, {
    "break it.sh": '#!/bin/sh\nsed -i.bak "s|src/app.js|src/gone.js|" "$1"\n',
    "mend.sh": '#!/bin/sh\nsed -i.bak "s|src/gone.js|src/app.js|; s|Raise the value.|$1|" "$2"\n',
  });
  const calls = scriptDesign(world, {
    explorer: [scoped({ questions: ["How high?"] }), scoped({ questions: ["Sure?"] }), scoped({ outline: "Refined." })],
    drafter: [{ plan: planOf().replace("UPDATED", "NEW") }, { plan: planOf() }, { plan: planOf("Also the docs.") }],
  });

  let run = await world.json(LOCAL);
  expect(run.gate.detail).toBe("1. How high?");
  run = await answer(world, run, "questions", "answer", { note: "To two" });
  run = await answer(world, run, "outline", "refine", { note: "Keep the export" });
  expect(run.gate.detail).toStartWith("Refined.");
  run = await answer(world, run, "outline", "approve");
  expect(calls.of("drafter")[0].prompt).toMatch(/Raise the value.*To two.*Keep the export.*Refined\..*Stay a number/s);
  expect(calls.of("drafter")[1].prompt).toContain("NEW: src/app.js exists already");

  run = await answer(world, run, "plan", "edit");
  expect(run.stderr).toContain("Set EDITOR");
  run = await answer(world, run, "plan", "edit", { env: { EDITOR: "rm" } });
  expect(run.stderr).toContain("The plan stays as it was.");
  const gap = "no heading for its acceptance criteria";
  for (const text of [run.gate.detail, calls.of("reviewer")[0].prompt]) expect(text).toContain(gap);
  run = await answer(world, run, "plan", "refine", { note: "Mention the docs" });
  expect(calls.of("drafter")[2].prompt).toContain("Mention the docs");
  run = await answer(world, run, "plan", "edit", { env: { EDITOR: `"${join(world.dir, "break it.sh")}"` } });
  expect(run.gate.choices).toEqual(["edit", "refine", "cancel"]);
  expect(run.gate.detail).toContain("src/gone.js does not exist");
  run = await answer(world, run, "plan", "edit", { env: { EDITOR: `${join(world.dir, "mend.sh")} Edited.` } });
  expect(existsSync(join(world.repo, "plan.md"))).toBe(false);
  run = await answer(world, run, "plan", "approve");

  expect(run).toMatchObject({ exit: 0, outcome: "designed", complexity: "simple", issue: null });
  expect(run.stderr).toContain(gap);
  expect(world.read("plan.md")).toBe(`${run.plan}\n`);
  expect(run.plan).toMatch(
    /Edited\..*Also the docs\.\n\nreview_status: changed-since\nrounds_completed: 1\ndiff_lines: 2$/s,
  );
  expect(calls.map(({ role }) => role).join(" ")).toBe("explorer explorer explorer drafter drafter reviewer drafter");
  expect(calls.every(({ access }) => access === "read")).toBe(true);
  expect(world.git("status", "--short")).toBe("?? plan.md");
});

test("`assume` gives the drafter the questions with their suggested answers", async () => {
  using world = createWorld();
  const calls = scriptDesign(world, { explorer: scoped({ questions: ["How high? I suggest two."] }) });

  const run = await answer(world, await world.json([...LOCAL, "--skip-approve"]), "questions", "assume");

  expect(run).toMatchObject({ outcome: "designed", review_status: "complete" });
  expect(calls.of("drafter")[0].prompt).toMatch(/How high\? I suggest two\.\nThe user took the suggested answer/);
  expect(calls.map(({ prompt }) => prompt).join()).not.toMatch(/open questions|your earlier one|Deleted lines/);
});

test("a hard job is sketched across vendors, debated, and judged without names in varied order", async () => {
  using world = createWorld();
  const calls = scriptDesign(
    world,
    {
      explorer: scoped({ complexity: "hard" }),
      sketcher: ({ prompt }) => ({ sketch: `SKETCHED ${prompt.slice(-30)}` }),
      moderator: {
        agreed: "Keep the export.",
        disputes: [{ question: "Where?", first: "In a | b", second: "In env" }],
      },
      debater: { argument: "It is best." },
      judge: {
        votes: [
          { id: "F1", vote: "no", severity: "major", reason: "It needs a rebuild." },
          { id: "F2", vote: "yes", severity: "major", reason: "Flexible." },
        ],
      },
      drafter: { plan: planOf("Run it.\n\n## Rejected alternatives\n- Do nothing | too low") },
      reviewer: [found({}), found()],
    },
    ["alpha", "omega"],
  );
  const run = await world.json([...LOCAL, "-s"]);

  expect(run).toMatchObject({ outcome: "designed", complexity: "hard", degraded: [] });
  const vendorsOf = (role) => calls.of(role).map(({ vendor }) => vendor);
  expect(vendorsOf("sketcher").sort()).toEqual(["alpha", "alpha", "omega", "omega"]);
  expect(vendorsOf("debater").sort()).toEqual(["alpha", "omega"]);
  expect(calls.of("sketcher").some(({ prompt }) => prompt.includes("SKETCHED"))).toBe(false);
  expect(calls.of("moderator")[0].prompt.match(/SKETCHED/g)).toHaveLength(4);
  const ballots = calls.of("judge").map(({ prompt }) => prompt);
  expect(new Set(ballots.map((ballot) => ballot.match(/^F\d/gm).join()))).toEqual(new Set(["F1,F2", "F2,F1"]));
  expect(ballots.join()).not.toMatch(/alpha|omega/);
  expect(calls.of("drafter")[0].prompt).toContain("Chosen: In env");
  expect(calls.of("assessor")).toHaveLength(1);
  expect(run.plan).toEndWith(
    "## Debated choices\n\n- Where? **In env**\n\n## Rejected alternatives\n\n- In a / b | It needs a rebuild.\n" +
      "- Do nothing | too low\n\nreview_status: complete\nrounds_completed: 2\ndiff_lines: 2",
  );
});

test.each([
  ["continue", { outcome: "designed", review_status: "cap-hit", plan: expect.stringContaining("Bloat") }],
  ["revert", { outcome: "designed", review_status: "reverted", plan: expect.not.stringContaining("Bloat") }],
  ["stop", { outcome: "cancelled", plan: expect.not.stringContaining("Bloat") }],
])("after a round that made the plan worse, even under -s, the user can %s", async (choice, expected) => {
  using world = createWorld();
  scriptDesign(world, {
    explorer: scoped({ complexity: "hard" }),
    drafter: [{ plan: planOf() }, { plan: planOf("Bloat") }],
    reviewer: found({}),
    assessor: { verdict: "worse", reason: "It has doubled." },
  });
  const parked = await world.json([...LOCAL, "-s", "--rounds", "1"]);
  expect(parked.gate.detail).toBe("It has doubled.");
  expect(await answer(world, parked, "worse", choice)).toMatchObject({ exit: 0, ...expected });
  expect(existsSync(join(world.repo, "plan.md"))).toBe(choice !== "stop");
});

test("with --per-round-approval the user discusses, picks or applies findings, and a skipped one stays skipped", async () => {
  using world = createWorld();
  const skipped = { title: "Needs a cache", body: "It is slow.", quote: "## Test plan" };
  const calls = scriptDesign(world, { reviewer: [found({ title: "Two is too low" }, skipped), found({}, skipped)] });

  let run = await world.json([...LOCAL, "-s", "--per-round-approval", "--rounds", "2"]);
  run = await answer(world, run, "findings", "discuss", { note: "Why a cache?" });
  expect(run.gate.detail).toEndWith("User: Why a cache?\n\nAdvisor: It is two.");
  run = await answer(world, run, "findings", "each");
  while (run.gate.name === "finding") {
    run = await answer(world, run, "finding", run.gate.detail.includes("cache") ? "skip" : "apply");
  }
  expect(calls.of("drafter")[1].prompt).toMatch(/Two is too low.*Why a cache\?/s);
  expect(calls.of("drafter")[1].prompt).not.toContain("Needs a cache");
  expect(run.gate.detail).not.toContain("Needs a cache");
  run = await answer(world, run, "findings", "apply");
  expect(run.plan).toContain("review_status: cap-hit\nrounds_completed: 2");
  expect(calls.of("drafter")).toHaveLength(3);
});

const SCRIPTS = {
  "src/app.js": "export const a = 1;\n",
  ".gitignore": "dist\n",
  "larch.toml": '[dry_run]\n"./bin/deploy" = ["--dry-run"]\n',
  "bin/deploy": `#!/bin/sh
[ "$1" = --help ] && exec echo "usage: deploy [--dry-run] [--region NAME]"
[ "$1" = --dry-run ] && [ "$3" = "eu; exit 1" ] && exit 0
echo "no such region: $3"; exit 3\n`,
  "bin/tool": '#!/bin/sh\n[ "$1" = build ] && echo "--fast" || echo "--verbose"\n',
  "bin/plain.sh": "echo --quiet\n",
  "web/package.json": '{ "scripts": { "lint": "true" } }',
};
const fenced = (...lines) => `\`\`\`sh\n${lines.join("\n")}\n\`\`\``;

test("commands are tried in the sandbox, repaired once by each vendor, and then put to the user", async () => {
  using world = createWorld(SCRIPTS);
  world.commit({ "bin/plain.sh": `touch ${world.repo}/escaped; echo --quiet\n` });
  const good = [
    "bin/deploy --region 'eu; exit 1'",
    "cd bin && ./tool build --fast --verbose --added && cd ..",
    "sh bin/plain.sh --quiet | dist/built --any",
    "bin/new.sh --any",
    "npm run lint -w web && npm run maybe --if-present",
  ];
  const bad = [
    "bin/gone.sh",
    "bin/deploy --dry",
    "bin/deploy --region mars",
    "bin/plain.sh",
    "../up.sh",
    "npm run e2e",
  ];
  const files = "### NEW: bin/new.sh\n### UPDATED: bin/tool\nAdd `--added`.\n## Commands\n";
  const calls = scriptDesign(world, { drafter: { plan: planOf(files + fenced(...good, ...bad)) } }, ["one", "two"]);

  let run = await world.json([...LOCAL, "-s"]);
  expect(run.gate.detail.split("\n")).toEqual([
    "- `npm run e2e`: no package.json has that script, and the plan changes none",
    "- `bin/gone.sh`: the script does not exist, and the plan does not create it",
    "- `bin/deploy --dry`: --dry is not in the script's --help",
    "- `bin/deploy --region mars`: its dry run (--dry-run) failed with status 3: no such region: mars",
    "- `bin/plain.sh`: the script is not executable",
    "- `../up.sh`: the script is outside the repository",
  ]);
  expect(existsSync(join(world.repo, "escaped"))).toBe(false);
  expect(calls.of("drafter")[1].prompt).toContain("no such region: mars");
  run = await answer(world, run, "commands", "retry");
  expect(calls.of("drafter").map(({ vendor }) => vendor)).toEqual(["one", "one", "two", "one", "two"]);
  run = await answer(world, run, "commands", "override");
  expect(run.outcome).toBe("designed");
  expect(run.overridden).toHaveLength(6);
});

test("a script that hangs is a defect, and a repair that works ends the repairs", async () => {
  using world = createWorld({ ...SCRIPTS, "bin/hang": "#!/bin/sh\nsleep 600\n" });
  const drafter = [{ plan: planOf("`bin/hang --verbose`") }, { plan: planOf("`bin/tool --verbose`") }];
  const calls = scriptDesign(world, { drafter }, ["one", "two"]);
  expect(await world.json([...LOCAL, "-s"])).toMatchObject({ plan: expect.stringContaining("--verbose"), exit: 0 });
  expect(calls.of("drafter")).toHaveLength(2);
  expect(calls.of("drafter")[1].prompt).toContain("--help, which took more than 10 s");
});

const parts = [
  { title: "Add the setting", body: "First.", after: [] },
  { title: "Use the setting", body: "Second.", after: [1] },
];

test.each([
  ["questions", ["-s"], { explorer: scoped({ questions: ["How high?"] }) }],
  ["outline", [], {}],
  ["commands", ["-s"], { drafter: { plan: planOf("`bin/gone.sh --now`") } }],
  ["size", ["-s"], { drafter: { plan: planOf("", 1501) }, partitioner: { parts } }],
])("cancelling at the gate %s writes nothing", async (gate, flags, replies) => {
  using world = createWorld();
  scriptDesign(world, replies);
  const run = await answer(world, await world.json([...LOCAL, ...flags]), gate, "cancel");
  expect(run).toMatchObject({ exit: 0, outcome: "cancelled" });
  expect(world.git("status", "--short")).toBe("");
});

test("--brainstorm asks again after an answer, and a split without GitHub goes to files", async () => {
  using world = createWorld();
  const calls = scriptDesign(world, { explorer: scoped({ questions: ["Or a setting?"] }), partitioner: { parts } });
  let run = await world.json([...LOCAL, "-s", "--brainstorm", "--partition"]);
  expect(calls[0].prompt).toContain("quite different directions");
  run = await answer(world, run, "questions", "answer", { note: "Yes" });
  run = await answer(world, run, "questions", "assume");
  expect(await answer(world, run, "size", "split")).toMatchObject({ exit: 0, outcome: "split" });
  expect(world.read("plan-part-2.md")).toBe("# Use the setting\n\nSecond.\n\nComes after plan-part-1.md.\n");
});

test("on a terminal the gates are prompts, and the editor has the terminal", async () => {
  using world = createWorld();
  writeFiles(world.dir, { editor: '#!/bin/sh\necho "Type:"; read -r line; sed -i.bak "s/Set a to 2/$line/" "$1"\n' });
  const calls = scriptDesign(world);
  let screen = "";
  const child = Bun.spawn([BINARY, ...LOCAL], {
    cwd: world.repo,
    env: { ...world.env, TERM: "xterm", EDITOR: join(world.dir, "editor") },
    terminal: {
      cols: 120,
      rows: 40,
      data(_, bytes) {
        screen += Buffer.from(bytes);
      },
    },
  });
  world.onDispose(() => child.kill("SIGKILL"));
  const on = async (text: string, keys: string) => {
    await until(() => screen.includes(text), `"${text}"`);
    screen = "";
    child.terminal.write(keys);
  };
  const DOWN = "\x1b[B";
  await on("Design the plan from this outline?", `${DOWN}\r`);
  await on("In your words:", "Keep it small\r");
  await on("Design the plan from this outline?", "\r");
  await on("Publish this plan?", `${DOWN}\r`);
  await on("Type:", "Set a to 3\r");
  await until(() => screen.includes("Set a to 3."), "the edited plan");
  await on("Publish this plan?", "\r");

  expect(await child.exited).toBe(0);
  child.terminal.close();
  expect(calls.of("explorer")[1].prompt).toContain("Keep it small");
  expect(world.read("plan.md")).toContain("Set a to 3.");
});

test("bad usage is named before any agent is called", async () => {
  using world = createWorld();
  const calls = scriptDesign(world);
  const ends = async (...args) => world.json(["design", ...args, ...QUICK]);
  expect(await ends()).toMatchObject({ exit: 2, error_code: "USAGE_ERROR" });
  expect((await ends("1", "#2")).message).toContain("one issue at a time");
  expect((await ends("An idea", "--out", "src")).message).toContain("folder");
  expect((await ends("An idea", "--rounds", "0")).message).toContain("--rounds");
  expect((await ends("An idea")).hint).toContain("--out FILE");
  expect(calls).toHaveLength(0);
});
