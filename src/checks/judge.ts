import type { CheckReport, CheckResult, Run, Standing } from "../api/index.ts";
import { baseline } from "./baseline.ts";
import { checkOnBench } from "./bench.ts";
import { compare, onlyIn } from "./compare.ts";
import type { Verification } from "./job.ts";
import { type KnownFailures, noteFailure, signatureOf } from "./known-failures.ts";

export interface Judged extends CheckReport {
  standing: Standing;
  before?: CheckResult;
}

const MILDEST_FIRST: Standing[] = ["as_before", "unclear", "broken"];

/** Runs one check. Where it fails, runs it once more, and then compares it with the base. */
export async function judgeCheck(run: Run, job: Verification, command: string, known: KnownFailures): Promise<Judged> {
  const first = await run.step("run", () => runAndRecord(run, job, command));
  if (first.passed) return { ...first, failed_before: false, standing: "passed" };

  const isSteady = job.commit !== undefined || first.ended === "not_started" || signatureOf(first) in known;
  const second = isSteady ? first : await run.step("rerun", () => rerun(run, job, first));
  if (second.passed) return { ...second, failed_before: false, standing: "flaky", flaky_tests: first.failed_tests };

  const before = job.also?.includes(command) ? undefined : await baseline(job, command);
  const judge = (result: CheckResult): Judged => ({
    ...result,
    ...compare(result, before),
    failed_before: false,
    before,
  });
  const [worse, milder] = [judge(first), judge(second)].sort(
    (a, b) => MILDEST_FIRST.indexOf(b.standing) - MILDEST_FIRST.indexOf(a.standing),
  ) as [Judged, Judged];
  if (before?.passed === false && differInNewFailures(worse, milder)) {
    const flaky_tests = [worse, milder].flatMap(({ new_failures = [] }) => new_failures);
    return { ...second, before, failed_before: true, standing: "unclear", flaky_tests };
  }
  const flaky = worse.standing === milder.standing ? [] : onlyIn(worse.failed_tests ?? [], milder.failed_tests ?? []);
  return {
    ...milder,
    failed_before: before?.passed === false && milder.standing !== "broken",
    ...(flaky.length > 0 && { flaky_tests: flaky }),
  };
}

/** Each run has failures that the base lacks, but none came twice: a red suite with flaky tests, or a new race. */
function differInNewFailures(...runs: [Judged, Judged]): boolean {
  const [some = [], others = []] = runs.map(({ new_failures, ended }) => (ended === "timeout" ? [] : new_failures));
  return some.length > 0 && others.length > 0 && new Set(some).isDisjointFrom(new Set(others));
}

async function rerun(run: Run, job: Verification, first: CheckResult): Promise<CheckResult> {
  run.info(`\`${first.command}\` fails. Running it again, in case it is flaky.`);
  const second = await runAndRecord(run, job, first.command);
  if (!second.passed && signatureOf(second) === signatureOf(first)) noteFailure(run, second);
  return second;
}

async function runAndRecord(run: Run, job: Verification, command: string): Promise<CheckResult> {
  const result = await checkOnBench(job, command);
  const { passed, output, ms, ended } = result;
  const [commit, on] = job.commit ? [job.commit, "base_with_tests"] : [job.tree.checkpoint, "change"];
  run.record({ type: "fact", name: "check", value: { version: 1, commit, on, command, passed, ms, ended, output } });
  return result;
}
