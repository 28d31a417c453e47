// The one place that decides whether a commit is verified, and what stops its merge. docs/evidence.md says it in words.
import type { CheckReport } from "../api/index.ts";
import { excerpt, plural } from "../base/text.ts";
import { isAtLeast } from "../panel/rules/tally.ts";
import type { ReviewFinding } from "../panel/rules/types.ts";
import type { Dossier, Doubt, DoubtCode, Evidence, FindingOutline, ReviewPass, Weakening } from "./types.ts";

/** What `[merge] stop_on` says in the user's config and in the repository's. */
export interface MergeRules {
  user?: DoubtCode[];
  repository?: DoubtCode[];
}

const STOPPING: DoubtCode[] = ["OPEN_FINDING", "PANEL_INCOMPLETE", "UNREVIEWED", "TESTS_WEAKENED", "CHECK_UNCLEAR"];
const MAX_NAMED = 5;

const AS_ON_BASE = {
  failed: "is failing as before the change",
  timeout: "times out, with the change and without it",
  not_started: "cannot start, with the change or without it",
  refused: "fails where the sandbox refuses it something, with the change and without it",
};

/** Only what was found on this very commit counts for it. What was found against an earlier one still counts against it. */
export function weigh(dossier: Dossier, commit: string): Evidence {
  const doubts = [
    ...dossier.findings.flatMap(findingDoubts),
    ...gapsOf(dossier.reviews).flatMap(panelDoubts),
    ...workDoubts(dossier, commit),
    ...dossier.weakenings.flatMap(weakeningDoubts),
    ...(dossier.checks?.reports ?? []).flatMap(checkDoubts),
    ...ciDoubts(dossier, commit),
    ...remarks(dossier),
  ];
  const ciPassed = hasCiPassed(dossier, commit);
  const checkPassed = dossier.checks?.commit === commit && dossier.checks.reports.some(({ passed }) => passed);
  const isCiUnread = dossier.awaitsCi === true && dossier.ci?.commit !== commit;
  return {
    verified: (checkPassed || ciPassed) && !isCiUnread && !doubts.some(({ code }) => stopsByDefault(code, ciPassed)),
    doubts,
    tests_without_change: dossier.newTests?.result ?? "unknown",
  };
}

/** The doubts that stop a merge of this commit. A code that `stop_on` names stops it whatever CI says. */
export function stoppers(dossier: Dossier, commit: string, { user, repository = [] }: MergeRules = {}): Doubt[] {
  const ciPassed = hasCiPassed(dossier, commit);
  const isNamed = (code: DoubtCode): boolean =>
    repository.includes(code) || (user ? user.includes(code) : stopsByDefault(code, ciPassed));
  // The pull request does not show an open security finding, so nobody there could stop its merge.
  return weigh(dossier, commit).doubts.filter(
    ({ code, security }) => isNamed(code) || (security && code === "OPEN_FINDING"),
  );
}

export function hasCiPassed({ ci }: Dossier, commit: string): boolean {
  return ci?.commit === commit && ci.state === "passed";
}

/** The rounds whose gaps still count. A review of the whole change makes up for those before it. */
export function gapsOf(reviews: ReviewPass[]): ReviewPass[] {
  const isMadeUp = ({ inherited }: ReviewPass, at: number): boolean =>
    reviews.slice(at + 1).some((later) => later.subject === "change" && later.inherited === inherited);
  return reviews.filter((review, at) => !isMadeUp(review, at));
}

export function describeLoss({ kind, file, what }: Weakening): string {
  if (kind === "narrowed") return `narrowed a check in ${file}: ${excerpt(what, 200)}`;
  return what === file ? `${kind} ${file}` : `${kind} the test "${excerpt(what, 120)}" in ${file}`;
}

export function listSome(names: string[]): string {
  const rest = names.length - MAX_NAMED;
  const shown = names.slice(0, MAX_NAMED).map((name) => excerpt(name, 120));
  return `${shown.join(", ")}${rest > 0 ? ` and ${rest} more` : ""}`;
}

function stopsByDefault(code: DoubtCode, ciPassed: boolean): boolean {
  return STOPPING.includes(code) || (code === "CHECK_NOT_RUN" && !ciPassed);
}

