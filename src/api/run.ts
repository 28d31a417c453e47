// Commands, hosts and runs each name the others, so they share a file.

import type { GenericSchema } from "valibot";
import type { Usage } from "../agent/usage.ts";
import type { Probe, Vendor } from "../agent/vendor.ts";
import type { ArgumentDefinitions, Arguments } from "../arguments/definitions.ts";
import type { Dirs, Env } from "../base/dirs.ts";
import type { Stall } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { ForgeAdapter } from "../forge/adapter.ts";
import type { Forge } from "../forge/types.ts";
import type { CommitResult, Repository, TreeState } from "../git/types.ts";
import type { Memory } from "../memory/types.ts";
import type { Ending, Result } from "../outcome/envelope.ts";
import type { Gate } from "../outcome/gate.ts";
import type { PanelResult } from "../panel/rules/types.ts";
import type { PublicText } from "../safety/redact.ts";
import type { Access, ConfinedResult, ConfinedSpec, Sandbox } from "../sandbox/types.ts";
import type { RunEvent, RunOptions, RunRecord, RunStore } from "../store/types.ts";
import type { AgentCall, Answer } from "./call.ts";
import type { Change, ChangeRequest } from "./change.ts";
import type { CheckReport, CheckResult, VerifyOptions } from "./checks.ts";
import type { PanelRequest, VoteRequest, VoteResult } from "./panel.ts";
import type { Shadowed } from "./shadowed.ts";
import type { RunSkill } from "./skills.ts";
import type { Tree } from "./tree.ts";

interface Described<Definitions> {
  name: string;
  /** Shown by `larch NAME --help`. */
  description: string;
  args?: Definitions;
}

/** A command that calls no agent and leaves no run behind. */
export interface Command<Definitions = ArgumentDefinitions> extends Described<Definitions> {
  kind: "command";
  run(host: Host, args: Arguments<Definitions>): Result | Promise<Result>;
}

/** A journaled command. It also takes `--budget`, `--wait` and `--no-sandbox`. */
export interface Skill<Definitions = ArgumentDefinitions, Input = unknown> extends Described<Definitions> {
  kind: "skill";
  /** Raise it when the steps change so that an older journal would mislead them. 1 by default. */
  revision?: number;
  /**
   * With this, a run that an earlier `revision` began goes on, where it would be refused. The skill's steps are done
   * again, but for its branches, answers, coders' and drafters' calls, and the steps that these globs name. Name those
   * that settled the task, and those that published something.
   */
  keeps?: readonly string[];
  /**
   * Checks the arguments and reads the files that they name, once, before a run exists. What it returns is stored
   * as JSON and given to `run`. A list starts one run for each item, `--jobs` at a time.
   */
  prepare?(host: Host, args: Arguments<Definitions>): Input | Input[] | Promise<Input | Input[]>;
  /** Runs before `prepare`. Where it gives a result, as for a flag that only lists something, no run is started. */
  withoutRun?(host: Host, args: Arguments<Definitions>): Result | undefined | Promise<Result | undefined>;
  /** For runs that a hook starts. Their cost counts, but they fire no `notify`, and only `larch runs --all` lists them. */
  background?: boolean;
  /** One line for `larch runs`. */
  title?(input: Input): string;
  /** Starts again from its top on each resume, so it must reach the same steps from the same results. */
  run(run: Run, input: Input): Promise<Result>;
  /** Runs after `larch pause` has parked a run of this skill. What it returns is told to the user. */
  paused?(host: Host, record: RunRecord): Promise<string | undefined>;
  /**
   * Runs before `larch resume` takes up a run, which may be unknown here, and before a new run starts. Where that run,
   * or one for this input, was paused on any machine, it brings the store's copy up to date and gives the id to resume.
   */
  fetch?(host: Host, wanted: { run: string } | { input: Input }): Promise<string | undefined>;
}

export interface Listing {
  name: string;
  group: string;
  summary: string;
}

