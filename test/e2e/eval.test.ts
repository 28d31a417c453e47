import { expect, test } from "bun:test";
import { finding, scriptAgents, votes } from "../support/agents.ts";
import { createWorld } from "../support/world.ts";

const FILLER = "//\n".repeat(20);
const source = (sum) => `export const add = (a, b) => ${sum};\n${FILLER}export const far = 1;\n`;

function historyWorld() {
  const world = createWorld({ "math.js": source("a - b"), "README.md": "Teh sum." });
  const fix = world.commit({ "math.js": source("a + b"), "test/math.test.js": "GIVEAWAY" }, "Fix the sign in add");
  world.commit({ "README.md": "The sum." }, "Fix the intro");
  world.commit({ "more.js": "export const b = 2;\n" }, "Add a prefix");
  return Object.assign(world, { fix });
}

/** Yes to the entries of a ballot whose titles match. */
const yesTo = (pattern, prompt) => ({
  votes: [...prompt.matchAll(/^(F\d+) (.*)/gm)].flatMap(
    ([, id, title]) => votes(id, pattern.test(title) ? "yes" : "no").votes,
  ),
});

test("scores each reviewer, all without a vote and each panel, on a bug fix that it undoes", async () => {
  using world = historyWorld();
  const at = (title, quote) => finding({ title, quote, file: "math.js" });
  const seen = [];
  const calls = scriptAgents(world, ({ role, prompt, results }) => {
    if (role === "scout") {
      seen.push(...results);
      return results.length === 0 ? { shell: "ls -R; git log", again: true } : { reply: { reviewers: [] } };
    }
    if (role === "voter") return { reply: yesTo(/subtracts|Far/, prompt) };
    if (role === "judge") return { reply: yesTo(/subtracts/, prompt) };
    const findings = [
      prompt.includes("\nCorrectness:") && at("It subtracts", "a - b"),
      prompt.includes("\nSecurity:") && at("Poor name", "const add"),
      prompt.includes("\nTesting:") && at("Far away", "const far"),
    ];
    return { reply: { findings: findings.filter(Boolean) } };
  });

  const result = await world.json(["eval"]);

  expect(result).toMatchObject({ exit: 0, outcome: "measured", cases: [{ undo: world.fix }], degraded: [] });
  const rows = result.rows.map((row) => [row.name, row.precision.value, row.recall.value, row.usd.value]);
  expect(rows).toEqual([
    ["architecture", null, 0, 0.01],
    ["correctness", 1, 1, 0.01],
    ["edge-cases", null, 0, 0.01],
    ["scout", null, 0, 0.01],
    ["security", 0, 0, 0.01],
    ["testing", 0, 0, 0.01],
    ["all", 0.3333, 1, 0.06],
    ["quick", 0.5, 1, 0.02],
    ["standard", 0.5, 1, 0.03],
    ["deep", 0.5, 1, 0.09],
    ["plain", null, 0, 0.01],
  ]);
  expect(result.rows[1].recall).toEqual({ value: 1, low: 0.2065, high: 1 });
  for (const { seconds } of result.rows) expect(seconds.value).toBeGreaterThan(0);
  const [judged, others] = [true, false].map((is) => calls.filter(({ role }) => (role === "judge") === is));
  expect(judged.map(({ prompt }) => prompt.includes("Fix the sign")).sort()).toEqual([false, true]);
  expect(seen[0].output).toMatch(/math\.js.*Start/s);
  expect(JSON.stringify([others, seen])).not.toMatch(/Fix the sign|GIVEAWAY|math\.test/);
});

