import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/world.ts";

function actionlint(args, workflow = "") {
  const { exitCode, stdout } = Bun.spawnSync(["actionlint", ...args], { cwd: PROJECT, stdin: Buffer.from(workflow) });
  return { exitCode, report: stdout.toString() };
}

const page = readFileSync(join(PROJECT, "docs", "github-actions.md"), "utf8");
const example = page.split("```yaml\n")[1].split("```")[0];

test("the documented example implements and reviews under two job names", () => {
  const { jobs } = Bun.YAML.parse(example);
  const lastCommands = Object.values(jobs).map(({ steps }) => /larch (\w+)/.exec(steps.at(-1).run)[1]);
  expect([Object.keys(jobs), lastCommands]).toEqual([lastCommands, ["implement", "review"]]);
});

describe.skipIf(!Bun.which("actionlint"))("actionlint", () => {
  test("accepts the project's workflows", () => {
    const files = readdirSync(join(PROJECT, ".github", "workflows")).map((name) => `.github/workflows/${name}`);
    expect(actionlint(files)).toEqual({ exitCode: 0, report: "" });
  });

  test("accepts the watcher's workflow", () => {
    const recipe = readFileSync(join(PROJECT, "docs", "watch.md"), "utf8")
      .split("```yaml\n")[1]
      .split("```")[0];
    expect(actionlint(["-"], recipe)).toEqual({ exitCode: 0, report: "" });
  });

  test("accepts the documented example, and would not with an issue's title in a command", () => {
    expect(actionlint(["-"], example)).toEqual({ exitCode: 0, report: "" });
    const unsafe = example.replace("$NUMBER", `$\{{ github.event.issue.title }}`);
    expect(actionlint(["-"], unsafe).report).toContain("potentially untrusted");
  });
});