/** A plugin from outside the binary. */
export interface PluginListing {
  name: string;
  kind?: "skill" | "command" | "vendor" | "forge";
  source: "user" | "repository";
  path: string;
  status: "loaded" | "broken" | "untrusted";
  problem?: string;
}

export interface Registry {
  commands(): Promise<Listing[]>;
  /** Loads its code. Throws for an unknown name. */
  command(name: string): Promise<Command | Skill>;
  vendorNames(): Promise<string[]>;
  vendor(name: string): Promise<Vendor | undefined>;
  forgeNames(): Promise<string[]>;
  forge(name: string): Promise<ForgeAdapter | undefined>;
  plugins(): Promise<PluginListing[]>;
  /** The built-ins, or those of one name, that give way to something of the user's. */
  shadowed(name?: string): Promise<Shadowed[]>;
}

export interface ResumeOptions extends Partial<RunOptions> {
  answer?: string;
  note?: string;
  /** Go on in this host's folder, not the one where the run last was. */
  here?: boolean;
  /**
   * The record's `parkedAt` as the caller saw it, or "" for none. Where the run is elsewhere by now, the resume is
   * refused with `ALREADY_ANSWERED`, so that a late answer never lands on the next question.
   */
  at?: string;
}

/** What every command can reach. Whatever takes time to set up is a method, and is set up once. */
export interface Host {
  version: string;
  cwd: string;
  env: Env;
  dirs: Dirs;
  registry: Registry;
  /** Whether `--json` was given, so that stdout must stay empty. */
  json: boolean;
  /** Whether a user at a terminal can answer gates. */
  interactive: boolean;
  /** Fires on Ctrl-C. */
  signal: AbortSignal;
  /** Both go to stderr and, in a run, to its log. */
  info(text: string): void;
  warn(text: string): void;
  config(): Promise<Config>;
  /** Throws outside a git repository. */
  repository(): Promise<Repository>;
  findRepository(): Promise<Repository | undefined>;
  /** Refuses where the sandbox cannot start. */
  sandbox(): Promise<Sandbox>;
  /** Each built-in, installed or configured vendor. */
  probeVendors(options?: { thorough?: boolean }): Promise<Record<string, Probe>>;
  /** The vendors that can take a role now, in order. Throws where none can. Live state: read it inside a step. */
  vendorsFor(role: string, only?: string): Promise<string[]>;
  /** The same vendors, each with its model where the settings name one. Live state too. */
  modelsFor(role: string): Promise<{ vendor: string; model?: string }[]>;
  /** The longest prompt that all of those vendors take, which may be Infinity. Live state too. */
  promptBytesFor(role: string): Promise<number>;
  /** This repository on its forge, or the one named `owner/name`. Throws where there is none, or no token. */
  forge(slug?: string): Promise<Forge>;
  /** The decisions that this repository's history holds. */
  memory(): Promise<Memory>;
  store(): Promise<RunStore>;
  /** By a unique prefix of its id or, without one, the newest of this repository. */
  findRun(prefix?: string): Promise<RunRecord>;
  /** Runs another command line, such as `["review", "--panel", "quick"]`, and prints no result. It never throws. */
  invoke(argv: string[], options?: { id?: string }): Promise<Ending>;
  /** Goes on with a parked or interrupted run. */
  resume(id: string, options?: ResumeOptions): Promise<Ending>;
  /** A host for another folder, environment, store or signal. */
  derive(changes: Partial<Pick<Host, "cwd" | "env" | "signal" | "interactive">> & { store?: RunStore }): Host;
}

