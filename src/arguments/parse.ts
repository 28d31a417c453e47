import { parseArgs } from "node:util";
import { usageError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { excerpt } from "../base/text.ts";
import type { RunOptions } from "../store/types.ts";
import type { ArgumentDefinition, ArgumentDefinitions } from "./definitions.ts";
import { freeVerbosities, VERBOSITY_FLAGS } from "./verbosity.ts";

const MAX_JOBS = 64;

// citty lets unknown flags by and keeps only the last of a repeated one, so its definitions are parsed here.

export type Parsed = Record<string, string | string[] | boolean | undefined>;

export const RUN_FLAGS = {
  budget: { type: "string", valueHint: "USD", description: "Stall before the next call once this much is spent" },
  wait: { type: "boolean", description: "Wait for a vendor's quota to reset, instead of stalling" },
  "no-sandbox": { type: "boolean", description: "Let agents and checks do all that you can" },
} as const satisfies ArgumentDefinitions;

const JSON_FLAG = { json: { type: "boolean", description: "Print one JSON object" } } as const;

/** A command's own arguments, and those that all of its kind take. */
export function definitionsOf(command: { kind: "command" | "skill"; args?: ArgumentDefinitions }): ArgumentDefinitions {
  const verbosities = Object.fromEntries(freeVerbosities(command.args).map((name) => [name, VERBOSITY_FLAGS[name]]));
  return { ...command.args, ...(command.kind === "skill" && RUN_FLAGS), ...JSON_FLAG, ...verbosities };
}

export function defaultsOf(definitions: ArgumentDefinitions = {}): Parsed {
  const defaultOf = ({ multiple, type, default: given }: ArgumentDefinition): Parsed[string] =>
    multiple ? [] : type === "boolean" ? given === true : (given as string | undefined);
  return Object.fromEntries(Object.entries(definitions).map(([name, definition]) => [name, defaultOf(definition)]));
}

export function parseArguments(command: string, definitions: ArgumentDefinitions, argv: string[]): Parsed {
  const help = `See \`larch ${command} --help\`.`;
  const all = Object.entries(definitions);
  const places = all.filter(([, { type }]) => type === "positional");
  const flags = new Map(all.flatMap((entry) => spellingsOf(...entry).map((spelling) => [spelling, entry] as const)));
  const parsed = defaultsOf(definitions);
  const assign = (name: string, { multiple }: ArgumentDefinition, value: string): void => {
    if (multiple) (parsed[name] as string[]).push(value);
    else parsed[name] = value;
  };

  for (const token of tokensOf(definitions, argv)) {
    if (token.kind === "positional") {
      const place = places[0]?.[1].multiple ? places[0] : places.shift();
      if (!place)
        throw usageError(
          `Unexpected argument "${excerpt(token.value, 60)}".`,
          `Put text with spaces in quotes. ${help}`,
        );
      assign(...place, token.value);
    } else if (token.kind === "option") {
      const negated = !flags.has(token.name) && flags.get(token.name.replace(/^no-/, ""))?.[1].type === "boolean";
      const [name, definition] = flags.get(negated ? token.name.slice(3) : token.name) ?? [];
      if (name === undefined || !definition) {
        const known = all.flatMap(([own, { type, default: on }]) =>
          type === "positional" ? [] : `--${on === true ? "no-" : ""}${own}`,
        );
        const otherwise = /\s/.test(argv[token.index] ?? "") ? "Put -- before text that starts with a dash." : help;
        throw usageError(`Unknown flag ${excerpt(token.rawName, 60)}.`, didYouMean(token.rawName, known, otherwise));
      }
      if (definition.type === "boolean") {
        if (token.value !== undefined) throw usageError(`${token.rawName} takes no value.`, help);
        parsed[name] = !negated;
      } else if (token.value === undefined || (!token.inlineValue && /^--[a-z][\w-]*$/.test(token.value))) {
        throw usageError(`${token.rawName} needs a value.`, help);
      } else {
        const value = definition.type === "enum" ? choose(name, definition.options, token.value) : token.value;
        assign(name, definition, value);
      }
    }
  }
  for (const [name, { required, type }] of all) {
    const value = parsed[name];
    if (required && (value === undefined || (Array.isArray(value) && value.length === 0))) {
      throw usageError(`${type === "positional" ? name.toUpperCase() : `--${name}`} is missing.`, help);
    }
  }
  return parsed;
}

type Tokens = NonNullable<ReturnType<typeof parseArgs<{ strict: false; tokens: true }>>["tokens"]>;

export function tokensOf(definitions: ArgumentDefinitions, argv: string[]): Tokens {
  const options = Object.entries(definitions).flatMap(([name, own]) =>
    spellingsOf(name, own).map((one) => [one, { type: own.type === "boolean" ? "boolean" : "string" }] as const),
  );
  return parseArgs({ args: argv, options: Object.fromEntries(options), strict: false, tokens: true }).tokens;
}

/** Reads a flag such as `--rounds 3`. */
export function parseCount(flag: string, written: string, most: number, least = 1): number {
  const count = /^\d+$/.test(written.trim()) ? Number(written) : Number.NaN;
  if (count >= least && count <= most) return count;
  throw usageError(`${flag} cannot be "${excerpt(written, 40)}".`, `Give a whole number from ${least} to ${most}.`);
}

export function parseJobs(written: string): number {
  return parseCount("--jobs", written, MAX_JOBS);
}

/** Only the options that were given. */
export function readRunFlags(args: { budget?: unknown; wait?: unknown; "no-sandbox"?: unknown }): Partial<RunOptions> {
  const budget = typeof args.budget === "string" ? parseDollars(args.budget) : undefined;
  return {
    ...(budget !== undefined && { budget }),
    ...(args.wait === true && { wait: true }),
    ...(args["no-sandbox"] === true && { sandbox: false }),
  };
}

export function parseDollars(written: string, flag = "--budget"): number {
  const amount = /^\$?\s*(\d+\.?\d*|\.\d+)\s*(?:usd|\$)?$/i.exec(written.trim())?.[1];
  if (amount !== undefined) return Number(amount);
  throw usageError(`${flag} cannot be "${excerpt(written, 40)}".`, "Give US dollars, such as 5 or 0.50.");
}

export function spellingsOf(name: string, definition: ArgumentDefinition): string[] {
  return definition.type === "positional" ? [] : [name, ...[("alias" in definition && definition.alias) || []].flat()];
}

function choose(name: string, options: string[] = [], written: string): string {
  const chosen = options.find((option) => option.toLowerCase() === written.trim().toLowerCase());
  if (chosen !== undefined) return chosen;
  throw usageError(`--${name} cannot be "${excerpt(written, 40)}".`, `Give one of ${options.join(", ")}.`);
}
