import { posix } from "node:path";
import { planSections } from "larch/internal";
import { shellCommands } from "./shell-words.ts";

/** A call of one of the repository's scripts. */
export interface PlanCommand {
  /** The words that run the script, such as `python3 -u`, where the plan names any. */
  interpreter?: string[];
  /** From the repository's root. */
  script: string;
  args: string[];
  /** Where the plan runs it, from the repository's root. */
  folder: string;
}

/** A call of a script in package.json. */
export interface PackageCall {
  line: string;
  name: string;
}

interface Call {
  words: string[];
  folder: string;
  /** Whether it stands in a shell block, and not in a code span or a block of no language. */
  isShell: boolean;
}

const SHELLS = ["sh", "bash", "zsh", "shell"];
/** With those of its options that take no value and leave the next word a script. */
const INTERPRETER =
  /^(?:(?:ba|z|da)?sh(?: -[eux]+)*|python[\d.]*(?: -[uB]+)*|bun(?: run)?|node|ruby|perl|php|(?:npx )?(?:tsx|ts-node)|(?:uv|poetry) run(?: python3?)?)(?= )/;
const PREAMBLE = /^(?:\w+=.*|\$|env|time|exec|then|do|else|if|!)$/s;
/** Only a shell, or the reader, could tell what such a word stands for. */
const UNKNOWN = /[$`*?{}<…]|\.\.\./;

/** The scripts that a plan's code blocks and code spans call. Programs on the PATH are not the plan's to get right. */
export function planCommands(plan: string): PlanCommand[] {
  return distinct(callsIn(plan).flatMap((call) => commandOf(call) ?? []));
}

/** Yarn and Bun are left out, as their `run` also starts installed programs. */
export function packageCalls(plan: string): PackageCall[] {
  const calls = callsIn(plan).flatMap(({ words }) => {
    const [, name] = /^p?npm run(?:-script)? (\w[\w:.-]*)(?: |$)/.exec(words.join(" ")) ?? [];
    const isNeeded = name && isLiteral(name) && !words.includes("--if-present");
    return isNeeded ? [{ line: words.slice(0, 3).join(" "), name }] : [];
  });
  return distinct(calls);
}

export function flagsOf({ args }: PlanCommand): string[] {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return own.flatMap((arg) => /^(--?[a-z][\w-]*)(?:=|$)/i.exec(arg)?.[1] ?? []);
}

/** As a whole word: `--dry` is not in `--dry-run`. `-ab` also counts where both `-a` and `-b` do, `-j4` where `-j` does. */
export function listsFlag(text: string, flag: string): boolean {
  const spelled = text.replace(/--\[no-\]([\w-]+)/g, "--$1 --no-$1");
  const has = (word: string): boolean => new RegExp(`(?<![\\w-])${RegExp.escape(word)}(?![\\w-])`).test(spelled);
  const letters = /^-([a-z]+)\d*$/i.exec(flag)?.[1];
  return has(flag) || (letters !== undefined && [...letters].every((letter) => has(`-${letter}`)));
}

export function isLiteral(word: string): boolean {
  return !UNKNOWN.test(word);
}

export function renderCommand({ interpreter, script, args }: PlanCommand): string {
  return [interpreter ?? [], script, args].flat().join(" ");
}

function callsIn(plan: string): Call[] {
  const found: Call[][] = [];
  const sections = planSections(plan).filter(({ heading }) => !/^rejected alternatives/i.test(heading));
  Bun.markdown.render(sections.map(({ text }) => text).join(""), {
    code(text, meta) {
      const language = meta?.language?.toLowerCase();
      if (language === "console") found.push(readCalls(text.replace(/(?<!\\\n)^(?!\$ ).*/gm, ""), true));
      else if (!language || SHELLS.includes(language)) found.push(readCalls(text, Boolean(language)));
      return "";
    },
    codespan(text) {
      found.push(readCalls(text, false));
      return "";
    },
  });
  return found.flat();
}

function readCalls(text: string, isShell: boolean): Call[] {
  let folder = ".";
  return shellCommands(text).map((all) => {
    const words = all.slice(all.findIndex((word) => !PREAMBLE.test(word)));
    const [program, target = "~"] = words;
    if (program === "cd") folder = /^[/~-]/.test(target) ? "$elsewhere" : posix.join(folder, target);
    return { words, folder, isShell };
  });
}

function commandOf({ words, folder, isShell }: Call): PlanCommand | undefined {
  const interpreter = INTERPRETER.exec(words.join(" "))?.[0].split(" ");
  const [path = "", ...args] = words.slice(interpreter?.length);
  const isScript = (interpreter ? /\/|\.\w+$/ : /\//).test(path) && !/^[-/~@]|[:=\s]|\/$/.test(path);
  const command = { interpreter, script: posix.join(folder, path), args, folder };
  // Outside a shell block, a path alone is more often a file that is spoken of.
  const isShellScript = path.endsWith(".sh") && (path.startsWith("./") || args.length > 0);
  const isCall = isShell || interpreter || isShellScript || flagsOf(command).length > 0;
  return isScript && isCall && isLiteral(command.script) ? command : undefined;
}

function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
