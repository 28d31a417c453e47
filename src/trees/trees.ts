import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Tree } from "../api/index.ts";
import { runDir } from "../base/dirs.ts";
import { LarchError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { sha256, slugify } from "../base/text.ts";
import { assertCanCommit } from "../git/commit.ts";
import { readIfThere } from "../git/git-dir.ts";
import type { Access, Confinement, Pins } from "../sandbox/types.ts";
import type { Session } from "../session/session.ts";
import { claimBranch } from "./branch.ts";
import { type Named, namedPathsOf } from "./named-paths.ts";
import { openTreeFolder, type TreeFolder } from "./tree-folder.ts";
import { findPins } from "./versions.ts";
import { removeEntry } from "./warm/files.ts";
import { mountsOf, playgroundMounts, readInstall, shedInstall, type View } from "./warm/view.ts";

export interface Scratch extends AsyncDisposable {
  path: string;
}

/** A run's trees, and the scratch folders beside them. */
export interface Trees {
  worktree(
    key: string,
    branch: string,
    options: { from?: string; fromBranch?: string; existing?: boolean },
  ): Promise<Tree>;
  snapshot(key: string, commit?: string): Promise<Tree>;
  /** Where this tree's checks run. No agent gets it, and it lasts through the run, so builds in it stay incremental. */
  benchOf(tree: Tree): Promise<Tree>;
  /** A tree of one commit in this folder, which the journal does not know. Disposing of it leaves the files. */
  borrow(commit: string, dir: string): Promise<TreeFolder & Disposable>;
  /** Deletes the tree's folder, and that of its bench. */
  remove(tree: Tree): Promise<void>;
  /** The folder for the whole output of checks, which writers can read. */
  logs(): Promise<string>;
  folderOf(tree: Tree): TreeFolder;
  scratch(): Promise<Scratch>;
  /** The user's checkouts, which no agent may write. */
  checkouts(): Promise<string[]>;
  /** What the checkout named when the run began. */
  named(): Promise<Named | undefined>;
  /** What a program in this tree needs, before its own grants. */
  confine(
    tree: Tree,
    access: Access,
    scratch: string,
    options?: { playground?: boolean },
  ): Promise<Omit<Confinement, "setting">>;
  /** The view that a reader of this tree gets with `playground`. */
  offerPlayground(tree: Tree, view: View | undefined): void;
  /** Deletes the benches, and the dependencies and builds of the other trees. */
  shed(): Promise<void>;
  idle(): Promise<void>;
}

export function openTrees(session: Session): Trees {
  const { host, journal, record } = session;
  const folders = new Map<string, TreeFolder>();
  const benches = new Map<string, Promise<Tree>>();
  const playgrounds = new Map<string, View | undefined>();
  /** The base branch, where it is neither the default nor the checked-out one. All trees of the run know it. */
  const baseRefs = new Map<string, string>();
  const checkouts = lazy(async () => (await (await host.findRepository())?.checkouts()) ?? []);
  const home = lazy(() => {
    const dir = runDir(host.dirs, record.id);
    mkdirSync(join(dir, "scratch"), { recursive: true, mode: 0o700 });
    writeFileSync(join(dir, "larch-run.json"), `${JSON.stringify({ version: 1, run: record.id })}\n`);
    return realpathSync(dir);
  });
  const logs = lazy(async () => {
    const dir = join(await home(), "logs");
    mkdirSync(dir, { recursive: true });
    return dir;
  });
  const named = lazy(async () => namedPathsOf(session, await home()));
  const pins = lazy(async () => findPins((await host.repository()).root, host.dirs.home, host.env));
  const placePins = async (dir: string): Promise<Pins> => {
    const found = await pins();
    for (const [name, text] of Object.entries(found.above)) {
      if (readIfThere(join(dir, name)) !== text) writeFileSync(join(dir, name), text);
    }
    return found;
  };

  const commitOf = async (ref: string): Promise<string> => {
    const commit = await (await host.repository()).resolve(ref);
    if (commit) return commit;
    throw new LarchError("UNKNOWN_REF", `"${ref}" names no commit here.`, "Check the name, or fetch it first.");
  };

  const create = async (key: string, begin: () => Promise<{ base: string; branch?: string }>): Promise<Tree> => {
    const name = nameOf(key);
    const dir = join(await home(), "trees", name);
    // The checkout is read now, before the user can switch it to an agent's work. `confine` meets any failure again.
    const reading = named().catch(() => {});
    const start = async () => {
      const facts = await begin();
      await openTreeFolder(session, dir, { name, ...facts }).moveTo({ head: facts.base, checkpoint: facts.base });
      return facts;
    };
    const folder = openTreeFolder(
      session,
      dir,
      { name, ...(await journal.step(key, start, { quiet: true })) },
      baseRefs,
    );
    folders.set(name, folder);
    if (journal.isKept(key)) journal.trees.keepCommits(name);
    await Promise.all([folder.settleBranch(), reading]);
    return folder.tree;
  };
  /** The files are written while the skill goes on. Whoever needs them meets any failure again. */
  const createAndFill: typeof create = async (key, begin) => {
    const isNew = !journal.isFinished(key);
    const tree = await create(key, begin);
    if (isNew)
      folderOf(tree)
        .sync()
        .catch(() => {});
    return tree;
  };

  const folderOf = (tree: Tree): TreeFolder => {
    const folder = folders.get(tree.name);
    if (!folder) throw new Error(`The tree ${tree.name} was made inside a step, or by another run.`);
    return folder;
  };

  return {
    worktree(key, branch, { from, fromBranch, existing }) {
      journal.keep(key);
      if (from && fromBranch)
        for (const place of ["heads", "remotes/origin"]) baseRefs.set(`refs/${place}/${fromBranch}`, from);
      return createAndFill(key, async () => {
        const repository = await host.repository();
        const start = from ?? (existing ? `refs/heads/${branch}` : undefined);
        const base = start === undefined ? await repository.head() : await commitOf(start);
        const [warning] = await Promise.all([assertCanCommit(repository), host.sandbox()]);
        if (warning) session.warn(warning);
        return { base, branch: existing ? branch : await claimBranch(repository, record.id, branch, base) };
      });
    },
    snapshot(key, commit) {
      // The user's checkout is no longer what it was.
      if (!commit) journal.keep(key);
      return createAndFill(key, async () => ({
        base: await (commit ? commitOf(commit) : (await host.repository()).snapshot()),
      }));
    },
    benchOf: ({ name, base }) =>
      benches.getOrInsertComputed(name, () => create(benchKey(name), async () => ({ base }))),
    async borrow(base, dir) {
      await home();
      const folder = openTreeFolder(session, dir, { name: `borrowed-${randomUUID()}`, base }, baseRefs);
      folders.set(folder.tree.name, folder);
      return { ...folder, [Symbol.dispose]: () => void folders.delete(folder.tree.name) };
    },
    async remove(tree) {
      const bench = await benches.get(tree.name);
      await Promise.all([tree, ...(bench ? [bench] : [])].map((one) => folderOf(one).remove()));
    },
    logs,
    folderOf,
    async scratch() {
      const path = await mkdtemp(join(await home(), "scratch", "call-"));
      return { path, [Symbol.asyncDispose]: () => removeEntry(path).catch(() => {}) };
    },
    checkouts,
    named,
    async confine(tree, access, scratch, { playground = false } = {}) {
      const folder = folderOf(tree);
      const cache = access === "write" ? join(folder.dir, "cache") : undefined;
      if (cache) mkdirSync(cache, { recursive: true });
      const { readable } = await folder.workspace();
      const [view, offered] = [readInstall(folder)?.view, playground ? playgrounds.get(tree.name) : undefined];
      return {
        tree: tree.path,
        access,
        scratch,
        cache,
        checkouts: await checkouts(),
        named: await named(),
        pins: await placePins(folder.dir),
        grants: { read: access === "write" ? [...readable, await logs()] : readable },
        ...(offered ? playgroundMounts(folder, offered, scratch) : view && mountsOf(folder, view, access)),
      };
    },
    offerPlayground: ({ name }, view) => void playgrounds.set(name, view),
    async shed() {
      for (const [name, folder] of folders) {
        // A replay does not open the bench of an earlier session.
        const bench = { name: nameOf(benchKey(name)), base: folder.tree.base };
        await (folders.get(bench.name) ?? openTreeFolder(session, join(folder.dir, "..", bench.name), bench)).remove();
        await shedInstall(await host.repository(), folder);
      }
    },
    idle: async () => void (await Promise.all(folders.values().map((folder) => folder.idle()))),
  };
}

function nameOf(key: string): string {
  return `${slugify(key.slice(key.lastIndexOf("/") + 1), 20) || "tree"}-${sha256(key).slice(0, 6)}`;
}

function benchKey(tree: string): string {
  return `bench/${tree}/checks`;
}
