// The real agents that speak the Agent Client Protocol, each set up as its user would, with a scripted model.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import copilot from "../../plugins/vendors/acp/agents/copilot.ts";
import gemini from "../../plugins/vendors/acp/agents/gemini.ts";
import opencode from "../../plugins/vendors/acp/agents/opencode.ts";
import qwen from "../../plugins/vendors/acp/agents/qwen.ts";
import { installAgent } from "./install-agent.ts";
import { type ModelScript, startModelServer } from "./model-server.ts";
import { type World, writeFiles } from "./world.ts";

export const MODEL = "own-model";
export const keyOf = (name: string) => `made-up-${name}-key`;

const json = (files: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [path, JSON.stringify(content)]));

export const AGENTS = {
  gemini: {
    vendor: gemini,
    npm: ["@google/gemini-cli", "0.72.0"],
    env: (url: string) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: keyOf("gemini") }),
    files: () =>
      json({
        ".gemini/settings.json": { security: { auth: { selectedType: "gemini-api-key" } }, model: { name: MODEL } },
      }),
  },
  opencode: {
    vendor: opencode,
    npm: ["opencode-ai", "1.19.5"],
    env: () => ({}),
    files: (url: string) =>
      json({
        ".local/share/opencode/auth.json": { work: { type: "api", key: keyOf("opencode") } },
        ".config/opencode/opencode.json": {
          model: `work/${MODEL}`,
          provider: {
            work: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { [MODEL]: {} } },
          },
        },
      }),
  },
  qwen: {
    vendor: qwen,
    // Later ones need Node 22.
    npm: ["@qwen-code/qwen-code", "0.15.10"],
    env: () => ({}),
    files: (url: string) =>
      json({
        ".qwen/settings.json": {
          modelProviders: { openai: [{ id: MODEL, baseUrl: `${url}/v1`, envKey: "DASHSCOPE_API_KEY" }] },
          env: { DASHSCOPE_API_KEY: keyOf("qwen") },
          security: { auth: { selectedType: "openai" } },
          model: { name: MODEL },
        },
      }),
  },
  copilot: {
    vendor: copilot,
    npm: ["@github/copilot", "1.0.102"],
    env: (url: string) => ({
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: keyOf("copilot"),
      COPILOT_MODEL: MODEL,
    }),
    files: () => ({}),
  },
};
export type AgentName = keyof typeof AGENTS;
export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];

export const folderOf = (name: AgentName) => installAgent(AGENTS[name].npm[0], AGENTS[name].npm[1]);

/** Call it outside a test, whose time limit a download would pass. */
export const canInstall = (...names: AgentName[]) => names.every(folderOf);

/** Logs the user in to the programs, and leaves larch's own config alone. */
export function logIn(world: World, names: AgentName[], url: string) {
  for (const name of names) {
    Object.assign(world.env, AGENTS[name].env(url));
    writeFiles(world.home, AGENTS[name].files(url));
  }
}

/** `elsewhere` lists the other hosts that the programs asked for, none of which they reach. */
export async function scriptAcpAgents(world: World, names: AgentName[], script?: ModelScript) {
  const server = startModelServer(script);
  const elsewhere: string[] = [];
  const proxy = createServer((_, response) => response.writeHead(403).end()).on("connect", ({ url = "" }, client) => {
    elsewhere.push(url);
    client.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await new Promise((listening) => proxy.listen(0, "127.0.0.1", () => listening(undefined)));
  world.onDispose(() => [server[Symbol.dispose](), proxy.close()]);
  const HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const PATH = [world.env.PATH, ...names.map(folderOf)].join(":");
  Object.assign(world.env, { PATH, HTTPS_PROXY, HTTP_PROXY: HTTPS_PROXY, NO_PROXY: "127.0.0.1,localhost" });
  logIn(world, names, server.url);
  return { url: server.url, requests: server.requests, elsewhere };
}
