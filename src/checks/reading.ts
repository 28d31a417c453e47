import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { CheckResult } from "../api/index.ts";
import { excerpt, printable } from "../base/text.ts";
import { redact } from "../safety/redact.ts";
import type { ConfinedResult } from "../sandbox/types.ts";
import { digestOf } from "./compare.ts";
import { failedTests, failureCount, leafOf, namesFailure } from "./failures.ts";
import { failedInJunit, failedInReports } from "./junit.ts";

/** How much of the end of a check's output is read and kept. */
export const LOG_BYTES = 8 * 1024 * 1024;
const MAX_NAMES = 5000;
/** What a shell gives for a program that it cannot find, or cannot execute. */
const NOT_STARTED = [126, 127];
const [LINES_BEFORE, LINES_AFTER] = [4, 30];
const TROUBLE = /\b(?:error|fail(?:ed|ure)?|panic(?:ked)?|exception|traceback)\b/i;
const PASSING = /^\s*(?:ok\b|✓|✔|PASS\b|\(pass\)|--- PASS|=== RUN|# Subtest)|(?:\.\.\. ok| PASSED\b.*)$/;

export interface Occasion {
  command: string;
  /** The tree that the check ran in. */
  folder: string;
  /** The run's folder of logs, which its writers can read. */
  logs: string;
  began: number;
}

/** What there is to know of a check's run, beside whether it passed and the end of its output. */
export async function readCheck(result: ConfinedResult, { command, folder, logs, began }: Occasion) {
  const ms = Date.now() - began;
  if (result.status === 0) return { ms } satisfies Partial<CheckResult>;
  const raw = (result.stdout + result.stderr).replaceAll(`${folder}/`, "").replaceAll(folder, ".");
  const text = redact(printable(raw));
  const log = join(logs, `${randomUUID().slice(0, 8)}.log`);
  await Bun.write(log, text);
  // A list that lacks its start would make an old failure look new.
  const printed = result.truncated ? [] : [...failedTests(text), ...failedInJunit(text)];
  const reported = failedInReports(folder, `${command}\n${raw}`, began).map((name) => redact(printable(name)));
  const names = reported.length >= printed.length ? reported : printed;
  return {
    ms,
    exit_status: result.status ?? undefined,
    ended: endingOf(result),
    failed_tests: names.length > MAX_NAMES ? [] : names.map((name) => excerpt(name, 300)),
    failure_count: failureCount(text),
    digest: digestOf(text, result.status),
    log,
  } satisfies Partial<CheckResult>;
}

/** The parts of a log that tell of its failures, those of the `wanted` tests first, in about `length` characters. */
export function failingLines(log: string, wanted: string[], length: number): string {
  const lines = log.split("\n").filter((line) => line.trim() !== "" && !PASSING.test(line));
  const leaves = wanted.slice(0, 50).map(leafOf);
  const kept = new Set<number>();
  let room = length;
  const tests = [
    (line: string) => leaves.some((leaf) => line.includes(leaf)),
    namesFailure,
    TROUBLE.test.bind(TROUBLE),
  ];
  for (const tells of tests) {
    for (const [at, line] of lines.entries()) {
      if (room <= 0) break;
      if (!tells(line)) continue;
      for (let near = Math.max(0, at - LINES_BEFORE); near <= at + LINES_AFTER && near < lines.length; near++) {
        if (!kept.has(near)) room -= shorten(lines[near]).length + 1;
        kept.add(near);
      }
    }
  }
  return [...kept]
    .sort((a, b) => a - b)
    .map((at) => `${at === 0 || kept.has(at - 1) ? "" : "…\n"}${shorten(lines[at])}`)
    .join("\n");
}

function shorten(line = ""): string {
  return line.slice(0, 400).toWellFormed();
}

function endingOf({ ended, status, refusals }: ConfinedResult): CheckResult["ended"] {
  if (ended === "timeout") return "timeout";
  if (NOT_STARTED.includes(status ?? 0)) return "not_started";
  return refusals.length > 0 ? "refused" : undefined;
}
