import type { Message, Turn } from "./client.ts";
import type { Exchange } from "./history.ts";
import type { Toolbox } from "./toolbox.ts";

const MAX_CALLS_A_TURN = 16;

/** Runs the tool calls of one turn, and gives the messages that tell the model of them. */
export async function answerCalls(
  toolbox: Toolbox,
  { text, calls, thoughts }: Pick<Turn, "text" | "calls" | "thoughts">,
  turn: number,
  room: number,
): Promise<Exchange> {
  // Servers' own ids may be missing or repeat, and Mistral's chat template wants nine letters or digits.
  // But signed thoughts name the call that they belong to.
  const keepsIds = "reasoning_details" in thoughts && new Set(calls.map(({ id }) => id)).size === calls.length;
  const taken = calls.slice(0, MAX_CALLS_A_TURN).map((call, index) => ({
    id: (keepsIds && call.id) || String(turn * 100 + index).padStart(9, "0"),
    name: call.function.name || "unnamed",
    input: readArguments(call.function.arguments),
    extra_content: call.extra_content,
  }));
  const answers: Message[] = [];
  for (const { id, name, input } of taken) {
    answers.push({ role: "tool", tool_call_id: id, content: await toolbox.use(id, name, input, room / taken.length) });
  }
  // Arguments go back as valid JSON whatever the model wrote, or the server would refuse each later request.
  const tool_calls = taken.map(({ id, name, input = {}, extra_content }) => ({
    id,
    type: "function" as const,
    function: { name, arguments: JSON.stringify(input) },
    extra_content,
  }));
  return [{ ...thoughts, role: "assistant", content: text, tool_calls }, ...answers];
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
