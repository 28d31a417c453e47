import { isRequired, missingRequired } from "larch/internal";
import type { Check, Config } from "larch/plugin";

/** The signs that checks will come. With none, the repository has no CI for this change. */
export interface Expectation {
  required: string[];
  requiredPatterns?: string[];
  /** Whether a workflow should start. */
  workflow: boolean;
  /** Whether some check should come, as where a service other than the forge's own has checked the base. */
  service: boolean;
  /** The base's checks. Some run on no pull request, so they are given only a short time to appear. */
  usual: string[];
  /** Those that the user has chosen not to wait for. */
  skipped?: string[];
  /** Those known to fail on the base too. Their failure ends no wait. */
  inherited?: string[];
}

export const NO_CI: Expectation = { required: [], workflow: false, service: false, usual: [] };

/** `others` have not passed, and do not decide the matter. Those that still run get a short time more. */
export type CiState =
  | { status: "green" | "none"; others: Check[] }
  | { status: "held"; held: Check[]; others: Check[] }
  | { status: "waiting" | "absent"; names: string[] }
  | { status: "overdue"; names: string[]; maySkip: boolean }
  | { status: "red"; failed: Check[] };

/** What a commit's checks come to, `seconds` after larch began to wait for them. */
export function assess(checks: Check[], expected: Expectation, seconds: number, settings: Config["github"]): CiState {
  const failed = checks.filter(({ state }) => state === "failed");
  if (failed.some(({ name }) => !expected.inherited?.includes(name))) return { status: "red", failed };
  const rest = assessRest(checks, expected, seconds, settings);
  return failed.length > 0 && rest.status !== "waiting" ? { status: "red", failed } : rest;
}

/** How long the checks that decide nothing are waited for, in seconds. */
export function shortWait(settings: Config["github"]): number {
  return Math.min(settings.other_checks_seconds, settings.ci_finish_seconds);
}

export function namesOf(checks: Check[]): string[] {
  return [...new Set(checks.map(({ name }) => name))];
}

function assessRest(checks: Check[], expected: Expectation, seconds: number, settings: Config["github"]): CiState {
  const rules = { requiredChecks: expected.required, requiredPatterns: expected.requiredPatterns };
  const hasRule = missingRequired([], rules).length > 0;
  const missing = missingRequired(checks, rules);
  // A required job may register only once the jobs before it, which no rule names, have ended.
  const decides = (check: Check): boolean =>
    hasRule
      ? isRequired(check, rules) || (missing.length > 0 && check.kind !== "status")
      : !expected.skipped?.includes(check.name);
  const pending = checks.filter(({ state }) => state === "pending");
  const held = checks.filter(({ state }) => state === "held");

  if (held.some(decides)) return { status: "held", held: held.filter(decides), others: pending };
  const names = namesOf(pending.filter(decides));
  if (names.length > 0 && seconds < settings.ci_finish_seconds) return { status: "waiting", names };
  if (names.length > 0) return { status: "overdue", names, maySkip: !hasRule };

  const isOtherService = ({ kind, app }: Check): boolean => kind === "status" || (kind === "check" && Boolean(app));
  if (expected.workflow && checks.every(isOtherService)) missing.push("a workflow of Actions");
  if (expected.service && checks.length === 0) missing.push("the repository's usual checks");
  if (missing.length > 0) return { status: seconds < settings.ci_start_seconds ? "waiting" : "absent", names: missing };
  const isAbsent = (name: string): boolean => !checks.some((check) => check.name === name);
  const late = checks.length === 0 ? ["a first check"] : expected.usual.filter(isAbsent);
  if (late.length > 0 && seconds < settings.no_ci_seconds) return { status: "waiting", names: late };
  return { status: checks.some(({ state }) => state === "passed") ? "green" : "none", others: [...pending, ...held] };
}
