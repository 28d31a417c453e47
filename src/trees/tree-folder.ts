import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Tree } from "../api/index.ts";
import { lazy } from "../base/lazy.ts";
import type { TreeState, Workspace } from "../git/types.ts";
import { openWorkspace } from "../git/workspace.ts";
import type { Session } from "../session/session.ts";
import { addedByUser, moveBranch, runRef } from "./branch.ts";

/** A tree's folder on this machine. The journal holds the truth, and the folder is made to match it when it is needed. */
export interface TreeFolder {
  tree: Tree;
  dir: string;
  workspace(): Promise<Workspace>;
  /** Makes the files match the tree's state. */
  sync(): Promise<Workspace>;
  /** After a program that may have left something behind. */
  markStale(): void;
  /** Until `capture`, what the folder holds is a writer's, and is kept under a ref before it is overwritten. */
  beginWriting(): void;
  /** Takes the files as the tree's new checkpoint. */
  capture(): Promise<void>;
  /** Keeps what a writer that was cut short had written under a ref. */
  setAside(): Promise<void>;
  /** Whether a finished writer's work still lies in the folder. */
  holdsWork(): Promise<boolean>;
  moveTo(state: TreeState): Promise<void>;
  /** Puts the branch at the tree's head. Call it after the step that moved the head is stored. */
  settleBranch(): Promise<void>;
  /** Waits for work on the folder to end, and drops what checks left, which `cleanup` would take for the user's. */
  idle(): Promise<void>;
  remove(): Promise<void>;
}

export function openTreeFolder(
  session: Session,
  dir: string,
  facts: Pick<Tree, "name" | "base" | "branch">,
  moreRefs?: ReadonlyMap<string, string>,
): TreeFolder {
  const { host, journal, record } = session;
  const { name, base, branch } = facts;
  const writing = join(dir, "writing");
  const state = (): TreeState => journal.trees.get(name) ?? { head: base, checkpoint: base };
  const openOwn = () => lazy(async () => openWorkspace(await host.repository(), dir, moreRefs));
  let workspace = openOwn();
  let onDisk: string | undefined;
  const inTurn = pLimit(1);
  const label = ({ head, checkpoint }: TreeState): string => `${head} ${checkpoint}`;

  const moveTo = async (next: TreeState): Promise<void> => {
    await (await host.repository()).setRef(runRef(record.id, "checkpoints", name), next.checkpoint);
    journal.trees.set(name, next);
  };

  const setAside = async (): Promise<void> => {
    onDisk = undefined;
    const [repository, own] = await Promise.all([host.repository(), workspace()]);
    if (existsSync(writing) && own.isFilled()) {
      const work = await own.capture(state().head);
      if ((await repository.tryGit(["diff-tree", "--quiet", state().checkpoint, work])).status !== 0) {
        const ref = runRef(record.id, "interrupted", randomUUID().slice(0, 8));
        await repository.setRef(ref, work);
        session.warn(`A writer was cut short. What it had written is kept under ${ref}.`);
      }
    }
    rmSync(writing, { force: true });
  };

  const adoptUsersCommits = lazy(async () => {
    const { head, checkpoint } = state();
    if (!branch || head !== checkpoint || !journal.trees.isLatest(name)) return;
    const repository = await host.repository();
    // A branch that larch has yet to move back is ahead too, but at the place where larch left it.
    if ((await repository.resolve(runRef(record.id, "branches", branch))) !== head) return;
    const tip = await addedByUser(repository, branch, head);
    if (!tip) return;
    await moveTo({ head: tip, checkpoint: tip });
    session.info(`Going on from the commits that you added to ${branch}.`);
  });

  const sync = async (): Promise<Workspace> => {
    const own = await workspace();
    if (onDisk === undefined) await setAside();
    await adoptUsersCommits();
    const wanted = state();
    if (onDisk !== label(wanted)) await own.restore(wanted);
    onDisk = label(wanted);
    return own;
  };

  return {
    tree: {
      ...facts,
      path: join(dir, "tree"),
      get head() {
        return state().head;
      },
      get checkpoint() {
        return state().checkpoint;
      },
    },
    dir,
    workspace: () => workspace(),
    sync: () => inTurn(sync),
    markStale() {
      onDisk = "stale";
    },
    beginWriting() {
      mkdirSync(dir, { recursive: true });
      writeFileSync(writing, "");
    },
    capture: () =>
      inTurn(async () => {
        const { head } = state();
        await moveTo({ head, checkpoint: await (await workspace()).capture(head) });
        onDisk = label(state());
      }),
    setAside: () => inTurn(setAside),
    holdsWork: async () => existsSync(writing) && (await workspace()).isFilled(),
    moveTo,
    async settleBranch() {
      if (branch && journal.trees.isLatest(name))
        await moveBranch(await host.repository(), record.id, branch, state().head, base);
    },
    idle: () =>
      inTurn(async () => {
        if (onDisk === undefined || onDisk === label(state()) || existsSync(writing)) return;
        // The run's result does not depend on it.
        await sync().catch(() => {});
      }),
    remove: () =>
      inTurn(async () => {
        // A half-deleted tree would look edited to `cleanup`, which removes scratch without asking.
        const aside = join(dir, "..", "..", "scratch", `discarded-${randomUUID()}`);
        if (existsSync(dir)) renameSync(dir, aside);
        await rm(aside, { recursive: true, force: true }).catch(() =>
          session.warn(`Could not remove all of ${aside}. \`larch cleanup\` will.`),
        );
        workspace = openOwn();
        onDisk = undefined;
      }),
  };
}

/** Once a writer's checkpoint is in the journal, the folder holds nothing of its own. */
export function endWriting({ dir }: TreeFolder): void {
  rmSync(join(dir, "writing"), { force: true });
}
