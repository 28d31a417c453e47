import {
  excerpt,
  type FindingState,
  plural,
  publishable,
  type ReviewFinding,
  type ReviewOutcome,
  SEVERITIES,
} from "larch/plugin";

const HEADINGS: Record<FindingState, string> = {
  open: "Open",
  deferred: "Outside this change",
  fixed: "Fixed",
  declined: "Not accepted",
};

export interface Group {
  state: FindingState;
  heading: string;
  findings: ReviewFinding[];
}

const MAX_NAMED = 10;

/** What needs the reader comes first, and in each group the gravest. */
export function groupFindings(findings: ReviewFinding[]): Group[] {
  const sorted = findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return (Object.keys(HEADINGS) as FindingState[])
    .map((state) => ({ state, heading: HEADINGS[state], findings: sorted.filter((one) => one.state === state) }))
    .filter((group) => group.findings.length > 0);
}

/** A nit takes one line, however it stands. */
export function isFolded({ severity }: ReviewFinding): boolean {
  return severity === "nit";
}

export function summarise({ outcome, findings, degraded, dropped, unplaced = [], unread = [] }: ReviewOutcome): string {
  const undecided = findings.filter((one) => one.undecided && one.state === "declined");
  const more = unread.length > MAX_NAMED ? ` and ${unread.length - MAX_NAMED} more` : "";
  if (outcome === "empty") return "There is no change to review.";
  const counts = groupFindings(findings).map((group) => `${group.findings.length} ${group.heading.toLowerCase()}`);
  return [
    findings.length === 0 ? "No findings." : `${plural(findings.length, "finding")}: ${counts.join(", ")}.`,
    dropped > 0 && `Dropped ${plural(dropped, "finding")} whose quote is not in the code.`,
    unplaced.length > 0 && `Of those, ${unplaced.length} claimed to be major or a blocker.`,
    undecided.length > 0 && `The vote left ${plural(undecided.length, "grave finding")} undecided.`,
    degraded.length > 0 && "The panel was incomplete.",
    unread.length > 0 && `Unread, as not UTF-8 text: ${excerpt(unread.slice(0, MAX_NAMED).join(", "), 1000)}${more}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Such as `major, correctness, 2 of 3 votes, proven`. */
export function labelsOf({ severity, focus, votes, undecided, proof }: ReviewFinding): string {
  const yes = votes.filter(({ vote }) => vote === "yes").length;
  const tally = votes.length === 0 ? "no vote cast" : `${yes} of ${plural(votes.length, "vote")}`;
  return [severity, focus, tally, undecided && "undecided", proof?.status].filter(Boolean).join(", ");
}

/** What there is to say after a finding's body. */
export function remarksOn({ file, line, also = [], proof, note }: ReviewFinding): string[] {
  const places = new Set(also.map((other) => `${other.file}:${other.line}`));
  places.delete(`${file}:${line}`);
  return [
    places.size > 0 && `Also at ${[...places].join(", ")}`,
    proof && `${proof.status === "proven" ? "Proven" : "Not proven"}: ${proof.reason}`,
    proof?.commit && `See the test with: git show ${proof.commit.slice(0, 12)}`,
    note,
  ].filter((remark): remark is string => Boolean(remark));
}

/** What the reader must know before trusting the result. */
export function caveatsOf({
  degraded,
  uncovered = [],
  unplaced = [],
  checks = [],
  out_of_scope,
}: ReviewOutcome): string[] {
  return [
    ...degraded,
    ...(uncovered.length > 0 ? [`Nobody reviewed for: ${uncovered.join(", ")}.`] : []),
    // These lines may be published, so a security finding is only counted.
    ...publishable(unplaced).map(
      ({ severity, title, file }) =>
        `Not voted on, as its quote was not found: ${excerpt(title, 300)} (${severity}, ${excerpt(file, 200)})`,
    ),
    ...checks.filter(({ passed }) => !passed).map(({ command }) => `This check fails, as before the fix: ${command}`),
    ...out_of_scope.map(({ title }) => `The fixer also saw: ${title}`),
  ];
}
