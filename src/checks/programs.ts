import { join } from "node:path";
import { joinGrants } from "../agent/attempt.ts";
import type { CheckResult, Run, Tree } from "../api/index.ts";
import { messageOf } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { printable } from "../base/text.ts";
import { commitWork } from "../git/commit.ts";
import { findHooks } from "../git/hook-files.ts";
import { runHooks } from "../git/hooks.ts";
import { type LentStore, lendStore } from "../git/pre-commit-store.ts";
import { findIdentity } from "../git/signing.ts";
import type { CommitRequest, CommitResult } from "../git/types.ts";
import { type PublicText, redact } from "../safety/redact.ts";
import type { Access, ConfinedResult, ConfinedSpec } from "../sandbox/types.ts";
import type { Session } from "../session/session.ts";
import type { Trees } from "../trees/trees.ts";
import { readInstall } from "../trees/warm/view.ts";
import { type BaseChecks, openBaseChecks } from "./base-checks.ts";
import { findCommands, type RepositoryCommands } from "./repository-commands.ts";
import { openSetups, type Setups } from "./setups.ts";
import { type CheckOptions, openSpawner } from "./spawn.ts";
import { openWarmCache } from "./warm-cache.ts";

/** The repository's own programs, run in the sandbox: `setup`, checks and commit hooks. */
export interface Programs extends Setups {
  /** They come from the commit that the tree began at, so that no agent chooses its own checks. */
  commandsOf(tree: Tree): Promise<RepositoryCommands>;
  exec(key: string, tree: Tree, spec: ConfinedSpec, access: Access): Promise<ConfinedResult>;
  check(key: string, tree: Tree, command: string): Promise<CheckResult>;
  commit(key: string, tree: Tree, message: PublicText, globs: string[]): Promise<CommitResult>;
  tryHooks: (key: string, tree: Tree) => ReturnType<Run["tryHooks"]>;
  base: BaseChecks;
  /** Ends the session's work on its trees. Those of a finished run lose their dependencies. */
  close(isFinished: boolean): Promise<void>;
}

const TRIAL_MESSAGE = "chore: try the commit hooks\n";

export function openPrograms(session: Session, trees: Trees): Programs {
  const { host } = session;
  const commands = new Map<string, Promise<RepositoryCommands>>();
  const commandsAt = (commit: string) => commands.getOrInsertComputed(commit, () => findCommands(host, commit));
  const { spawn, runSetup, ...spawner } = openSpawner(session, trees);
  const check = async (key: string, tree: Tree, command: string, options?: CheckOptions): Promise<CheckResult> =>
    spawner.check(key, tree, command, { ...options, env: (await commandsAt(tree.base)).checkEnv });
  const parts = { session, trees, commandsAt, runSetup };
  const cache = openWarmCache(parts);
  const setups = openSetups(parts, cache);
  const base = openBaseChecks({ ...parts, cache, setups, check });

  const lendHookTools = async (scratch: string): Promise<LentStore | undefined> => {
    const { hookRepos = [] } = (await trees.named()) ?? {};
    const store = lendStore(hookRepos, { home: host.dirs.home, env: host.env }, join(scratch, "pre-commit"));
    const list = printable(store?.repos.join(", ") ?? "");
    if (store) session.once("info", `The hooks get what pre-commit has installed for you from: ${list}`);
    return store;
  };

  const commitRequest = async (
    key: string,
    tree: Tree,
    message: PublicText,
    globs: string[],
    scratch: string,
  ): Promise<CommitRequest> => {
    await setups.prepare(key, tree);
    const [config, folder] = [await host.config(), trees.folderOf(tree)];
    const hookTools = lazy(() =>
      lendHookTools(scratch).catch(
        (error) => void session.warn(`Could not copy pre-commit's tools: ${messageOf(error)}`),
      ),
    );
    return {
      state: { head: tree.head, checkpoint: tree.checkpoint },
      message,
      branch: tree.branch,
      protected: [...config.repository.protected, ...globs],
      allowed: config.repository.allow_files,
      private: tree.branch === undefined,
      signOff: config.commit.sign_off,
      skipHooks: config.commit.skip_hooks,
      installed: readInstall(folder)?.view?.tree,
      scratch,
      async spawn(spec, grants) {
        const store = await hookTools();
        const env = { ...spec.env, ...(store && { PRE_COMMIT_HOME: store.home }) };
        return spawn(
          key,
          tree,
          { ...spec, env },
          "write",
          joinGrants([grants, { read: store?.read, write: [scratch] }]),
        );
      },
    };
  };

  return {
    ...setups,
    base,
    check,
    commandsOf: (tree) => commandsAt(tree.base),
    async exec(key, tree, spec, access) {
      await setups.prepare(key, tree);
      return spawn(key, tree, spec, access);
    },
    async commit(key, tree, message, globs) {
      await using scratch = await trees.scratch();
      const request = await commitRequest(key, tree, message, globs, scratch.path);
      const folder = trees.folderOf(tree);
      const result = await commitWork(await host.repository(), await folder.workspace(), request);
      if (result.status === "committed") await folder.moveTo({ head: result.commit, checkpoint: result.commit });
      return result;
    },
    async tryHooks(key, tree) {
      await using scratch = await trees.scratch();
      const request = await commitRequest(key, tree, redact(TRIAL_MESSAGE), [], scratch.path);
      const [repository, workspace] = await Promise.all([host.repository(), trees.folderOf(tree).workspace()]);
      const hooks = await findHooks(repository, workspace, request);
      if (!hooks) return undefined;
      const [identity, before] = [await findIdentity(repository), session.refusals.length];
      const outcome = await runHooks(repository, workspace, { ...request, branch: "larch/trial", hooks, identity });
      const grants = new Set(session.refusals.slice(before).flatMap(({ remedy }) => remedy ?? []));
      return { failure: "failure" in outcome ? outcome.failure : undefined, grants: [...grants] };
    },
    async close(isFinished) {
      // The run's result depends on none of this.
      const warn = (error: unknown): void => session.warn(`Could not free the run's disk space: ${messageOf(error)}`);
      await base.close();
      if (isFinished) await trees.shed().catch(warn);
      await trees.idle();
      await cache.close().catch(warn);
    },
  };
}
