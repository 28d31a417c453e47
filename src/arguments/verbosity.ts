import type { ArgumentDefinitions } from "./definitions.ts";

export const VERBOSITY_FLAGS = {
  quiet: { type: "boolean", description: "Show no progress, only warnings and the result" },
  verbose: { type: "boolean", description: "Also show each step, and what the agents do" },
} as const satisfies ArgumentDefinitions;

export type Verbosity = keyof typeof VERBOSITY_FLAGS;

/** Those of `--quiet` and `--verbose` that a command with these arguments has not taken for itself. */
export function freeVerbosities(own: ArgumentDefinitions = {}): Verbosity[] {
  const taken = Object.entries(own).flatMap(([name, definition]) =>
    [name, "alias" in definition ? definition.alias : []].flat(),
  );
  return (["quiet", "verbose"] as const).filter((name) => !taken.includes(name));
}

/** Takes larch's two flags out of a command's parsed arguments. The later one counts, so that it can undo an alias. */
export function takeVerbosity<Value>(
  own: ArgumentDefinitions | undefined,
  parsed: Record<string, Value>,
  argv: string[],
): { args: Record<string, Value>; verbosity?: Verbosity } {
  const free = freeVerbosities(own);
  const flags = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined);
  const given = free.filter((name) => parsed[name] === true);
  return {
    args: Object.fromEntries(Object.entries(parsed).filter(([name]) => !free.some((flag) => flag === name))),
    verbosity: given.sort((a, b) => flags.lastIndexOf(`--${a}`) - flags.lastIndexOf(`--${b}`)).at(-1),
  };
}
