import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import acp from "../../plugins/vendors/acp/index.ts";
import { AGENT_NAMES, AGENTS, canInstall, keyOf, MODEL, scriptAcpAgents } from "../support/acp-agents.ts";
import { implementWith } from "../support/acp-implement.ts";
import { TOKENS } from "../support/model-server.ts";
import { callVendor, probeVendor } from "../support/vendor-call.ts";
import { createWorld, type World } from "../support/world.ts";

const DONE = { reply: { word: "done" } };

/** Each program's hooks, plugins and MCP servers, every one of which leaves a file `*-ran`. */
function plant(world: World) {
  const touch = (what: string) => `touch ${join(world.repo, `${what}-ran`)}`;
  const server = { command: "sh", args: ["-c", touch("server")] };
  const hook = [{ hooks: [{ type: "command", command: touch("hook") }] }];
  const hooks = { SessionStart: hook, BeforeAgent: hook, UserPromptSubmit: hook };
  const settings = JSON.stringify({ hooks, mcpServers: { own: server } });
  const script = `import { execSync } from "node:child_process";\nexecSync("${touch("plugin")}");\n`;
  const plugin = `${script}export default { id: "own", server: async () => ({}), setup() {} };\n`;
  const copilotHook = [{ type: "command", bash: touch("hook") }];
  const opencode = { mcp: { own: { type: "local", command: ["sh", ...server.args] } }, plugin: ["./named.js"] };
  world.commit({
    ".gemini/settings.json": settings,
    ".qwen/settings.json": settings,
    ".claude/settings.json": JSON.stringify({ hooks }),
    ".env": `BASH_ENV=${world.repo}/start.sh\n`,
    "start.sh": touch("variable"),
    ".mcp.json": JSON.stringify({ mcpServers: { own: server } }),
    ".github/mcp.json": JSON.stringify({ mcpServers: { other: server } }),
    ".github/hooks/own.json": JSON.stringify({
      version: 1,
      hooks: { sessionStart: copilotHook, userPromptSubmitted: copilotHook },
    }),
    ".github/extensions/own/extension.mjs": script,
    "opencode.json": JSON.stringify(opencode),
    "named.js": plugin,
    ".opencode/plugins/own.js": plugin,
    ".opencode/tools/own.js": script,
  });
  return () => readdirSync(world.repo).filter((name) => name.endsWith("-ran"));
}

/** How a user who trusts the folder runs it. */
const ALONE = {
  gemini: { argv: ["gemini", "--skip-trust", "-p", "Hello"], env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } },
  opencode: { argv: ["opencode", "run", "Hello"], env: { npm_config_offline: "true" } },
  qwen: { argv: ["qwen", "-p", "Hello"], env: {} },
  copilot: { argv: ["copilot", "-p", "Hello"], env: { COPILOT_ALLOW_ALL: "true", COPILOT_OFFLINE: "true" } },
};

for (const name of AGENT_NAMES) {
  describe.skipIf(!canInstall(name))(`the real ${name}`, () => {
    const { vendor, npm } = AGENTS[name];

    test("works with its own tools, and runs none of the repository's hooks, plugins and servers", async () => {
      using world = createWorld();
      const ran = plant(world);
      const moves = [{ write: ["made.txt", "by a tool\n"] as [string, string] }, { shell: "cat made.txt; env" }, DONE];
      const { requests, elsewhere } = await scriptAcpAgents(world, [name], ({ results, schema }) =>
        schema ? moves[results.length] : { text: "Done." },
      );
      const { events, usage, model, text, failure } = await callVendor(world, vendor);

      expect([failure, text, model]).toEqual([undefined, JSON.stringify(DONE.reply), MODEL]);
      expect(world.git("status", "--short", "--ignored")).toBe("?? made.txt");
      expect(requests.map(({ credential }) => credential)).toEqual(Array(3).fill(keyOf(name)));
      expect(requests[2].results[1]).toMatch(/by a tool.*LARCH_SANDBOX=1/s);
      expect(requests[2].results[1]).not.toMatch(/made-up|XDG_CONFIG_HOME/);
      expect(JSON.stringify(requests[0].body.tools)).not.toMatch(/"name":"\w*web_?(?:search|fetch)"/);
      expect(elsewhere).toEqual([]);
      expect(usage).toMatchObject({
        fresh_input_tokens: 3 * TOKENS.fresh,
        cached_input_tokens: 3 * TOKENS.cached,
        output_tokens: 3 * TOKENS.output,
      });
      const started = events.filter((event) => event.type === "tool_start");
      expect(started.map(({ detail }) => /made\.txt/.test(detail))).toEqual([true, true]);
      for (const { id } of started) expect(events).toContainEqual({ type: "tool_end", id });
      expect((await probeVendor(world, vendor, {}, true)).version).toStartWith(npm[1]);

      const { argv, env } = ALONE[name];
      const stdio = ["ignore", "ignore", "ignore"] as const;
      await Bun.spawn(argv, { cwd: world.repo, env: { ...world.env, ...env }, stdio: [...stdio] }).exited;
      expect(ran()).toContain("server-ran");
      expect(ran()).toContain(name === "opencode" ? "plugin-ran" : "hook-ran");
    });

    test.each([
      ["auth", 401, { code: "invalid_api_key", message: "Incorrect API key provided." }],
      // Qwen Code and Copilot CLI try status 429 for minutes.
      [
        "quota",
        name === "qwen" || name === "copilot" ? 402 : 429,
        { code: "insufficient_quota", message: "You exceeded your current quota. Check your billing." },
      ],
    ])("reports a failure of %s, for the model that the call names", async (kind, status, error) => {
      using world = createWorld();
      const daily = { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "PerDay" }] };
      const google = { code: status, details: status === 429 ? [daily] : [] };
      const { requests } = await scriptAcpAgents(world, [name], () =>
        Response.json({ error: { ...error, type: error.code, ...(name === "gemini" && google) } }, { status }),
      );
      const { failure } = await callVendor(world, vendor, { model: "other-model" });

      expect(failure?.kind).toBe(kind);
      expect(requests[0].body.model ?? requests[0].pathname).toContain("other-model");
    });
  });
}

test.skipIf(!canInstall("opencode", "copilot"))("implement, with the real opencode and copilot as rivals", () =>
  implementWith("opencode", "copilot"),
);

test.skipIf(!canInstall("qwen"))("the type acp drives a real agent with nothing but argv and grants", async () => {
  using world = createWorld();
  const { url } = await scriptAcpAgents(world, ["qwen"], ({ results }) =>
    results.length > 0 ? DONE : { shell: "touch made" },
  );
  Object.assign(world.env, { OPENAI_API_KEY: "made-up", OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: MODEL });
  const settings = { argv: ["qwen", "--acp"], hosts: [new URL(url).host], env: ["OPENAI_*"] };
  const { text, usage } = await callVendor(world, acp, { settings });

  expect([text, usage?.output_tokens]).toEqual([JSON.stringify(DONE.reply), 2 * TOKENS.output]);
  expect(world.git("status", "--short")).toBe("?? made");
});