/** One run. A method that takes a `name` is journaled under it, and gives its stored result on resume. */
export interface Run extends Host {
  id: string;
  options: RunOptions;
  /** The same run, with this name before each key. */
  scope(name: string): Run;
  /**
   * The result must be JSON. With `tree`, the step may write to that tree's files, and ends with a checkpoint. Else,
   * with `schema`, a stored result that does not fit it is worked out again.
   */
  step<Value>(
    name: string,
    work: () => Value | Promise<Value>,
    options?: { tree?: Tree; schema?: GenericSchema },
  ): Promise<Value>;
  agent<Reply>(name: string, call: AgentCall<Reply>): Promise<Reply>;
  /** `agent`, for a skill that must know who answered. */
  call<Reply>(name: string, call: AgentCall<Reply>): Promise<Answer<Reply>>;
  /** Has specialists find faults in a subject, and voters judge each finding. */
  panel(name: string, request: PanelRequest): Promise<PanelResult>;
  /** The panel's vote alone, on any yes-or-no motions. */
  vote(name: string, request: VoteRequest): Promise<VoteResult>;
  gate<const Choice extends string>(name: string, gate: Gate<Choice>): Promise<Choice>;
  /** `gate`, with the user's words. */
  consult<const Choice extends string>(name: string, gate: Gate<Choice>): Promise<{ choice: Choice; note?: string }>;
  /** Parks the run, and returns once the user has resumed it: for a loop that is then to try again. */
  stall(name: string, stall: Stall): Promise<void>;
  /** Runs a skill inside this run. `input` skips its `prepare`, and is laid over its arguments' defaults. */
  skill: RunSkill;
  /**
   * A tree on a new branch, from HEAD or `from`. A name that is taken gets a number, unless `existing` is set. Where
   * `from` is a commit's id, `fromBranch` is the name by which git in the tree knows it.
   */
  worktree(branch: string, options?: { from?: string; fromBranch?: string; existing?: boolean }): Promise<Tree>;
  /** A tree on no branch: of a commit or, without one, of the user's checkout with its uncommitted changes. */
  snapshot(name: string, commit?: string): Promise<Tree>;
  /** Runs the repository's `setup` in the tree, unless the warm cache has its result. Stalls where it fails. */
  setUp(tree: Tree): Promise<void>;
  /** Runs the repository's checks, or these commands. What they leave in the tree is dropped. */
  checks(name: string, tree: Tree, commands?: string[]): Promise<CheckResult[]>;
  /**
   * Runs the commit hooks on a change of nothing, and keeps nothing. Gives their failure and the grants that they
   * lacked, or undefined where there are no hooks. Call it inside a step.
   */
  tryHooks(tree: Tree): Promise<{ failure?: string; grants: string[] } | undefined>;
  /** Runs one program in the sandbox, under the rules for checks, and drops what it leaves. Call it inside a step. */
  exec(tree: Tree, spec: ConfinedSpec, access?: Access): Promise<ConfinedResult>;
  /** Commits the tree's work, after the commit rules and the repository's hooks, and moves its branch. */
  commit(name: string, tree: Tree, message: PublicText): Promise<CommitResult>;
  /** Has a writer change the tree, puts its questions to the user, sends it back for what the commit rules refuse, and commits. */
  change(name: string, request: ChangeRequest): Promise<Change>;
  /** Runs the checks, and has the repairer mend what the change broke. Stalls while one stays red. */
  verify(name: string, tree: Tree, goal: string, options?: VerifyOptions): Promise<CheckReport[]>;
  /** Puts the tree, and its branch, at another state, as after a rebase. */
  reset(name: string, tree: Tree, state: TreeState): Promise<void>;
  /** Deletes the tree's folder, and with `branch` its branch too. Safe to repeat. */
  discard(tree: Tree, options?: { branch?: boolean }): Promise<void>;
  /** Waits, says for what in `larch status`, and gives way to a pause or Ctrl-C. */
  wait(ms: number, reason: string): Promise<void>;
  /** Fields that the envelope carries however the run parks or ends. */
  report(fields: Record<string, unknown>): void;
  /** Adds to the run's log. Call it inside a step, or each resume adds it again. */
  record(event: RunEvent): void;
  usage(): Usage;
}
