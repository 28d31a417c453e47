import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { coded, finding, scriptAgents, votes } from "../support/agents.ts";
import { serveGitHub } from "../support/github.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const KEY = `ghp_${"aB3dE6gH9".repeat(4)}`;
const EDIT = { "src/app.js": "export const a = 2;\n" };
const FILES = ["findings.json", "manifest.json", "plan.md", "tallies.json", "timing.json", "tokens.json"];
const implement = (world, options?) => world.json(["implement", "Set a to 2", "--panel", "quick"], options);
const filesOn = (world, branch) => world.git("ls-tree", "-r", "--name-only", branch).split("\n");

function logFiles(path, { started_at = "2020-01-08T10:00:00Z", ...call } = {}) {
  const tokens = { fresh_input_tokens: 90, cached_input_tokens: 10, cache_write_tokens: 0, output_tokens: 5 };
  const calls = [{ key: "code", role: "coder", vendor: "codex", usd: 2, ...tokens, ...call }];
  return {
    [`${path}/manifest.json`]: JSON.stringify({ version: 1, started_at }),
    [`${path}/tokens.json`]: JSON.stringify({ version: 1, calls }),
    [`${path}/tallies.json`]: JSON.stringify({ version: 1, panels: [] }),
    [`${path}/plan.md`]: "A plan.\n",
  };
}

test("a run commits a scrubbed log, which gives another machine the same reports", async () => {
  using world = createWorld({ "src/app.js": "export const a = 1;\n", "src/b.js": "export const b = 1;\n" });
  world.configure("run_logs = true");
  const findings = [
    finding({ severity: "minor", body: `It prints "${KEY}" in ${world.home}/notes.` }),
    finding({
      title: "Open door",
      body: "Anyone gets in.",
      file: "src/b.js",
      quote: "export const b",
      focus: "security",
      scope: "out",
    }),
  ];
  const calls = scriptAgents(world, ({ role, prompt }) => {
    if (role === "reviewer") return { reply: { findings } };
    if (role === "voter") return { reply: votes(prompt, "yes", "minor") };
    return {
      write: role === "coder" ? EDIT : { "src/app.js": "export const a = 3;\n" },
      stderr: "raw output",
      reply: coded(),
    };
  });
  const { run, branch, stderr } = await implement(world);
  expect(stderr).toMatch(/secret .* rotate it/);
  world.git("merge", "-q", branch);
  const folder = `larch-logs/implement/${run}`;
  expect(readdirSync(join(world.repo, folder)).sort()).toEqual(FILES);
  const all = FILES.map((name) => world.read(`${folder}/${name}`)).join("");
  for (const hidden of [KEY, world.home, "Open door", "F2", "raw output", calls[0].prompt.slice(0, 60)])
    expect(all).not.toContain(hidden);
  expect(JSON.parse(world.read(`${folder}/findings.json`)).findings).toMatchObject([{ id: "F1", state: "fixed" }]);

  const elsewhere = { env: { LARCH_HOME: join(world.dir, "other") } };
  const here = await world.json(["report-tokens"]);
  expect(here).toMatchObject({ runs: 1, total: { calls: calls.length, usd: calls.length / 100 } });
  expect(await world.json(["report-tokens"], elsewhere)).toEqual(here);
  expect((await world.json(["calibration"])).reviewers).toMatchObject([
    { score: 2, accepted: 2, usd_per_accepted: 0.005 },
  ]);
  expect((await world.larch(["calibration"], elsewhere)).stdout).toMatch(
    /generalist +scripted +1 +1 +100% +0% +0% +\$0\.01 +\$0\.01/,
  );
});

