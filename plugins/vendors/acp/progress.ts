import { describeToolInput, MAX_REPLY_BYTES } from "larch/internal";
import type { VendorContext } from "larch/plugin";
import * as v from "valibot";
import { addRequest, TokenCounts, type Tokens } from "./usage.ts";

const lenient = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);

const Chunk = v.object({
  sessionUpdate: v.literal("agent_message_chunk"),
  content: v.object({ text: v.string() }),
  messageId: lenient(v.string()),
  /** Gemini CLI sets `reset` when it starts a broken answer again. Qwen Code sends each request's `usage`. */
  _meta: lenient(v.object({ reset: lenient(v.boolean()), usage: lenient(TokenCounts) })),
});

const ToolCall = v.object({
  sessionUpdate: v.picklist(["tool_call", "tool_call_update"]),
  toolCallId: v.string(),
  title: lenient(v.string()),
  kind: lenient(v.string()),
  status: lenient(v.string()),
  rawInput: lenient(v.record(v.string(), v.unknown())),
});
type ToolCall = v.InferOutput<typeof ToolCall>;

const Cost = v.object({
  sessionUpdate: v.literal("usage_update"),
  cost: v.object({ amount: v.pipe(v.number(), v.finite(), v.minValue(0)), currency: v.literal("USD") }),
});

const Notification = v.object({ update: v.variant("sessionUpdate", [Chunk, ToolCall, Cost]) });

/** What a session has reported so far. */
export interface Progress {
  /** Takes the params of a `session/update`. */
  add(params: unknown): void;
  /** Logs the message in hand, and gives it. It is undefined where it passed the limit of a reply. */
  endMessage(): string | undefined;
  tokens?: Tokens;
  usd?: number;
  /** Where the last piece of text is the notice of an error. */
  error?: string;
  /** Whether the model has answered at all, so that a failed call was not free. */
  hasWorked?: boolean;
}

export function followProgress(emit: VendorContext["emit"]): Progress {
  let text: string | undefined = "";
  let messageId: string | undefined;
  const tools = new Map<string, ToolCall & { logged?: boolean }>();

  const endMessage = (): string | undefined => {
    const whole = text;
    if (whole?.trim()) emit({ type: "text", text: whole });
    text = "";
    return whole;
  };

  const addChunk = ({ content, messageId: id = messageId, _meta }: v.InferOutput<typeof Chunk>): void => {
    if (id !== messageId || _meta?.reset) endMessage();
    messageId = id;
    // Copilot CLI sends its own notices as pieces of the model's message.
    if (text === "" && /^(?:Info|Warning): /.test(content.text)) {
      emit({ type: "text", text: content.text });
      return;
    }
    if (content.text) progress.error = /^Error: /.test(content.text) ? content.text : undefined;
    text = text !== undefined && text.length + content.text.length <= MAX_REPLY_BYTES ? text + content.text : undefined;
    if (_meta?.usage) progress.tokens = addRequest(progress.tokens, _meta.usage);
  };

  // A call is announced in pieces, and is logged once it says what it does, or runs.
  const addToolCall = (update: ToolCall): void => {
    const { toolCallId: id, status = "pending" } = update;
    const known = tools.get(id);
    progress.hasWorked = true;
    const isOver = status === "completed" || status === "failed";
    if (!known && update.sessionUpdate === "tool_call_update" && !update.title) return;
    if (!known || isOver) endMessage();
    const given = Object.entries(update).filter(([, value]) => value !== undefined);
    const call: ToolCall & { logged?: boolean } = { ...(known ?? update), ...Object.fromEntries(given) };
    const hasInput = Object.keys(call.rawInput ?? {}).length > 0;
    if (!call.logged && (status !== "pending" || typeof call.rawInput?.command === "string")) {
      const input = hasInput
        ? { path: call.rawInput?.filePath ?? call.rawInput?.fileName, ...call.rawInput }
        : { command: call.title ?? "" };
      emit({ type: "tool_start", id, tool: call.kind ?? "tool", detail: describeToolInput(input) });
      call.logged = true;
    }
    tools.set(id, call);
    if (!isOver) return;
    tools.delete(id);
    emit({ type: "tool_end", id });
  };

  const progress: Progress = {
    endMessage,
    add(params) {
      emit({ type: "alive" });
      const parsed = v.safeParse(Notification, params);
      if (!parsed.success) return;
      const { update } = parsed.output;
      if (update.sessionUpdate === "agent_message_chunk") addChunk(update);
      // An agent says zero for a model that it has no price for.
      else if (update.sessionUpdate === "usage_update") progress.usd = update.cost.amount || undefined;
      else addToolCall(update);
    },
  };
  return progress;
}
