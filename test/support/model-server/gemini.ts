import { type ModelMove, schemaInPrompt, TOKENS, textIn, type Wire } from "./types.ts";

/** Google's streamGenerateContent, as Gemini CLI speaks it. */
export const gemini: Wire = {
  read(body) {
    const prompt = textIn([body.systemInstruction, body.contents]);
    const responses = body.contents.flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse ?? []));
    const results = responses.map(({ response }) => textIn(response));
    return { vendor: "gemini", prompt, schema: schemaInPrompt(prompt), results };
  },

  answer(_, move) {
    const promptTokenCount = TOKENS.fresh + TOKENS.cached;
    const usageMetadata = {
      promptTokenCount,
      cachedContentTokenCount: TOKENS.cached,
      candidatesTokenCount: TOKENS.output,
      totalTokenCount: promptTokenCount + TOKENS.output,
    };
    return [
      { candidates: [{ content: { role: "model", parts: [partOf(move)] }, finishReason: "STOP" }], usageMetadata },
    ];
  },
};

function partOf(move: ModelMove) {
  if ("shell" in move) return { functionCall: { name: "run_shell_command", args: { command: move.shell } } };
  if ("write" in move) {
    return { functionCall: { name: "write_file", args: { file_path: move.write[0], content: move.write[1] } } };
  }
  return { text: "text" in move ? move.text : JSON.stringify(move.reply) };
}
