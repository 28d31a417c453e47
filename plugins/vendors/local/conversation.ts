import type { PathPolicy } from "larch/internal";
import { renderPrompt, untrusted, type VendorContext, type VendorRequest, type VendorResult } from "larch/plugin";
import { complete, failureOf, isUnparsedToolCall, type Message, type Question, type Turn } from "./client.ts";
import { type Exchange, fit, INPUT_BYTES_PER_TOKEN, sizeOf } from "./history.ts";
import lastTurnPrompt from "./prompts/last-turn.md" with { type: "text" };
import strayCallPrompt from "./prompts/stray-call.md" with { type: "text" };
import systemPrompt from "./prompts/system.md" with { type: "text" };
import type { Server } from "./settings.ts";
import { openToolbox, type Toolbox } from "./toolbox.ts";

/** What a skill may pass as a call's `options`. */
interface Options {
  /** Which files the tools may read, in place of the call's own folder. */
  policy?: PathPolicy;
  /** Files that are read for the model before its first turn. */
  read_first?: string[];
  /** The field of the reply that takes a last message which is plain prose. */
  prose_field?: string;
}

const MAX_CALLS_A_TURN = 16;
const MIN_ROOM = 2000;
const STRAY_CALL = /<tool_call>|\[TOOL_CALLS\]|<function=|"name"\s*:\s*"\w+"\s*,\s*"(?:arguments|parameters)"\s*:/;

/** Lets the model use its tools until it replies, within the limits on turns and context. */
export async function converse(server: Server, request: VendorRequest, context: VendorContext): Promise<VendorResult> {
  const { policy, read_first = [], prose_field }: Options = request.options;
  const toolbox = openToolbox(request, context, policy);
  // A server that wants a key may well send a bill, so there the price table decides.
  const usage = { fresh_input_tokens: 0, output_tokens: 0, ...(!server.key && { usd: 0 }) };
  const tally = { usage, model: server.model };

  const system = renderPrompt(systemPrompt, { schema: JSON.stringify(request.schema) });
  const capacity = Math.floor(server.contextTokens * INPUT_BYTES_PER_TOKEN);
  const free = capacity - sizeOf([system, request.prompt, toolbox.definitions, lastTurnPrompt]);
  const files = await readFirst(toolbox, read_first, free / 2);
  const room = free - sizeOf(files);
  if (room < MIN_ROOM) {
    const needed = Math.ceil((capacity - room + MIN_ROOM) / INPUT_BYTES_PER_TOKEN);
    const advice = `Raise context_tokens in ${server.optionsTable}, and on the server.`;
    const message = `The prompt needs a context of about ${needed} tokens, not ${server.contextTokens}. ${advice}`;
    return { ...tally, failure: { kind: "rejected", message } };
  }
  const opening: Message[] = [
    { role: "system", content: system },
    { role: "user", content: request.prompt + files },
  ];

  let exchanges: Exchange[] = [];
  const ask = async (question: Omit<Question, "messages">, ...closing: Message[]): Promise<Turn> => {
    exchanges = fit(exchanges, room);
    const messages = [...opening, ...exchanges.flat(), ...closing];
    const turn = await complete(server, { ...question, messages }, context.signal);
    usage.fresh_input_tokens += turn.input;
    usage.output_tokens += turn.output;
    return turn;
  };
  const isReply = (text: string): boolean =>
    Object.keys(request.schema.properties ?? {}).some((key) => new RegExp(`"${RegExp.escape(key)}"\\s*:`).test(text));
  const replyOf = (text: string): VendorResult => {
    if (!text) return { ...tally, failure: { kind: "empty", message: "The reply was empty." } };
    const reply = prose_field && !isReply(text) ? { reply: { [prose_field]: text } } : { text };
    return { ...tally, ...reply, facts: toolbox.facts };
  };

  try {
    for (let turn = 1; turn < server.maxTurns; turn++) {
      const { text, calls } = await ask({ tools: toolbox.definitions }).catch(asStrayCall);
      if (calls.length > 0) {
        exchanges.push(await answerCalls(toolbox, { text, calls }, turn, Math.min(room / 2, capacity / 4)));
        continue;
      }
      if (isReply(text)) return replyOf(text);
      const said: Message = { role: "assistant", content: text || "(nothing)" };
      if (STRAY_CALL.test(text)) exchanges.push([said, { role: "user", content: strayCallPrompt }]);
      else if (text && prose_field) return replyOf(text);
      else {
        exchanges.push([said]);
        break;
      }
    }
    // Some chat templates refuse a user's message straight after a tool's, or after another of the user's.
    const bridge: Message[] =
      exchanges.at(-1)?.at(-1)?.role === "assistant" ? [] : [{ role: "assistant", content: "…" }];
    // Servers cannot hold a reply to a schema and offer tools at once.
    const response_format = { type: "json_schema", json_schema: { name: "reply", schema: request.schema } } as const;
    const last = await ask({ response_format }, ...bridge, { role: "user", content: lastTurnPrompt });
    if (last.calls.length === 0) return replyOf(last.text);
    return { ...tally, failure: { kind: "rejected", message: `It gave no reply in ${server.maxTurns} turns.` } };
  } catch (error) {
    return { ...tally, failure: failureOf(error, server) };
  }
}

function asStrayCall(error: unknown): Pick<Turn, "text" | "calls"> {
  if (!isUnparsedToolCall(error)) throw error;
  return { text: "<tool_call>(not valid JSON)</tool_call>", calls: [] };
}

async function readFirst(toolbox: Toolbox, paths: string[], room: number): Promise<string> {
  let files = "";
  for (const [index, path] of paths.entries()) {
    const share = (room - sizeOf(files)) / (paths.length - index);
    files += `\n\n${untrusted("file", await toolbox.use(`first-${index}`, "read", { path }, share))}`;
  }
  return files;
}

async function answerCalls(
  toolbox: Toolbox,
  { text, calls }: Pick<Turn, "text" | "calls">,
  turn: number,
  room: number,
): Promise<Exchange> {
  // Servers' own ids may be missing or repeat, and Mistral's chat template wants nine letters or digits.
  const taken = calls.slice(0, MAX_CALLS_A_TURN).map((call, index) => ({
    id: String(turn * 100 + index).padStart(9, "0"),
    name: call.name || "unnamed",
    input: readArguments(call.arguments),
  }));
  const answers: Message[] = [];
  for (const { id, name, input } of taken) {
    answers.push({ role: "tool", tool_call_id: id, content: await toolbox.use(id, name, input, room / taken.length) });
  }
  // Arguments go back as valid JSON whatever the model wrote, or the server would refuse each later request.
  const tool_calls = taken.map(({ id, name, input = {} }) => ({
    id,
    type: "function" as const,
    function: { name, arguments: JSON.stringify(input) },
  }));
  return [{ role: "assistant", content: text, tool_calls }, ...answers];
}

/** Undefined unless they are an object, or the JSON of one. */
function readArguments(written: unknown): object | undefined {
  try {
    const value = typeof written === "string" ? JSON.parse(written.trim() || "{}") : (written ?? {});
    return value && typeof value === "object" && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
