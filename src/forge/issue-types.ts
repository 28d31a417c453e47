import type { PublicText } from "../safety/redact.ts";

export interface Issue {
  id: number;
  number: number;
  /** The repository that it is in, as `owner/name`. */
  slug: string;
  url: string;
  title: string;
  /** As the forge holds it, with any CRLF. */
  body: string;
  state: "open" | "closed";
  isPull: boolean;
  labels: string[];
  author: string;
  createdAt: string;
  updatedAt: string;
  closedAt?: string;
}

export interface IssueFilter {
  /** `open` by default. */
  state?: "open" | "closed" | "all";
  /** Only those updated at or after this time. */
  since?: Date;
  /** Only those with all of these labels. */
  labels?: string[];
}

export interface NewIssue {
  /** Names this filing. Where a recent issue of larch's account carries it, that issue is given and none is made. */
  key: string;
  title: PublicText;
  body: PublicText;
  labels?: string[];
}

/** What the `issue` skill made of one draft. */
export interface FiledIssue {
  /** For a duplicate, those of the issue that it repeats. */
  number: number;
  url: string;
  title: string;
  status: "created" | "duplicate";
  /** For a duplicate: the title of what it repeats, and why. */
  original?: string;
  reason?: string;
}

/** What `run.skill("issue", { drafts })` returns: one entry for each draft. */
export interface IssueOutcome {
  issues: [FiledIssue, ...FiledIssue[]];
}

export interface IssueEdit {
  by: string;
  at: string;
}

export interface LabelEvent extends IssueEdit {
  label: string;
  action: "added" | "removed";
}

export interface Issues {
  get(number: number): Promise<Issue>;
  /** Every page, oldest first, without pull requests. */
  list(filter?: IssueFilter): Promise<Issue[]>;
  create(issue: NewIssue): Promise<Issue>;
  /** A new title keeps the issue's prefix, and a new body keeps its plan and pause blocks. */
  edit(number: number, changes: { title?: PublicText; body?: PublicText }): Promise<void>;
  /** Changes the prefix of the title as it is now. Null removes it. */
  setPrefix(number: number, prefix: Prefix | null): Promise<void>;
  /** Changes one block of the body as it is now, and no other byte. Null removes it. Refuses past the limit. */
  setBlock(number: number, name: BlockName, content: PublicText | null): Promise<void>;
  close(number: number, reason?: "completed" | "not_planned"): Promise<void>;
  /** The labels that exist in the repository. */
  labels(): Promise<string[]>;
  addLabels(number: number, labels: string[]): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  /** Who added or removed each label, and when, oldest first. Undefined where the forge will not say. */
  labelEvents(number: number): Promise<LabelEvent[] | undefined>;
  /** Who changed its title or its body, and when, oldest first. Undefined where the forge will not say. */
  edits(number: number, part: "title" | "body"): Promise<IssueEdit[] | undefined>;
  /** Native dependencies, open and closed. Undefined where the server has none. */
  dependencies(number: number, direction: "blocked_by" | "blocking"): Promise<Issue[] | undefined>;
  /** Only GitHub finds the blocker by its id alone. */
  addBlocker(number: number, blocker: Pick<Issue, "id"> & Partial<Pick<Issue, "number" | "slug">>): Promise<void>;
  removeBlocker(number: number, blocker: Pick<Issue, "id">): Promise<void>;
  /** Whether the markers in its body count: its author or last editor is trusted, or its plan is as larch wrote it. */
  hasTrustedBody(issue: Issue): Promise<boolean>;
  /** Its open blockers, native or in prose. Throws where one of them cannot be looked up. */
  openBlockers(issue: Issue): Promise<Issue[]>;
}

export type Prefix = "DESIGNING" | "DESIGNED" | "IMPLEMENTING" | "DONE" | "STALLED" | "IN PROGRESS" | "PLANNED";
export type BlockName = "plan" | "design-pause";

export interface Comment {
  id: number;
  url: string;
  author: string;
  /** Without larch's markers. */
  text: string;
  /** Such as `diagrams v1`, where `<!-- larch:diagrams v1 -->` opens the comment and its author is trusted. */
  marker?: string;
  /** larch always gives this and `edited`. */
  createdAt?: string;
  updatedAt: string;
  /** By the forge's times, which count whole seconds. */
  edited?: boolean;
}

export type Reaction = "eyes" | "+1" | "-1" | "confused" | "rocket";

/** The users of a tracker or of a code host. */
export interface People {
  /** The login of larch's own account. */
  account(): Promise<string | undefined>;
  /** Whether this is larch's own account, has write access or, where the forge does not tell that, is a member. */
  trusts(login: string): Promise<boolean>;
  /** Asks the forge each time, and gives false where it will not say. */
  hasWriteAccess(login: string): Promise<boolean>;
  /** Whether the user has named this login in `trusted_bots`. */
  isTrustedBot(login: string): boolean;
}

export interface Comments {
  /** Oldest first. */
  list(number: number): Promise<Comment[]>;
  /**
   * Those of the whole repository that were written or edited at or after this time, oldest first. `body` is as
   * the forge holds it.
   */
  since(time: Date): Promise<(Comment & { number: number; body: string })[]>;
  /** Safe to repeat. Gives false where the forge has no reactions. */
  react(id: number, reaction: Reaction): Promise<boolean>;
  /** Posts it, unless a comment with this marker is there. */
  once(number: number, marker: string, text: PublicText): Promise<Comment>;
  /** Posts it, or edits the comment with this marker in place. */
  upsert(number: number, marker: string, text: PublicText): Promise<Comment>;
  edit(id: number, marker: string, text: PublicText): Promise<Comment>;
  remove(id: number): Promise<void>;
}
