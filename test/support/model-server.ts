// A scripted model on loopback, for the vendors' real programs.
import { join } from "node:path";
import { coded, votes } from "./agents.ts";
import { chat } from "./model-server/chat.ts";
import { gemini } from "./model-server/gemini.ts";
import { messages } from "./model-server/messages.ts";
import { responses } from "./model-server/responses.ts";
import type { ModelMove, ModelRequest, Wire } from "./model-server/types.ts";
import { strictFaults } from "./strict-schema.ts";
import { PROJECT, type World } from "./world.ts";

export { type ModelMove, type ModelRequest, TOKENS } from "./model-server/types.ts";

/** A Response is sent as it is. With no move, reviewers find nothing, voters say yes and writers are done. */
type Answer = ModelMove | Response | undefined;
export type ModelScript = (request: ModelRequest) => Answer | Promise<Answer>;

export const KEYS = { ANTHROPIC_API_KEY: "made-up-anthropic-key", OPENAI_API_KEY: "made-up-openai-key" };
const WIRES: Record<string, Wire> = {
  "/v1/messages": messages,
  "/v1/responses": responses,
  "/v1/chat/completions": chat,
  streamGenerateContent: gemini,
};

export const modelError = (status: number, error: Record<string, unknown>, headers: Record<string, string> = {}) =>
  Response.json({ type: "error", error }, { status, headers });

export function startModelServer(script: ModelScript = () => undefined) {
  const requests: ModelRequest[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      const { pathname } = new URL(http.url);
      const wire = WIRES[pathname.replace(/^.*:/, "")];
      if (!wire || http.method !== "POST") return modelError(404, { message: "No such route." });
      const body = await http.json();
      const key = http.headers.get("x-api-key") ?? http.headers.get("x-goog-api-key");
      const credential = key ?? http.headers.get("authorization")?.replace("Bearer ", "");
      const request = { ...wire.read(body), credential, body, pathname };
      requests.push(request);
      const [fault] = request.schema ? strictFaults(request.schema) : [];
      if (fault) {
        const message = `Invalid schema for response_format: ${fault}`;
        return modelError(400, { type: "invalid_request_error", code: "invalid_json_schema", message });
      }
      const move = (await script(request)) ?? { reply: usualReply(request) };
      if (move instanceof Response) return move;
      const events = wire
        .answer(request, move)
        .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}`);
      return new Response(`${events.join("\n\n")}\n\n`, { headers: { "content-type": "text/event-stream" } });
    },
  });
  return { url: server.url.origin, requests, [Symbol.dispose]: () => void server.stop(true) };
}

/**
 * Puts the real programs on the PATH with made-up keys, points them at a scripted server, and gives the list of its
 * requests. `codexSettings` is added to the table `[vendors.codex]`.
 */
export function scriptModels(world: World, script?: ModelScript, vendors = ["codex", "claude"], codexSettings = "") {
  const server = startModelServer(script);
  world.onDispose(server[Symbol.dispose]);
  const PATH = `${world.env.PATH}:${join(PROJECT, "node_modules", ".bin")}`;
  Object.assign(world.env, KEYS, { PATH, ANTHROPIC_BASE_URL: server.url });
  world.configure(`[roles]\ndefault = ${JSON.stringify(vendors)}`);
  world.configure(`[vendors.codex]\nbase_url = "${server.url}/v1"\n${codexSettings}`);
  return server.requests;
}

function usualReply({ schema, prompt }: ModelRequest) {
  if ("findings" in schema.properties) return { findings: [] };
  if ("votes" in schema.properties) return votes(prompt);
  // The real programs hold a model to every key, also to those that larch can do without.
  return coded("fixes" in schema.properties ? { fixes: [] } : {});
}
