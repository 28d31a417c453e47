// What a commit's subject and paths say of it.
import type { ChangedFile } from "larch/plugin";

const FIX = /\b(fix(e[sd]|ing)?|bug(fix)?|hotfix|regression)\b/i;
const NO_FAULT =
  /\b(typos?|spelling|docs?|readme|comments?|lint(er|ing)?|format(ting)?|style|ci|flaky|bump|warnings?)\b|^(revert|fixup!|tests?\b)/i;
const CHORE_TYPE = /^\W*(chore|build|ci|deps?|release|style|docs?|tests?)\b *(\([^)]*\))?!?[:\]]/i;
const CHORE_SCOPE = /^\w+\((build|ci|deps?(-dev)?|release|packag(e|ing))\)/i;
const CHORE_WORDS =
  /^(bump|release|merge|revert)\b|\b(bump|update|upgrade|pin)\b.*\b(deps|dependenc(y|ies)|to v?\d)|\bfix(e[sd])? (the )?build\b/i;

const TEST = /(^|\/)(tests?|specs?|__tests__|testdata|fixtures)(\/|$)|[._-](test|spec)s?\.\w+$|(^|\/)test_[^/]*$/i;
const PROSE_OR_HIDDEN = /(^|\/)(docs?|\.[^/]+)(\/|$)|\.(md|rst|txt|adoc|snap)$|(^|\/)changelog/i;
const BUILD =
  /(^|\/)((package|composer|deno|jsr|[jt]sconfig[\w.-]*)\.jsonc?|(Cargo|pyproject)\.toml|go\.(mod|sum)|setup\.(py|cfg)|tox\.ini|pom\.xml|Makefile|Dockerfile|Gemfile|meson\.build|pnpm-workspace\.yaml|[^/]*\.(gradle(\.kts)?|cmake|gemspec|csproj|lock|config\.[cm]?[jt]s)|[^/]*-lock\.\w+)$/;

export function isBugFix(subject: string): boolean {
  return FIX.test(subject) && !NO_FAULT.test(subject) && !isChore(subject);
}

/** Upkeep, the build or a dependency's version. */
export function isChore(subject: string): boolean {
  return [CHORE_TYPE, CHORE_SCOPE, CHORE_WORDS].some((pattern) => pattern.test(subject));
}

export function isTest(path: string): boolean {
  return TEST.test(path);
}

export function isSourcePath(path: string): boolean {
  return !TEST.test(path) && !PROSE_OR_HIDDEN.test(path);
}

export function isBuildFile(path: string): boolean {
  return BUILD.test(path);
}

export function isSource({ kind, path }: ChangedFile): boolean {
  return kind === "text" && isSourcePath(path);
}
