import type { GitOptions } from "../git/types.ts";
import type { PublicText } from "../safety/redact.ts";

export const CONFIDENCES = ["low", "medium", "high"] as const;

export type Confidence = (typeof CONFIDENCES)[number];

export interface Rejected {
  alternative: string;
  reason: string;
}

/** What makes a finding recognisable in a later review. */
export interface FindingMark {
  title: string;
  quote: string;
}

/** A decision as a person or a model states it. */
export interface DecisionDraft {
  intent: string;
  summary?: string;
  files?: string[];
  constraints?: string[];
  rejected?: Rejected[];
  confidence?: Confidence;
  supersedes?: string[];
  /** The journal entries that it came from. */
  sources?: string[];
  /** The finding that it overrules. */
  dismissed?: FindingMark;
}

export interface Decision extends Required<Omit<DecisionDraft, "dismissed">> {
  /** Eight hex digits. larch derives its own from the content, so that a replay adds nothing. */
  id: string;
  /** ISO 8601. */
  date: string;
  dismissed?: FindingMark;
}

/** A decision as the history of one commit shows it. */
export interface Recalled extends Decision {
  /** Null for a rollup, and for a decision that waits in the journal. */
  commit: string | null;
  /** A rollup stands for the decisions that its `sources` name. */
  kind: "decision" | "pending" | "rollup";
  superseded_by: string[];
  reverted: boolean;
  /** None of its files is left. */
  stale: boolean;
}

export interface Chain {
  decisions: Recalled[];
  /** Whether the oldest were left out to fit the budget. */
  truncated: boolean;
}

export interface Dismissal extends FindingMark {
  id: string;
  /** The file's name now. */
  file: string;
  /** The finding's title and the user's reason, in a line. */
  intent: string;
}

export type JournalDraft =
  | { kind: "decision"; decision: Decision }
  | { kind: "edit"; file: string; reason: string /** Tells a second edit from a replay of the first. */; call?: string }
  | { kind: "plan"; text: string };

export type JournalEntry = JournalDraft & { id: string; date: string };

/** What waits for the next commit of this checkout. */
export interface PendingDecisions {
  add(draft: JournalDraft): Promise<void>;
  /** Oldest first. */
  entries(): Promise<JournalEntry[]>;
  remove(ids: string[]): Promise<void>;
}

/** A commit of the user's, and the journal's entries that belong on it. */
export interface Capture {
  commit: string;
  message: string;
  files: string[];
  entries: JournalEntry[];
}

export interface Stored {
  /** Where the trailers were added, the commit that took the place of the user's. */
  commit: string;
  trailers: boolean;
  decisions: Decision[];
}

/** The old end of one file's chain, where the whole no longer fits the budget. */
export interface Backlog {
  file: string;
  decisions: Recalled[];
}

/** Paths are relative to the repository's root. `at` is a commit, and HEAD by default. */
export interface Memory {
  /** The decisions on a file, a folder or one line, oldest first. */
  why(query: { path: string; line?: number; tokens?: number }): Promise<Chain>;
  /** The latest decisions, newest first. */
  recent(query: { count: number; tokens?: number }): Promise<Chain>;
  /** Those of the ids that the history, or this clone alone, holds. */
  known(ids: string[], at?: string): Promise<string[]>;
  /**
   * A section for a prompt, or "" where there is nothing to tell: the decisions on `files` and on the files that
   * `text` names or, where that makes no file, the latest. Live state: read it inside a step.
   */
  recall(query: { at?: string; files?: string[]; text?: string }): Promise<string>;
  /**
   * The decisions on `files`, as text that is still to be wrapped: those that `base` records, as they stood there, and
   * those recorded since, up to `head` or not yet committed. Live state too.
   */
  recallAround(query: { base: string; head: string; files: string[] }): Promise<{ before: string; since: string }>;
  /** The findings on these files that the user has overruled. Some are about security: never publish them. */
  dismissals(files: string[], at?: string): Promise<Dismissal[]>;
  /** Adds to a commit's note. Safe to repeat. False, with a warning, where a note that it cannot read is in the way. */
  note(commit: string, decisions: Decision[]): Promise<boolean>;
  /** Keeps a dismissal in this clone alone, where no push can reach it. */
  keepPrivate(dismissal: Decision): Promise<void>;
  /** Gives a commit of the user's its note and, where it is safe to reword, its trailers. Undefined if neither. */
  stamp(commit: string, decisions: Decision[]): Promise<{ commit: string; trailers: boolean } | undefined>;
  capture(commit: string): Promise<Capture>;
  /**
   * Stamps the commit, then takes the entries off the journal. `drafts` are what a model made of the edits and plans;
   * without any, those are kept plainly. Null where nothing was stored. Safe to repeat.
   */
  store(capture: Capture, drafts?: DecisionDraft[]): Promise<Stored | null>;
  /** The message with the trailers of all of `base..head`, under one `Lore-id`. */
  squashMessage(message: string, base: string, head: string): Promise<PublicText>;
  /** Notes the decisions of `base..head` on the commit that squashed them. Safe to repeat. */
  carrySquash(base: string, head: string, squashed: string): Promise<void>;
  /** Copies notes to the commits that a rebase made of them. Safe to repeat. */
  carryRebase(oldHead: string, newHead: string): Promise<void>;
  /** Adds the note of each first commit to the second's. It takes full ids, and is safe to repeat. */
  carry(pairs: [from: string, to: string][]): Promise<void>;
  /** Merges the remote's notes into this clone's. A failure is only a warning. */
  fetchNotes(remote: string, options?: GitOptions): Promise<void>;
  /** `fetchNotes`, then a push that is never forced. A failure is only a warning. */
  pushNotes(remote: string, options?: GitOptions): Promise<void>;
  /** What a rollup would have to cover for each file's chain to fit `tokens`. */
  backlogs(tokens: number): Promise<Backlog[]>;
  /** Stores one rollup for each file, in place of the one that larch made before. */
  rollUp(rollups: { file: string; summary: string; sources: string[]; date: string }[]): Promise<boolean>;
  journal: PendingDecisions;
}
