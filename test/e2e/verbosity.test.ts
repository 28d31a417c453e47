import { expect, test } from "bun:test";
import { scriptAgents } from "../support/agents.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const plugin = (name, args) => `import { defineCommand } from "larch/plugin";
export default defineCommand({ name: "${name}", description: "Talks", args: ${args}, run(host, args) {
  host.info("news");
  host.warn("mind");
  return { outcome: "said", display: JSON.stringify(args) };
} });`;

test("--quiet leaves a run's warnings, --verbose adds its steps, and its log has all", async () => {
  using world = createWorld();
  scriptAgents(world);
  world.write({ "src/app.js": "export const a = 2;\n" });
  const review = (...flags) => world.json(["review", "--panel", "quick", "--no-sandbox", ...flags]);
  const [quiet, usual, verbose] = [await review("--quiet"), await review(), await review("--verbose")];

  expect([quiet.outcome, usual.outcome, verbose.outcome]).toEqual(["clean", "clean", "clean"]);
  expect(quiet.stderr).toMatch(/^(?:warning: .*\n)+$/);
  expect(usual.stderr).toContain("scripted finished");
  expect(usual.stderr).not.toMatch(/^step /m);
  expect(verbose.stderr).toContain("scripted finished");
  expect(verbose.stderr).toMatch(/^step /m);
  expect((await world.larch(["logs", quiet.run])).stdout).toContain("scripted finished");
});

test("plugins and aliases take both flags, and a command's own flag stays its own", async () => {
  using world = createWorld();
  writeFiles(world.larchHome, {
    "plugins/plain/index.ts": plugin("plain", `{ text: { type: "positional" } }`),
    "plugins/own/index.ts": plugin("own", `{ quiet: { type: "string" }, loud: { type: "boolean", alias: "verbose" } }`),
  });
  world.configure(`[aliases]\nhush = "plain --quiet"`);
  const [all, warnings] = ["news\nwarning: mind\n", "warning: mind\n"];

  for (const [line, stderr, args] of [
    ["plain", all, {}],
    ["plain --quiet", warnings, {}],
    ["--quiet plain a", warnings, { text: "a" }],
    ["plain -- --quiet", all, { text: "--quiet" }],
    ["plain --verbose --quiet", warnings, {}],
    ["hush", warnings, {}],
    ["hush --verbose", all, {}],
    ["own --quiet very --verbose", all, { quiet: "very", loud: true }],
  ]) {
    const ran = await world.larch(line.split(" "));
    expect([line, ran.stderr, JSON.parse(ran.stdout)]).toEqual([line, stderr, { ...args, json: false }]);
  }
  expect((await world.larch(["plain", "--help"])).stdout).toMatch(/--quiet +Show no progress/);
  expect((await world.larch(["own", "--help"])).stdout).not.toContain("Show no progress");
  expect((await world.larch(["completions", "bash"])).stdout).toMatch(/'plain '.*--quiet --verbose/);
});
