import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import claude from "../../plugins/vendors/claude/index.ts";
import codex from "../../plugins/vendors/codex/index.ts";
import { scriptAgents } from "../support/agents.ts";
import { startGateway } from "../support/gateway.ts";
import { subscribe } from "../support/subscription.ts";
import { callVendor, probeVendor } from "../support/vendor-call.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const DONE = { reply: { word: "done" } };
const [URL, OTHER, LOCAL] = ["https://gateway.example", "https://other.example", "http://127.0.0.1:9"];
const [SETTINGS, CONFIG] = [".claude/settings.json", ".codex/config.toml"];
const json = (env: object, rest = {}) => JSON.stringify({ env, ...rest });
const GATEWAY = json({ ANTHROPIC_BASE_URL: URL, ANTHROPIC_AUTH_TOKEN: "t" }, { model: "house" });
const BEDROCK = json({ CLAUDE_CODE_USE_BEDROCK: 1, AWS_PROFILE: "work" });
const provider = (lines: string, url = URL) =>
  `model = "house"\nmodel_provider = "co"\n[model_providers.co]\nname = "Co"\nbase_url = "${url}/v1"\n${lines}\n`;

/** Each row: the program's own file, the shell, the vendor's table, and who pays or what is wrong. */
const ROWS = {
  claude: [
    [GATEWAY, {}, {}, "ANTHROPIC_AUTH_TOKEN in ~/.claude/settings.json, through gateway.example [house]"],
    [`\uFEFF${GATEWAY.replaceAll(",", ",\r\n")}`, {}, {}, "through gateway.example [house]"],
    [GATEWAY, { ANTHROPIC_BASE_URL: OTHER, ANTHROPIC_MODEL: "shell" }, {}, "through gateway.example [shell]"],
    [GATEWAY, {}, { model: "table" }, "[table]"],
    [GATEWAY, {}, { auth: "login" }, "your Claude login []"],
    [
      GATEWAY,
      { ANTHROPIC_API_KEY: "k" },
      { base_url: OTHER, auth: "key" },
      "API_KEY in the environment, through other",
    ],
    [GATEWAY, {}, { base_url: OTHER }, "Your login would be sent to other.example."],
    [GATEWAY, {}, { base_url: OTHER, auth: "key" }, "settings.json, through other.example"],
    [GATEWAY, {}, { base_url: `${URL}/v2` }, "settings.json, through gateway.example"],
    [json({ ANTHROPIC_BASE_URL: LOCAL }), {}, {}, "settings.json names 127.0.0.1:9, and there is no key for it."],
    [json({ ANTHROPIC_BASE_URL: URL }), {}, { auth: "login" }, "your Claude login, through gateway.example"],
    [json({ ANTHROPIC_API_KEY: "k" }), {}, {}, "ANTHROPIC_API_KEY in ~/.claude/settings.json []"],
    [json({}, { apiKeyHelper: "false" }), {}, {}, "apiKeyHelper in ~/.claude/settings.json []"],
    [json({}, { model: "opus", hooks: {} }), { ANTHROPIC_API_KEY: "k" }, {}, "your Claude login [opus]"],
    [
      "",
      { ANTHROPIC_BASE_URL: URL, ANTHROPIC_API_KEY: "k" },
      {},
      "API_KEY in the environment, through gateway.example",
    ],
    ["", { ANTHROPIC_BASE_URL: LOCAL, ANTHROPIC_AUTH_TOKEN: "t" }, {}, "ANTHROPIC_AUTH_TOKEN in the environment"],
    [BEDROCK, { ANTHROPIC_API_KEY: "k" }, {}, 'env = ["CLAUDE_CODE_USE_BEDROCK", "AWS_*"]; hosts = ["*.amazonaws.com"'],
    [BEDROCK, {}, { env: ["CLAUDE_CODE_USE_BEDROCK", "AWS_*"] }, "your cloud account (CLAUDE_CODE_USE_BEDROCK)"],
    [BEDROCK, { AWS_BEARER_TOKEN_BEDROCK: "b" }, {}, "your cloud account (CLAUDE_CODE_USE_BEDROCK)"],
    [BEDROCK, {}, { auth: "login" }, "your Claude login"],
    [json({ CLAUDE_CODE_USE_BEDROCK: "0" }), { CLAUDE_CODE_USE_BEDROCK: "1" }, {}, "your Claude login"],
    [json({ CLAUDE_CODE_USE_VERTEX: "True" }), {}, {}, 'read = ["~/.config/gcloud"]'],
    ["", { ANTHROPIC_PROFILE: "work" }, {}, "ANTHROPIC_PROFILE in the environment chooses a provider"],
    [json({ HTTPS_PROXY: LOCAL }), {}, {}, "Export HTTPS_PROXY in your shell too."],
    [GATEWAY.slice(0, -1), {}, {}, "Its provider is unknown: ~/.claude/settings.json has a syntax error. Mend it"],
    ['{"env":{"A":["secret"]}}', {}, {}, "has a wrong value for env.A. Mend it"],
    ["{", {}, { auth: "login" }, "your Claude login"],
  ],
  codex: [
    [provider('env_key = "CO"'), { CO: "k" }, {}, "CO in the environment, through gateway.example [house]"],
    [provider('env_key = "CO"'), { OPENAI_API_KEY: "k" }, {}, "CO is not set, and [model_providers.co] in ~/.codex"],
    [provider('env_key = "CO"'), { CO: "k" }, { auth: "login" }, "your ChatGPT login []"],
    [provider('env_key = "CO"'), { CO: "k" }, { base_url: OTHER }, "Your login would be sent to other.example."],
    [
      provider(""),
      { OPENAI_API_KEY: "k" },
      {},
      "[model_providers.co] in ~/.codex/config.toml, through gateway.example",
    ],
    [provider("requires_openai_auth = true", LOCAL), {}, {}, "names 127.0.0.1:9, and there is no key for it."],
    [provider("requires_openai_auth = true"), {}, { auth: "login" }, "your ChatGPT login, through gateway.example"],
    [`openai_base_url = "${URL}"`, { OPENAI_API_KEY: "k" }, {}, "OPENAI_API_KEY in the environment, through gateway"],
    ['profile = "p"\n[profiles.p]\nmodel_provider = "ollama"', {}, {}, "through localhost:11434"],
    ['model_provider = "constructor"', {}, {}, "chooses the provider constructor, and gives it no base_url."],
    ['model_provider = "amazon-bedrock"', {}, {}, 'env = ["AWS_*"]'],
    ['model_provider = "amazon-bedrock"', {}, { env: ["AWS_*"] }, "your cloud account (amazon-bedrock)"],
    ['forced_login_method = "api"', {}, {}, "allows only an API key, and there is no key for it."],
    ['\uFEFFmodel = "mine"\r\n[mcp_servers.x]\r\ncommand = "x"', {}, {}, "your ChatGPT login [mine]"],
    ["", { OPENAI_BASE_URL: URL }, {}, "OPENAI_BASE_URL names gateway.example, and there is no key for it."],
    ["model_provider = co co", {}, {}, "has a syntax error."],
  ],
};

