// The evidence as rows, which the terminal, the pull request and the report each draw in their own way.
import type { CheckReport } from "../api/index.ts";
import { excerpt, plural, printable, renderTable } from "../base/text.ts";
import { describeLoss, listSome, weigh } from "./policy.ts";
import type { Dossier, Evidence, ReviewPass, TestsWithoutChange } from "./types.ts";

export interface EvidenceRow {
  kind: "check" | "ci" | "tests" | "review" | "doubt" | "verdict";
  /** A command, a doubt's code, what was reviewed. */
  subject: string;
  result: string;
  tone: "good" | "warn" | "bad" | "muted";
  /** It may not be published. */
  security?: true;
}

const NEW_TESTS: Record<TestsWithoutChange, [string, EvidenceRow["tone"]]> = {
  fail: ["fail without the change", "good"],
  pass: ["pass without the change", "warn"],
  none: ["the change adds or edits none", "muted"],
  unknown: ["not known whether they fail without the change", "muted"],
};
const STANDINGS = {
  passed: "passed",
  flaky: "flaky: failed once, then passed",
  as_before: "FAILS, as it does on the base",
  unclear: "FAILS, and differently than on the base",
  broken: "FAILS",
};
const ENDINGS = { timeout: "timed out", not_started: "could not start", refused: "the sandbox refused something" };
const CI_STATES = { passed: "passed", failed: "FAILS", red_on_base: "FAILS, as it does on the base", none: "none ran" };

export function evidenceRows(dossier: Dossier, commit: string): EvidenceRow[] {
  const { verified, doubts } = weigh(dossier, commit);
  const [newTests, tone] = dossier.newTests ? NEW_TESTS[dossier.newTests.result] : [];
  const minor = dossier.work.filter(({ review }) => review === "minor").length;
  const rows: (EvidenceRow | false | undefined | "")[] = [
    ...checkRows(dossier, commit),
    ...ciRows(dossier, commit),
    newTests && tone && { kind: "tests", subject: "new tests", result: newTests, tone },
    ...dossier.reviews.map(reviewRow),
    minor > 0 && {
      kind: "review",
      subject: "last fix",
      result: `${plural(minor, "commit")} for minor findings, which a panel sees only before a merge`,
      tone: "muted",
    },
    ...dossier.weakenings
      .filter(({ needed }) => needed)
      .map(
        (one): EvidenceRow => ({ kind: "tests", subject: "voted needed", result: describeLoss(one), tone: "muted" }),
      ),
    ...doubts.map(
      ({ code, text, security }): EvidenceRow => ({
        kind: "doubt",
        subject: code,
        result: text,
        tone: "bad",
        security,
      }),
    ),
    {
      kind: "verdict",
      subject: commit.slice(0, 8),
      result: verified ? "verified" : "NOT verified",
      tone: verified ? "good" : "bad",
    },
  ];
  return rows.filter((row): row is EvidenceRow => Boolean(row));
}

export function renderEvidenceText(rows: EvidenceRow[]): string {
  const cells = rows.map(({ kind, subject, result }) => [kind.padEnd(7), excerpt(subject, 40), excerpt(result, 600)]);
  return printable(renderTable(cells));
}

/**
 * For a pull request. It has no verdict, since "not verified" with no doubt beside it would betray a security
 * finding, and no row for CI, which the forge shows by itself.
 */
export function renderEvidenceMarkdown(rows: EvidenceRow[]): string {
  const isPublic = ({ kind, security }: EvidenceRow): boolean => !security && kind !== "verdict" && kind !== "ci";
  const lines = rows.filter(isPublic).map(({ kind, subject, result }) => [kind, subject, result].map(cell).join(" | "));
  if (lines.length === 0) return "";
  return ["Evidence | On | Result", "--- | --- | ---", ...lines].map((line) => `| ${line} |`).join("\n");
}

/** Puts the doubts before a run's last line. */
export function leadWithDoubts({ verified, doubts }: Evidence, message: string): string {
  if (doubts.length === 0) return verified ? message : `Not verified: no check has passed on this commit. ${message}`;
  const rest = doubts.length > 3 ? [`There are ${doubts.length - 3} more doubts.`] : [];
  const texts = doubts.slice(0, 3).map(({ text }) => excerpt(text, 500));
  return printable([verified ? "In doubt:" : "Not verified:", ...texts, ...rest, message].join(" "));
}

function checkRows({ checks }: Dossier, commit: string): EvidenceRow[] {
  if (!checks) return [];
  const when = checks.commit === commit ? [] : [`on the earlier commit ${checks.commit.slice(0, 8)}`];
  const describe = ({ passed, standing, ended, flaky_tests = [] }: CheckReport): string[] => [
    STANDINGS[standing ?? (passed ? "passed" : "broken")],
    ...(ended ? [ENDINGS[ended]] : []),
    ...(flaky_tests.length > 0 ? [`flaky: ${listSome(flaky_tests)}`] : []),
  ];
  return checks.reports.map((report) => ({
    kind: "check",
    subject: report.command,
    result: [...describe(report), ...when].join("; "),
    tone: !report.passed ? "bad" : report.standing === "flaky" || when.length > 0 ? "warn" : "good",
  }));
}

function ciRows({ ci, awaitsCi }: Dossier, commit: string): EvidenceRow[] {
  if (ci?.commit !== commit)
    return awaitsCi ? [{ kind: "ci", subject: "CI", result: "no result yet", tone: "warn" }] : [];
  const tone = ci.state === "passed" ? "good" : ci.state === "none" ? "muted" : "bad";
  return [{ kind: "ci", subject: listSome(ci.names) || "CI", result: CI_STATES[ci.state], tone }];
}

function reviewRow({ subject, commit, reviewers, uncovered }: ReviewPass): EvidenceRow {
  const result = reviewers.map(({ vendor, briefs }) => `${vendor} (${briefs.join(", ")})`).join(", ");
  const tone = uncovered.length > 0 ? "warn" : "good";
  return { kind: "review", subject: `${subject} at ${commit.slice(0, 8)}`, result: result || "nobody", tone };
}

/** Text from tests and models can end no cell, and bring in no link, image or HTML. */
function cell(text: string): string {
  return printable(excerpt(text, 600)).replace(/[\\`<[\]|*~]/g, "\\$&");
}
