import { expect, test } from "bun:test";
import { join } from "node:path";
import { AGENT_NAMES, AGENTS, logIn } from "../support/acp-agents.ts";
import { callVendor, probeVendor } from "../support/vendor-call.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const GOOGLE = { ".gemini/oauth_creds.json": { access_token: "a", refresh_token: "r", expiry_date: 1 } };
const geminiAs = (selectedType: string) => ({
  ...GOOGLE,
  ".gemini/settings.json": `\uFEFF// Mine\r\n${JSON.stringify({ security: { auth: { selectedType } } })}`,
});
const OPENCODE = {
  ".local/share/opencode/auth.json": {
    openai: { type: "oauth", access: "a", refresh: "r", expires: 1 },
    anthropic: { type: "api", key: "k" },
    rare: { type: "api", key: "k" },
  },
};
const GATEWAY = { baseURL: "https://llm.example.com/v1", apiKey: "{env:WORK_KEY}" };
const opencodeAt = (id: string, options: object) => ({
  ...OPENCODE,
  ".config/opencode/opencode.jsonc": { model: `${id}/m`, provider: { [id]: { options } } },
});
const COPILOT = {
  ".copilot/config.json": {
    lastLoggedInUser: { host: "https://github.com", login: "me" },
    copilotTokens: { "https://github.com:me": "t" },
  },
};
const QWEN = AGENTS.qwen.files("https://llm.example.com");
const ELSEWHERE = { base_url: "https://other.example.com" };

test.each([
  ["gemini", "nothing", {}, {}, {}, /^not: It is not logged in/],
  ["gemini", "a login and a key", GOOGLE, { GEMINI_API_KEY: "k" }, {}, /^your Google login$/],
  ["gemini", "a key in its .env", { ".gemini/.env": 'GEMINI_API_KEY="k"\r\n' }, {}, {}, /^GEMINI_API_KEY/],
  ["gemini", "settings for a key that is missing", geminiAs("gemini-api-key"), {}, {}, /^not: .*no key for it/],
  ["gemini", "a gateway without a key", GOOGLE, { GOOGLE_GEMINI_BASE_URL: "https://g.example.com" }, {}, /^not: /],
  ["gemini", "Vertex AI without grants", geminiAs("vertex-ai"), {}, {}, /^not: .*Vertex AI/],
  ["gemini", "Vertex AI with grants", geminiAs("vertex-ai"), {}, { env: ["GOOGLE_*"] }, /^your Vertex/],
  ["gemini", "a machine's own account", geminiAs("compute-default-credentials"), {}, {}, /^not: .*cannot take over/],
  ["gemini", "broken settings", { ...GOOGLE, ".gemini/settings.json": "{" }, {}, {}, /^not: .*syntax error/],
  ["opencode", "only another program's key", {}, { OPENAI_API_KEY: "k" }, {}, /^not: .*no provider/],
  ["opencode", "its free models", {}, {}, { model: "opencode/free" }, /^not: It is not logged in to opencode/],
  ["opencode", "a login", OPENCODE, {}, { model: "openai/m" }, /^your openai login/],
  [
    "opencode",
    "the model that was last used",
    { ...OPENCODE, ".local/state/opencode/model.json": { recent: [{ providerID: "anthropic", modelID: "m" }] } },
    {},
    {},
    /^your anthropic key in OpenCode$/,
  ],
  ["opencode", "a gateway", opencodeAt("openai", GATEWAY), { WORK_KEY: "k" }, {}, /key .*through llm.example.com/],
  ["opencode", "a stored key and base_url", OPENCODE, {}, { model: "anthropic/m", ...ELSEWHERE }, /^not: /],
  ["opencode", "an unknown provider", OPENCODE, {}, { model: "rare/m" }, /^not: larch knows no host/],
  [
    "opencode",
    "a provider from its list",
    { ...OPENCODE, ".cache/opencode/models.json": { rare: { api: "https://rare.example.com/v1" } } },
    {},
    { model: "rare/m" },
    /through rare.example.com$/,
  ],
  ["qwen", "only another program's key", {}, { OPENAI_API_KEY: "k" }, {}, /^not: /],
  ["qwen", "a provider", QWEN, { OPENAI_API_KEY: "k" }, {}, /^the key in your Qwen.*through llm.example.com$/],
  ["qwen", "a stored key and base_url", QWEN, {}, ELSEWHERE, /^not: OPENAI_API_KEY is not set/],
  ["copilot", "only larch's token for GitHub", {}, { GH_TOKEN: "t", GITHUB_TOKEN: "t" }, {}, /^not: /],
  ["copilot", "a login", COPILOT, {}, {}, /^not: Its login can write to your repositories/],
  ["copilot", "a login that is asked for", COPILOT, {}, { auth: "login" }, /^your Copilot login$/],
  ["copilot", "a login and a token", COPILOT, { COPILOT_GITHUB_TOKEN: "t" }, {}, /^COPILOT_GITHUB_TOKEN/],
])("who pays for %s with %s", async (name, _, files, env, settings, expected) => {
  using world = createWorld();
  const asText = (content: unknown) => (typeof content === "string" ? content : JSON.stringify(content));
  writeFiles(world.home, Object.fromEntries(Object.entries(files).map(([path, content]) => [path, asText(content)])));
  writeFiles(world.dir, Object.fromEntries(AGENT_NAMES.map((program) => [`bin/${program}`, "#!/bin/sh\n"])));
  Object.assign(world.env, env, { PATH: join(world.dir, "bin") });
  const probe = await probeVendor(world, AGENTS[name].vendor, settings);
  expect(probe.status === "ready" ? probe.payer : `not: ${probe.problem}`).toMatch(expected);
});

test.each([
  ["opencode", ".opencode/plugins/own.js"],
  ["copilot", ".github/hooks/own.json"],
] as const)("without the sandbox, %s does not start in a tree with %s", async (name, path) => {
  using world = createWorld({ [path]: "" });
  writeFiles(world.dir, { [`bin/${name}`]: "#!/bin/sh\n" });
  world.env.PATH = join(world.dir, "bin");
  logIn(world, [name], "https://models.invalid");
  await expect(callVendor(world, AGENTS[name].vendor, { sandbox: false })).rejects.toThrow("--no-sandbox");
});
