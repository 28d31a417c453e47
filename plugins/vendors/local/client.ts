import { classifyFailure, excerpt, messageOf, type VendorFailure } from "larch/plugin";
import OpenAI, { APIConnectionError, APIError, APIUserAbortError } from "openai";
import * as v from "valibot";
import { fetchFrom, type Server } from "./settings.ts";

export type Message = OpenAI.ChatCompletionMessageParam;
export type ToolDefinition = OpenAI.ChatCompletionTool;
export type Question = Omit<OpenAI.ChatCompletionCreateParamsNonStreaming, "model">;

const LISTING_TIMEOUT_MS = 10_000;
/** The longest that a timer can wait. The call's own time limit ends a request long before. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** Without a reasoning parser, servers leave these before the reply. Some chat templates put the first tag in the prompt. */
const THOUGHTS = /^\s*<think>.*?<\/think>|^(?:(?!<think>).)*?\n<\/think>\n/s;
/** In the words of llama.cpp, for one request and for its shared slots, of vLLM and of LM Studio. */
const CONTEXT_OVERFLOW =
  /available context size|context size has been exceeded|maximum context length|context length of only/i;

const THOUGHT_FIELDS = /^(?:reasoning|thinking)|^extra_content$/;

const Tokens = v.fallback(v.pipe(v.number(), v.finite(), v.minValue(0)), 0);

const ToolCall = v.fallback(
  v.object({
    id: v.fallback(v.optional(v.string()), undefined),
    function: v.object({ name: v.string(), arguments: v.optional(v.unknown()) }),
    /** Gemini's signature of its thoughts. */
    extra_content: v.optional(v.unknown()),
  }),
  { function: { name: "" } },
);

const Completion = v.object({
  choices: v.looseTuple([
    v.object({
      message: v.looseObject({ content: v.nullish(v.string(), ""), tool_calls: v.nullish(v.array(ToolCall), []) }),
      finish_reason: v.optional(v.unknown()),
    }),
  ]),
  usage: v.nullish(v.object({ prompt_tokens: Tokens, completion_tokens: Tokens })),
});

export interface Turn {
  text: string;
  calls: v.InferOutput<typeof ToolCall>[];
  /** A thinking model's server may refuse a tool call that comes back without these fields. */
  thoughts: Record<string, unknown>;
  /** Whether the server ended it for lack of room. */
  isCutShort: boolean;
  input: number;
  output: number;
}

export async function complete(server: Server, question: Question, signal: AbortSignal): Promise<Turn> {
  const body = await clientFor(server).chat.completions.create({ model: server.model, ...question }, { signal });
  const parsed = v.safeParse(Completion, body);
  if (!parsed.success) throw new Error("its answer is not a chat completion");
  const { choices, usage } = parsed.output;
  const { content, tool_calls, ...rest } = choices[0].message;
  const thoughts = Object.entries(rest).filter(([field, value]) => THOUGHT_FIELDS.test(field) && value !== null);
  return {
    text: content.replace(THOUGHTS, "").trim(),
    calls: tool_calls,
    thoughts: Object.fromEntries(thoughts),
    isCutShort: choices[0].finish_reason === "length",
    input: usage?.prompt_tokens ?? 0,
    output: usage?.completion_tokens ?? 0,
  };
}

export async function listModels(server: Server): Promise<string[]> {
  const page = await clientFor(server).models.list({ timeout: LISTING_TIMEOUT_MS });
  return v.parse(v.nullish(v.array(v.object({ id: v.string() })), []), page.data).map(({ id }) => id);
}

/** Ollama and llama.cpp answer with status 500 where they cannot parse the tool call that the model wrote. */
export function isUnparsedToolCall(error: unknown): boolean {
  return (
    error instanceof APIError && error.status === 500 && /pars(?:e|ing) (?:tool call|input at pos)/i.test(error.message)
  );
}

export function failureOf(error: unknown, { host, table, optionsTable }: Server): VendorFailure {
  if (error instanceof APIUserAbortError) return { kind: "timeout", message: "It was ended before it replied." };
  if (error instanceof APIConnectionError) {
    return { kind: "crash", message: `Cannot reach ${host}. Start the server, or mend base_url under ${table}.` };
  }
  const words = excerpt(messageOf(error), 300);
  if (!(error instanceof APIError)) return { kind: "crash", message: `${host} failed: ${words}.` };
  if (CONTEXT_OVERFLOW.test(words)) {
    const advice = `The server's context is too small: raise it, or lower context_tokens in ${optionsTable}.`;
    return { kind: "rejected", message: `${advice} ${host} answered ${words}` };
  }
  return { kind: classifyFailure(`status ${words}`).kind, message: `${host} answered ${words}` };
}

function clientFor(server: Server): OpenAI {
  return new OpenAI({
    baseURL: server.url,
    apiKey: "unused",
    maxRetries: 0,
    timeout: NO_TIMEOUT_MS,
    logLevel: "off",
    // The library would add the keys and headers that the environment holds for OpenAI.
    fetch: (target, init) => fetchFrom(server, target, init),
  });
}
