import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { joinGrants } from "../agent/attempt.ts";
import type { CheckResult, Tree } from "../api/index.ts";
import { stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { commitWork } from "../git/commit.ts";
import type { CommitResult, Workspace } from "../git/types.ts";
import { tailOf } from "../outcome/parking.ts";
import type { PublicText } from "../safety/redact.ts";
import type { Access, ConfinedResult, ConfinedSpec, Grants } from "../sandbox/types.ts";
import type { Session } from "../session/session.ts";
import { describeRefusal } from "../store/describe-event.ts";
import { copyIgnoredFiles } from "../trees/copy.ts";
import type { Trees } from "../trees/trees.ts";
import { LOG_BYTES, readCheck } from "./reading.ts";
import { findCommands, type RepositoryCommands } from "./repository-commands.ts";

/** The repository's own programs, run in the sandbox: `setup`, checks and commit hooks. */
export interface Programs {
  commandsOf(tree: Tree): Promise<RepositoryCommands>;
  /** From now on the tree gets its `setup` before anything runs in it. */
  needSetup(tree: Tree): void;
  /** Brings the files up to date, and runs `setup` where this machine has yet to. */
  prepare(key: string, tree: Tree): Promise<void>;
  exec(key: string, tree: Tree, spec: ConfinedSpec, access: Access): Promise<ConfinedResult>;
  check(key: string, tree: Tree, command: string): Promise<CheckResult>;
  commit(key: string, tree: Tree, message: PublicText, globs: string[]): Promise<CommitResult>;
}

const OUTPUT_CHARACTERS = 12_000;
const KEEP_BYTES = 256 * 1024;

export function openPrograms(session: Session, trees: Trees): Programs {
  const { host } = session;
  const commands = new Map<string, Promise<RepositoryCommands>>();
  const setups = new Map<string, Promise<void> | undefined>();

  /** They come from the commit that the tree began at, so that no agent chooses its own checks. */
  const commandsOf = (tree: Tree): Promise<RepositoryCommands> =>
    commands.getOrInsertComputed(tree.base, () => findCommands(host, tree.base));

  const spawn = async (key: string, tree: Tree, spec: ConfinedSpec, access: Access, more: Grants = {}) => {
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
      { timeoutMs: config.limits.check_minutes * 60_000, ...spec, signal: session.signal },
    );
    if (access === "write") trees.folderOf(tree).markStale();
    // A program that larch itself ended has not failed.
    if (session.signal.aborted) await session.giveWay();
    for (const refusal of result.refusals) session.log({ type: "refusal", key, refusal });
    return result;
  };

  const shell = async (key: string, tree: Tree, command: string, grants?: Grants) => {
    const argv = ["/bin/sh", "-c", `exec 2>&1\n${command}`];
    const result = await spawn(key, tree, { argv, env: { CI: "true" }, keepBytes: LOG_BYTES }, "write", grants);
    const timedOut = result.ended === "timeout" ? ["It was ended at the limit [limits] check_minutes."] : [];
    const said = [(result.stdout + result.stderr).slice(-KEEP_BYTES), ...timedOut]
      .join("\n")
      .replaceAll(`${tree.path}/`, "");
    const refused = result.status === 0 ? [] : result.refusals.slice(0, 10).map(describeRefusal);
    const output = tailOf([said.replaceAll(tree.path, "."), ...refused].join("\n"), OUTPUT_CHARACTERS);
    return { command, passed: result.status === 0, output, refusals: result.refusals, result };
  };

  /** Many an install script sets up git hooks, so `setup` gets a git directory that it may write and nobody keeps. */
  const runSetup = async (key: string, tree: Tree, workspace: Workspace, command: string) => {
    await using lent = await trees.scratch();
    await workspace.lendGitDir(join(lent.path, "git"), tree.head, { branch: tree.branch, settings: [] });
    return await shell(key, tree, command, { write: [lent.path] });
  };

  const setUp = async (key: string, tree: Tree): Promise<void> => {
    const folder = trees.folderOf(tree);
    const workspace = await folder.sync();
    const copied = await copyIgnoredFiles(await host.repository(), tree, (await host.config()).sandbox.copy);
    const { setup } = await commandsOf(tree);
    if (setup) {
      session.info(`Setting up: ${setup}`);
      const { passed, output, refusals } = await runSetup(key, tree, workspace, setup);
      const remedy = refusals.find((refusal) => refusal.remedy)?.remedy;
      if (!passed) {
        throw stalled({
          class: remedy ? "sandbox" : "checks",
          code: "SETUP_FAILED",
          cause: `The setup \`${excerpt(setup, 200)}\` failed.`,
          hint: remedy
            ? `To allow what it was refused, add to config.toml: ${remedy}`
            : "Mend the cause, or set `setup` in larch.toml and start anew. The sandbox hides files such as ~/.npmrc, and most variables, unless [sandbox] read and env in config.toml name them.",
          tail: output,
        });
      }
    }
    if (setup || copied.length > 0) await workspace.ignoreUntracked(copied);
    writeFileSync(join(folder.dir, "set-up"), "");
  };

  const prepare = async (key: string, tree: Tree): Promise<void> => {
    const folder = trees.folderOf(tree);
    if (setups.has(tree.name) && !(existsSync(join(folder.dir, "set-up")) && existsSync(tree.path))) {
      const running = setups.get(tree.name) ?? setUp(key, tree).finally(() => setups.set(tree.name, undefined));
      setups.set(tree.name, running);
      await running;
    }
    await folder.sync();
  };

  return {
    commandsOf,
    needSetup: ({ name }) => void setups.getOrInsert(name, undefined),
    prepare,
    async exec(key, tree, spec, access) {
      await prepare(key, tree);
      return spawn(key, tree, spec, access);
    },
    async check(key, tree, command) {
      session.info(`Checking: ${command}`);
      const occasion = { command, folder: tree.path, logs: await trees.logs(), began: Date.now() };
      const { passed, output, result } = await shell(key, tree, command);
      return { command, passed, output, ...(await readCheck(result, occasion)) };
    },
    async commit(key, tree, message, globs) {
      await prepare(key, tree);
      const [repository, config, folder] = [await host.repository(), await host.config(), trees.folderOf(tree)];
      await using scratch = await trees.scratch();
      const result = await commitWork(repository, await folder.workspace(), {
        state: { head: tree.head, checkpoint: tree.checkpoint },
        message,
        branch: tree.branch,
        protected: [...config.repository.protected, ...globs],
        allowed: config.repository.allow_files,
        private: tree.branch === undefined,
        scratch: scratch.path,
        spawn: (spec, grants) => spawn(key, tree, spec, "write", joinGrants([grants, { write: [scratch.path] }])),
      });
      if (result.status === "committed") await folder.moveTo({ head: result.commit, checkpoint: result.commit });
      return result;
    },
  };
}
