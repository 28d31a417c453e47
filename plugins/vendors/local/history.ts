import type { Message } from "./client.ts";

/** Code and JSON take more tokens than prose, and no tokenizer fits every model, so this errs on the safe side. */
const BYTES_PER_TOKEN = 3;
/** The rest of the context is for the model's own message. */
const INPUT_SHARE = 0.75;
/** How many bytes a request may have for each token of the context. */
export const INPUT_BYTES_PER_TOKEN = BYTES_PER_TOKEN * INPUT_SHARE;

const DROPPED = "[Dropped to make room. Ask again if you still need it.]";
const MAX_KEPT_ARGUMENTS = 300;

/** One message of the model, and the answers to it. Servers refuse a tool call that is parted from its answer. */
export type Exchange = Message[];

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Makes the exchanges fit: first the oldest lose their bulk, then they go. The newest keeps its answers. */
export function fit(exchanges: Exchange[], room: number): Exchange[] {
  const kept = [...exchanges];
  let size = kept.reduce((total, exchange) => total + sizeOf(exchange), 0);
  for (const [index, exchange] of exchanges.entries()) {
    if (size <= room) break;
    const isNewest = index === exchanges.length - 1;
    const slim = exchange.map((message) => (isNewest && message.role === "tool" ? message : withoutBulk(message)));
    size += sizeOf(slim) - sizeOf(exchange);
    kept[index] = slim;
  }
  while (size > room && kept.length > 1) size -= sizeOf(kept.shift());
  return kept;
}

function withoutBulk(message: Message): Message {
  if (message.role === "tool")
    return message.content.length > DROPPED.length ? { ...message, content: DROPPED } : message;
  if (message.role !== "assistant") return message;
  const tool_calls = message.tool_calls?.map((call) =>
    call.type === "function" && call.function.arguments.length > MAX_KEPT_ARGUMENTS
      ? { ...call, function: { ...call.function, arguments: "{}" } }
      : call,
  );
  // Thoughts in plain text can be shortened like the content. Signed ones must stay whole.
  const texts = Object.entries(message).flatMap(([field, value]) =>
    typeof value === "string" && /^(?:content|reasoning|reasoning_content|thinking)$/.test(field)
      ? [[field, value.slice(0, MAX_KEPT_ARGUMENTS).toWellFormed()]]
      : [],
  );
  return { ...message, ...Object.fromEntries(texts), tool_calls };
}
