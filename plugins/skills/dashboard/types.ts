// What the server tells the page. The browser gets these as JSON, so they hold text that is ready to show.
import type { EvidenceRow } from "larch/internal";
import type { RunState } from "larch/plugin";

export type Tone = "good" | "warn" | "bad" | "muted" | "live";

export interface RunSummary {
  id: string;
  command: string;
  state: RunState;
  /** How it ended or, until then, its state. */
  outcome: string;
  tone: Tone;
  title: string;
  issue?: number;
  pullRequest?: string;
  repository: string;
  startedAt: number;
  updatedAt: number;
  cost: string;
  /** What it is doing, or its last line. */
  line: string;
}

export interface Choice {
  name: string;
  meaning?: string;
  needsNote: boolean;
  needsTerminal: boolean;
}

/** What a parked run wants of a person. */
export interface Need {
  /** Tells this question from a later one, so that no answer reaches a question that was not read. */
  asked: string;
  message: string;
  hint?: string;
  /** The plan, the doubts, or the end of the output that shows the cause. */
  detail?: string;
  /** Empty where there is no gate, and resuming is the only answer. */
  choices: Choice[];
  budget?: number;
  /** Where the budget is used up: the one that larch suggests. */
  suggested?: string;
}

export interface Inbox {
  runs: (RunSummary & { need: Need })[];
  total: number;
  working: RunSummary[];
  /** Whether there is any run at all. */
  hasRuns: boolean;
}

export interface RunList {
  runs: RunSummary[];
  total: number;
  repositories: string[];
  commands: string[];
}

export interface Span {
  kind: "agent" | "setup" | "check" | "ci" | "wait";
  label: string;
  /** The vendor of an agent. */
  by?: string;
  /** Left out where all went well. */
  outcome?: string;
  start: number;
  end: number;
  cost?: string;
  /** The last things that an agent did. */
  activity?: string[];
}

export interface TimelineRow extends Span {
  /** Percentages of the plot's width. */
  left: number;
  width: number;
  time: string;
  /** The idle time before it, where that is drawn short. */
  gap?: string;
}

export interface CheckView {
  command: string;
  passed: boolean;
  /** What it ran on, and how long it took. */
  about: string;
  output: string;
}

export interface FindingView {
  /** Unique in the run, which an id is not. */
  anchor: string;
  id: string;
  title: string;
  body: string;
  file: string;
  line: number;
  quote: string;
  severity: string;
  about: string;
  verdict: "accepted" | "neutral" | "rejected";
  state?: string;
  /** The fixer's words. */
  answer?: string;
  authors: string;
  /** The other reports of the same fault, each with its place. */
  also: string[];
  votes: { voter: string; vendor: string; vote: "yes" | "no"; severity: string; reason: string }[];
  mayDismiss: boolean;
  /** The row of its file's diff that it stands under. Undefined where the diff does not show its place. */
  row?: number;
}

/** A line of a diff, with its numbers in the old file and the new. */
export type DiffRow = [text: string, before: number | null, after: number | null];

export interface DiffFile {
  path: string;
  oldPath?: string;
  about: string;
  added: number;
  removed: number;
  rows: DiffRow[];
  /** Says what is past the page's limit. */
  rest?: string;
  isOpen: boolean;
}

export interface Diff {
  /** `FROM TO`, as `git diff` takes them. */
  range?: string;
  files: DiffFile[];
  /** Why there is none. */
  missing?: string;
}

export interface Bar {
  name: string;
  /** Of the longest bar, from 0 to 1. */
  share: number;
  calls: number;
  input: string;
  output: string;
  cost: string;
}

export interface RunView extends RunSummary {
  figures: [name: string, value: string][];
  need?: Need;
  hint?: string;
  isUnconfined: boolean;
  summary?: string;
  plan?: string;
  evidence: EvidenceRow[];
  timeline: TimelineRow[];
  checks: CheckView[];
  findings: FindingView[];
  /** What the panel lacked: a lost member, a dropped finding. */
  losses: string[];
  hasReview: boolean;
  refusals: { kind: string; target: string; step: string; note: string }[];
  spending: { step: Bar[]; vendor: Bar[]; cached?: string };
  /** Changes whenever the diff does. */
  diffKey: string;
}

export interface Costs {
  figures: [name: string, value: string][];
  vendors: string[];
  /** One for each day or week. `usd` is in the order of `vendors`. */
  periods: { name: string; usd: number[]; cost: string }[];
  period: "day" | "week";
  by: Record<"skill" | "step" | "vendor", Bar[]>;
  reviewers: { name: string; vendor: string; accepted: number; neutral: number; rejected: number; each?: string }[];
}

export type Action =
  | { action: "resume"; asked: string; answer?: string; note?: string; budget?: number }
  | { action: "pause" }
  | { action: "dismiss"; finding: string; reason: string };

/** The answer to an action, and to any request that fails. */
export interface Reply {
  message: string;
  hint?: string;
}
