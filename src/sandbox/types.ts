import type { Dirs, Env } from "../base/dirs.ts";
import type { ProcessResult, ProcessSpec } from "./process.ts";

export type Access = "read" | "write";

/** `granted` shows the system, toolchains and what is named. `all` shows the disk without logins, and allows no socket. */
export type Reads = "all" | "granted";

/** What is opened beyond the default rules. Paths are absolute. */
export interface Grants {
  read?: string[];
  write?: string[];
  hosts?: string[];
  /** Names of variables to pass on from larch's environment. */
  env?: string[];
  /** Services on this machine, reachable at the same port on the sandbox's loopback. */
  ports?: number[];
}

/** Paths outside the user's checkout that it named when the run began. */
export interface NamedPaths {
  /** The programs and packages among them. */
  shown: string[];
  /** Ways such as `../lib`, which are to lead from the tree to where they lead from the checkout. */
  beside: string[];
}

/** What makes version managers choose in the tree as they do in the checkout. Files are given by name and text. */
export interface Pins {
  /** They lie in the folder above the tree. */
  above: Record<string, string>;
  /** For the stand-in home. */
  home: Record<string, string>;
  /** For the package cache. */
  cache: Record<string, string>;
  env: Env;
}

/** A copy-on-write view of some folders, for one spawn. Only where `Sandbox.canOverlay` says so. */
export interface Overlay {
  /** The real paths of existing folders, at each of which it is shown. The tree's rules hold in each view of the tree. */
  at: string[];
  /** The topmost first. They are never changed, and none may lie within another. */
  lower: string[];
  /** Takes the writes, also a reader's, and lies on the scratch folder's file system. Without it the view is read-only. */
  upper?: string;
}

export interface Confinement {
  /** The worktree or snapshot. Its `.git` is writable only where a grant names it. */
  tree: string;
  access: Access;
  /** An existing folder of this call's own, always writable. */
  scratch: string;
  /** A folder that the writers of one tree share, for package caches. No other run and no user's shell reads it. */
  cache?: string;
  /** The user's checkouts and their git directory: never writable, and their ignored files and git config unreadable. */
  checkouts: string[];
  /** Further paths that must not be readable, also inside the tree. */
  hide?: string[];
  grants: Grants;
  /** `granted` by default. */
  reads?: Reads;
  named?: NamedPaths;
  pins?: Pins;
  overlays?: Overlay[];
  /** The config table that would open the sandbox for this call: `[sandbox]` or `[vendors.NAME]`. */
  setting: string;
}

/** Something that the sandbox was seen to refuse. */
export interface Refusal {
  kind: "write" | "network" | "read";
  /** A path, or `host:port`. */
  target: string;
  /** Whether it was a write into one of the user's checkouts. */
  strayed: boolean;
  /** The setting that would allow it, where one would. */
  remedy?: string;
}

/** `env` is added to the allow-listed environment; `cwd` defaults to the tree. */
export type ConfinedSpec = Omit<ProcessSpec, "cwd" | "env"> & {
  cwd?: string;
  env?: Env;
  /** Set where an agent chose part of `argv`. Otherwise a program that it names by its whole path is shown. */
  untrustedArgv?: boolean;
};

export interface ConfinedResult extends ProcessResult {
  refusals: Refusal[];
}

export interface Sandbox {
  /** False only under `--no-sandbox`. */
  enabled: boolean;
  spawn(confinement: Confinement, spec: ConfinedSpec): Promise<ConfinedResult>;
  /** Whether `Confinement.overlays` works here: on Linux 5.11 or later, and never under `--no-sandbox`. */
  canOverlay(): Promise<boolean>;
  /** Of the paths that a repository names, those that may be shown and would not be otherwise. */
  admit(paths: string[], checkouts: string[]): Promise<string[]>;
  close(): Promise<void>;
}

export type Confiner = Pick<Sandbox, "spawn" | "canOverlay" | "admit">;

export interface SandboxOptions {
  enabled: boolean;
  dirs: Dirs;
  env: Env;
}