function findingDoubts(finding: ReviewFinding): Doubt[] {
  const { id, state, severity, focus, title, file, line, note } = finding;
  if (state !== "open" || !isAtLeast(severity, "major")) return [];
  if (focus === "security") return [secret("OPEN_FINDING", `The ${severity} security finding ${id} is not fixed.`)];
  const why = note ? ` ${sentence(excerpt(note, 300))}` : "";
  const text = `The ${severity} finding ${id} is not fixed: ${excerpt(title, 120)} (${file}:${line}).${why}`;
  return [{ code: "OPEN_FINDING", text }];
}

function panelDoubts({ uncovered, undecided, unplaced }: ReviewPass): Doubt[] {
  const about = ({ severity, focus, title, file }: FindingOutline, fate: string): Doubt =>
    focus === "security"
      ? secret("PANEL_INCOMPLETE", `A ${severity} security finding ${fate}.`)
      : { code: "PANEL_INCOMPLETE", text: `A ${severity} finding ${fate}: ${excerpt(title, 120)} (${file}).` };
  const unbriefed: Doubt = { code: "PANEL_INCOMPLETE", text: `No reviewer covered ${listSome(uncovered)}.` };
  return [
    ...(uncovered.length > 0 ? [unbriefed] : []),
    ...undecided.map((outline) => about(outline, "got no decided vote")),
    ...unplaced.map((outline) => about(outline, "got no vote, as its quote is not in the code")),
  ];
}

function workDoubts({ work, commit: known }: Dossier, commit: string): Doubt[] {
  if (known !== undefined && known !== commit)
    return [{ code: "UNREVIEWED", text: `larch has examined ${known.slice(0, 8)}, and not this commit.` }];
  const unseen = work.filter(({ review }) => review === "unseen" || review === "failed");
  if (unseen.length === 0) return [];
  const commits = listSome(unseen.map(({ to }) => to.slice(0, 8)));
  const why = unseen.some(({ review }) => review === "failed") ? " The review could not be held." : "";
  const text = `No panel has seen ${plural(unseen.length, "commit")} by an agent: ${commits}.${why}`;
  return [{ code: "UNREVIEWED", text }];
}

function weakeningDoubts(weakening: Weakening): Doubt[] {
  if (weakening.needed) return [];
  const vote = weakening.needed === false ? "The panel did not find that needed." : "No panel has voted on that.";
  return [{ code: "TESTS_WEAKENED", text: `An agent ${describeLoss(weakening)}. ${vote}` }];
}

function checkDoubts({ command, passed, standing, ended, new_failures = [], explanation }: CheckReport): Doubt[] {
  if (passed) return [];
  const check = `\`${excerpt(command, 120)}\``;
  if (standing === "as_before") return [{ code: "CHECK_NOT_RUN", text: `${check} ${AS_ON_BASE[ended ?? "failed"]}.` }];
  const names = new_failures.length > 0 ? `: ${listSome(new_failures)}` : "";
  const what =
    standing === "broken"
      ? `${check} has failures that the base lacks${names}.`
      : `${check} was red already, and now fails differently.`;
  const said = explanation ? ` The repairer says: ${sentence(excerpt(explanation, 300))}` : "";
  return [{ code: "CHECK_UNCLEAR", text: what + said }];
}

function ciDoubts({ ci }: Dossier, commit: string): Doubt[] {
  if (ci?.commit !== commit || ci.state === "passed") return [];
  if (ci.state === "none") return [{ code: "NO_CI", text: "No required check and no workflow's job ran in CI." }];
  return ci.state === "failed"
    ? [{ code: "CHECK_UNCLEAR", text: `CI fails on this commit: ${listSome(ci.names)}.` }]
    : [{ code: "CHECK_NOT_RUN", text: `CI fails as it does on the base: ${listSome(ci.names)}.` }];
}

/** What is said, and by default stops nothing. */
function remarks({ checks, newTests, reviews }: Dossier): Doubt[] {
  const unread = [...new Set(reviews.flatMap((review) => review.unread))];
  const all: [unknown, DoubtCode, string][] = [
    [checks?.reports.length === 0, "NO_CHECKS", "The repository has no checks to run."],
    [newTests?.result === "pass" && newTests.trial, "UNTESTED", "The new tests pass without the change too."],
    [unread.length > 0, "UNREAD_FILES", `The panel could not be shown ${listSome(unread)}.`],
  ];
  return all.flatMap(([holds, code, text]) => (holds ? [{ code, text }] : []));
}

function secret(code: DoubtCode, text: string): Doubt {
  return { code, text, security: true };
}

function sentence(text: string): string {
  return /[.!?…]$/.test(text) ? text : `${text}.`;
}
