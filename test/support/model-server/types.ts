export type ModelRequest = {
  vendor: "claude" | "codex" | "gemini" | "opencode" | "qwen" | "copilot";
  /** Every piece of text that the model was sent. */
  prompt: string;
  /** The JSON Schema that the reply must fit. */
  schema: { properties: Record<string, unknown> };
  /** What the tools of this conversation have given so far. */
  results: string[];
  /** Gemini's API has the model here. */
  pathname: string;
  /** The key or token that pays. */
  credential: string | undefined;
  // biome-ignore lint/suspicious/noExplicitAny: tests look at any field of the wire format.
  body: any;
};

/** `shell` and `write` use the program's own tools, and come back to the script with a result. */
export type ModelMove =
  { shell: string } | { write: [path: string, content: string] } | { reply: unknown } | { text: string };

export type Wire = {
  read(body): Pick<ModelRequest, "vendor" | "prompt" | "schema" | "results">;
  /** The server-sent events of one answer. */
  answer(request: ModelRequest, move: ModelMove): { type?: string; [field: string]: unknown }[];
};

/** What each answer uses. */
export const TOKENS = { fresh: 600, cached: 400, output: 100 };

/** Over the Agent Client Protocol, the schema is the line that ends the task. */
export function schemaInPrompt(prompt: string) {
  const line = [...prompt.matchAll(/and nothing else\.\n\n(\{.*\})/g)].at(-1)?.[1];
  return line && JSON.parse(line);
}

export function textIn(value: unknown): string {
  if (typeof value === "string") return value;
  return Object.values(value ?? {})
    .map(textIn)
    .filter(Boolean)
    .join("\n");
}
