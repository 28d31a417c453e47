import type { GitOptions } from "../git/types.ts";
import type { Comments, Issues, People } from "./issue-types.ts";
import type { BranchRules, Checks, Pulls, RepositoryInfo, Reviews } from "./pull-types.ts";

export type * from "./issue-types.ts";
export type * from "./pull-types.ts";

/** The repository over git. The token goes only to the forge's own address, and never on a command line. */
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

/** What the adapter offers. An older server may still lack it, which each call's result tells. */
export type Capability =
  "dependencies" | "label_events" | "body_edits" | "reactions" | "merge_queue" | "logs" | "rerun" | "resolve_threads";

/**
 * One repository and its tracker. Each write is safe to repeat, and its text can neither ping people nor close issues.
 * Its `People` are the tracker's.
 */
export interface Forge extends People {
  /** The adapter's name, such as `github` or `gitea`. */
  type: string;
  /** For messages, such as `GitHub`. */
  title: string;
  /** Those of its code host and its tracker. */
  hosts: string[];
  can(capability: Capability): boolean;
  /** `owner/name`. */
  slug: string;
  /** Another repository on the same server. */
  at(slug: string): Forge;
  info(): Promise<RepositoryInfo>;
  rules(branch: string): Promise<BranchRules>;
  issues: Issues;
  /** On issues. GitHub and Gitea also take the number of a pull request here; `pulls.comments` does on every forge. */
  comments: Comments;
  pulls: Pulls;
  checks: Checks;
  reviews: Reviews;
  remote: Remote;
}
