import { defineVendor, messageOf, type Probe } from "larch/plugin";
import { askContextSize } from "./context-size.ts";
import { INPUT_BYTES_PER_TOKEN } from "./history.ts";
import { readServer, type Server } from "./settings.ts";

/** The rest of a request is for the tools, and for what they show. */
const PROMPT_SHARE = 0.6;

export default defineVendor({
  name: "local",
  reads: "granted",
  readersRun: false,
  // llama.cpp shares one context among the requests that it has, and an overflow ends them all.
  parallel: 1,

  // The quick probe finds no fault with a server: one that is down must fail a call aloud, not hand it to a cloud unseen.
  async probe(context) {
    const server = readServer(context);
    if ("problem" in server) return server;
    const payer = server.key ? `the key for ${server.host}` : `nobody (${server.model} at ${server.host})`;
    const trouble = context.thorough ? await lookAt(server) : undefined;
    const { tokens } = await askContextSize(server);
    const promptBytes = Math.floor(tokens * INPUT_BYTES_PER_TOKEN * PROMPT_SHARE);
    return trouble ?? { status: "ready", payer, promptBytes, model: server.model };
  },

  async run(request, context) {
    const server = readServer(context);
    if ("problem" in server) return { failure: { kind: "rejected", message: `${server.problem} ${server.hint}` } };
    const { converse } = await import("./conversation.ts");
    return converse({ ...server, model: request.model ?? server.model }, request, context);
  },
});

async function lookAt(server: Server): Promise<Probe | undefined> {
  const { listModels } = await import("./client.ts");
  try {
    const models = await listModels(server);
    // llama.cpp serves its one model under any name; Ollama lists `name` as `name:latest`.
    if (models.length === 1 || models.some((id) => [server.model, `${server.model}:latest`].includes(id))) return;
    const hint = `Load it, or set model under ${server.table} to one of: ${models.slice(0, 20).join(", ") || "(none)"}.`;
    return { status: "missing", problem: `${server.host} does not list the model ${server.model}.`, hint };
  } catch (error) {
    const hint = `Start the server, or mend base_url under ${server.table}. It usually ends in /v1.`;
    return { status: "missing", problem: `${server.host} lists no models: ${messageOf(error)}`, hint };
  }
}
