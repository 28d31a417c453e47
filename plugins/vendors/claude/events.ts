import * as v from "valibot";

const Count = v.fallback(v.pipe(v.number(), v.minValue(0)), 0);

const Block = v.fallback(
  v.variant("type", [
    v.object({ type: v.literal("text"), text: v.string() }),
    v.object({ type: v.literal("tool_use"), id: v.string(), name: v.string(), input: v.unknown() }),
    v.object({ type: v.literal("tool_result"), tool_use_id: v.string() }),
    v.object({ type: v.literal("other") }),
  ]),
  { type: "other" },
);

const Usage = v.object({
  input_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  output_tokens: Count,
});

const Message = v.object({
  id: v.optional(v.string()),
  model: v.optional(v.string()),
  content: v.array(Block),
  usage: v.optional(Usage),
});

const Result = v.object({
  type: v.literal("result"),
  subtype: v.optional(v.string(), ""),
  is_error: v.optional(v.boolean(), false),
  result: v.nullish(v.string(), ""),
  errors: v.fallback(v.array(v.string()), []),
  permission_denials: v.fallback(v.array(v.object({ tool_name: v.string(), tool_input: v.unknown() })), []),
  structured_output: v.optional(v.unknown()),
  api_error_status: v.nullish(v.number()),
  total_cost_usd: v.nullish(v.number()),
  usage: v.optional(Usage),
  modelUsage: v.optional(v.record(v.string(), v.object({ costBasis: v.optional(v.string()) })), {}),
});

/** The lines of `--output-format stream-json` that larch reads. */
export const Event = v.variant("type", [
  v.object({ type: v.picklist(["assistant", "user"]), message: Message }),
  v.object({
    type: v.literal("rate_limit_event"),
    rate_limit_info: v.object({ status: v.string(), resetsAt: v.optional(v.number()) }),
  }),
  v.object({ type: v.literal("stream_event") }),
  Result,
]);

export type Block = v.InferOutput<typeof Block>;
export type Result = v.InferOutput<typeof Result>;
export type Usage = v.InferOutput<typeof Usage>;
