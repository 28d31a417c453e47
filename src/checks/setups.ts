import { mkdirSync } from "node:fs";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import type { Tree } from "../api/index.ts";
import { hasCode, messageOf } from "../base/errors.ts";
import { copyIgnoredFiles } from "../trees/copy.ts";
import type { TreeFolder } from "../trees/tree-folder.ts";
import { attachLayer, viewOf } from "../trees/warm/attach.ts";
import { changesBetween, entriesBeyond, listCommit, overlapping } from "../trees/warm/files.ts";
import { editsInputs, type Inputs, joinInputs, watchReads, withNewFiles } from "../trees/warm/inputs.ts";
import { readBuilt } from "../trees/warm/layers.ts";
import {
  bareInstall,
  type Install,
  readInstall,
  shedInstall,
  sweepTree,
  type View,
  writeInstall,
} from "../trees/warm/view.ts";
import type { CacheParts, WarmCache } from "./warm-cache.ts";

/** Gives trees their dependencies, from the warm cache where it can. */
export interface Setups {
  /** From now on the tree gets its `setup` before anything runs in it. */
  needSetup(tree: Tree): void;
  /** Brings the files up to date, and runs `setup` where this machine has yet to, or a manifest has changed. */
  prepare(key: string, tree: Tree): Promise<void>;
  /**
   * The same for a check, in a tree that only checks use. A new commit, or a second run of one command, begins without
   * what earlier checks left, except builds. Otherwise a check finds what those before it made.
   * Gives the checks that must run first, as this one may need what they make.
   */
  prepareFor(key: string, tree: Tree, command: string): Promise<string[]>;
  /** Where readers may get a throwaway view of the tree with its dependencies. It neither installs nor waits. */
  playground(tree: Tree): Promise<string | undefined>;
}

/** The checks that have run in a tree since it was last cleaned. */
interface Series {
  commit: string;
  commands: Set<string>;
  /** What lay beside the commit's files then. */
  entries: string;
  /** Those for which the checks before them were seen to leave nothing. */
  standAlone: Set<string>;
}

