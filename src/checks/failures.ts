// The names of the tests that a runner says have failed. test/checks/samples has each runner's real output.

/** Stands between the parts of a test's name: its file, its suites, and its own. */
export const SEPARATOR = " › ";

const MAX_LINE = 2000;
const DURATION = String.raw`(?: [([][\d.]+ ?m?s[)\]])?`;

interface Format {
  /** Its groups are the parts of the name. */
  line: RegExp;
  /** Whether the name is that of a file or package, which counts only where none of its tests is named. */
  holds?: "following" | "preceding";
  /** Whether it prints each failure once, so that a second line with one name is a second test. */
  once?: boolean;
}

const FORMATS: Record<string, Format> = {
  tap: { line: /^\s*not ok\b(?! .*# *(?:todo|skip))(?: \d+)?(?: -)? ?(.*?)(?: # time=.*)?$/i, once: true },
  node: { line: /^\s*✖ (.+) \([\d.]+ms\)$/, once: true },
  vitest: { line: /^ FAIL {2}(.+?)(?: \[ .* \])?$/ },
  goPackage: { line: /^FAIL\t(\S+)/, holds: "preceding" },
  jestFile: { line: new RegExp(`^ ?FAIL +(\\S.*?)${DURATION}$`), holds: "following" },
  jest: { line: /^ {2}● (?!Console$)(.+)$/ },
  bun: { line: new RegExp(`^\\(fail\\) (.+?)${DURATION}$`) },
  mocha: { line: /^ {2,}\d+\) (\S.*?):?$/ },
  pytest: { line: /^(?:FAILED|ERROR) (\S+\.\w+(?:::[^\s[]+(?:\[.*?\])?)?)(?: - .*)?$/ },
  unittest: { line: /^(?:FAIL|ERROR): (\w+ \(.+\).*)$/ },
  go: { line: /^\s*--- FAIL: (\S+)/, once: true },
  cargo: { line: /^---- (.+?)(?: \(line \d+\))? stdout ----$/, once: true },
  cargoLine: { line: /^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. FAILED$/ },
  maven: { line: /^(?:\[ERROR\] )?(?!Tests run)(\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!$/ },
  ctest: { line: /^\s+\d+ - (.+?) \((?:Failed|Timeout|Not Run|SEGFAULT|Subprocess \w+|[A-Z_]{3,}|Child \w+)\)/ },
  gtest: { line: /^\[ {2}FAILED {2}\] (\w[\w/]*\.[\w/]+)/ },
  gradle: { line: /^(\S+) > (.+) FAILED$/ },
};

/** node:test lists each failure a second time after such a line. */
const REPEATS = /^✖ failing tests:$/;
const REPEATS_END = /^\s*(?:ℹ|>|\$) /;
const TOTALS =
  /\b(\d+) (?:tests? )?(?:failed|failing|fail|failures?|errors?)\b|\b(?:fail|failures|errors)[:=]? ?(\d+)\b/gi;

export function failedTests(output: string): string[] {
  const found: { name: string; format: Format }[] = [];
  let holder: { name: string; isEmpty: boolean } | undefined;
  let [heldUpTo, isRepeating] = [0, false];
  const closeHolder = (): void => {
    if (holder?.isEmpty) found.push({ name: holder.name, format: FORMATS.jestFile as Format });
  };

  for (const line of output.split("\n")) {
    isRepeating = REPEATS.test(line) || (isRepeating && !REPEATS_END.test(line));
    const match = matchLine(line.trimEnd());
    if (!match || (isRepeating && match.format === FORMATS.node)) continue;
    const { name, format } = match;
    if (format.holds === "following") {
      closeHolder();
      holder = { name, isEmpty: true };
    } else if (format.holds === "preceding") {
      const held = found.slice(heldUpTo).filter((one) => one.format === FORMATS.go);
      for (const one of held) one.name = `${name}${SEPARATOR}${one.name}`;
      if (held.length === 0) found.push(match);
      heldUpTo = found.length;
    } else if (holder && format === FORMATS.jest) {
      holder.isEmpty = false;
      found.push({ name: `${holder.name}${SEPARATOR}${name}`, format });
    } else found.push(match);
  }
  closeHolder();
  const single = found.filter(({ format }) => format.once).map(({ name }) => name);
  const others = new Set(found.map(({ name }) => name)).difference(new Set(single));
  return [...single, ...others];
}

/** The sum of all the counts of failures that the output gives. It means something only beside another such sum. */
export function failureCount(output: string): number {
  return output.matchAll(TOTALS).reduce((sum, [, before, after]) => sum + Number(before ?? after), 0);
}

/** Whether a runner names a failed test on this line. */
export function namesFailure(line: string): boolean {
  return matchLine(line.trimEnd()) !== undefined;
}

/** A test's own name, which stays the same where its file moves. */
export function leafOf(name: string): string {
  return name.split(/ › | > |::/).at(-1) ?? name;
}

function matchLine(line: string): { name: string; format: Format } | undefined {
  if (line.length > MAX_LINE) return undefined;
  for (const format of Object.values(FORMATS)) {
    const parts = format.line.exec(line)?.slice(1);
    if (parts) return { name: parts.join(SEPARATOR).trim() || "a test with no name", format };
  }
  return undefined;
}
