import { expect, test } from "bun:test";
import { APP, createGitHubWorld } from "../support/github-world.ts";

test("a check can ask what changed since the branch that --base names, which this clone has never fetched", async () => {
  const checks = ["release/1", "origin/release/1"].map((base) => `git diff --name-only ${base} HEAD`);
  using world = createGitHubWorld(undefined, { files: { "larch.toml": `checks = ${JSON.stringify(checks)}\n` } });
  world.github.git("branch", "release/1", "main");
  world.github.commit("release/1", { "backport.txt": "new\n" });
  const result = await world.implement("1", "--local", "--base", "release/1");
  expect(result.checks).toMatchObject(checks.map((command) => ({ command, passed: true, output: APP })));
});