export function openSetups({ session, trees, commandsAt, runSetup }: CacheParts, cache: WarmCache): Setups {
  const { host } = session;
  const turns = new Map<string, LimitFunction>();
  /** By tree, the checkpoint that its install was last found good for. */
  const settled = new Map<string, string>();

  const seriesIn = new Map<string, Series>();

  const isOutdated = async (tree: Tree, commit: string, inputs?: Inputs): Promise<boolean> =>
    editsInputs(await changesBetween(await host.repository(), commit, tree.checkpoint), inputs) &&
    (await commandsAt(tree.checkpoint)).setup !== undefined;

  /** What a tree's own `setup` has put beside the commit's files. */
  const madeIn = async (tree: Tree, copied: string[]): Promise<string[]> => {
    const entries = entriesBeyond(tree.path, await listCommit(await host.repository(), tree.checkpoint));
    return entries.filter((path) => !copied.includes(path));
  };

  const install = async (key: string, folder: TreeFolder, isClean: boolean): Promise<Install> => {
    const { tree } = folder;
    const began = Date.now();
    const [repository, config, workspace] = await Promise.all([host.repository(), host.config(), folder.sync()]);
    const copied = await copyIgnoredFiles(repository, tree, config.sandbox.copy);
    const own = await cache.layerFor(key, tree.base);
    const isChanged = await isOutdated(tree, tree.base, isClean ? own?.inputs : undefined);
    const { setup, builds = [] } = await commandsAt(isChanged ? tree.checkpoint : tree.base);
    const layer = own ?? (await cache.donorFor(tree.base));
    const overlays = layer !== undefined && (await cache.mode()) === "overlay";
    const whole = own !== undefined && !isChanged && (overlays || own.portable);
    const view = layer && (await attachLayer(repository, folder, { layer, whole, overlays }));
    const made = whole ? own.made : [];
    const result = { ...bareInstall(tree.checkpoint), copied, builds, view };
    result[view ? "shared" : "own"] = made;

    let inputs = joinInputs(layer?.inputs);
    if (setup && !whole) {
      await writeInstall(folder, { ...result, ready: false });
      const readsSoFar = isClean ? watchReads(tree.path, await listCommit(repository, tree.checkpoint)) : undefined;
      await runSetup(key, tree, setup);
      // Through an overlay, a file that is only copied keeps its time of access, so the layer's record still counts.
      const changes = await changesBetween(repository, tree.base, tree.checkpoint);
      inputs = joinInputs(withNewFiles(inputs, changes), readsSoFar?.());
      result.own = await madeIn(tree, copied);
    } else if (setup && own && !cache.wasFilledNow(own)) {
      session.once("info", `Setup is warm: ${setup}`);
      const ms = Date.now() - began;
      session.log({ type: "program_end", key, kind: "setup", command: setup, passed: true, ms, warm: true });
    }
    const ignored = [...copied, ...made, ...builds];
    if (setup || ignored.length > 0) await workspace.ignoreUntracked(ignored);
    return { ...result, reads: inputs.files, lists: inputs.folders };
  };

  /** An agent's tree keeps what it has. Where `setup` fails there, the checks say so, and the repairer needs the tree. */
  const installAgain = async (key: string, folder: TreeFolder, old: Install): Promise<Install> => {
    const workspace = await folder.sync();
    const { setup = "" } = await commandsAt(folder.tree.checkpoint);
    const made = await runSetup(key, folder.tree, setup).then(
      () => madeIn(folder.tree, old.copied),
      (error) => {
        if (!hasCode(error, "SETUP_FAILED")) throw error;
        session.warn(`With the change's manifests: ${messageOf(error)}`);
        return [];
      },
    );
    await workspace.ignoreUntracked();
    return { ...old, commit: folder.tree.checkpoint, own: [...new Set([...old.own, ...made])] };
  };

  const canShow = async (view?: View): Promise<boolean> =>
    view === undefined || ((await cache.mode()) === "overlay" && (await cache.hold(view.at)));

  const setUp = async (key: string, folder: TreeFolder, isClean: boolean): Promise<void> => {
    const { tree } = folder;
    const [repository, old] = [await host.repository(), readInstall(folder)];
    if (old?.ready && !isClean && settled.get(tree.name) === tree.checkpoint) return;
    // The second reads the manifests and tries an overlay, which need not wait for the files.
    await Promise.all([folder.sync(), cache.isUsable(tree.base)]);
    const inputs = old && isClean ? { files: old.reads, folders: old.lists } : undefined;
    const isStale = old !== undefined && (await isOutdated(tree, old.commit, inputs));
    const kept = old?.ready && (await canShow(old.view)) && !(isStale && isClean) ? old : undefined;
    if (!kept) await shedInstall(repository, folder, !old?.view);
    if (isClean) {
      const stays = overlapping(kept ? [...kept.own, ...kept.copied, ...kept.builds] : []);
      await sweepTree(repository, folder, (path) => !stays(path));
    }
    if (!kept) await writeInstall(folder, await install(key, folder, isClean));
    else if (isStale) await writeInstall(folder, await installAgain(key, folder, kept));
    settled.set(tree.name, tree.checkpoint);
  };

  const prepare = async (key: string, tree: Tree, isClean: boolean): Promise<void> => {
    const folder = trees.folderOf(tree);
    await turns.get(tree.name)?.(() => setUp(key, folder, isClean));
    await folder.sync();
  };
  const needSetup = ({ name }: Tree): void => void turns.getOrInsertComputed(name, () => pLimit(1));

  const findPlayground = async (folder: TreeFolder): Promise<View | undefined> => {
    const own = readInstall(folder);
    if (own && !own.ready) return undefined;
    if (own?.view) return (await canShow(own.view)) ? own.view : undefined;
    const layer = own ? undefined : await cache.nearLayer(folder.tree.checkpoint);
    if (layer) {
      // What was built after the tree's files were written would pass for newer than they are.
      const built = readBuilt(layer.dir);
      return viewOf(layer, true, built && built.at < session.record.createdAt ? built : undefined);
    }
    if (!own && (await commandsAt(folder.tree.checkpoint)).setup) return undefined;
    const at = join(folder.dir, "playground");
    for (const name of ["tree", "cache"]) mkdirSync(join(at, name), { recursive: true });
    return { at, tree: [], cache: [] };
  };

  return {
    needSetup,
    prepare: (key, tree) => prepare(key, tree, false),
    async prepareFor(key, tree, command) {
      const beside = async (): Promise<string> =>
        entriesBeyond(tree.path, await listCommit(await host.repository(), tree.checkpoint)).join("\0");
      const earlier = (await commandsAt(tree.base)).checksBefore(command);
      const last = seriesIn.get(tree.name);
      const series = last?.commit === tree.checkpoint ? last : undefined;
      if (series && !series.commands.has(command) && readInstall(trees.folderOf(tree))) {
        series.commands.add(command);
        if (earlier.length > 0 && (await beside()) === series.entries) series.standAlone.add(command);
        return [];
      }
      seriesIn.delete(tree.name);
      needSetup(tree);
      await prepare(key, tree, true);
      const standAlone = series?.standAlone ?? new Set();
      const commands = new Set([...earlier, command]);
      seriesIn.set(tree.name, { commit: tree.checkpoint, commands, entries: await beside(), standAlone });
      return standAlone.has(command) ? [] : earlier;
    },
    async playground(tree) {
      if ((await cache.mode()) !== "overlay") return undefined;
      const folder = trees.folderOf(tree);
      await folder.sync();
      const view = await findPlayground(folder);
      trees.offerPlayground(tree, view);
      return view && join(view.at, "tree");
    },
  };
}