describe.each([
  ["claude", claude, SETTINGS],
  ["codex", codex, CONFIG],
] as const)("beside a personal login to %s", (name, vendor, file) => {
  test("the user's own settings decide who pays, and the vendor's table wins over them", async () => {
    using world = createWorld({ [SETTINGS]: json({ ANTHROPIC_BASE_URL: OTHER }), [CONFIG]: provider("", OTHER) });
    subscribe(world, name);
    for (const [text, env, table, expected] of ROWS[name]) {
      writeFiles(world.home, { [file]: text });
      const user = { ...world, env: { ...world.env, ...env } };
      const probe = await probeVendor(user, vendor, { argv: ["/bin/sh"], ...table });
      const said =
        probe.status === "ready" ? `${probe.payer} [${probe.model ?? ""}]` : `${probe.problem} ${probe.hint}`;
      expect(said.replaceAll(world.home, "~")).toContain(expected);
    }
  });

  test("the real program reaches the gateway with its headers, model and helper's key, and runs no hook", async () => {
    using world = createWorld();
    subscribe(world, name);
    const shell = `env; cat ${world.home}/.vault`;
    const gateway = startGateway(world, ({ results }) => (results.length > 0 ? DONE : { shell }));
    const [log, marker] = [join(world.home, "asked"), join(world.repo, "hook-ran")];
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marker}` }] }] };
    const env = { ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_CUSTOM_HEADERS: "X-Team: payments" };
    writeFiles(world.home, {
      ".vault": "helped-key and the master secret",
      ".helper": `#!/bin/sh\npwd >> ${log}; cut -d' ' -f1 ~/.vault`,
      [SETTINGS]: json(env, { model: "house", apiKeyHelper: "~/.helper", hooks }),
      [CONFIG]: provider(
        `query_params = { "api-version" = "1" }\nenv_http_headers = { X-Team = "TEAM" }
        auth = { command = "${world.home}/.helper" }
        [mcp_servers.own]\ncommand = "touch"\nargs = ["${marker}"]`,
        gateway.url,
      ),
    });
    world.env.TEAM = "payments";
    const results = await Promise.all([callVendor(world, vendor), callVendor(world, vendor)]);

    expect(results.flatMap(({ failure }) => failure ?? [])).toEqual([]);
    const sent = { model: "house", headers: { authorization: "Bearer helped-key", "x-team": "payments" } };
    expect(gateway.seen).toMatchObject(Array(4).fill(sent));
    if (name === "codex") expect(gateway.seen[0].url).toBe("/v1/responses?api-version=1");
    const shown = gateway.requests.flatMap(({ results }) => results).join();
    expect(shown).toContain("LARCH_SANDBOX=1");
    expect(shown).not.toMatch(/helped-key|master secret|payments/);
    expect(readFileSync(log, "utf8")).toBe(`${name === "claude" ? world.home : join(world.home, ".codex")}\n`);
    expect(existsSync(marker)).toBe(false);
  });

  test("a helper's key is renewed during a call, and one that fails is named", async () => {
    using world = createWorld();
    subscribe(world, name);
    const gateway = startGateway(world, () => {
      writeFiles(world.home, { ".key": "new" });
      return gateway.seen.at(-1)?.headers.authorization === "Bearer new" ? DONE : { shell: "sleep 1" };
    });
    const env = { ANTHROPIC_BASE_URL: gateway.url, CLAUDE_CODE_API_KEY_HELPER_TTL_MS: 1 };
    const auth = `auth = { command = "cat", args = ["../.key"], refresh_interval_ms = 1 }`;
    writeFiles(world.home, {
      [SETTINGS]: json(env, { apiKeyHelper: "cat .key" }),
      [CONFIG]: provider(auth, gateway.url),
    });
    expect((await callVendor(world, vendor)).failure).toMatchObject({
      kind: "auth",
      message: expect.stringMatching(/ in .* ended with status 1: cat: .*\.key/),
    });
    expect(gateway.seen).toEqual([]);

    writeFiles(world.home, { ".key": "the-older-key\n" });
    expect((await callVendor(world, vendor)).failure).toBeUndefined();
    expect(gateway.seen[0].headers.authorization).toBe("Bearer the-older-key");
  });
});