test("no log is committed unless it is asked for, or where scrubbing fails", async () => {
  using world = createWorld();
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: EDIT } : undefined));
  expect(filesOn(world, (await implement(world)).branch)).toEqual(["src/app.js"]);

  world.configure("run_logs = true");
  // No mask can take out a secret that is one of the format's own keys.
  const failed = await implement(world, { env: { SOME_TOKEN: "fresh_input_tokens" } });
  expect(failed).toMatchObject({ exit: 5, error_code: "REDACTION_FAILED" });
  expect(world.git("log", "--all", "--oneline", "--", "larch-logs")).toBe("");
});

test("a log is not written through a symlink, and a refused log does not fail the run", async () => {
  using world = createWorld();
  world.configure("run_logs = true");
  const outside = join(world.dir, "outside");
  mkdirSync(outside);
  let shell = `ln -s ${outside} larch-logs`;
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: EDIT, shell } : undefined));
  expect(await implement(world)).toMatchObject({ exit: 0, stderr: expect.stringContaining("larch-logs is a symlink") });
  expect(readdirSync(outside)).toEqual([]);

  shell = "true";
  world.commit({ "larch.toml": 'protected = ["larch-logs"]\n' });
  const refused = await implement(world);
  expect(refused).toMatchObject({ exit: 0, stderr: expect.stringContaining("The run log was not committed") });
  expect(filesOn(world, refused.branch)).toEqual(["larch.toml", "src/app.js"]);
});

test("report-tokens skips bad logs and symlinks, and gives tables, CSV, plots and an issue", async () => {
  using world = createWorld();
  expect(await world.json(["report-tokens"])).toMatchObject({ exit: 0, outcome: "none" });
  const vendor = "=cmd|<b>@team\n```\u001b[2J";
  world.write({
    ...logFiles("larch-logs/implement/a"),
    ...logFiles("larch-logs/design/b", { started_at: "2020-01-13T00:00:00Z", vendor, usd: null }),
    ...logFiles("larch-logs/implement/negative", { usd: -5 }),
    ...logFiles("larch-logs/implement/linked-file"),
  });
  world.write({
    "larch-logs/implement/a/tokens.json": `\uFEFF${world.read("larch-logs/implement/a/tokens.json")}\r\n`,
  });
  writeFiles(world.dir, logFiles("outside/c"));
  rmSync(join(world.repo, "larch-logs/implement/linked-file/tokens.json"));
  const links = {
    skill: "outside",
    "implement/c": "outside/c",
    "implement/linked-file/tokens.json": "outside/c/tokens.json",
  };
  for (const [path, target] of Object.entries(links))
    symlinkSync(join(world.dir, target), join(world.repo, "larch-logs", path));

  const github = serveGitHub(world);
  const report = await world.json(["report-tokens", "--issue", "--plot", "cost.html"]);
  expect(report).toMatchObject({
    total: { calls: 2, input_tokens: 200, usd: null, known_usd: 2 },
    by_skill: [
      { name: "implement", usd: 2 },
      { name: "design", usd: null },
    ],
    by_week: [{ name: "2020-01-06" }, { name: "2020-01-13" }],
  });
  expect(report.stderr.match(/Skipped/g)).toHaveLength(4);
  expect(world.read("cost.html")).toMatch(/width:100\.0%[\s\S]*=cmd\|&lt;b&gt;/);
  expect(report.issue).toMatchObject({ number: 1 });
  const [posted, ...more] = github.requests.filter(({ line }) => /^POST .*issues$/.test(line));
  expect(more).toEqual([]);
  expect(Bun.markdown.html(posted.body.body)).toMatch(/<code>[^<]*&lt;b&gt;@team[^<]*2020-01-13[^<]*<\/code>/);

  const csv = await world.larch(["report-tokens", "--csv", "--by", "vendor", "--since", "2020-01-13"]);
  expect(csv.stdout).toBe(
    "by,name,runs,calls,input_tokens,cached_input_tokens,output_tokens,usd,known_usd,unpriced_calls\n" +
      "vendor,'=cmd|<b>@team ```,1,1,100,10,5,,0,1\n",
  );
  expect((await world.larch(["report-tokens"])).stdout).toMatch(/^implement +1 +1 +100 +10 +5 +\$2\.00 +█{20}$/m);
  expect(await world.json(["calibration", "--since", "2020-02-30"])).toMatchObject({
    exit: 2,
    error_code: "USAGE_ERROR",
  });
});

