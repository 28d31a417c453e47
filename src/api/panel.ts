import type {
  ContextSection,
  Finding,
  JudgedFinding,
  Motion,
  PanelSize,
  Reviewer,
  SubjectDocument,
  Verdict,
  Vote,
} from "../panel/rules/types.ts";
import type { Tree } from "./tree.ts";

export interface PanelRequest {
  /** What the subject is, as prompts name it: `change`, `plan`, `report`. */
  kind: string;
  /** Your own words on what is reviewed and what matters in it. Reviewers and voters both read them. */
  instructions: string;
  /** The subject. A large one is split, and each reviewer is called once for each part. */
  documents: SubjectDocument[];
  context?: ContextSection[];
  /** Where the agents work. A finding may also quote its files, as they are at its checkpoint. */
  tree?: Tree;
  /** Files of the subject whose text could not be shown as it is. A finding on one stands without its quote. */
  unread?: string[];
  /** All of these review, each under a name of its own. Under `quick`, one agent takes all their briefs. */
  reviewers: Reviewer[];
  /** With this, `standard` shares the briefs out among one reviewer for each model: at least this many, at most four. */
  fewest?: number;
  /** `quick` has one voter, `standard` one for each model, up to three, and `deep` three and the scout. */
  size: PanelSize;
  /** All findings of earlier rounds. Ids go on after theirs, and one that was voted down gets no second vote. */
  earlier?: JudgedFinding[];
  /** Gives those of the findings that go to the vote. It runs inside a step. */
  screen?(findings: Finding[]): Promise<Finding[]>;
  /** Whether the agents may search the web. */
  web?: boolean;
  /** Whether they may run the code, in a throwaway view of the tree. */
  playground?: boolean;
}

export interface VoteRequest {
  /** `voter` by default. */
  role?: string;
  tree?: Tree;
  web?: boolean;
  playground?: boolean;
  /** The start of each voter's prompt: the matter, and what a yes means. The ballot and the voter's lens follow it. */
  briefing: string;
  /** One voter for each. */
  lenses: Reviewer[];
  motions: Motion[];
  /** Whether the motions are findings, so that each vote also has a `scope` and a `same_as`. The briefing explains both. */
  ofFindings?: boolean;
}

export interface VoteResult {
  /** In the order of the motions. */
  tallies: { id: string; verdict: Verdict; votes: Vote[] }[];
  /** Under `ofFindings`: all ids, in groups that most voters call one fault. */
  same?: string[][];
  degraded: string[];
}