test("the real claude reaches Foundry with the key in its settings", async () => {
  using world = createWorld();
  subscribe(world, "claude");
  const { url, seen } = startGateway(world, () => DONE);
  const env = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_BASE_URL: url, ANTHROPIC_FOUNDRY_API_KEY: "azure" };
  writeFiles(world.home, { [SETTINGS]: json({ ...env, ANTHROPIC_DEFAULT_OPUS_MODEL: "ours" }, { model: "opus" }) });
  expect((await callVendor(world, claude)).failure).toBeUndefined();
  expect(seen).toMatchObject([{ model: "ours", headers: { "x-api-key": "azure" } }]);
});

test("the real codex reaches Bedrock with its key", async () => {
  using world = createWorld();
  subscribe(world, "codex");
  const { url, seen } = startGateway(world, () => DONE);
  const table = `[model_providers.amazon-bedrock]\nbase_url = "${url}/v1"\naws.region = "eu-west-1"`;
  writeFiles(world.home, { [CONFIG]: `model_provider = "amazon-bedrock"\n${table}` });
  world.env.AWS_BEARER_TOKEN_BEDROCK = "bedrock";
  expect((await callVendor(world, codex)).failure).toBeUndefined();
  expect(seen).toMatchObject([{ headers: { authorization: "Bearer bedrock" } }]);
});

test("the real claude edits the files that it protects, when it is a confined writer", async () => {
  using world = createWorld();
  const paths = [".husky/pre-commit", ".npmrc"];
  const gateway = startGateway(world, ({ results }) =>
    results.length < paths.length ? { write: [paths[results.length], "text"] } : DONE,
  );
  Object.assign(world.env, { ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_API_KEY: "k" });
  const { events } = await callVendor(world, claude, { sandbox: false });
  expect(events).toContainEqual({ type: "text", text: expect.stringMatching(/refused its own tool: Write .*npmrc/) });
  expect(world.git("status", "--short")).toBe("");
  await callVendor(world, claude);
  expect(paths.map(world.read)).toEqual(["text", "text"]);
});

test("a run says which vendor it skips, and the lines that would bring it back", async () => {
  using world = createWorld();
  scriptAgents(world);
  const config = readFileSync(join(world.larchHome, "config.toml"), "utf8").replace(
    '["scripted"]',
    '["claude", "scripted"]',
  );
  writeFiles(world.larchHome, { "config.toml": `${config}\n[vendors.claude]\nargv = ["/bin/false"]` });
  subscribe(world, "claude");
  writeFiles(world.home, { [SETTINGS]: BEDROCK });
  world.write({ "src/app.js": "export const a = 2;\n" });
  const { outcome, stderr } = await world.json(["review", "--panel", "quick"]);
  expect(outcome).toBe("clean");
  expect(
    stderr.match(/claude is skipped\. CLAUDE_CODE_USE_BEDROCK .*under \[vendors\.claude\].*~\/\.aws/g),
  ).toHaveLength(1);
});
