export interface CheckResult {
  command: string;
  passed: boolean;
  /** The redacted end of its output, with what the sandbox refused. */
  output: string;
  ms?: number;
  /** Of a failure, unless a signal ended it. */
  exit_status?: number;
  /** Of a failure: where it ran out of time, could not start, or was refused something by the sandbox. */
  ended?: "timeout" | "not_started" | "refused";
  /** Empty where the runner named none. */
  failed_tests?: string[];
  /** The sum of the counts of failures in its output, to compare with another run's. */
  failure_count?: number;
  /** The same for two failures whose output differs only in times, places and order. */
  digest?: string;
  /** The file with all of a failure's output, on the machine where it ran. */
  log?: string;
}

/** `as_before` fails just as on the base, `unclear` fails there differently, and `broken` has a failure that the base lacks. */
export type Standing = "passed" | "flaky" | "as_before" | "unclear" | "broken";

export interface CheckReport extends CheckResult {
  /** Whether it also fails without the change, and has no failure that is known to be new. */
  failed_before: boolean;
  standing?: Standing;
  /** The tests that fail only with the change. */
  new_failures?: string[];
  /** The tests that failed, and passed when the check ran again. */
  flaky_tests?: string[];
  /** What the repairer said, where it changed nothing. */
  explanation?: string;
}

export interface VerifyOptions {
  /** Commands that must pass beside the repository's checks, whether or not they passed before. */
  also?: string[];
  /** Globs that the repairer may not touch. */
  protected?: string[];
  /** The commit that a failing check is compared with. By default, the one that the tree began at. */
  base?: string;
  /** False only reports: it calls no repairer, and never stalls. */
  repair?: boolean;
  /** With `repair: false`, tries this commit in place of the tree's, as far as the first check that it breaks. */
  commit?: string;
}
