import type { ArgDef } from "citty";

/** citty's arguments. A `string` flag or the last positional may also be `multiple`, and is then a list. */
export type ArgumentDefinition = ArgDef & { multiple?: boolean };
export type ArgumentDefinitions = Record<string, ArgumentDefinition>;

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
