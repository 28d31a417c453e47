export interface CheckResult {
  command: string;
  passed: boolean;
  /** The redacted end of its output, with what the sandbox refused. */
  output: string;
}

export interface CheckReport extends CheckResult {
  /** Whether it also fails without the change, so that no agent was asked to mend it. */
  failed_before: boolean;
}

export interface VerifyOptions {
  /** Commands that must pass beside the repository's checks, whether or not they passed before. */
  also?: string[];
  /** Globs that the repairer may not touch. */
  protected?: string[];
}
