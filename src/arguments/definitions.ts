import type { ArgDef } from "citty";

/** citty's arguments. A `string` flag or the last positional may also be `multiple`, and is then a list. */
export type ArgumentDefinition = ArgDef & {
  multiple?: boolean;
  /** On a `multiple` positional: finds words that were most likely meant otherwise, which makes a usage error. */
  slip?(words: string[], cwd: string): Slip | undefined;
};
export type ArgumentDefinitions = Record<string, ArgumentDefinition>;

export interface Slip {
  cause: string;
  /** The words that were meant. */
  instead: string[];
}

type Value<Definition> = Definition extends { type: "enum"; options: readonly (infer Option)[] } ? Option : string;

type Parsed<Definition> = Definition extends { multiple: true }
  ? string[]
  : Definition extends { type: "boolean" }
    ? boolean
    : Definition extends { default: string } | { required: true }
      ? Value<Definition>
      : Value<Definition> | undefined;

/** Keys are as declared: `args["fail-on"]`. A boolean with `default: true` is turned off by `--no-NAME`. */
export type Arguments<Definitions> = { -readonly [Name in keyof Definitions]: Parsed<Definitions[Name]> };
