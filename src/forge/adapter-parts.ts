// The two halves of an adapter. An optional member is a capability: larch does without it, and skills can ask.
// Each text that an adapter is given is ready to publish. Each that it gives is as the server holds it.

import type { Issue, IssueEdit, IssueFilter, LabelEvent, Reaction } from "./issue-types.ts";
import type {
  BranchRules,
  Check,
  MergeAnswer,
  MergeMethod,
  Pull,
  RepositoryInfo,
  ReviewVerdict,
  Workflow,
} from "./pull-types.ts";

/** `member`: they belong to the repository or its owner, and the server does not say whether they may write. */
export type UserAccess = "write" | "member" | "none";

export interface RawComment {
  /** A later comment has a higher one. */
  id: number;
  url: string;
  author: string;
  body: string;
  createdAt: string;
  updatedAt: string;
}

/** What both halves have: their users, and the comments on their issues or pull requests. */
export interface Discussions {
  /** Undefined where the server will not say. */
  access(login: string): Promise<UserAccess | undefined>;
  comments: {
    /** Every page, oldest first. */
    list(number: number): Promise<RawComment[]>;
    /** Those of the whole repository that were written or edited at or after this time. */
    since(time: Date): Promise<(RawComment & { number: number })[]>;
    create(number: number, body: string): Promise<RawComment>;
    /** `number` is given where larch has seen the comment in a list. */
    edit(id: number, body: string, number?: number): Promise<RawComment>;
    remove(id: number, number?: number): Promise<void>;
    /** Safe to repeat. */
    react?(id: number, reaction: Reaction, number?: number): Promise<void>;
  };
}

export type IssueKey = Pick<Issue, "id"> & Partial<Pick<Issue, "number" | "slug">>;

export interface Tracker extends Discussions {
  issue(number: number): Promise<Issue>;
  /** Every page, in any order. It may give too many, as the core filters and sorts them again. */
  issues(filter: IssueFilter): Promise<Issue[]>;
  /** The newest few hundred in any state: by this author, where one is given. */
  recentIssues(author: string | undefined): Promise<Issue[]>;
  createIssue(fields: { title: string; body: string; labels: string[] }): Promise<Issue>;
  editIssue(number: number, changes: { title?: string; body?: string }): Promise<void>;
  closeIssue(number: number, reason: "completed" | "not_planned"): Promise<void>;
  labels(): Promise<string[]>;
  /** Creates those that the repository lacks. */
  addLabels(number: number, labels: string[]): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  /** Oldest first. Undefined where the server will not say. */
  labelEvents?(number: number): Promise<LabelEvent[] | undefined>;
  /** Who changed the title, and when. */
  renames?(number: number): Promise<IssueEdit[] | undefined>;
  /** Who changed the body, and when. */
  bodyEdits?(number: number): Promise<IssueEdit[] | undefined>;
  /** Who changed the body last. Undefined where nobody has, or the server will not say. */
  lastEditor?(number: number): Promise<string | undefined>;
  dependencies?: {
    /** Open and closed. Undefined where this server or repository has none. */
    list(number: number, direction: "blocked_by" | "blocking"): Promise<Issue[] | undefined>;
    add(number: number, blocker: IssueKey): Promise<void>;
    remove(number: number, blocker: IssueKey): Promise<void>;
  };
}

export type RawPull = Omit<Pull, "mergeState" | "nodeId"> & Partial<Pick<Pull, "mergeState" | "nodeId">>;

export interface RawMerge {
  /** Nothing may be merged unless the pull request's head is this commit. */
  commit: string;
  method: MergeMethod;
  title: string;
  message: string;
  rules: BranchRules;
  /** Without it, not even an administrator's token may get past a rule. */
  bypass: boolean;
}

export interface RawReviewComment extends RawComment {
  /** The id of its thread's first comment. */
  thread: number;
  path: string;
  line?: number;
  hunk: string;
}

export interface RawReview {
  commit: string;
  body: string;
  /** Each lies on a line of the diff's new side. */
  comments: { path: string; line: number; body: string }[];
}

export interface CodeHost extends Discussions {
  /** Git over http sends this `Authorization` header to the addresses under `url`, and to no other. */
  git: { url: string; authorization: string };
  /** The folders that may hold `pull_request_template.md`, the first one first. The root is `""`. */
  templateFolders?: string[];
  info(): Promise<RepositoryInfo>;
  rules(branch: string, info: RepositoryInfo): Promise<BranchRules>;

  pull(number: number): Promise<RawPull>;
  /** From this branch of this repository or a fork: every open one, and at least the recently closed. */
  pullsFrom(headSlug: string, branch: string): Promise<RawPull[]>;
  /** The open ones whose base is this branch. */
  pullsInto(branch: string): Promise<RawPull[]>;
  /** In any state, changed at or after this time. It may give more. */
  pullsSince(time: Date): Promise<RawPull[]>;
  createPull(fields: NewPull): Promise<RawPull>;
  editPull(pull: Pull, changes: { title?: string; body?: string }): Promise<RawPull>;
  /** The ref in this repository that holds a pull request's head, such as `refs/pull/7/head`. */
  pullRef(number: number): string;
  /** `patch` holds a file's hunks. */
  files(number: number): Promise<{ path: string; patch?: string }[]>;
  /** It leaves the branch in place. */
  merge(pull: Pull, request: RawMerge): Promise<MergeAnswer>;
  queue?: {
    /** Each time that it entered or left the merge queue, oldest first. */
    events(number: number): Promise<("added" | "removed")[]>;
    holds(number: number): Promise<boolean | undefined>;
  };

  checks: {
    /** The latest of each, without the job that larch itself runs in. An unreadable reply is an error. */
    on(commit: string): Promise<Check[]>;
    /** Whether the last look at this commit missed checks that the token cannot read. */
    isPartial?(commit: string): boolean;
    log?(check: Check): Promise<string | undefined>;
    /** Takes out of a log what only the runner added. */
    trimLog?(log: string): string;
    /** Gives false where the server will not run it again. */
    rerun?(check: Check): Promise<boolean>;
    /** The files, and with a last slash the folders, that say what CI does. A repairer may not change them. */
    paths?: string[];
    /** For CI in the syntax of GitHub Actions. The first of the folders that exists counts. */
    workflowFolders?(): Promise<string[]>;
    workflows?(): Promise<Workflow[] | undefined>;
  };

  reviews: {
    /** Those that were submitted, oldest first. */
    list(number: number): Promise<(RawComment & { verdict: ReviewVerdict })[]>;
    /** The comments on lines, in every thread. */
    comments(number: number): Promise<RawReviewComment[]>;
    /** The ids of the resolved threads. Undefined where the server will not say. */
    resolved(number: number): Promise<number[] | undefined>;
    /** Comments only: it neither approves nor asks for changes. */
    create(number: number, review: RawReview): Promise<void>;
    reply(number: number, first: RawReviewComment, body: string): Promise<void>;
    /** Safe to repeat. Gives false where this server cannot. */
    resolve?(number: number, thread: number): Promise<boolean>;
  };
}

export interface NewPull {
  headSlug: string;
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}
