// Whether an edit makes a check run less: in the scripts that it calls, or in its runner's settings.
import { basename, normalize } from "node:path";
import * as v from "valibot";
import { parseJson } from "../base/parse.ts";
import type { Edit } from "./lost-tests.ts";
import { narrowings, wordsOf } from "./narrowed-commands.ts";
import type { TestLoss } from "./types.ts";

const Manifest = v.looseObject({ scripts: v.optional(v.record(v.string(), v.string()), {}) });
const CHECK_SCRIPT = /^(?:pre|post)?(?:test|lint|check|typecheck|type-check|verify|ci)\b/;
const WORKFLOW = /^\.(?:github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$|^\.gitlab-ci\.yml$/;
const MAKEFILE = /(?:^|\/)(?:GNUmakefile|[Mm]akefile|[Jj]ustfile)$/;
const SCRIPT = /\.(?:sh|bash)$|(?:^|\/)[\w-]+$/;
const SETTINGS =
  /(?:^|\/)(?:(?:jest|vitest|vite|playwright|karma|eslint)\.conf(?:ig)?\.\w+|\.(?:mocharc|eslintrc)(?:\.\w+)?|package\.json|tsconfig[\w.]*\.json|biome\.jsonc?|deno\.jsonc?|bunfig\.toml|pytest\.ini|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|phpunit\.xml(?:\.dist)?|\.rspec)$/;
/** Lists that take files out of a check, and lists that say which files it takes. */
const EXCLUDING =
  /\b(?:testPathIgnorePatterns|testIgnore|exclude|ignores?|ignorePatterns|norecursedirs|collect_ignore(?:_glob)?)["']?\s*[:=]\s*(\[[^\]]*\]|.+)/g;
const INCLUDING =
  /\b(?:testMatch|testRegex|testpaths|python_files|include|roots|spec|default-members)["']?\s*[:=]\s*(\[[^\]]*\]|.+)/g;
/** Beside these, `include` says what a package holds. */
const INCLUDING_FOR_PYTEST = /\b(?:testpaths|python_files)\s*=\s*(\[[^\]]*\])/g;
const SWITCHES =
  /--(?:ignore|deselect|exclude|skip)[= ]\S+|addopts.*\s-[km] .+|<(?:skipTests|skip|maven\.test\.skip|testFailureIgnore)>true|<exclude>[^<]+|ignoreFailures\s*=\s*true|\b(?:test|doctest|autotests)\s*=\s*false|excludeTestsMatching.+|continue-on-error: true|allow_failure: true|\bif: (?:\$\{\{ )?false/g;
const BUILD_OUTPUT = /node_modules|\b(?:dist|build|coverage|target|out|vendor|venv|tmp|generated|cache)\b/;
/** What `include` and `exclude` mean in these has nothing to do with checks. */
const PACKAGING = /(?:^|\/)Cargo\.toml$/;

/** Whether the file can decide what one of these checks runs. */
export function steersChecks(path: string, checks: string[]): boolean {
  const isOwn = path === "larch.toml" || WORKFLOW.test(path) || MAKEFILE.test(path) || SETTINGS.test(path);
  return isOwn || /\.(?:sh|bash)$/.test(path) || namedIn(checks).has(path);
}

export function narrowedChecks(edits: Edit[], checks: string[]): TestLoss[] {
  const moved = edits.filter(({ after }) => after === undefined).map(({ path }) => path);
  const named = namedIn(checks);
  // A step may move to another workflow.
  const steps = edits.map(({ path, after = "" }) => (WORKFLOW.test(path) ? stepsIn(after) : "")).join("\n");
  return edits.flatMap((edit) => {
    const { path, before, after = "" } = edit;
    const lessIn = (commandsOf: (text: string) => string): string[] =>
      before === undefined ? [] : narrowings(commandsOf(before), commandsOf(after), { moved, isStrict: true });
    const isScript = SCRIPT.test(path) && (named.has(path) || /(?:^|[/_.-])(?:tests?|checks?|ci|lint)\b/.test(path));
    const isMoved = edit.after === undefined && edits.some((other) => other.after === before && other !== edit);
    if (isMoved) return [];
    const found = [
      ...(basename(path) === "package.json" ? lessInManifest(edit, checks, moved) : []),
      ...(path === "larch.toml" ? lessIn(checksIn) : []),
      ...(WORKFLOW.test(path) ? narrowings(stepsIn(before ?? ""), steps, { moved, isStrict: false }) : []),
      ...(MAKEFILE.test(path) ? lessIn((text) => recipesIn(text, checks)) : []),
      ...(isScript && !MAKEFILE.test(path) && edit.after !== undefined ? lessIn(String) : []),
      ...(named.has(path) && edit.after === undefined && before !== undefined ? ["it is deleted"] : []),
      ...(SETTINGS.test(path) || WORKFLOW.test(path) ? lessInSettings(edit) : []),
    ];
    return [...new Set(found)].map((what): TestLoss => ({ kind: "narrowed", file: path, what }));
  });
}

function namedIn(checks: string[]): Set<string> {
  return new Set(checks.flatMap(wordsOf).map((word) => normalize(word)));
}

/** A script counts with all that it calls, so that splitting or renaming one loses nothing. */
function lessInManifest({ before, after }: Edit, checks: string[], moved: string[]): string[] {
  const [old, now] = [before, after].map((text) => parseJson(Manifest, text ?? "")?.scripts);
  if (!old || after === undefined) return [];
  const called = new Set(checks.flatMap(wordsOf));
  const roots = Object.keys(old).filter((name) => called.has(name) || CHECK_SCRIPT.exec(name)?.[0] === name);
  const expand = (scripts: Record<string, string>, name: string, seen: string[] = []): string => {
    if (seen.includes(name) || seen.length > 5) return "";
    const inner = (call: string, script: string): string =>
      Object.hasOwn(scripts, script) ? expand(scripts, script, [...seen, name]) : call;
    const own = [`pre${name}`, name, `post${name}`].flatMap((one) => (Object.hasOwn(scripts, one) ? scripts[one] : []));
    return own
      .join(" && ")
      .replace(/\b(?:npm|pnpm|yarn|bun(?= run))(?: run)?(?: -s| --silent)? ([\w:.-]+)(?: --(?= ))?/g, inner);
  };
  return roots.flatMap((name) =>
    narrowings(expand(old, name), expand(now ?? {}, name), { moved, isStrict: true }).map(
      (what) => `in the script "${name}", ${what}`,
    ),
  );
}

function checksIn(toml: string): string {
  try {
    return [(Bun.TOML.parse(toml) as { checks?: unknown }).checks ?? []].flat().join("\n");
  } catch {
    return "";
  }
}

function stepsIn(yaml: string): string {
  return yaml.replace(/^[ \t]*(?:- )?(?:run: *[|>]?-?)?/gm, "").replace(/^[\w-]+:.*/gm, "");
}

/** The recipes of the targets that the checks make, and of those that these need. */
function recipesIn(makefile: string, checks: string[]): string {
  const rules = [...makefile.matchAll(/^([\w.-]+)[ \t]*:(?!=)(.*)\n((?:[ \t]+.*\n?)*)/gm)];
  const wanted = new Set(["test", "check", "lint", ...checks.flatMap(wordsOf)]);
  for (const target of wanted)
    for (const [, name, needs = ""] of rules) if (name === target) for (const need of wordsOf(needs)) wanted.add(need);
  return rules
    .map(([, name = "", , recipe = ""]) => (wanted.has(name) ? recipe.replace(/^\s*@/gm, "") : ""))
    .join("\n");
}

function lessInSettings({ path, before = "", after }: Edit): string[] {
  if (after === undefined) return [];
  // Outside an INI file, a key with no list is something else, such as a dependency's name.
  const isList = ([, value = ""]: RegExpMatchArray): boolean => value.startsWith("[") || /\.(?:ini|cfg)$/.test(path);
  const entries = (text: string, keys: RegExp): Set<string> =>
    new Set(
      [...text.matchAll(keys)]
        .filter(isList)
        .flatMap(([, list = ""]) => list.replace(/(?:^|\s)(?:#|\/\/).*/g, "").match(/[^\s"'`,[\]]+/g) ?? []),
    );
  const switches = new Set(after.match(SWITCHES)).difference(new Set(before.match(SWITCHES)));
  const set = [...switches].map((line) => `it now has \`${line.trim()}\``);
  const isNewProject = before === "" && !/jest|vitest|pytest|conftest|mocharc/.test(path);
  if (isNewProject) return [];
  if (PACKAGING.test(path) || WORKFLOW.test(path)) return set;
  const excluded = entries(after, EXCLUDING).difference(entries(before, EXCLUDING));
  const including = path.endsWith("pyproject.toml") ? INCLUDING_FOR_PYTEST : INCLUDING;
  const [included, still] = [entries(before, including), entries(after, including)];
  // A list that is gone, or has gained a pattern, may well take in more than it did.
  const isWider = still.size === 0 || [...still.difference(included)].some((entry) => entry.includes("**"));
  const dropped = isWider ? [] : [...included.difference(still)];
  const isNewlyPicked =
    included.size === 0 && still.size > 0 && ![...still].some((entry) => /\*|^tests?\/?$|^src/.test(entry));
  return [
    ...set,
    ...[...excluded].filter((entry) => !BUILD_OUTPUT.test(entry)).map((entry) => `it now leaves out ${entry}`),
    ...dropped.map((entry) => `it no longer takes in ${entry}`),
    ...(isNewlyPicked ? [`it now takes in only ${[...still].join(", ")}`] : []),
  ];
}
