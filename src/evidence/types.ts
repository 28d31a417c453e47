import type { CheckReport } from "../api/index.ts";
import type { DoubtCode } from "../config/sections/merge.ts";
import type { Finding, ReviewFinding } from "../panel/rules/types.ts";

export type { DoubtCode };

export interface Doubt {
  code: DoubtCode;
  text: string;
  /** It concerns a security finding, so neither it nor its existence may be published. */
  security?: true;
}

export type TestsWithoutChange = "fail" | "pass" | "none" | "unknown";

/** The verdict on one commit, as the envelope has it. */
export interface Evidence {
  verified: boolean;
  doubts: Doubt[];
  tests_without_change: TestsWithoutChange;
}

/** What an agent did: one commit, or the resolution of one conflict. */
export interface Work {
  from: string;
  to: string;
  /** Why it was done, in words for a reviewer. */
  purpose?: string;
  /** `minor` is a fix of minor findings alone, which needs no round of its own. `failed` had a review that was lost. */
  review: "seen" | "unseen" | "minor" | "failed";
  /** From an earlier run on the branch. A review of this run's change does not cover it. */
  inherited?: true;
}

/** A test that an agent deleted or skipped, or a check that it narrowed. */
export interface TestLoss {
  kind: "deleted" | "emptied" | "skipped" | "narrowed";
  file: string;
  /** A test's name, or what a check no longer does. */
  what: string;
}

export interface Weakening extends TestLoss {
  /** The commits between which it happened. */
  from: string;
  to: string;
  /** Whether the panel has voted that the task or a finding needs it. Undefined until it has voted. */
  needed?: boolean;
}

export type FindingOutline = Pick<Finding, "title" | "file" | "severity" | "focus">;

/** One round of the panel. */
export interface ReviewPass {
  subject: "change" | "fix" | "last commits";
  commit: string;
  reviewers: { vendor: string; briefs: string[] }[];
  /** The briefs that nobody covered. */
  uncovered: string[];
  /** Majors and blockers with no decided vote, and those whose quote is nowhere. */
  undecided: FindingOutline[];
  unplaced: FindingOutline[];
  unread: string[];
  inherited?: true;
}

export interface CiResult {
  commit: string;
  /** `none` also where only statuses reported that are neither required nor a workflow's. */
  state: "passed" | "failed" | "red_on_base" | "none";
  names: string[];
}

/** All that a run has found out about its change. It is plain JSON, and only journaled steps add to it. */
export interface Dossier {
  version: 1;
  /** The commit up to which `work` and `weakenings` are complete. */
  commit?: string;
  /** What a red check is compared with. It passes from run to run, or a new failure would become an old one. */
  base?: string;
  checks?: { commit: string; reports: CheckReport[] };
  ci?: CiResult;
  /** Set once it goes to the forge. From then on, a commit is not verified before its CI has been read. */
  awaitsCi?: true;
  findings: ReviewFinding[];
  reviews: ReviewPass[];
  work: Work[];
  weakenings: Weakening[];
  /** `trial` is the base with the change's tests, and is missing where the change has nothing but tests. */
  newTests?: { result: TestsWithoutChange; trial?: string };
}

export function emptyDossier(): Dossier {
  return { version: 1, findings: [], reviews: [], work: [], weakenings: [] };
}
