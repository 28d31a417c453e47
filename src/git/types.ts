import type { Env } from "../base/dirs.ts";
import type { PublicText } from "../safety/redact.ts";
import type { ProcessResult } from "../sandbox/process.ts";
import type { ConfinedResult, ConfinedSpec, Grants } from "../sandbox/types.ts";

export interface GitOptions {
  stdin?: string | Uint8Array;
  env?: Env;
  timeoutMs?: number;
  /** Output past this is refused: 256 MiB by default. */
  maxBytes?: number;
  /** Gets the output as it arrives, in place of the result, and with no limit. */
  onOutput?(chunk: Uint8Array): void;
}

export interface ChangedFile {
  path: string;
  /** Where a renamed file came from. */
  oldPath?: string;
  status: "added" | "modified" | "deleted" | "renamed";
  kind: "text" | "binary" | "lockfile" | "generated" | "submodule";
  added: number;
  removed: number;
  /** The unified diff of this file, with its header. Empty unless `kind` is `text`. */
  patch: string;
}

/** The user's repository. No method changes their files, index, branch or stash, except `applyToCheckout`. */
export interface Repository {
  /** The top of the checkout that larch was started in, with symlinks resolved. */
  root: string;
  /** The git directory that all its worktrees share. */
  commonDir: string;
  /** The git directory of this checkout alone. */
  gitDir: string;
  /** `sha1` or `sha256`. */
  objectFormat: string;
  /** The environment that it was found with. */
  env: Env;
  /** The user's git configuration, read once. Keys are as `git config --list` prints them; the last value wins. */
  settings(): Promise<Map<string, string>>;
  /** Runs git with hooks off and gives its output. Throws where git fails. */
  git(args: string[], options?: GitOptions): Promise<string>;
  /** The same, for a command whose failure is an answer. */
  tryGit(args: string[], options?: GitOptions): Promise<ProcessResult>;
  /** The commit of HEAD. Throws where there is none yet. */
  head(): Promise<string>;
  /** The commit that a ref names. */
  resolve(ref: string): Promise<string | undefined>;
  /** The checked-out branch; undefined on a detached HEAD. */
  branch(): Promise<string | undefined>;
  /** The roots of all of the user's checkouts, and the common directory. */
  checkouts(): Promise<string[]>;
  /** Where HEAD forked from `ref` or, without one, from the default branch. */
  forkPoint(ref?: string): Promise<string>;
  /** A regular file's text at a commit. */
  readFile(commit: string, path: string): Promise<string | undefined>;
  listFiles(commit: string): Promise<string[]>;
  /** Refuses a diff past the size limit. */
  diff(from: string, to: string): Promise<ChangedFile[]>;
  /** With `expected`, only where the ref is there now; null means that it must not exist. Safe to repeat. */
  setRef(ref: string, commit: string, expected?: string | null): Promise<void>;
  deleteRef(ref: string): Promise<void>;
  /** A commit on top of HEAD with the checkout's staged, unstaged and untracked changes; HEAD where there are none. */
  snapshot(): Promise<string>;
  /** Applies the difference of two commits to the checkout's files: all of it or none. Safe to repeat. */
  applyToCheckout(from: string, to: string): Promise<void>;
}

/** What a tree holds at one moment. Both are commits, so that another machine can rebuild the tree from them. */
export interface TreeState {
  /** The last real commit. */
  head: string;
  /** `head`, or a private commit on top of it with the uncommitted work. */
  checkpoint: string;
}

/** A folder of files for agents, made from the repository. */
export interface Workspace {
  path: string;
  /** Paths outside the folder that git, run inside it by an agent, must be able to read. */
  readable: string[];
  /** Whether a `restore` ever completed, in this process or an earlier one. */
  isFilled(): boolean;
  /**
   * Commits the files as they are now on top of `head`, and moves no ref. Gives `head` where nothing differs.
   * With `newFiles`, no other untracked file is taken.
   */
  capture(head: string, newFiles?: string[]): Promise<string>;
  /** Whether deleting it would lose only ignored files: no edit, new file, commit or stash. It changes no file. */
  holdsOnly(checkpoint: string): Promise<boolean>;
  /** Makes the files, and git as agents see it, match the state. Ignored files stay. */
  restore(state: TreeState): Promise<void>;
  /** From now on, treats the files that are untracked now, and these paths, as ignored. */
  ignoreUntracked(paths?: string[]): Promise<void>;
  /** Brings git's record of the files' times up to date, after larch has set them. */
  refresh(): Promise<void>;
  /**
   * Until the next `restore`, the folder's `.git` is a throwaway one, with the work staged. Gives the grants that let
   * one program write it.
   */
  lendGitDir(head: string, options: { branch?: string; settings: [string, string][] }): Promise<Grants>;
}

export interface CommitRequest {
  state: TreeState;
  message: PublicText;
  /** The branch that hooks see as checked out. */
  branch?: string;
  /** Globs that the change may not touch. */
  protected: string[];
  /** Globs of the files that may be committed although they look like strays. */
  allowed?: string[];
  /** A commit that no branch will hold passes the commit rules, but needs no hooks, signature or identity. */
  private: boolean;
  /** Whether the message ends with the author's `Signed-off-by`. */
  signOff?: boolean;
  /** Hooks of git's, or steps of pre-commit or lefthook. */
  skipHooks?: string[];
  /** Folders whose files appear in the workspace inside the sandbox only. */
  installed?: string[];
  /** A writable folder for the hooks. */
  scratch: string;
  /** Runs a hook in the sandbox, as a writer of the workspace. */
  spawn(spec: ConfinedSpec, grants: Grants): Promise<ConfinedResult>;
}

export interface CommitProblem {
  /** Which commit rule refused it. */
  gate: "history" | "protected" | "submodule" | "secret" | "stray" | "hook";
  /** Written for the agent that must mend it. It never holds a secret. */
  message: string;
}

export type CommitResult =
  { status: "committed"; commit: string } | { status: "empty" } | { status: "refused"; problems: CommitProblem[] };
