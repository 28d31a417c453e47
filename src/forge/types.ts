import type { GitOptions } from "../git/types.ts";
import type { PublicText } from "../safety/redact.ts";

export interface Issue {
  id: number;
  number: number;
  /** The repository that it is in, as `owner/name`. */
  slug: string;
  url: string;
  title: string;
  /** As GitHub holds it, with any CRLF. */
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

export interface Issues {
  get(number: number): Promise<Issue>;
  /** Every page, oldest first, without pull requests. */
  list(filter?: IssueFilter): Promise<Issue[]>;
  create(issue: NewIssue): Promise<Issue>;
  /** A new title keeps the issue's prefix, and a new body keeps its plan and pause blocks. */
  edit(number: number, changes: { title?: PublicText; body?: PublicText }): Promise<void>;
  /** Changes the prefix of the title as it is now. Null removes it. */
  setPrefix(number: number, prefix: Prefix | null): Promise<void>;
  /** Changes one block of the body as it is now, and no other byte. Null removes it. Refuses past GitHub's limit. */
  setBlock(number: number, name: BlockName, content: PublicText | null): Promise<void>;
  close(number: number, reason?: "completed" | "not_planned"): Promise<void>;
  /** The labels that exist in the repository. */
  labels(): Promise<string[]>;
  addLabels(number: number, labels: string[]): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  /** Native dependencies, open and closed. Undefined where the server has none. */
  dependencies(number: number, direction: "blocked_by" | "blocking"): Promise<Issue[] | undefined>;
  addBlocker(number: number, blocker: Pick<Issue, "id">): Promise<void>;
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
  updatedAt: string;
}

/** Of an issue or a pull request. */
export interface Comments {
  /** Oldest first. */
  list(number: number): Promise<Comment[]>;
  /** Posts it, unless a comment with this marker is there. */
  once(number: number, marker: string, text: PublicText): Promise<Comment>;
  /** Posts it, or edits the comment with this marker in place. */
  upsert(number: number, marker: string, text: PublicText): Promise<Comment>;
  edit(id: number, marker: string, text: PublicText): Promise<Comment>;
  remove(id: number): Promise<void>;
}

export type MergeMethod = "squash" | "merge" | "rebase";

export interface RepositoryInfo {
  slug: string;
  url: string;
  defaultBranch: string;
  /** What it was forked from. */
  parent?: string;
  cloneUrl: string;
  sshUrl: string;
  mergeMethods: MergeMethod[];
  /** Undefined where GitHub does not say, as for an app's token. */
  canPush?: boolean;
}

export interface BranchRules {
  protected: boolean;
  requiredChecks: string[];
  mergeQueue: boolean;
  mergeMethods: MergeMethod[];
}

export interface Pull {
  number: number;
  nodeId: string;
  url: string;
  title: string;
  body: string;
  /** Undefined where the account is gone. */
  author?: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  head: { branch: string; commit: string; slug?: string };
  base: { branch: string; commit: string };
  /** GitHub's `mergeable_state`, such as `clean`, `behind`, `dirty` or `blocked`. Only `get` knows it. */
  mergeState: string;
  mergeCommit?: string;
}

export interface PullRequest {
  /** The repository that holds the branch. */
  headSlug: string;
  branch: string;
  base: string;
  title: PublicText;
  body: PublicText;
  /** The one issue, of this repository, that merging it closes. */
  closes?: number;
  /** Follows larch's part of a new pull request's body, for people to fill in. */
  template?: PublicText;
  draft?: boolean;
}

export interface MergeRequest {
  /** Nothing is merged unless the pull request's head is this commit. */
  commit: string;
  method: MergeMethod;
  title: PublicText;
  message: PublicText;
  rules: BranchRules;
  /** Whether to pass the branch's rules and its queue, where the account may. */
  bypass: boolean;
}

export type MergeAnswer = { status: "merged" | "queued" | "moved" } | { status: "refused"; reason: string };

export interface Pulls {
  get(number: number): Promise<Pull>;
  /** Those from this branch, in any state, newest first. */
  from(headSlug: string, branch: string): Promise<Pull[]>;
  /** Opens one, or updates larch's part of the body of the branch's open one. */
  publish(request: PullRequest): Promise<Pull>;
  /** GitHub's own diff. A binary or very large file has no patch. */
  files(number: number): Promise<{ path: string; patch?: string }[]>;
  merge(pull: Pull, request: MergeRequest): Promise<MergeAnswer>;
  /** Each time that it entered or left the merge queue, oldest first. */
  queueEvents(number: number): Promise<("added" | "removed")[]>;
  /** For where there are no such events. Unlike them, it cannot be polled for free. Undefined without GraphQL. */
  isInQueue(number: number): Promise<boolean | undefined>;
}

export interface Check {
  name: string;
  /** `held` waits for a person's approval. */
  state: "pending" | "held" | "passed" | "failed";
  /** A job of GitHub Actions, a whole workflow, another app's check run or a commit status. */
  kind: "job" | "workflow" | "check" | "status";
  /** The app that made a check run, where GitHub names it. */
  app?: string;
  id: number;
  url?: string;
  summary: string;
}

export interface Checks {
  /** The latest of each check and status on a commit. */
  on(commit: string): Promise<Check[]>;
  /** Not redacted. Its summary where there is no log. */
  log(check: Check): Promise<string>;
  /** Gives false where GitHub will not run it again. */
  rerun(check: Check): Promise<boolean>;
  /** Whether the last look at this commit missed other apps' check runs, which a fine-grained token cannot read. */
  isPartial(commit: string): boolean;
  /** The workflows that GitHub knows of. Undefined where the server has no Actions, or the token may not see them. */
  workflows(): Promise<{ path: string; active: boolean }[] | undefined>;
}

export interface ReviewNote {
  /** A note whose key is on the pull request already is not posted again. */
  key: string;
  path: string;
  line: number;
  text: PublicText;
}

export interface ReviewThread {
  /** Of its first comment. */
  id: number;
  path: string;
  line?: number;
  hunk: string;
  comments: Comment[];
}

export interface Reviews {
  /** Posts one review: notes on lines of the diff inline, the rest in its body. Gives how many notes were new. */
  post(number: number, review: { commit: string; summary: PublicText; notes: ReviewNote[] }): Promise<number>;
  unresolved(number: number): Promise<ReviewThread[]>;
  /** Answers in a thread, unless an answer with this marker is there. */
  reply(number: number, thread: number, marker: string, text: PublicText): Promise<void>;
}

/** The repository over git. The token goes only to GitHub's own address, and never on a command line. */
export interface Remote {
  /** Where a full ref, such as `refs/heads/main`, is there now. */
  tip(ref: string): Promise<string | undefined>;
  /** `tip`, with its commits fetched. No local ref moves. */
  fetch(ref: string): Promise<string | undefined>;
  /**
   * Sets the ref, or with a null commit deletes it, only where it is at `expected` now; null means that it must not
   * exist. Gives false where it is elsewhere. Safe to repeat.
   */
  push(ref: string, commit: string | null, expected: string | null): Promise<boolean>;
  /** The remote and the options with which another git command reaches it. */
  access(): Promise<[address: string, options: GitOptions]>;
}

/** One repository on GitHub. Each write is safe to repeat, and its text can neither ping people nor close issues. */
export interface Forge {
  /** `owner/name`. */
  slug: string;
  /** Another repository on the same server. */
  at(slug: string): Forge;
  info(): Promise<RepositoryInfo>;
  rules(branch: string): Promise<BranchRules>;
  /** The login of larch's own account. */
  account(): Promise<string | undefined>;
  /** Whether this is larch's own account or has write access. */
  trusts(login: string): Promise<boolean>;
  issues: Issues;
  comments: Comments;
  pulls: Pulls;
  checks: Checks;
  reviews: Reviews;
  remote: Remote;
}
