import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scoped } from "../design/support.ts";
import { coded, finding, scriptAgents } from "../support/agents.ts";
import { stageOf } from "../support/github/stage.ts";
import { serveGitHub } from "../support/github.ts";
import { BINARY, createWorld, PROJECT } from "../support/world.ts";

const SHOP = {
  Makefile: ".PHONY: test\ntest:\n\tnode --test\n",
  "src/total.mjs": "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n",
};
const PLAN =
  "## Goal\nAdd tax.\n\n### NEW: src/tax.mjs\nAdd it.\n\n### NEW: test/tax.test.mjs\nTest it.\n\n## Test plan\nRun it.\n\ndiff_lines: 4";

const adds = (name: string, formula: string, [given, expected]: number[], message: string) => ({
  write: {
    [`src/${name}.mjs`]: `export const ${name} = (price) => ${formula};\n`,
    [`test/${name}.test.mjs`]: `import assert from "node:assert";
import { ${name} } from "../src/${name}.mjs";
assert.equal(${name}(${given}), ${expected});\n`,
  },
  reply: coded({ summary: `Added \`${name}\`, with a test.`, commit_message: message }),
  usage: { input_tokens: 90_000, output_tokens: 4000, usd: 1.2 },
});

function agents({ role, prompt }) {
  if (role === "explorer") return { reply: scoped({ outline: "Add a function for the tax." }) };
  if (role === "drafter") return { reply: { plan: PLAN } };
  if (role === "diagrammer") return { reply: { mermaid: 'flowchart LR\n  A["total"] --> B["tax"]' } };
  if (role === "coder" && prompt.includes("sales tax")) return adds("tax", "price * 1.2", [10, 12], "Add the tax");
  if (role === "coder") return adds("cents", "Math.round(price * 100) / 100", [1.239, 1.24], "Round to cents");
  if (role === "reviewer" && prompt.includes("price - percent")) {
    const title = "The percentage is taken off as an amount";
    const body = "10% off a price of 50 gives 40, and should give 45.";
    return { reply: { findings: [finding({ title, body, file: "src/discount.mjs", quote: "price - percent" })] } };
  }
}

/** The page's lines, in their order, must each be a whole line of the output. `…` is any text, and spaces stretch. */
function patternOf(lines: string[]) {
  const line = (text: string) =>
    text
      .trim()
      .split("…")
      .map((part) => part.split(/ +/).map(RegExp.escape).join(" +"))
      .join(".*");
  const shown = lines.filter((text) => text.trim() !== "");
  return new RegExp(shown.map((text) => `^ *${line(text)} *$`).join("[^]*"), "m");
}

test("the walk-through's commands print what it says, and its issue is merged", async () => {
  using world = createWorld(SHOP);
  const forge = stageOf(serveGitHub(world, { http: true, settings: { poll_seconds: 0.2 } }));
  scriptAgents(world, agents);
  const env = { ...world.env, PATH: `${dirname(BINARY)}:${world.env.PATH}` };
  const page = readFileSync(join(PROJECT, "docs/walk-through.md"), "utf8");
  const failures: string[] = [];
  let issue: number;

  const follow = {
    async console(block: string) {
      for (const session of block.split(/^\$ /m).slice(1)) {
        const [command, ...lines] = session.split("\n");
        const shell = Bun.spawn(["sh", "-c", `exec ${command} 2>&1`], { cwd: world.repo, env, stdin: "ignore" });
        world.onDispose(() => shell.kill("SIGKILL"));
        expect(await shell.stdout.text(), command).toMatch(patternOf(lines));
        if ((await shell.exited) !== 0) failures.push(`${command.split(" ")[1]} ${shell.exitCode}`);
      }
    },
    async issue(block: string) {
      const [title, ...body] = block.split("\n");
      issue = await forge.addIssue({ title, body: body.join("\n").trim(), labels: ["larch"] });
    },
    async question(block: string) {
      const questions = (await forge.comments(issue)).filter(({ body }) => body.startsWith("<!-- larch:question "));
      expect(questions.at(-1).body).toMatch(patternOf(block.split("\n")));
    },
    comment: (block: string) => forge.comment(issue, block.trim()),
  };
  for (const [, kind, block] of page.matchAll(/^```(console|issue|question|comment)\n(.*?)^```/gms))
    await follow[kind](block);

  expect(failures).toEqual(["implement 4"]);
  expect(await forge.issue(issue)).toMatchObject({ state: "closed", title: "[DONE] Add tax to the total" });
  expect(forge.git("show", "main:src/tax.mjs")).toContain("price * 1.2");
}, 240_000);
