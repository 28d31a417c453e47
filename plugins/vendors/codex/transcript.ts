import { describeToolInput } from "larch/internal";
import {
  type CallUsage,
  failureOfProcess,
  parseJson,
  resultOfText,
  type Transcript,
  type VendorContext,
} from "larch/plugin";
import { Event, type Item, type Usage } from "./events.ts";
import { readSession } from "./session.ts";

const TOOLS = new Map([
  ["command_execution", "shell"],
  ["file_change", "edit"],
  ["web_search", "search"],
]);

export function readTranscript(home: string, emit: VendorContext["emit"]): Transcript {
  let ending: "completed" | "failed" | undefined;
  let reply = "";
  let error: string | undefined;
  let usage: Usage | undefined;
  const running = new Set<string>();

  const follow = (item: Item, completed: boolean): void => {
    const { id, type, text, changes } = item;
    const tool = TOOLS.get(type);
    if (type === "agent_message") reply = text;
    if (text && completed) emit({ type: "text", text });
    if (!tool) return;
    const input = changes ? { path: changes.map(({ path }) => path).join(" ") } : item;
    if (!running.delete(id)) emit({ type: "tool_start", id, tool, detail: describeToolInput(input) });
    if (completed) emit({ type: "tool_end", id });
    else running.add(id);
  };

  return {
    add(line) {
      const event = parseJson(Event, line);
      if (!event) return;
      if (event.type === "turn.completed") [ending, usage] = ["completed", event.usage];
      else if (event.type === "turn.failed") [ending, error] = ["failed", event.error.message];
      // It may be a mere retry.
      else if (event.type === "error") error = event.message;
      else follow(event.item, event.type === "item.completed");
    },
    isComplete: () => ending !== undefined,
    async result(process) {
      const session = await readSession(home).catch(() => undefined);
      // Its log has errors that it got over, so it counts only where Codex gave no account of its own.
      const told = ending === "failed" ? { ...process, stderr: "" } : process;
      const outcome = ending === "completed" ? resultOfText(reply) : { failure: failureOfProcess(told, error) };
      const used = usage ?? session?.usage;
      return { ...outcome, model: session?.model, usage: used && splitTokens(used) };
    },
  };
}

function splitTokens(usage: Usage): Omit<CallUsage, "usd"> {
  const { input_tokens, cached_input_tokens, cache_write_input_tokens, output_tokens } = usage;
  return {
    fresh_input_tokens: Math.max(0, input_tokens - cached_input_tokens - cache_write_input_tokens),
    cached_input_tokens,
    cache_write_tokens: cache_write_input_tokens,
    output_tokens,
  };
}
