import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { finding, scriptAgents } from "../support/agents.ts";
import { createWorld, writeFiles } from "../support/world.ts";
import { RELEASED, RELEASES } from "./recording/format.ts";
import { load, located } from "./recording/restore.ts";
import { APP, localWorld } from "./worlds.ts";

const SHOW_CONFIG = `import { defineCommand } from "larch/plugin";
export default defineCommand({
  name: "show-config",
  description: "Show it",
  run: async (host) => ({ outcome: "shown", config: await host.config() }),
});`;

describe.each(RELEASES)("what %s stored opens whole", (release) => {
  const written = (world, name) => located(world, readFileSync(join(RELEASED, release, name), "utf8"));

  test("both config files, with each key", async () => {
    using world = createWorld();
    const [user, repository] = [written(world, "config.toml"), written(world, "larch.toml")];
    writeFiles(world.larchHome, { "config.toml": user, "plugins/show-config/index.ts": SHOW_CONFIG });
    world.commit({ "larch.toml": repository });

    const { config } = await world.json(["show-config"]);
    const { repos, ...settings } = Bun.TOML.parse(user);
    expect(config).toMatchObject({ ...settings, repository: Bun.TOML.parse(repository) });
    expect(config).toMatchObject(repos[world.repo]);
  });

  test("a case file, with each key", async () => {
    using world = createWorld();
    world.commit({ [APP]: "export const a = 0;\n// Lower\n" }, "Lower the value");
    const fix = world.commit({ [APP]: "export const a = 2;\n// Lower\n" }, "Fix the value");
    writeFiles(world.dir, { "cases.toml": written(world, "cases.toml") });
    const calls = scriptAgents(world, ({ role }) => {
      if (role === "scout") return { reply: { reviewers: [] } };
      if (role === "reviewer") return { reply: { findings: [finding()] } };
    });

    const result = await world.json(["eval", join(world.dir, "cases.toml")]);
    expect(result).toMatchObject({
      exit: 0,
      cases: [{ name: "a planted fault" }, { name: "an undone fix", undo: fix }],
    });
    expect(result.rows.find(({ name }) => name === "all").recall.value).toBe(1);
    expect(calls.map(({ prompt }) => prompt).join()).toContain("The value is too low");
  });

  test("a run log, on a machine that lacks the run", async () => {
    using world = localWorld();
    const { paid } = load(world, release, "used-repository");
    const elsewhere = { env: { LARCH_HOME: join(world.dir, "other") } };
    const total = { calls: paid.length, usd: paid.length / 100 };
    expect(await world.json(["report-tokens"], elsewhere)).toMatchObject({ runs: 1, total });
    expect((await world.json(["calibration"], elsewhere)).reviewers).toMatchObject([{ accepted: 1, usd: 0.01 }]);
  });

  test("decisions in notes, in trailers alone, and waiting for a commit", async () => {
    using world = localWorld();
    load(world, release, "used-repository");
    const rejected = [{ alternative: "A setting", reason: "nobody would change it" }];
    const kept = (role) => expect.objectContaining({ constraints: [`Keep the ${role}'s line, always`], rejected });

    const { decisions, stderr } = await world.json(["why", APP]);
    expect(stderr).toBe("");
    expect(decisions).toEqual(expect.arrayContaining([kept("coder"), kept("fixer")]));
    // Trailers have no intent.
    expect(decisions.map(({ intent }) => intent)).toEqual(
      expect.arrayContaining(["Keep the coder's line", "Keep the fixer's line", "Wait for the next commit"]),
    );

    const cwd = join(world.dir, "clone");
    world.git("clone", "-q", world.repo, cwd);
    expect((await world.json(["why", APP], { cwd })).decisions).toEqual([kept("coder"), kept("fixer")]);
  });

  test("a private dismissal, which a later review respects", async () => {
    const dismissed = finding({ title: "The token is guessable", focus: "security" });
    const findings = [dismissed, finding({ title: "The line says nothing", quote: "// fixer", line: 3 })];
    using world = localWorld(({ role }) => (role === "reviewer" ? { reply: { findings } } : undefined));
    load(world, release, "used-repository");
    const result = await world.json(["review", "--base", "main~3", "--panel", "quick"]);
    expect(result.findings.filter(({ state }) => state === "open")).toMatchObject([{ title: "The line says nothing" }]);
  });

  test("a trusted plugin, and which security findings were seen", async () => {
    using world = localWorld();
    const { run } = load(world, release, "used-repository");
    expect(await world.json(["greet"])).toMatchObject({ exit: 0, outcome: "greeted" });
    const { stdout } = await world.larch(["status"]);
    expect(stdout).toContain("The token is guessable");
    expect(stdout).not.toContain("Anyone gets in");
    expect(JSON.stringify((await world.json(["logs", run])).events)).toContain("Anyone gets in");
  });
});
