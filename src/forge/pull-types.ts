import type { PublicText } from "../safety/redact.ts";
import type { Comment, Comments, People } from "./issue-types.ts";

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
  /** Undefined where the forge does not say, as for an app's token. */
  canPush?: boolean;
}

export interface BranchRules {
  protected: boolean;
  requiredChecks: string[];
  /** Globs, whose `*` also takes a slash. Each must match a check, and requires all that it matches. */
  requiredPatterns?: string[];
  mergeQueue: boolean;
  mergeMethods: MergeMethod[];
}

/**
 * What the forge knows to stand in the way of a merge. `unstable`: only a check that no rule requires. `behind`: a rule
 * wants the newest base. `blocked`: another rule, such as an approval. `unknown`: it has not worked that out, or does
 * not tell it from a conflict.
 */
export type Readiness = "ready" | "unstable" | "behind" | "conflicts" | "blocked" | "unknown";

export interface Pull {
  number: number;
  nodeId: string;
  url: string;
  title: string;
  body: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  head: { branch: string; commit: string; slug?: string };
  base: { branch: string; commit: string };
  author: string;
  updatedAt: string;
  /** Only `get` knows it. */
  readiness: Readiness;
  /** @deprecated `readiness` in GitHub's words, such as `clean`, `behind`, `dirty` or `blocked`. */
  mergeState: string;
  mergeCommit?: string;
}

/** A pull request as `get` gave it, perhaps in an earlier release. */
export type PullToMerge = Omit<Pull, "author" | "updatedAt" | "readiness"> & Partial<Pull>;

export interface PullRequest {
  /** The one to update, where the branch may have several. */
  number?: number;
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

export type MergeAnswer =
  | { status: "merged" | "queued" | "moved" }
  /** `readiness` is given where a rule of the base is the cause. */
  | { status: "refused"; reason: string; readiness?: "behind" | "blocked" };

export interface Pulls {
  get(number: number): Promise<Pull>;
  /** Those from this branch, in any state, newest first. */
  from(headSlug: string, branch: string): Promise<Pull[]>;
  /** The open ones whose base is this branch. */
  into(branch: string): Promise<Pull[]>;
  /** Those in any state that changed at or after this time, as by a push, a review or a merge. */
  since(time: Date): Promise<Pull[]>;
  /** Opens one, or updates larch's part of the body of the branch's open one. */
  publish(request: PullRequest): Promise<Pull>;
  /** `description` takes the place of what stands outside larch's part of the body. */
  edit(number: number, changes: { title?: PublicText; description?: PublicText }): Promise<void>;
  /** Fetches the commits of its head, also from a fork or a deleted branch, and gives the head. No local ref moves. */
  fetchHead(pull: Pull): Promise<string | undefined>;
  /** The folders that may hold `pull_request_template.md`, the first one first. The root is `""`. */
  templateFolders: string[];
  comments: Comments;
  /** The code host's users. They are the forge's own, unless the tracker is on another server. */
  people: People;
  /** The forge's own diff. A binary or very large file has no patch. */
  files(number: number): Promise<{ path: string; patch?: string }[]>;
  merge(pull: PullToMerge, request: MergeRequest): Promise<MergeAnswer>;
  /** Each time that it entered or left the merge queue, oldest first. */
  queueEvents(number: number): Promise<("added" | "removed")[]>;
  /** For where there are no such events. It cannot be polled for free. Undefined where the forge will not say. */
  isInQueue(number: number): Promise<boolean | undefined>;
}

export interface Check {
  name: string;
  /** `held` waits for a person. */
  state: "pending" | "held" | "passed" | "failed";
  /** One that is held waits for an approval to run or, with this, demands an action such as a sign-off. */
  demandsAction?: boolean;
  /** One that counts as passed, although it tested nothing. */
  skipped?: boolean;
  /** A job of the forge's own CI, a whole workflow, another app's check run or a commit status. */
  kind: "job" | "workflow" | "check" | "status";
  /** The app that made a check run, where the forge names it. */
  app?: string;
  id: number;
  /** The run of the workflow that a job belongs to. */
  run?: number;
  commit?: string;
  url?: string;
  summary: string;
}

export interface Workflow {
  path: string;
  active: boolean;
}

export interface Checks {
  /** The latest of each check and status on a commit, without the job that larch itself runs in. */
  on(commit: string): Promise<Check[]>;
  /** Not redacted. Its summary where there is no log. */
  log(check: Check): Promise<string>;
  /** `log`, without what only the runner added, such as times and the cleaning up. */
  trimmedLog(check: Check): Promise<string>;
  /** Gives false where the forge will not run it again. */
  rerun(check: Check): Promise<boolean>;
  /** Whether the last look at this commit missed other apps' check runs, which a fine-grained token cannot read. */
  isPartial(commit: string): boolean;
  /** The workflows that the forge knows of. Undefined where it lists none, or the token may not see them. */
  workflows(): Promise<Workflow[] | undefined>;
  /** Where it looks for workflows in the syntax of GitHub Actions. The first folder that exists counts. */
  workflowFolders(): Promise<string[]>;
  /** The files, and with a last slash the folders, that say what CI does. */
  paths: string[];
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

export type ReviewVerdict = "approved" | "changes_requested" | "commented" | "dismissed";

export interface Reviews {
  /** Those that were submitted, oldest first. */
  list(number: number): Promise<(Comment & { verdict: ReviewVerdict })[]>;
  /** Posts one review: notes on lines of the diff inline, the rest in its body. Gives how many notes were new. */
  post(number: number, review: { commit: string; summary: PublicText; notes: ReviewNote[] }): Promise<number>;
  unresolved(number: number): Promise<ReviewThread[]>;
  /** Answers in a thread, unless an answer with this marker is there. */
  reply(number: number, thread: number, marker: string, text: PublicText): Promise<void>;
  /** Marks a thread as resolved. Gives false where the forge cannot. */
  resolve(number: number, thread: number): Promise<boolean>;
}