test("reviews the commit that brought a fault in, beside a plain review, and counts repeats", async () => {
  using world = createWorld({ "math.js": "export const one = 1;\n", "package.json": '{ "main": "a" }\n' });
  const origin = world.commit({ "math.js": source("a - b") }, "Add a sum");
  world.commit({ "math.js": `// Sums.\n${source("a  -  b")}` }, "Space it out");
  const fix = world.commit({ "math.js": `// Sums.\n${source("a + b")}`, "test/add.js": "GIVEAWAY" }, "Fix the sign");
  world.commit({ "package.json": '{ "main": "b" }\n', "test/main.js": "" }, "Fix the entry point");
  const at = (title, quote) => finding({ title, quote, file: "math.js" });
  const calls = scriptAgents(world, ({ role, prompt }) => {
    if (role === "reviewer") return { reply: { findings: [at("It subtracts", "a - b"), at("Far sign", "const far")] } };
    if (prompt.includes("The known fault")) return { reply: yesTo(/Far sign/, prompt) };
    return { reply: { votes: votes(prompt).votes.map((vote) => ({ ...vote, same_as: "F1" })) } };
  });

  expect(await world.json(["eval", "--list"])).toMatchObject({ run: null, cases: [{ name: "Add a sum", fix }] });
  expect((await world.json(["runs", "--all"])).runs).toEqual([]);
  expect(await world.json(["eval", "--list", "--only", "undo"])).toMatchObject({ cases: [{ undo: fix }] });
  world.write({ "cases.toml": (await world.larch(["eval", "--list"])).stdout });
  const result = await world.json(["eval", "cases.toml", "--panel", "standard"]);

  expect(result.cases).toMatchObject([{ head: origin, fix, faults: [{ places: [{ file: "math.js", from: 1 }] }] }]);
  expect(result.rows).toMatchObject([
    { kind: "panel", name: "standard", findings: 1, repeats: 0 },
    { kind: "plain", findings: 2, repeats: 1, faults_found: 1 },
  ]);
  for (const { prompt } of calls.filter(({ role }) => role !== "judge")) {
    expect(prompt).toContain("Add a sum");
    expect(prompt).not.toMatch(/Fix the sign|GIVEAWAY|a \+ b/);
  }
});

test("prints a table for a file of cases, also one with no fault", async () => {
  using world = historyWorld();
  const cases = `[[cases]]\nhead = "main"\ntask = "Export b"\nfaults = [{ file = "./more.js", line = 1 }]\n
[[cases]]\nhead = "main~1"\nfaults = []\n`;
  world.write({ "cases.toml": `\uFEFF${cases.replaceAll("\n", "\r\n")}` });
  scriptAgents(world, ({ role, prompt }) => {
    if (role === "scout") return { reply: { reviewers: [] } };
    if (prompt.includes("Export b") && prompt.includes("\nCorrectness:"))
      return { reply: { findings: [finding({ file: "more.js", quote: "const b" })] } };
  });

  const { exit, stdout } = await world.larch(["eval", "cases.toml"]);

  expect(exit).toBe(0);
  expect(stdout).toMatch(
    /--panel quick +1\/1 100% \[21%, 100%\] +1\/1 100% \[21%, 100%\] +\$0\.015 \[\$0\.000, \$0\.079\]/,
  );
  expect(stdout).toMatch(/security alone +0\/0 +0\/1 0% \[0%, 79%\]/);
});

test("lists mined cases, and names what is wrong with a case file, without an agent", async () => {
  using world = historyWorld();
  const { stdout } = await world.larch(["eval", "--list"]);
  expect(Bun.TOML.parse(stdout)).toEqual({ version: 1, cases: [{ name: "Fix the sign in add", undo: world.fix }] });

  const files = [
    ['[[cases]]\nhead = "main"\nfaults = []\nfault = []', "case 1, fault: there is no such key"],
    ['[[cases]]\nfaults = [{ file = "more.js" }]', "case 1, fault 1, line: is missing"],
    ["[[cases]]\nhead = main", "cases.toml:2 is not valid TOML"],
    ['[[cases]]\nhead = "gone"\nfaults = []', 'case 1: "gone" names no commit'],
    ['[[cases]]\nhead = "main"\nfaults = [{ file = "more.js", line = 50 }]', "no lines 50"],
    ['[[cases]]\nundo = "main~1"', "no source file"],
    ["version = 2", "larch upgrade"],
  ];
  for (const [text, cause] of files) {
    world.write({ "cases.toml": text });
    expect(await world.json(["eval", "cases.toml"])).toMatchObject({
      exit: 2,
      message: expect.stringContaining(cause),
    });
  }
  world.git("reset", "-q", "--hard", `${world.fix}^`);
  expect(await world.json(["eval"])).toMatchObject({ exit: 3, error_code: "NO_CASES", run: null });
});
