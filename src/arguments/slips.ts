// A command that takes free text would take a mistyped flag for a task, and pay for it or publish it.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../base/errors.ts";
import { nearest } from "../base/suggest.ts";
import { excerpt } from "../base/text.ts";
import type { ArgumentDefinition, ArgumentDefinitions, Slip } from "./definitions.ts";
import { spellingsOf, tokensOf } from "./parse.ts";

interface Line {
  words: string[];
  /** Where the positional arguments stand. */
  places: number[];
  /** By each spelling, without dashes. */
  flags: Map<string, ArgumentDefinition>;
  /** Of the argument that takes any number of words, if there is one. */
  text?: ArgumentDefinition;
  cwd: string;
}

/** What editors and web pages make of `--`. */
const PASTED_DASH = /^(?=-?[\p{Pd}−])(?!--|-\w)[\p{Pd}−]{1,2}(?=[a-z])/iu;
const TRUTHS = /^(?:true|yes|y|on)$/i;
const FALSEHOODS = /^(?:false|no|n|off|0)$/i;
const LONGEST_SHOWN = 200;

/** Throws where the line was most likely meant otherwise. Nothing after `--` is doubted. */
export function refuseSlips(command: string, definitions: ArgumentDefinitions, argv: string[], cwd: string): void {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const flags = new Map(
    Object.entries(definitions).flatMap(([name, own]) => spellingsOf(name, own).map((one) => [one, own] as const)),
  );
  const text = Object.values(definitions).find(({ type, multiple }) => type === "positional" && multiple);
  const lineOf = (words: string[]): Line => {
    const tokens = tokensOf(definitions, words);
    const isKnown = (name: string): boolean => flags.has(name) || flags.has(name.replace(/^no-/, ""));
    // An unknown flag's value would pass for text, and the parser names that flag.
    const isSound = tokens.every((token) => token.kind !== "option" || isKnown(token.name));
    const places = tokens.flatMap(({ kind, index }) => (isSound && kind === "positional" ? index : []));
    return { words, places, flags, text, cwd };
  };
  let words = argv.slice(0, end);
  let cause: string | undefined;
  // In turn, so that the command that is shown has every slip mended.
  for (const find of [pastedDashes, switchesWithValues, flagsWithoutDashes, ownSlip]) {
    const slip = find(lineOf(words));
    cause ??= slip?.cause;
    words = slip?.instead ?? words;
  }
  if (cause === undefined) return;
  const meant = ["larch", command, ...[...words, ...argv.slice(end)].map(asTyped)].join(" ");
  const wayBack = text ? "If it was meant as text, put it last, after --. " : "";
  throw usageError(cause, `${wayBack}Did you mean: ${meant}`);
}

/** For an argument's `slip`: the only word, where it names a file. */
export function loneFile(words: string[], cwd: string): string | undefined {
  const [word = ""] = words;
  if (words.length !== 1) return undefined;
  if (/^\S+\.(?:md|markdown|txt)$/i.test(word) && !URL.canParse(word)) return word;
  try {
    return statSync(resolve(cwd, word)).isFile() ? word : undefined;
  } catch {
    return undefined;
  }
}

/** For an argument's `slip`: the number in words such as `issue 12`. */
export function spelledIssue(words: string[]): string | undefined {
  return /^issue\s+#?(\d+)$/i.exec(words.join(" ").trim())?.[1];
}

function pastedDashes({ words, places, flags }: Line): Slip | undefined {
  const known = [...flags.keys(), "help"];
  const mended = words.map((word, at): string[] => {
    const hasOneDash = /^-[a-z][a-z-]{2,}(?:=|$)/.test(word);
    if (!hasOneDash && !PASTED_DASH.test(word)) return [word];
    const [, name = "", rest = ""] = /^\P{L}+([^\s=]+)(.*)$/su.exec(word) ?? [];
    const plain = name.replace(/\p{Pd}/gu, "-");
    const isKnown = known.includes(plain) || flags.has(plain.replace(/^no-/, ""));
    if (!isKnown && (hasOneDash || /\s/.test(word) || !places.includes(at))) return [word];
    const flag = isKnown ? plain : (nearest(plain, known) ?? plain);
    return `${flag.length === 1 ? "-" : "--"}${flag}${rest}`.split(/\s+/);
  });
  const slipped = words.find((word, at) => mended[at]?.[0] !== word);
  if (slipped === undefined) return undefined;
  return { cause: `${quote(slipped)} does not start with two plain dashes, so it is no flag.`, instead: mended.flat() };
}

function switchesWithValues({ words, places, flags }: Line): Slip | undefined {
  const instead: string[] = [];
  let cause: string | undefined;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? "";
    const [, flag = "", name = "", inline] = /^(--?([^=]+))(?:=(.*))?$/.exec(word) ?? [];
    const own = flags.get(name) ?? flags.get(name.replace(/^no-/, ""));
    const value = inline ?? (places.includes(at + 1) ? words[at + 1] : undefined) ?? "";
    // As in `issue --dry-run no tests for export`.
    const opensText = !inline && !/^(?:true|false)$/i.test(value) && /^\p{L}+$/u.test(words[at + 2] ?? "");
    if (own?.type !== "boolean" || opensText || !(TRUTHS.test(value) || FALSEHOODS.test(value))) {
      instead.push(word);
      continue;
    }
    cause ??= `${flag} takes no value.`;
    if (inline === undefined) at++;
    if (TRUTHS.test(value)) instead.push(flag);
    else if (own.default === true && flags.has(name)) instead.push(`--no-${name}`);
  }
  return cause === undefined ? undefined : { cause, instead };
}

/** Beside text in quotes, a lone word is no part of it. */
function flagsWithoutDashes({ words, places, flags, text }: Line): Slip | undefined {
  const given = places.map((at) => words[at] ?? "");
  if (!text || given.length === 0) return undefined;
  if (given.join().toLowerCase() === "help") return { cause: `"help" would be taken as text.`, instead: ["--help"] };
  if (!given.some((word) => /\s/.test(word) || /^#?\d+$/.test(word)) || given.length > 3) return undefined;
  const isFlag = (word: string): boolean => word.length > 1 && flags.get(word)?.type === "boolean";
  const place = places.slice(1).find((at) => isFlag(words[at] ?? "") || /^(?:true|false)$/.test(words[at] ?? ""));
  if (place === undefined) return undefined;
  const word = words[place] ?? "";
  const instead = words.toSpliced(place, 1, ...(isFlag(word) ? [`--${word}`] : []));
  return { cause: `${quote(word)} would be taken as text.`, instead };
}

function ownSlip({ words, places, text, cwd }: Line): Slip | undefined {
  const given = words.filter((_, at) => places.includes(at));
  const slip = given.length > 0 ? text?.slip?.(given, cwd) : undefined;
  return slip && { ...slip, instead: [...slip.instead, ...words.filter((_, at) => !places.includes(at))] };
}

function asTyped(word: string): string {
  const shown = word.length > LONGEST_SHOWN || word.includes("\n") ? excerpt(word, LONGEST_SHOWN) : word;
  if (/^[\w@%+=:,./-]+$/.test(shown)) return shown;
  return /["$`\\!]/.test(shown) ? `'${shown.replaceAll("'", "'\\''")}'` : `"${shown}"`;
}

function quote(word: string): string {
  return `"${excerpt(word, 60)}"`;
}
