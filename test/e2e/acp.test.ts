import { expect, test } from "bun:test";
import { join } from "node:path";
import { canInstall, logIn } from "../support/acp-agents.ts";
import { implementWith } from "../support/acp-implement.ts";
import { createWorld, writeFiles } from "../support/world.ts";

test.skipIf(!canInstall("gemini", "qwen"))("implement, with the real gemini and qwen as rivals", () =>
  implementWith("gemini", "qwen"),
);

/** A user who is logged in to Gemini CLI. The programs only say that they were called. */
function withGemini(...others: string[]) {
  const world = createWorld();
  const program = (name: string) => [`bin/${name}`, `#!/bin/sh\necho "${name} 1.0 was called: quota" >&2; exit 1\n`];
  writeFiles(world.dir, Object.fromEntries(["gemini", "qwen", ...others].map(program)));
  world.env.PATH = `${join(world.dir, "bin")}:${world.env.PATH}`;
  logIn(world, ["gemini"], "https://models.invalid");
  world.env.OPENAI_API_KEY = "made-up";
  return Object.assign(world, {
    async called(...flags: string[]) {
      const { stderr, message, error_code } = await world.json(["implement", "Add a greeting", ...flags]);
      const names = new Set(`${stderr}${message}`.match(/\w+(?= 1.0 was called)/g));
      return names.size > 0 ? [...names] : error_code;
    },
    async doctor() {
      const { checks } = await world.json(["doctor"]);
      return Object.fromEntries(checks.map(({ name, ...check }) => [name, check]));
    },
  });
}

test("beside a ready vendor, an agent that is logged in is only offered, even once that vendor fails", async () => {
  using world = withGemini("codex");
  expect(await world.called()).toEqual(["codex"]);
  const checks = await world.doctor();
  expect(checks.gemini).toMatchObject({
    status: "note",
    hint: "To use it, add the line [vendors.gemini] in config.toml.",
  });
  expect(checks.qwen).toMatchObject({ status: "note", detail: expect.stringContaining("no provider") });
  expect([checks.opencode, checks.acp]).toEqual([undefined, undefined]);

  expect(await world.called("--coder", "gemini")).toEqual(["gemini"]);
  world.configure("[vendors.Gemini]");
  expect(await world.called()).toEqual(["codex", "gemini"]);
});

test("it steps in where no other vendor is ready, unless the user has chosen one", async () => {
  using world = withGemini("claude");
  expect(await world.called()).toEqual(["gemini"]);
  expect((await world.doctor()).gemini.status).toBe("ok");

  writeFiles(world.home, { ".claude/settings.json": '{ "env": { "CLAUDE_CODE_USE_BEDROCK": "1" } }' });
  expect(await world.called()).toBe("NO_VENDOR");
  writeFiles(world.home, { ".claude/settings.json": "{}" });
  world.configure('[roles]\ndefault = ["claude"]');
  expect(await world.called()).toBe("NO_VENDOR");
});

test("a user's own plugin or table keeps the name of a later built-in", async () => {
  using world = withGemini("mine");
  const plugin = `import { defineVendor } from "larch/plugin";
export default defineVendor({
  name: "gemini",
  probe: () => ({ status: "ready", payer: "nobody" }),
  run: async () => ({ failure: { kind: "quota", message: "plugin 1.0 was called" } }),
});`;
  writeFiles(world.larchHome, { "plugins/gemini/index.ts": plugin });
  expect(await world.called()).toBe("NO_VENDOR");

  world.configure('[vendors.gemini]\n[vendors.acp]\ntype = "command"\nargv = ["mine"]');
  expect(await world.called()).toEqual(["plugin", "mine"]);
  expect(await world.called("--coder", "builtin:gemini")).toEqual(["gemini"]);
});
