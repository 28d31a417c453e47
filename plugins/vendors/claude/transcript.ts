import { describeToolInput } from "larch/internal";
import {
  type CallUsage,
  type ConfinedResult,
  failureOfProcess,
  parseJson,
  resultOfText,
  type Transcript,
  type VendorContext,
  type VendorEvent,
  type VendorResult,
} from "larch/plugin";
import { type Block, Event, type Result, type Usage } from "./events.ts";

const REPLY_TOOL = "StructuredOutput";

export function readTranscript(emit: VendorContext["emit"]): Transcript {
  let result: Result | undefined;
  let model: string | undefined;
  let resetsAt: number | undefined;
  let lastAttempt: unknown;
  // For a call that is cut short. Each block of a message repeats the message's usage.
  const messages = new Map<string | undefined, Usage>();

  return {
    add(line) {
      const event = parseJson(Event, line);
      if (!event) return;
      if (event.type === "result") result = event;
      else if (event.type === "stream_event") emit({ type: "alive" });
      else if (event.type === "rate_limit_event") {
        const limit = event.rate_limit_info;
        resetsAt = limit.status === "rejected" && limit.resetsAt ? limit.resetsAt * 1000 : undefined;
      } else {
        const { id, usage, content } = event.message;
        if (usage) messages.set(id, usage);
        if (event.message.model !== "<synthetic>") model = event.message.model ?? model;
        for (const block of content) {
          if (block.type === "tool_use" && block.name === REPLY_TOOL) lastAttempt = block.input;
          const progress = progressOf(block);
          // The text of a "user" is Claude Code's own prompting.
          if (progress && (event.type === "assistant" || block.type !== "text")) emit(progress);
        }
      }
    },
    isComplete: () => result !== undefined,
    result(process) {
      for (const { tool_name, tool_input } of result?.permission_denials ?? []) {
        emit({ type: "text", text: `Claude Code refused its own tool: ${tool_name} ${describeToolInput(tool_input)}` });
      }
      const outcome = outcomeOf(result, process, lastAttempt);
      if ("failure" in outcome && resetsAt && /quota|rate_limit/.test(outcome.failure.kind)) {
        outcome.failure = { ...outcome.failure, kind: "quota", resetsAt };
      }
      const tokens = sumTokens(result?.usage ? [result.usage] : [...messages.values()]);
      return { ...outcome, model, usage: { ...tokens, usd: costOf(result) } };
    },
  };
}

function progressOf(block: Block): VendorEvent | undefined {
  if (block.type === "text") return block;
  if (block.type === "tool_result") return { type: "tool_end", id: block.tool_use_id };
  if (block.type !== "tool_use" || block.name === REPLY_TOOL) return undefined;
  return { type: "tool_start", id: block.id, tool: block.name, detail: describeToolInput(block.input) };
}

function outcomeOf(result: Result | undefined, process: ConfinedResult, lastAttempt: unknown): VendorResult {
  if (!result) return { failure: failureOfProcess(process) };
  // larch says what is wrong with the reply, and asks again.
  if (result.subtype === "error_max_structured_output_retries") return { reply: lastAttempt ?? {} };
  if (result.is_error) {
    const status = result.api_error_status ? ` (status ${result.api_error_status})` : "";
    return { failure: failureOfProcess(process, [...result.errors, result.result].join(" ") + status) };
  }
  const reply = result.structured_output;
  return reply === undefined || reply === null ? resultOfText(result.result) : { reply };
}

/** Claude Code guesses the price of a model that it does not know. */
function costOf(result: Result | undefined): number | undefined {
  const guessed = Object.values(result?.modelUsage ?? {}).some(({ costBasis }) => costBasis === "unknown");
  return guessed ? undefined : (result?.total_cost_usd ?? undefined);
}

function sumTokens(usages: Usage[]): Omit<CallUsage, "usd"> {
  const sum = (field: keyof Usage): number => usages.reduce((total, usage) => total + usage[field], 0);
  return {
    fresh_input_tokens: sum("input_tokens"),
    cached_input_tokens: sum("cache_read_input_tokens"),
    cache_write_tokens: sum("cache_creation_input_tokens"),
    output_tokens: sum("output_tokens"),
  };
}
