import { type ClientContext, client, PROTOCOL_VERSION, type Stream } from "@agentclientprotocol/sdk";
import * as v from "valibot";
import type { Progress } from "./progress.ts";
import { TokenCounts } from "./usage.ts";

const Permission = v.object({
  toolCall: v.record(v.string(), v.unknown()),
  options: v.array(v.object({ optionId: v.string(), kind: v.string() })),
});

const Initialized = v.object({ protocolVersion: v.number() });

const Session = v.object({
  sessionId: v.string(),
  configOptions: v.fallback(
    v.array(v.object({ id: v.string(), category: v.nullish(v.string()), currentValue: v.optional(v.unknown()) })),
    [],
  ),
  /** What agents sent before there were config options. */
  models: v.fallback(v.optional(v.object({ currentModelId: v.string() })), undefined),
});
type Session = v.InferOutput<typeof Session>;

const Ending = v.object({
  stopReason: v.string(),
  usage: v.fallback(v.optional(TokenCounts), undefined),
  /** Gemini CLI chooses a model for each request. */
  _meta: v.fallback(
    v.optional(v.object({ quota: v.object({ model_usage: v.array(v.object({ model: v.string() })) }) })),
    undefined,
  ),
});

export interface Turn {
  cwd: string;
  text: string;
  /** To be set through the protocol, for a program that was not told at its start. */
  model?: string;
  effort?: string;
}

export interface Ending extends Omit<v.InferOutput<typeof Ending>, "_meta"> {
  /** The session's model at its start. */
  usualModel?: string;
  /** Those that answered, where the agent tells. */
  models?: string[];
}

/** The agent lacks something that the call needs, so another try is of no use. */
export class Unsupported extends Error {}

/** One session with one prompt. The agent is offered no files and no terminal: those would run outside the sandbox. */
export function holdSession(stream: Stream, turn: Turn, progress: Progress): Promise<Ending> {
  const larch = client({ name: "larch" }).onRequest(
    "session/request_permission",
    (params: unknown) => v.parse(Permission, params),
    ({ params: { toolCall, options } }) => {
      // Some agents announce a tool call only here.
      progress.add({ update: { ...toolCall, sessionUpdate: "tool_call", status: "in_progress" } });
      // "Always" comes last, since an agent may store it in the tree.
      const [grant] = ["allow_once", "allow_always"].flatMap((kind) => options.filter((one) => one.kind === kind));
      return { outcome: grant ? { outcome: "selected", optionId: grant.optionId } : { outcome: "cancelled" } };
    },
  );
  return larch.connectWith(stream, async (agent) => {
    const hello = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} };
    const { protocolVersion } = v.parse(Initialized, await agent.request("initialize", hello));
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Unsupported(`It speaks version ${protocolVersion} of the protocol, and larch ${PROTOCOL_VERSION}.`);
    }
    const session = v.parse(Session, await agent.request("session/new", { cwd: turn.cwd, mcpServers: [] }));
    if (turn.model) await choose(agent, session, "model", turn.model);
    if (turn.effort) await choose(agent, session, "thought_level", turn.effort);
    const prompt = { sessionId: session.sessionId, prompt: [{ type: "text" as const, text: turn.text }] };
    const { _meta, ...ending } = v.parse(Ending, await agent.request("session/prompt", prompt));
    return { ...ending, usualModel: modelOf(session), models: _meta?.quota.model_usage.map(({ model }) => model) };
  });
}

async function choose(agent: ClientContext, session: Session, category: string, value: string): Promise<void> {
  const { sessionId, configOptions, models } = session;
  const option = configOptions.find((one) => one.category === category);
  const setting = category === "model" ? "model" : "effort";
  if (!option && !(models && category === "model")) throw new Unsupported(`It offers no way to choose the ${setting}.`);
  const chosen = option
    ? agent.request("session/set_config_option", { sessionId, configId: option.id, value })
    : agent.request("session/set_model", { sessionId, modelId: value });
  await chosen.catch((error: Error) => {
    throw new Unsupported(`It refused the ${setting} "${value}": ${error.message}`);
  });
}

function modelOf({ configOptions, models }: Session): string | undefined {
  const current = configOptions.find(({ category }) => category === "model")?.currentValue;
  return typeof current === "string" ? current : models?.currentModelId;
}
