import type { PathPolicy } from "larch/internal";
import { renderPrompt, untrusted, type VendorContext, type VendorRequest, type VendorResult } from "larch/plugin";
import { complete, failureOf, isUnparsedToolCall, type Message, type Question, type Turn } from "./client.ts";
import { askContextSize, type ContextSize, wasCut } from "./context-size.ts";
import { answerCalls } from "./exchange.ts";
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

const MIN_ROOM = 2000;
const STRAY_CALL = /<tool_call>|\[TOOL_CALLS\]|<function=|"name"\s*:\s*"\w+"\s*,\s*"(?:arguments|parameters)"\s*:/;

/** Ends a conversation whose context is not what it was taken for. */
class Unfit extends Error {
  constructor(readonly why: { smaller: ContextSize } | { cutTo: number }) {
    super();
  }
}

interface Conversation {
  server: Server;
  request: VendorRequest;
  context: VendorContext;
  size: ContextSize;
  usage: { fresh_input_tokens: number; output_tokens: number };
}

/** Lets the model use its tools until it replies, within the limits on turns and context. */
export async function converse(server: Server, request: VendorRequest, context: VendorContext): Promise<VendorResult> {
  // A server that wants a key may well send a bill, so there the price table decides.
  const usage = { fresh_input_tokens: 0, output_tokens: 0, ...(!server.key && { usd: 0 }) };
  const within = (size: ContextSize): Promise<VendorResult> =>
    talk({ server, request, context, size, usage }).catch((error) => {
      if (!(error instanceof Unfit)) throw error;
      if ("smaller" in error.why) return within(error.why.smaller);
      const advice = `Raise the server's context (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower context_tokens in ${server.optionsTable}.`;
      return rejected(`${server.host} cut the prompt to ${error.why.cutTo} tokens. ${advice}`);
    });
  return { ...(await within(await askContextSize(server))), usage, model: server.model };
}

async function talk(conversation: Conversation): Promise<VendorResult> {
  const { server, request, context, size } = conversation;
  const { policy, read_first = [], prose_field }: Options = request.options;
  const toolbox = openToolbox(request, context, policy);
  const system = renderPrompt(systemPrompt, { schema: JSON.stringify(request.schema) });
  const capacity = Math.floor(size.tokens * INPUT_BYTES_PER_TOKEN);
  const free = capacity - sizeOf([system, request.prompt, toolbox.definitions, lastTurnPrompt]);
  const files = await readFirst(toolbox, read_first, free / 2);
  const room = free - sizeOf(files);
  if (room < MIN_ROOM) {
    const needed = Math.ceil((capacity - room + MIN_ROOM) / INPUT_BYTES_PER_TOKEN);
    const advice =
      size.tokens === size.told && server.contextTokens === undefined
        ? `Start ${server.host} with a larger one.`
        : `Raise context_tokens in ${server.optionsTable}, and on the server.`;
    return rejected(`The prompt needs a context of about ${needed} tokens, not ${size.tokens}. ${advice}`);
  }
  const opening: Message[] = [
    { role: "system", content: system },
    { role: "user", content: request.prompt + files },
  ];

  let exchanges: Exchange[] = [];
  const ask = (question: Omit<Question, "messages">, ...closing: Message[]): Promise<Turn> => {
    exchanges = fit(exchanges, room);
    const messages = [...opening, ...exchanges.flat(), ...closing];
    return askWhole(conversation, { ...question, messages }, exchanges.length === 0);
  };
  const isReply = (text: string): boolean =>
    Object.keys(request.schema.properties ?? {}).some((key) => new RegExp(`"${RegExp.escape(key)}"\\s*:`).test(text));
  const replyOf = (text: string): VendorResult => {
    if (!text) return { failure: { kind: "empty", message: "The reply was empty." } };
    return { ...(prose_field && !isReply(text) ? { reply: { [prose_field]: text } } : { text }), facts: toolbox.facts };
  };

  try {
    for (let turn = 1; turn < server.maxTurns; turn++) {
      const { text, calls, thoughts, isCutShort } = await ask({ tools: toolbox.definitions }).catch(asStrayCall);
      if (calls.length > 0) {
        exchanges.push(await answerCalls(toolbox, { text, calls, thoughts }, turn, Math.min(room / 2, capacity / 4)));
        continue;
      }
      // One that does not fit is worth a turn under the schema, which costs less than a new call.
      if (isReply(text) && (context.accepts?.(text) ?? true)) return replyOf(text);
      const said: Message = { ...thoughts, role: "assistant", content: text || "(nothing)" };
      if (STRAY_CALL.test(text)) exchanges.push([said, { role: "user", content: strayCallPrompt }]);
      else if (text && prose_field && !isReply(text) && !isCutShort) return replyOf(text);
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
    if (last.isCutShort && !context.accepts?.(last.text)) {
      return rejected(`Its reply did not end within the context, or the limit on output, of ${server.host}.`);
    }
    return last.calls.length === 0 ? replyOf(last.text) : rejected(`It gave no reply in ${server.maxTurns} turns.`);
  } catch (error) {
    if (error instanceof Unfit) throw error;
    return { failure: failureOf(error, server) };
  }
}

/** One request, whose answer counts only if the model was shown all of it. */
async function askWhole(conversation: Conversation, question: Question, isFirst: boolean): Promise<Turn> {
  const { server, context, size, usage } = conversation;
  const turn = await complete(server, question, context.signal);
  usage.fresh_input_tokens += turn.input;
  usage.output_tokens += turn.output;
  // Some servers tell only once a request has loaded the model. No tool has run yet, so the call can begin again.
  const now = isFirst && size.told === undefined ? await askContextSize(server) : size;
  if (now.tokens < size.tokens) throw new Unfit({ smaller: now });
  if (wasCut(turn.input, sizeOf([question.messages, question.tools]), now)) throw new Unfit({ cutTo: turn.input });
  return turn;
}

function rejected(message: string): VendorResult {
  return { failure: { kind: "rejected", message } };
}

function asStrayCall(error: unknown): Omit<Turn, "input" | "output"> {
  if (!isUnparsedToolCall(error)) throw error;
  return { text: "<tool_call>(not valid JSON)</tool_call>", calls: [], thoughts: {}, isCutShort: false };
}

async function readFirst(toolbox: Toolbox, paths: string[], room: number): Promise<string> {
  let files = "";
  for (const [index, path] of paths.entries()) {
    const share = (room - sizeOf(files)) / (paths.length - index);
    files += `\n\n${untrusted("file", await toolbox.use(`first-${index}`, "read", { path }, share))}`;
  }
  return files;
}
