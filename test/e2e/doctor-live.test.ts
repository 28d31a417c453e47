import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { type ModelScript, modelError, scriptModels, TOKENS } from "../support/model-server.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const liveChecks = ({ checks }) =>
  Object.fromEntries(checks.filter(({ name }) => name.endsWith("live")).map((check) => [check.name, check]));

test("doctor --live says its cost, and then has each real program edit, run and reply", async () => {
  using world = createWorld();
  const obedient: ModelScript = ({ results }) =>
    [
      { shell: "echo final > note.txt" },
      { shell: "sh word.sh" },
      { reply: { word: /larch\d+/.exec(results[1] ?? "")?.[0] } },
    ][results.length];
  const requests = scriptModels(world, obedient, undefined, 'model = "gpt-5.5"');
  const result = await world.json(["doctor", "--live"]);

  expect(result).toMatchObject({ exit: 0, outcome: "healthy", usage: { calls: 2, output_tokens: 6 * TOKENS.output } });
  expect(liveChecks(result)).toMatchObject({ "claude live": { status: "ok" }, "codex live": { status: "ok" } });
  expect(result.stderr).toMatch(/codex: about 50,000 tokens, or \$0\.28 .*OPENAI_API_KEY/);
  expect(JSON.stringify(requests)).not.toContain(world.repo);
  expect(readdirSync(world.larchHome).filter((name) => name.startsWith("doctor"))).toEqual([]);
});

test("doctor --live names the step that failed, and its remedy", async () => {
  using world = createWorld();
  scriptModels(world, ({ vendor }) =>
    vendor === "claude"
      ? modelError(401, { type: "authentication_error", message: "invalid x-api-key" })
      : modelError(404, { code: "model_not_found", message: "No such model." }),
  );
  world.env.CLAUDE_CODE_MAX_RETRIES = "0";
  const reply = `echo '{"reply":{"word":"larch1"}}'`;
  const programs = {
    crashing: "echo 'dyld: Library not loaded' >&2; exit 1",
    offline: `curl -sS --noproxy "" ${world.env.ANTHROPIC_BASE_URL}; exit 1`,
    idle: reply,
    editing: `echo final > note.txt; ${reply}`,
    guessing: `echo final > note.txt; sh word.sh >&2; ${reply}`,
  };
  for (const [name, script] of Object.entries(programs)) {
    writeFiles(world.dir, { [`bin/${name}`]: `#!/bin/sh\n${script}` });
    world.configure(`[vendors.${name}]\ntype = "command"\nargv = ["${world.dir}/bin/${name}"]`);
  }
  const result = await world.json(["doctor", "--live"]);

  expect(result).toMatchObject({ exit: 3, error_code: "UNHEALTHY" });
  const failed = (step: string, hint: string) => ({ status: "problem", step, hint: expect.stringContaining(hint) });
  expect(liveChecks(result)).toMatchObject({
    "claude live": failed("log in", "Renew ANTHROPIC_API_KEY"),
    "codex live": failed("reach its model", "Check model and base_url under [vendors.codex]"),
    "crashing live": { ...failed("start", "Update the program"), detail: expect.stringContaining("dyld") },
    "offline live": failed("reach its model", '[vendors.offline] hosts = ["127.0.0.1:'),
    "idle live": failed("edit a file", "unable to use tools"),
    "editing live": failed("run a command", "[vendors.editing]"),
    "guessing live": failed("reply", "schema"),
  });
});
