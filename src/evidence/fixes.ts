// When a finding counts as fixed. The fixer's word alone never does it.
import { normalize } from "node:path";
import type { Change } from "../api/index.ts";
import { excerpt } from "../base/text.ts";
import { isGrave, leftAlone } from "../panel/rules/states.ts";
import type { ReviewFinding } from "../panel/rules/types.ts";

export interface FixAttempt extends Pick<Change, "reply" | "fixes"> {
  /** The paths that the fix changed. */
  changed: string[];
  /** The ids of the findings whose proof now passes. */
  proven?: string[];
}

/** A finding as it stands after the fixer's attempt. A major or a blocker stays open until `confirm`. */
export function settle(finding: ReviewFinding, attempt: FixAttempt): ReviewFinding {
  const { note: _, unconfirmed: __, ...plain } = finding;
  const { isFixed, words, files } = answerOn(finding.id, attempt);
  const answered = { ...plain, answer: isFixed ? words : `Not fixed. ${words}` };
  const open = (note: string): ReviewFinding => ({ ...answered, state: "open", note });
  if (attempt.proven?.includes(finding.id)) return { ...answered, state: "fixed" };
  if (attempt.changed.length === 0) return open(`The fixer changed nothing: ${words}`);
  if (!isFixed) return open(`The fixer left it: ${words}`);
  if (![...filesOf(finding), ...files].some((file) => attempt.changed.includes(file)))
    return open(`The fix did not touch ${finding.file}. The fixer said: ${words}`);
  if (!isGrave(finding)) return { ...answered, state: "fixed" };
  return { ...open(`No round has reviewed its fix. The fixer said: ${words}`), unconfirmed: true };
}

/** After a round that was shown these findings with their answers. One that it raised again is no longer among them. */
export function confirm(findings: ReviewFinding[]): ReviewFinding[] {
  return findings.map((finding) => {
    const { note: _, unconfirmed, ...plain } = finding;
    return unconfirmed ? { ...plain, state: "fixed" } : finding;
  });
}

export function filesOf({ file, also = [] }: ReviewFinding): string[] {
  return [file, ...also.map((other) => other.file)];
}

/** A vendor that knows no `fixes` says in its summary what it left. */
function answerOn(id: string, { reply, fixes = [] }: FixAttempt): { isFixed: boolean; words: string; files: string[] } {
  const own = fixes.filter((fix) => fix.id.trim().toUpperCase() === id);
  const fix = own.find(({ status }) => status !== "fixed") ?? own[0];
  const left = leftAlone(reply.summary).get(id);
  return {
    isFixed: left === undefined && fix?.status !== "not_fixed",
    words: excerpt(left || fix?.reason || reply.summary, 600),
    files: (fix?.files ?? []).map((file) => normalize(file.trim())),
  };
}
