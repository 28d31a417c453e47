import { definitionsOf } from "larch/internal";
import { type ArgumentDefinition, excerpt, type Registry } from "larch/plugin";

export interface Flag {
  name: string;
  summary: string;
  /** What follows it: one of these words, a path, any text, or nothing. */
  value?: string[] | "path" | "text";
}

export interface Completion {
  name: string;
  summary: string;
  flags: Flag[];
}

/** Names go into a script unquoted, and an outside plugin may have chosen any. */
const isWord = (text: string): boolean => /^\w[\w.-]*$/.test(text);

export async function describeCommands(registry: Registry): Promise<Completion[]> {
  const listings = (await registry.commands()).filter(({ name, group }) => group !== "internal" && isWord(name));
  return Promise.all(
    listings.map(async ({ name, summary }) => {
      const flags = Object.entries(definitionsOf(await registry.command(name)))
        .filter(([flag, { type }]) => type !== "positional" && isWord(flag))
        .map(([flag, definition]) => describeFlag(flag, definition));
      return { name, summary: excerpt(summary, 100), flags: [...flags, { name: "help", summary: "Show the flags" }] };
    }),
  );
}

function describeFlag(name: string, definition: ArgumentDefinition): Flag {
  const summary = excerpt(definition.description ?? "", 100);
  if (definition.type === "boolean") {
    if (!definition.default) return { name, summary };
    return { name: `no-${name}`, summary: excerpt(definition.negativeDescription ?? "", 100) };
  }
  if (definition.type === "enum") return { name, summary, value: (definition.options ?? []).filter(isWord) };
  return { name, summary, value: /FILE|DIR|PATH/i.test(definition.valueHint ?? "PATH") ? "path" : "text" };
}
