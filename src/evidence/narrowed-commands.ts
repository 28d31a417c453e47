// Whether shell commands do less after an edit than before.
import { basename, normalize } from "node:path";
import { excerpt } from "../base/text.ts";

interface Command {
  text: string;
  program: string;
  args: string[];
  /** Whether its failure is swallowed. */
  isForgiven: boolean;
}

export interface Circumstances {
  /** Paths that are gone, which a command may drop. */
  moved: string[];
  /** Whether every program counts, or only those that are known to run checks. */
  isStrict: boolean;
}

/** Their arguments say what is checked. */
const RUNNER =
  /^(?:jest|vitest|mocha|ava|tap|playwright|node|tsx|bun|deno|npm|pnpm|yarn|tsc|eslint|biome|pytest|python3?|tox|ruff|mypy|go|cargo|mvnw?|gradlew?|ctest|make|rspec|rake|phpunit|dotnet|mix|sh|bash|bats)$/;
const CHECKING = /test|lint|check|verify|\b(?:vet|clippy|jest|mocha|ava|tsc|tox|ruff|mypy|biome|rspec|phpunit|bats)\b/;
const WRAPPER = /^(?:\w+=.*|npx|bunx|cross-env|c8|nyc|env|time|exec|uv|poetry|bundle|run|if|then|else|do|!|\{|\()$/;
const INERT =
  /^(?:echo|printf|cd|mkdir|rm|rimraf|cp|mv|touch|export|local|trap|true|:|fi|done|for|esac|sleep|[<=>]{7}|\}|\)|)$/;
const FILTER =
  /^(?:-[kmtg]|-run|-skip|-short|--(?:grep|filter|ignore|ignore-pattern|exclude|deselect|skip|only|lib|bins?|test|shard|changed|onlyChanged|lf|last-failed|collect-only|no-run|passWithNoTests|test-?(?:name|skip|path)\S*|exit-zero|if-present)|-D(?:skipTests|test|maven\.test\.\S+))$/i;
const DEMAND = /^--?(?:strict|race|D|deny|max-warnings|all|workspace|all-targets|all-features|cov-fail-under|check)$/;
const TAKES_VALUE = /^--?(?:reporter|config|c|timeout|p|project|import|require|r|loader|j|n|format|maxWorkers|count)$/;
const MODE = /^(?:run|watch)$/;
/** Their first argument says what they do, not to what. */
const WITH_VERB = /^(?:go|cargo|bun|deno|dotnet|mix|npm|pnpm|yarn|playwright|biome|ruff)$/;

export function wordsOf(command: string): string[] {
  return (command.match(/"[^"]*"|'[^']*'|[^\s;&|]+/g) ?? []).map((word) => word.replace(/^["']|["']$/g, ""));
}

/** In words, each way in which `after` does less. */
export function narrowings(before: string, after: string, { moved, isStrict }: Circumstances): string[] {
  const counts = ({ program, text }: Command): boolean =>
    isStrict ? !INERT.test(program) : RUNNER.test(program) && CHECKING.test(text) && !/\binstall\b/.test(text);
  const [old, now] = [commandsIn(before).filter(counts), commandsIn(after).filter(counts)];
  const free = new Set(now);
  const take = (matches: (command: Command) => boolean): boolean => {
    const found = free.values().find(matches);
    return found !== undefined && free.delete(found);
  };
  const lost = old
    .filter((command) => !take(({ text, isForgiven }) => text === command.text && isForgiven === command.isForgiven))
    .filter((command) => !take((next) => doesAsMuch(command, next, moved)))
    .filter(({ program }) => program !== "exit" && program !== "set")
    .map(({ text }) => `\`${excerpt(text, 100)}\` no longer runs as it did`);
  const early = (script: string): number => script.trimEnd().match(/^exit 0\b(?=\s*\S)|\bset \+e/gm)?.length ?? 0;
  const stops = (script: string): boolean => /\bset -\w*e/.test(script);
  const isLaxer = early(after) > early(before) || (stops(before) && !stops(after) && now.length > 0);
  return isLaxer ? [...lost, "it can now pass although a command fails"] : lost;
}

function doesAsMuch(before: Command, after: Command, moved: string[]): boolean {
  if (before.program !== after.program || (after.isForgiven && !before.isForgiven)) return false;
  // For any other program, other arguments are other expectations, which the reviewers judge.
  if (!RUNNER.test(before.program)) return true;
  const flags = ({ args }: Command): string[] => args.filter((arg) => arg.startsWith("-"));
  const name = (flag: string): string => flag.split("=")[0] ?? "";
  const filters = (command: Command): string[] =>
    command.args.flatMap((arg, at) =>
      FILTER.test(name(arg)) ? (`${arg} ${command.args[at + 1] ?? ""}`.split(" -")[0] ?? "") : [],
    );
  if (filters(after).some((filter) => !filters(before).includes(filter))) return false;
  if (flags(before).some((flag) => DEMAND.test(name(flag)) && !flags(after).map(name).includes(name(flag))))
    return false;

  const [old, now] = [targetsOf(before), targetsOf(after)];
  if (WITH_VERB.test(before.program) && old.shift() !== now.shift()) return false;
  if (old.length === 0 || now.length === 0)
    return now.length === 0 || now.some((target) => /^\.(?:\/\.\.\.)?$/.test(target));
  const isCovered = (target: string): boolean =>
    now.some((other) => `${target}/`.startsWith(`${other}/`) || other === "." || new Bun.Glob(other).match(target)) ||
    moved.some((path) => `${path}/`.startsWith(`${target}/`) || new Bun.Glob(target).match(path));
  return old.every(isCovered);
}

function targetsOf({ args }: Command): string[] {
  const isValue = (at: number): boolean => TAKES_VALUE.test(args[at - 1] ?? "") || FILTER.test(args[at - 1] ?? "");
  return args
    .filter((arg, at) => !/^-|^\d*[<>]/.test(arg) && !MODE.test(arg) && !isValue(at))
    .map((arg) => normalize(arg.replace(/\/\.\.\.$/, "")).replace(/(?<=.)\/$/, ""));
}

function commandsIn(script: string): Command[] {
  const lines = script.replace(/\\\r?\n/g, " ").split(/\r?\n/);
  return lines
    .map((line) => line.replace(/(?:^|\s)#.*/, ""))
    .flatMap((line) => {
      const isForgiven = /\|\|\s*(?:true|:|exit 0|echo\b(?!.*\bexit\b))|;\s*(?:true|exit 0)\s*$|^\s*-(?=\w)/.test(line);
      return line.split(/&&|\|\||;/).map((text) => {
        const words = wordsOf(text.replace(/^\s*-(?=\w)/, ""));
        const [program = "", ...args] = words.slice(
          Math.max(
            0,
            words.findIndex((word) => !WRAPPER.test(word)),
          ),
        );
        // To Node, `--test` is no filter.
        if (program === "node" && args.includes("--test")) args.splice(args.indexOf("--test"), 1);
        return { text: text.trim(), program: WRAPPER.test(program) ? "" : basename(program), args, isForgiven };
      });
    });
}