test("gc-run-logs slims or deletes only old, committed logs, and the reports' figures stay", async () => {
  using world = createWorld({
    ...logFiles("larch-logs/implement/old"),
    ...logFiles("larch-logs/implement/edited"),
    ...logFiles("larch-logs/implement/undated", { started_at: "7" }),
    ...logFiles("larch-logs/implement/young", { started_at: new Date().toISOString() }),
  });
  world.write({ "larch-logs/implement/edited/plan.md": "My notes.\n" });
  writeFiles(world.dir, logFiles("outside"));
  symlinkSync(join(world.dir, "outside"), join(world.repo, "larch-logs/implement/link"));
  const gc = (...flags) => world.json(["gc-run-logs", "--older-than", "30", ...flags]);
  const deleted = () => world.git("ls-files", "--deleted");
  const { total } = await world.json(["report-tokens"]);

  const dry = await gc("--dry-run");
  expect(dry.removed).toEqual([{ path: "larch-logs/implement/old", files: ["plan.md"] }]);
  expect(dry.kept.map(({ path }) => path.split("/")[2])).toEqual(["link", "edited", "undated"]);
  expect(deleted()).toBe("");
  await gc();
  expect(deleted()).toBe("larch-logs/implement/old/plan.md");
  expect((await world.json(["report-tokens"])).total).toEqual(total);
  expect((await gc()).removed).toEqual([]);
  await gc("--delete");
  expect(readdirSync(join(world.repo, "larch-logs/implement")).sort()).toEqual(["edited", "link", "undated", "young"]);
  expect(existsSync(join(world.dir, "outside/plan.md"))).toBe(true);
  for (const flags of [[], ["--older-than", "soon"], ["--older-than=-1"]]) {
    expect(await world.json(["gc-run-logs", ...flags])).toMatchObject({ exit: 2, error_code: "USAGE_ERROR" });
  }
});

test("logs of the plugin for Claude Code count in report-tokens, and slimming keeps what that plugin needs", async () => {
  const manifest = JSON.stringify({ schema_version: 2, started_at: "2020-01-08T10:00:00Z" });
  const totals = { input: 10, cache_read: 80, cached_input: 0, cache_create: 5, output: 5, total: 100 };
  const per_step = [
    { step: "Step 0 — preflight", totals: { total: 0 } },
    { step: "Step 5 — code review", totals },
  ];
  using world = createWorld({
    "larch-logs/implement/A/manifest.json": manifest,
    "larch-logs/implement/A/token-report.json": JSON.stringify({ claude_sub: { per_step, totals } }),
    "larch-logs/implement/A/final-summary.md": "Merged.",
    "larch-logs/implement/A/round-1/voting-tally.md": "Votes.",
    "larch-logs/design/B/manifest.json": manifest,
    "larch-logs/design/B/token-report-final.json": JSON.stringify({ codex: { totals: { total: 70 } } }),
    "larch-logs/design/B/pause-state.txt": "STEP=2",
  });
  const slimmed = await world.json(["gc-run-logs", "--older-than", "30"]);
  expect(slimmed.kept).toEqual([{ path: "larch-logs/design/B", reason: "it holds a paused design" }]);
  expect(world.git("ls-files", "--deleted")).toBe("larch-logs/implement/A/round-1/voting-tally.md");
  expect(await world.json(["report-tokens"])).toMatchObject({
    stderr: "",
    by_step: [{ name: "implement/step-5-code-review" }, { name: "design/all" }],
    by_vendor: [
      { name: "claude", input_tokens: 95, cached_input_tokens: 80, output_tokens: 5, usd: null },
      { name: "codex", input_tokens: 70 },
    ],
  });
});
