// Which tests an edit deletes, empties or skips. It reads source by patterns, so what it finds is put to a vote.
import { isNamedAsTest, isTestFile } from "./test-files.ts";
import type { TestLoss } from "./types.ts";

/** A file before and after. A text is missing where the file is. */
export interface Edit {
  path: string;
  before?: string;
  after?: string;
}

interface Unit {
  file: string;
  name: string;
  text: string;
}

const QUOTED = String.raw`(?:"([^"\n]{0,300})"|'([^'\n]{0,300})'|\x60([^\x60]{0,300})\x60)`;
const CALLED = String.raw`(?:\.\w+(?:\([\s\S]{0,2000}?\)(?=\s{0,40}[(.])|\x60[^\x60]{0,2000}\x60)?){0,3}`;
/** Each match begins where the test does, with its decorators, and has its name in its groups. */
const DECLARATION = new RegExp(
  [
    String.raw`(?<![\w.$])(?:Deno\.|t\.)?[xf]?(?:it|test|specify|scenario)${CALLED}(?:\s{0,40}\(\s{0,80}| )${QUOTED}`,
    String.raw`^(?:[ \t]*@[\w.]+(?:\([^@]{0,2000}?\))?[ \t]*\n){0,8}[ \t]*(?:async )?def (test\w*)`,
    String.raw`^func (?:\([^)\n]{0,100}\) )?((?:Test|Fuzz|Example)(?!Main\b)\w*)\(|\bt\.Run\(${QUOTED}`,
    String.raw`(?:#\[ignore[^\]\n]{0,200}\]\s{0,80})?#\[(?:\w+::)?(?:test|rstest|test_case)\b[\s\S]{0,600}?\bfn (\w+)`,
    String.raw`(?:@(?:Disabled|Ignore)\b.{0,200}\s{0,80})?(?:@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[\s\S]{0,600}?\b(?:void|fun|Task|func) (?:(\w+)|\x60([^\x60\n]{1,200})\x60)`,
    String.raw`\b(?:TEST(?:_[FP])?|RUN_TEST)\(([\w, ]{1,200})\)|\bTEST_CASE\(${QUOTED}|\badd_test\(\s{0,40}(?:NAME\s{1,40})?([^\s)]+)`,
    String.raw`\b(?:function|func|void) (test[A-Z_]\w*)\(`,
  ].join("|"),
  "gm",
);
const SKIP =
  /\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)?\.(?:skip|skipIf|todo|fixme|failing|fails)\b|(?<![\w.])x(?:it|test|describe|context)\b|\b(?:skip|todo|ignore): ?(?!false)\S|\bt\.Skip|\b(?:mark|pytest)\.(?:skip|xfail)|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|#\[ignore|@(?:Disabled|Ignore)\b|\bDISABLED_|GTEST_SKIP|\bSkip ?= ?"|\[Ignore\b|markTestSkipped|@tag :skip|^\s*(?:skip|pending)(?: +["']|$)/gm;
