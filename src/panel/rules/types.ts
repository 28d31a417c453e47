export const SEVERITIES = ["blocker", "major", "minor", "nit"] as const;
export const FOCUSES = ["correctness", "security", "testing", "architecture", "quality"] as const;
export const PANEL_SIZES = ["quick", "standard", "deep"] as const;

export type Severity = (typeof SEVERITIES)[number];
export type Focus = (typeof FOCUSES)[number];
export type PanelSize = (typeof PANEL_SIZES)[number];

export interface Finding {
  title: string;
  body: string;
  file: string;
  line: number;
  quote: string;
  severity: Severity;
  focus: Focus;
  scope: "in" | "out";
}

export interface Vote {
  /** The voter's lens. */
  voter: string;
  vendor: string;
  vote: "yes" | "no";
  severity: Severity;
  reason: string;
  /** On a finding, where the voter gave one. */
  scope?: "in" | "out";
}

export type Verdict = "accepted" | "neutral" | "rejected";

/** Its `severity` and `scope` are the voters'. */
export interface JudgedFinding extends Finding {
  /** `F1`, `F2`, …: unique among the rounds of one review. */
  id: string;
  authors: { reviewer: string; vendor: string }[];
  verdict: Verdict;
  votes: Vote[];
  /** The id of the accepted finding of an earlier round that this one raises again. */
  repeats?: string;
  /** What its reviewers said, where the voters rated it otherwise. */
  claimed?: Pick<Finding, "severity" | "scope">;
  /** The other reports of the same fault, each with its own words and place. */
  also?: Finding[];
  /** A major or a blocker that got no vote, or too few to refute it. */
  undecided?: boolean;
  /** What the fixer said of it. The reviewers of a later round are shown this. */
  answer?: string;
}

export interface Reviewer {
  name: string;
  /** What this specialist looks for, as Markdown. It follows the part of the prompt that all share. */
  brief: string;
  /** The names of the briefs in it, where it holds several. */
  covers?: string[];
  /** Keeps it a seat of its own where the other briefs are shared out. */
  ownSeat?: boolean;
}

export interface PanelResult {
  findings: JudgedFinding[];
  /** How many findings were dropped because their quote is nowhere. */
  dropped: number;
  /** Each reviewer or voter that was lost, and why. */
  degraded: string[];
  /** Everyone who reviewed, with the points that their findings earned. `call` is the journal key of their call. */
  reviewers: { reviewer: string; vendor: string; call: string; score: number }[];
  /** Who reviewed under which brief. */
  coverage?: { brief: string; reviewer: string; vendor: string }[];
  /** The briefs that nobody covered, such as `security` or `security (part 2)`. */
  uncovered?: string[];
  /** The ids of the findings that are `undecided`. */
  undecided?: string[];
  /** The majors and blockers among the dropped, whose reviewers gave no true quote when asked again. */
  unplaced?: Finding[];
  /** The request's `unread`. */
  unread?: string[];
}

/** A piece of what is reviewed. A finding's `file` is its name. */
export interface SubjectDocument {
  /** A path in the tree, or a name such as `plan.md`. */
  name: string;
  text: string;
  /** Whether the text is the unified diff of the file of that name. */
  diff?: boolean;
}

/** What the panel should know beside the subject. */
export interface ContextSection {
  heading: string;
  /** larch's own words on how to use the text. */
  guidance?: string;
  /** It is wrapped as untrusted. A section with none is left out. */
  text: string;
}

/** One yes-or-no question on a ballot. */
export interface Motion {
  id: string;
  title: string;
  text: string;
  /** Motions of one group stand together in each voter's order. */
  group?: string;
}

/** `open` and `fixed` are accepted and in scope; `deferred` is accepted and out of scope; `declined` is not accepted. */
export type FindingState = "open" | "fixed" | "deferred" | "declined";

export interface Proof {
  status: "proven" | "unproven";
  /** Why, in one line. */
  reason: string;
  /** Where it is proven: the test's files, a commit that adds them, the command that runs it, and what that printed. */
  files?: string[];
  commit?: string;
  command?: string;
  output?: string;
}

export interface ReviewFinding extends JudgedFinding {
  round: number;
  state: FindingState;
  /** Why it is still open although the fixer had it. */
  note?: string;
  /** The fixer has worked on it, and no later round has seen that yet. */
  unconfirmed?: true;
  /** Only under `--prove`, on an accepted correctness finding. */
  proof?: Proof;
}

/** What the `review` skill returns. */
export type ReviewOutcome = {
  /** `findings` where any was accepted, fixed since or not, or got no vote at all. */
  outcome: "clean" | "findings" | "empty";
  base: string;
  /** The commit that was reviewed first. */
  head: string;
  files: string[];
  findings: ReviewFinding[];
  degraded: string[];
  dropped: number;
  /** How many times the panel sat. */
  rounds: number;
  /** The checks after the last fix, where there was one. */
  checks?: { command: string; passed: boolean; output: string; failed_before: boolean }[];
  /** What the fixers saw and left alone. */
  out_of_scope: { title: string; body: string; focus: Focus }[];
} & Pick<PanelResult, "coverage" | "uncovered" | "undecided" | "unplaced" | "unread">;
