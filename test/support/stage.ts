// What other people do on a forge, in the same words for each. A test that uses only this runs on all of them.
import type { controlsOf } from "./intercept.ts";

/** larch's account administers the repository, `maintainer` may write to it, and `stranger` may only read it. */
export type User = "larch-user" | "maintainer" | "stranger";

export type StagedCheck = { name: string; result: "success" | "failure" | "pending"; log?: string };
export type StagedComment = { id: number; author: string; body: string };
export type StagedIssue = { number: number; title: string; body: string; state: "open" | "closed"; labels: string[] };
export type StagedPull = Omit<StagedIssue, "state" | "labels"> & {
  state: "open" | "closed" | "merged";
  branch: string;
  base: string;
};

/** Without `as`, the maintainer acts. */
export type Stage = ReturnType<typeof controlsOf> & {
  slug: string;
  /** Runs git in the server's own copy of the repository. For reading. */
  git(...args: string[]): string;
  tip(branch: string): string | undefined;
  /** Says what CI reports on each commit that larch looks at. At first, `test` passes on all. */
  setCi(ci: (commit: { sha: string; read(path: string): string }) => StagedCheck[]): void;
  protect(branch: string, rules: { checks?: string[]; approvals?: number; upToDate?: boolean }): Promise<void>;
  /** On a branch, which starts from `main` where it is new. Gives the commit. */
  commit(branch: string, files: Record<string, string>, message?: string): Promise<string>;

  /** Gives its number. */
  addIssue(fields?: { title?: string; body?: string; labels?: string[]; as?: User }): Promise<number>;
  editIssue(number: number, changes: { title?: string; body?: string; state?: string }, as?: User): Promise<void>;
  label(number: number, name: string, as?: User): Promise<void>;
  unlabel(number: number, name: string, as?: User): Promise<void>;
  block(number: number, blocker: number): Promise<void>;
  /** On an issue or a pull request. Gives its id. */
  comment(number: number, body: string, as?: User): Promise<number>;
  editComment(id: number, body: string, as?: User): Promise<void>;

  /** From a branch that is on the server. Gives its number. */
  addPull(fields: { branch: string; base?: string; title?: string; body?: string }): Promise<number>;
  reviewComment(number: number, comment: { path: string; line: number; body: string }, as?: User): Promise<void>;
  approve(number: number): Promise<void>;
  merge(number: number): Promise<void>;

  issue(number: number): Promise<StagedIssue>;
  /** Without pull requests. All lists are oldest first. */
  issues(): Promise<StagedIssue[]>;
  pulls(): Promise<StagedPull[]>;
  comments(number: number): Promise<StagedComment[]>;
  reviewComments(number: number): Promise<(StagedComment & { path: string; line: number })[]>;
  reactions(comment: number): Promise<string[]>;
};
