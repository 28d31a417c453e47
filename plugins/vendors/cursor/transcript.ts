import { describeToolInput } from "larch/internal";
import {
  failureOfProcess,
  parseJson,
  resultOfText,
  type Transcript,
  type VendorContext,
  type VendorEvent,
} from "larch/plugin";
import * as v from "valibot";

const Count = v.fallback(v.pipe(v.number(), v.minValue(0)), 0);

const Result = v.object({
  type: v.literal("result"),
  is_error: v.optional(v.boolean(), false),
  result: v.nullish(v.string(), ""),
  /** The cached tokens are counted beside `inputTokens`. */
  usage: v.nullish(
    v.object({ inputTokens: Count, cacheReadTokens: Count, cacheWriteTokens: Count, outputTokens: Count }),
  ),
});

const ToolCall = v.object({
  type: v.literal("tool_call"),
  subtype: v.string(),
  call_id: v.string(),
  /** Such as `{ readToolCall: { args } }`. */
  tool_call: v.record(v.string(), v.fallback(v.object({ args: v.optional(v.unknown()) }), {})),
});

const Event = v.variant("type", [
  v.object({ type: v.literal("system"), model: v.string() }),
  v.object({ type: v.literal("assistant"), message: v.object({ content: v.array(v.object({ text: v.string() })) }) }),
  ToolCall,
  Result,
]);

export function readTranscript(emit: VendorContext["emit"]): Transcript {
  let last: v.InferOutput<typeof Result> | undefined;
  let model: string | undefined;
  return {
    add(line) {
      const event = parseJson(Event, line);
      if (event?.type === "result") last = event;
      else if (event?.type === "system") model = event.model;
      else if (event?.type === "tool_call") emit(progressOf(event));
      else for (const { text } of event?.message.content ?? []) emit({ type: "text", text });
    },
    isComplete: () => last !== undefined,
    result(process) {
      if (!last) return { failure: failureOfProcess(process), model };
      const { is_error, result, usage } = last;
      return {
        ...(is_error ? { failure: failureOfProcess(process, result) } : resultOfText(result)),
        model,
        usage: usage
          ? {
              fresh_input_tokens: usage.inputTokens,
              cached_input_tokens: usage.cacheReadTokens,
              cache_write_tokens: usage.cacheWriteTokens,
              output_tokens: usage.outputTokens,
            }
          : undefined,
      };
    },
  };
}

function progressOf({ subtype, call_id: id, tool_call }: v.InferOutput<typeof ToolCall>): VendorEvent {
  if (subtype !== "started") return { type: "tool_end", id };
  const [name = "tool", call] = Object.entries(tool_call).find(([key]) => key.endsWith("ToolCall")) ?? [];
  return { type: "tool_start", id, tool: name.replace(/ToolCall$/, ""), detail: describeToolInput(call?.args) };
}
