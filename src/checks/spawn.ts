import { join } from "node:path";
import { joinGrants } from "../agent/attempt.ts";
import type { CheckResult, Tree } from "../api/index.ts";
import type { Env } from "../base/dirs.ts";
import { stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { tailOf } from "../outcome/parking.ts";
import type { Access, ConfinedResult, ConfinedSpec, Grants } from "../sandbox/types.ts";
import type { Session } from "../session/session.ts";
import { describeRefusal } from "../store/describe-event.ts";
import type { ProgramFacts } from "../store/types.ts";
import type { Trees } from "../trees/trees.ts";
import { readInstall } from "../trees/warm/view.ts";
import { LOG_BYTES, readCheck } from "./reading.ts";
import { suiteTurn } from "./suite-turn.ts";

export interface CheckOptions {
  /** Set for a check without the change. */
  base?: boolean;
  signal?: AbortSignal;
  env?: Env;
}

/** Starts the repository's programs in a tree that is ready for them. */
export interface Spawner {
  spawn(key: string, tree: Tree, spec: ConfinedSpec, access: Access, more?: Grants): Promise<ConfinedResult>;
  check(key: string, tree: Tree, command: string, options?: CheckOptions): Promise<CheckResult>;
  /** Throws `SETUP_FAILED`. */
  runSetup(key: string, tree: Tree, command: string): Promise<void>;
}

const OUTPUT_CHARACTERS = 12_000;
const KEEP_BYTES = 256 * 1024;

export function openSpawner(session: Session, trees: Trees): Spawner {
  const { host } = session;
  const orSession = (signal?: AbortSignal): AbortSignal =>
    AbortSignal.any([session.signal, ...(signal ? [signal] : [])]);

  const spawn: Spawner["spawn"] = async (key, tree, spec, access, more = {}) => {
    const [config, sandbox] = await Promise.all([host.config(), host.sandbox()]);
    await using scratch = await trees.scratch();
    const confinement = await trees.confine(tree, access, scratch.path);
    const result = await sandbox.spawn(
      {
        ...confinement,
        grants: joinGrants([confinement.grants, config.sandbox, more]),
        reads: config.sandbox.reads,
        setting: "[sandbox]",
      },
      { timeoutMs: config.limits.check_minutes * 60_000, ...spec, signal: orSession(spec.signal) },
    );
    if (access === "write") trees.folderOf(tree).markStale();
    // A program that larch itself ended has not failed.
    if (session.signal.aborted) await session.giveWay();
    for (const refusal of result.refusals) session.log({ type: "refusal", key, refusal });
    return result;
  };

  /** It runs where the tree's dependencies were installed, and its output names the tree. */
  const shell = async (facts: ProgramFacts, tree: Tree, { env, signal }: CheckOptions, grants?: Grants) => {
    const view = readInstall(trees.folderOf(tree))?.view;
    const cwd = view ? join(view.at, "tree") : tree.path;
    const argv = ["/bin/sh", "-c", `exec 2>&1\n${facts.command}`];
    const began = Date.now();
    session.log({ type: "program_start", ...facts });
    const spec = { argv, cwd, env: { CI: "true", ...env }, keepBytes: LOG_BYTES, signal };
    const raw = await spawn(facts.key, tree, spec, "write", grants);
    const passed = raw.status === 0;
    const stopped = raw.ended === "aborted" && { stopped: true };
    session.log({ type: "program_end", ...facts, passed, ms: Date.now() - began, ...stopped });
    signal?.throwIfAborted();

    const result = { ...raw, stdout: raw.stdout.replaceAll(cwd, tree.path) };
    const timedOut = result.ended === "timeout" ? ["It was ended at the limit [limits] check_minutes."] : [];
    const said = [(result.stdout + result.stderr).slice(-KEEP_BYTES), ...timedOut]
      .join("\n")
      .replaceAll(`${tree.path}/`, "");
    const refused = passed ? [] : result.refusals.slice(0, 10).map(describeRefusal);
    const output = tailOf([said.replaceAll(tree.path, "."), ...refused].join("\n"), OUTPUT_CHARACTERS);
    return { passed, output, result };
  };

  return {
    spawn,
    async check(key, tree, command, options = {}) {
      using _ = await suiteTurn(session, orSession(options.signal));
      session.info(`Checking${options.base ? " without the change" : ""}: ${command}`);
      const occasion = { command, folder: tree.path, logs: await trees.logs(), began: Date.now() };
      const { passed, output, result } = await shell(
        { key, kind: "check", command, base: options.base },
        tree,
        options,
      );
      return { command, passed, output, ...(await readCheck(result, occasion)) };
    },
    async runSetup(key, tree, command) {
      session.info(`Setting up: ${command}`);
      // Many an install script sets up git hooks, so it gets a git directory that it may write and nobody keeps.
      // Trusting ctime, git would read each file whose access time larch has set.
      const settings: [string, string][] = [["core.trustctime", "false"]];
      const workspace = await trees.folderOf(tree).workspace();
      const lent = await workspace.lendGitDir(tree.head, { branch: tree.branch, settings });
      const { passed, output, result } = await shell({ key, kind: "setup", command }, tree, {}, lent);
      if (passed) return;
      const remedy = result.refusals.find((refusal) => refusal.remedy)?.remedy;
      throw stalled({
        class: remedy ? "sandbox" : "checks",
        code: "SETUP_FAILED",
        cause: `The setup \`${excerpt(command, 200)}\` failed.`,
        hint: remedy
          ? `To allow what it was refused, add to config.toml: ${remedy}`
          : "Mend the cause, or set `setup` in larch.toml and start anew. The sandbox hides files such as ~/.npmrc, and most variables, unless [sandbox] read and env in config.toml name them.",
        tail: output,
      });
    },
  };
}
