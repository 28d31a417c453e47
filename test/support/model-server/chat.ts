import { type ModelMove, type ModelRequest, schemaInPrompt, TOKENS, textIn, type Wire } from "./types.ts";

/** How each program names its tools. */
const PROGRAMS = {
  qwen: {
    shell: (command: string) => ["run_shell_command", { command, is_background: false }],
    write: (file_path: string, content: string) => ["write_file", { file_path, content }],
  },
  opencode: {
    shell: (command: string) => ["bash", { command, description: "A step" }],
    write: (filePath: string, content: string) => ["write", { filePath, content }],
  },
  copilot: {
    shell: (command: string) => ["bash", { command, description: "A step", initial_wait: 120 }],
    write: (path: string, file_text: string) => ["create", { path, file_text }],
  },
};

/** OpenAI's streamed chat completions, as Qwen Code, OpenCode and Copilot CLI speak them. */
export const chat: Wire = {
  read(body) {
    const system = textIn(body.messages[0]);
    const prompt = textIn(body.messages);
    return {
      vendor: /Qwen Code/.test(system) ? "qwen" : /Copilot/.test(system) ? "copilot" : "opencode",
      prompt,
      schema: schemaInPrompt(prompt),
      results: body.messages.filter(({ role }) => role === "tool").map(({ content }) => textIn(content)),
    };
  },

  answer(request, move) {
    const prompt_tokens = TOKENS.fresh + TOKENS.cached;
    const usage = {
      prompt_tokens,
      prompt_tokens_details: { cached_tokens: TOKENS.cached },
      completion_tokens: TOKENS.output,
      total_tokens: prompt_tokens + TOKENS.output,
    };
    const chunk = { id: crypto.randomUUID(), object: "chat.completion.chunk", created: 1, model: request.body.model };
    const delta = { role: "assistant", ...deltaOf(request, move) };
    return [
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      {
        ...chunk,
        choices: [{ index: 0, delta: {}, finish_reason: "content" in delta ? "stop" : "tool_calls" }],
        usage,
      },
    ];
  },
};

function deltaOf({ vendor, prompt }: ModelRequest, move: ModelMove) {
  if ("text" in move) return { content: move.text };
  if ("reply" in move) return { content: JSON.stringify(move.reply) };
  const cwd = /working (?:in the )?directory: (.+)/i.exec(prompt)?.[1];
  const tools = PROGRAMS[vendor];
  const [name, input] =
    "shell" in move ? tools.shell(move.shell) : tools.write(`${cwd}/${move.write[0]}`, move.write[1]);
  const call = { name, arguments: JSON.stringify(input) };
  return { tool_calls: [{ index: 0, id: `call_${crypto.randomUUID()}`, type: "function", function: call }] };
}
