// The real programs with made-up logins, against a server on loopback that plays their makers' hosts.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { AGENTS, type AgentName, canInstall, folderOf } from "../support/acp-agents.ts";
import { gemini } from "../support/model-server/gemini.ts";
import { startModelServer } from "../support/model-server.ts";
import { playHosts } from "../support/subscription.ts";
import { callVendor } from "../support/vendor-call.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const DONE = { reply: { word: "done" } };
const FRESH = { access_token: "made-up-access-1", refresh_token: "made-up-refresh-1", expires_in: 3600 };

function loggedIn(name: AgentName, path: string, login: object) {
  const world = createWorld();
  world.env.PATH = `${world.env.PATH}:${folderOf(name)}`;
  writeFiles(world.home, { [path]: JSON.stringify(login) });
  return Object.assign(world, { login: () => Bun.file(join(world.home, path)).json() });
}

test.skipIf(!canInstall("gemini"))("gemini pays with the Google login, and its new token gets home", async () => {
  const spent = { access_token: "made-up-access-0", refresh_token: "made-up-refresh-0", expiry_date: 1 };
  using world = loggedIn("gemini", ".gemini/oauth_creds.json", spent);
  world.env.GEMINI_API_KEY = "made-up-key";
  const paidWith: unknown[] = [];
  let isRevoked = false;
  const hosts = ["oauth2", "www", "cloudcode-pa"].map((name) => `${name}.googleapis.com`);
  await playHosts(world, hosts, ({ url, headers }) => {
    if (isRevoked) return Response.json({ error: "invalid_grant" }, { status: 400 });
    if (url.endsWith("/token")) return Response.json(FRESH);
    if (url.endsWith("/tokeninfo")) return Response.json({ scope: "email", expires_in: 3600 });
    if (url.endsWith(":loadCodeAssist")) {
      return Response.json({ currentTier: { id: "standard-tier" }, cloudaicompanionProject: "project" });
    }
    if (!url.includes(":streamGenerateContent")) return Response.json({});
    paidWith.push(headers.get("authorization"));
    return new Response(`data: ${JSON.stringify({ response: gemini.answer(undefined, DONE)[0] })}\n\n`);
  });
  const { text, failure, refusals } = await callVendor(world, AGENTS.gemini.vendor, { model: "own-model" });

  expect([failure, text, refusals]).toEqual([undefined, JSON.stringify(DONE.reply), []]);
  expect(paidWith).toEqual(["Bearer made-up-access-1"]);
  expect(await world.login()).toMatchObject({ access_token: FRESH.access_token });

  isRevoked = true;
  expect((await callVendor(world, AGENTS.gemini.vendor)).failure?.kind).toBe("auth");
});

test.skipIf(!canInstall("opencode"))("opencode gets one provider's login, and its new tokens get home", async () => {
  const openai = { type: "oauth", access: "made-up-access-0", refresh: "made-up-refresh-0", expires: 1 };
  const other = { type: "api", key: "made-up-other-key" };
  using world = loggedIn("opencode", ".local/share/opencode/auth.json", { openai, other });
  const paidWith: unknown[] = [];
  await playHosts(world, ["auth.openai.com", "chatgpt.com"], ({ url, headers }) => {
    if (url.endsWith("/oauth/token")) return Response.json(FRESH);
    paidWith.push(headers.get("authorization"));
    return Response.json({ error: { message: "The prompt is too long." } }, { status: 400 });
  });
  const { failure } = await callVendor(world, AGENTS.opencode.vendor, {
    settings: { model: "openai/gpt-5.5" },
    model: "openai/gpt-5.5",
  });

  expect(failure?.kind).toBe("rejected");
  expect(new Set(paidWith)).toEqual(new Set(["Bearer made-up-access-1"]));
  expect(await world.login()).toMatchObject({ openai: { refresh: FRESH.refresh_token }, other });
});

test.skipIf(!canInstall("copilot"))(
  "copilot pays with the login that it stored, where the user allows it",
  async () => {
    using world = loggedIn("copilot", ".copilot/config.json", {});
    writeFiles(world.home, { ".copilot/settings.json": '{ "storeTokenPlaintext": true }' });
    using models = startModelServer(() => DONE);
    const api = "https://api.individual.githubcopilot.com";
    const capabilities = {
      type: "chat",
      object: "model_capabilities",
      tokenizer: "o200k_base",
      family: "gpt-5.5",
      limits: { max_context_window_tokens: 128_000, max_prompt_tokens: 100_000, max_output_tokens: 4096 },
      supports: { tool_calls: true, streaming: true },
    };
    const model = {
      id: "gpt-5.5",
      name: "GPT",
      object: "model",
      vendor: "OpenAI",
      version: "1",
      preview: false,
      is_chat_default: true,
      supported_endpoints: ["/chat/completions"],
      capabilities,
      model_picker_enabled: true,
      policy: { state: "enabled" },
    };
    await playHosts(world, ["api.github.com", new URL(api).host, "api.githubcopilot.com"], async (http) => {
      const { pathname } = new URL(http.url);
      if (pathname.endsWith("/user"))
        return Response.json({ login: "me", chat_enabled: true, copilot_plan: "individual", endpoints: { api } });
      if (pathname === "/models") return Response.json({ data: [model] });
      if (pathname !== "/chat/completions") return Response.json({}, { status: 404 });
      const headers = { authorization: http.headers.get("authorization") ?? "" };
      return fetch(`${models.url}/v1${pathname}`, { method: "POST", headers, body: await http.text() });
    });
    const env = { ...world.env, COPILOT_DISABLE_KEYTAR: "1", COPILOT_AUTO_UPDATE: "false" };
    const stdin = Buffer.from("gho_made_up\n");
    await Bun.spawn(["copilot", "login", "--with-token"], { env, cwd: world.home, stdin }).exited;
    world.env.GH_TOKEN = "gho_larchs_own";
    const { text, failure } = await callVendor(world, AGENTS.copilot.vendor, {
      settings: { auth: "login" },
      model: "gpt-5.5",
    });

    expect([failure, text]).toEqual([undefined, JSON.stringify(DONE.reply)]);
    expect(models.requests.map(({ credential }) => credential)).toEqual(["gho_made_up"]);

    const lacking = await callVendor(world, AGENTS.copilot.vendor, { settings: { auth: "login" }, model: "absent" });
    expect(lacking.failure).toMatchObject({ kind: "rejected", message: expect.stringContaining('"absent"') });
  },
);
