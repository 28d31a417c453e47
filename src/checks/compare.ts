import type { CheckResult, Standing } from "../api/index.ts";
import { sha256 } from "../base/text.ts";
import { leafOf } from "./failures.ts";

export interface Comparison {
  standing: Exclude<Standing, "flaky">;
  /** The tests that fail only with the change. */
  new_failures?: string[];
}

/** What differs between two runs of one failure. Counts are short whole numbers, and stay. */
const NOISE = [
  /(?<![\w.~-])\/[^\s:'"()[\],;]+/g,
  /\b\d{4}-\d\d-\d\d(?:[T ][\d:_.,]+Z?)?/g,
  /\b\d+(?:\.\d+)? ?(?:[nuµm]?s|secs?|seconds?|m|mins?|minutes?|[kmg]i?b)\b/gi,
  /\b(?:0x[\da-f]+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{7,}|\d{6,})\b/gi,
  /(?<=thread '[^']{0,200}' )\(\d+\)|\(node:\d+\)/g,
  // Clocks, and lines and columns, which move with each edit above them.
  /\b\d+(?:[:.]\d+)+|(?<=[a-z])(?::\d+)+\b|(?<=\w)\(\d+,\d+\)|\b(?:line|pid|port|seed|goroutine)[ :=]+\d+|^\s*>?\s*\d+ \|/gim,
];

/** The same for two runs of a check that say the same, in whatever order, at whatever time and place. */
export function digestOf(output: string, status: number | null): string {
  const plain = NOISE.reduce((text, noise) => text.replace(noise, "#"), output);
  // Runners show a duration only above some limit, and pad their columns to fit it.
  const lines = plain.split("\n").flatMap((line) => line.replace(/[([]#[)\]]|[\s#=_-]+/g, "") || []);
  return sha256(`${status}\n${lines.sort().join("\n")}`).slice(0, 16);
}

/** How a check stands with the change, given what it did without. `before` is missing where the base cannot be set up. */
export function compare(now: CheckResult, before: CheckResult | undefined): Comparison {
  if (now.passed) return { standing: "passed" };
  const [failing, failed] = [now.failed_tests ?? [], before?.failed_tests ?? []];
  const broken = (names: string[]): Comparison => ({
    standing: "broken",
    ...(names.length > 0 && { new_failures: names }),
  });
  if (!before || before.passed) return broken(failing);
  // Where the base names no test, its tests may never have run.
  const added = failed.length > 0 ? onlyIn(failing, failed) : [];
  if (added.length > 0 || (now.ended === "timeout" && before.ended !== "timeout")) return broken(added);

  const isNoWorse = failing.length > 0 && failed.length > 0 && (now.failure_count ?? 0) <= (before.failure_count ?? 0);
  const isAlike = now.digest !== undefined && now.digest === before.digest && onlyIn(failing, failed).length === 0;
  const bothTimedOut = now.ended === "timeout" && failing.length === 0;
  return { standing: isNoWorse || isAlike || bothTimedOut ? "as_before" : "unclear" };
}

/** The names that `others` lacks, each as often as it lacks it. A test that has only moved is no new one. */
export function onlyIn(names: string[], others: string[]): string[] {
  const without = (items: string[], taken: string[], key: (name: string) => string): string[] => {
    const left = new Map<string, number>();
    for (const name of taken) left.set(key(name), (left.get(key(name)) ?? 0) + 1);
    return items.filter((name) => {
      const count = left.get(key(name)) ?? 0;
      left.set(key(name), count - 1);
      return count <= 0;
    });
  };
  return without(without(names, others, String), without(others, names, String), leafOf);
}
