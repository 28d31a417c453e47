import type { CodeHost } from "./adapter-parts.ts";
import type { BranchRules, Check, Checks } from "./types.ts";

type Requirements = Pick<BranchRules, "requiredChecks" | "requiredPatterns">;

export function createChecks(raw: CodeHost["checks"]): Checks {
  return {
    on: raw.on,
    isPartial: (commit) => raw.isPartial?.(commit) ?? false,
    log: async (check) => (await raw.log?.(check)) || check.summary,
    async trimmedLog(check) {
      const log = await raw.log?.(check);
      return log ? (raw.trimLog?.(log) ?? log) : check.summary;
    },
    rerun: async (check) => (await raw.rerun?.(check)) ?? false,
    workflows: async () => raw.workflows?.(),
    workflowFolders: async () => (await raw.workflowFolders?.()) ?? [],
    paths: raw.paths ?? [],
  };
}

export function isRequired({ name }: Pick<Check, "name">, rules: Requirements): boolean {
  return rules.requiredChecks.includes(name) || (rules.requiredPatterns ?? []).some((glob) => matches(glob, name));
}

/** The names and patterns that a rule requires, and that no check answers to. */
export function missingRequired(checks: Pick<Check, "name">[], rules: Requirements): string[] {
  return [
    ...rules.requiredChecks.filter((wanted) => !checks.some(({ name }) => name === wanted)),
    ...(rules.requiredPatterns ?? []).filter((glob) => !checks.some(({ name }) => matches(glob, name))),
  ];
}

/**
 * Whether CI passed on the commit that has these checks: a required check or a workflow's job ran and passed, every
 * required one has passed, and no job has failed. Any other bot's status counts for nothing.
 */
export function hasPassedCi(checks: Check[], rules: Requirements): boolean {
  const ci = checks.filter((check) => check.kind === "job" || check.kind === "workflow" || isRequired(check, rules));
  const standsInWay = (check: Check): boolean =>
    check.state === "failed" || (check.state !== "passed" && isRequired(check, rules));
  return (
    ci.some(({ state, skipped }) => state === "passed" && !skipped) &&
    !ci.some(standsInWay) &&
    missingRequired(checks, rules).length === 0
  );
}

/** A name is no path, so a slash in it is a character like any other. */
function matches(glob: string, name: string): boolean {
  const flat = (text: string): string => text.replaceAll("/", "\u2215");
  return new Bun.Glob(flat(glob).replace(/^!/, "\\!")).match(flat(name));
}