/** These switch off more than the test that they stand in. */
const WIDE_SKIP =
  /\b(?:describe|suite|context)\.(?:skip|skipIf|todo)\b|(?<![\w.])(?:xdescribe|xcontext|fdescribe|fit)\(|\b(?:it|test|describe|suite|context)\.only\b|^pytestmark\b.*(?:skip|xfail)|^pytest\.skip\(|^\/\/go:build ignore|^(?:@(?:Disabled|Ignore|(?:pytest\.mark\.|unittest\.)skip).*\n)(?:public )?class\b|#\[cfg\((?:any\(\)|FALSE|false)\)\]/gm;
const ASSERTION = /assert|expect|should|require\.|verify|check|\bt\.\w|raises|throw|panic|snapshot|\w\(/i;
const COMMON = new Set(
  "it test describe expect assert equal toBe toEqual const let var def self func fn void async await return function t testing T pass true false assertEqual assertEquals assert_eq strictEqual public Test if err nil".split(
    " ",
  ),
);
/** A renamed test shares this much with its new form, and one that was folded into a table has this much in it. */
const [ALIKE, CONTAINED] = [0.5, 0.8];
/** Past this many pairs, only names and equal bodies are compared. */
const MAX_PAIRS = 1_000_000;

export function holdsTests(path: string): boolean {
  return isTestFile(path) || /\.rs$|(?:^|\/)CMakeLists\.txt$/.test(path);
}

export function countTests(file: string, text = ""): number {
  return unitsOf(file, text).length;
}

export function lostTests(edits: Edit[]): TestLoss[] {
  const relevant = edits.filter(({ path }) => holdsTests(path));
  const before = relevant.flatMap(({ path, before = "" }) => {
    const units = unitsOrWhole(path, before);
    // In a conflict, a test that both sides changed stands twice.
    return /^<{7} /m.test(before) ? [...new Map(units.map((unit) => [unit.name, unit])).values()] : units;
  });
  const after = relevant.flatMap(({ path, after }) => unitsOrWhole(path, after));
  const successors = pairUp(before, after);
  const kept = new Set(relevant.filter(({ after }) => after?.trim()).map(({ path }) => path));

  const losses = before.flatMap((unit): TestLoss[] => {
    const next = successors.get(unit);
    const loss = { file: unit.file, what: unit.name };
    // A test that was switched off is no loss, nor is a file that is still there but whose tests can now be made out.
    if (count(unit.text, SKIP) > 0 || (!next && unit.name === unit.file && kept.has(unit.file))) return [];
    if (!next) return [{ kind: "deleted", ...loss }];
    if (count(next.text, SKIP) > 0) return [{ kind: "skipped", ...loss }];
    return isEmptied(unit, next) ? [{ kind: "emptied", ...loss }] : [];
  });
  return [...losses, ...wideSkips(relevant)];
}

function wideSkips(edits: Edit[]): TestLoss[] {
  const gain = ({ before = "", after = "" }: Edit): number =>
    count(withoutComments(after), WIDE_SKIP) - count(withoutComments(before), WIDE_SKIP);
  if (edits.reduce((sum, edit) => sum + gain(edit), 0) <= 0) return [];
  // A new file takes nothing away by skipping its own tests, but `only` can silence other files too.
  return edits
    .filter((edit) => gain(edit) > 0 && (edit.before !== undefined || /\.only\b/.test(edit.after ?? "")))
    .map(({ path }) => ({ kind: "skipped", file: path, what: path }));
}

/** Each test with what became of it: by its name, in its own file first, and then by its body. */
function pairUp(before: Unit[], after: Unit[]): Map<Unit, Unit> {
  const pairs = new Map<Unit, Unit>();
  let free = after;
  for (const key of [({ file, name }: Unit) => `${file}\n${name}`, ({ name }: Unit) => name, bodyOf]) {
    const byKey = Map.groupBy(free.toReversed(), key);
    for (const unit of before) {
      const next = pairs.has(unit) ? undefined : byKey.get(key(unit))?.pop();
      if (next) pairs.set(unit, next);
    }
    free = [...byKey.values()].flat();
  }
  const orphans = before.filter((unit) => !pairs.has(unit));
  if (orphans.length * free.length > MAX_PAIRS) return pairs;
  const candidates = free.map((unit) => ({ unit, words: wordsOf(unit), isTaken: false }));
  for (const unit of orphans) {
    const words = wordsOf(unit);
    const shared = (other: Set<string>): number => words.intersection(other).size;
    const next =
      candidates.find((one) => !one.isTaken && shared(one.words) >= ALIKE * Math.max(1, words.union(one.words).size)) ??
      candidates.find((one) => shared(one.words) >= CONTAINED * Math.max(1, words.size));
    if (!next) continue;
    next.isTaken = true;
    pairs.set(unit, next.unit);
  }
  return pairs;
}

/** A test file in which no test can be made out, such as a shell script, counts as one test. */
function unitsOrWhole(file: string, text: string | undefined): Unit[] {
  if (!text?.trim()) return [];
  const units = unitsOf(file, text);
  return units.length === 0 && isNamedAsTest(file) ? [{ file, name: file, text: withoutComments(text) }] : units;
}

function unitsOf(file: string, source: string): Unit[] {
  const text = withoutComments(source);
  const matches = [...text.matchAll(DECLARATION)];
  return matches.map((match, at) => ({
    file,
    name: match.slice(1).find((group) => group !== undefined) ?? "",
    text: text.slice(match.index, matches[at + 1]?.index),
  }));
}

/** A test that is commented out is gone. */
function withoutComments(text: string): string {
  let isInBlock = false;
  const isCode = (line: string): boolean => {
    const isComment = isInBlock || /^\s*\/\*/.test(line);
    if (isComment) isInBlock = !line.includes("*/");
    return !isComment && !/^\s*(?:\/\/(?!go:build)|#(?![[!]))/.test(line);
  };
  return text.split(/\r?\n/).filter(isCode).join("\n");
}

function isEmptied(before: Unit, after: Unit): boolean {
  const asserts = (unit: Unit): boolean => {
    const body = bodyOf(unit).replace(/^[^{:]*[{:]/, "");
    return ASSERTION.test(body) && !/^\s*return;?\s*$/m.test(body.trimStart().split("\n", 1)[0] ?? "");
  };
  return before.name !== before.file && asserts(before) && !asserts(after);
}

function bodyOf({ name, file, text }: Unit): string {
  return name === file || name === "" ? text : text.replace(name, "");
}

function wordsOf(unit: Unit): Set<string> {
  return new Set(bodyOf(unit).match(/\w+/g)).difference(COMMON);
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
