import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Tree } from "../api/index.ts";
import { hasCode, messageOf } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { lock } from "../base/lock.ts";
import { realPath } from "../sandbox/paths.ts";
import type { Session } from "../session/session.ts";
import { copyIgnoredFiles } from "../trees/copy.ts";
import type { Trees } from "../trees/trees.ts";
import { type Change, changesBetween, removeEntry } from "../trees/warm/files.ts";
import { fillLayer } from "../trees/warm/fill.ts";
import { editsInputs, sparesInputs } from "../trees/warm/inputs.ts";
import { beginLayer, holdLayer, type Layer, listLayers, sealLayer, warmDir } from "../trees/warm/layers.ts";
import { type Recipe, recipeOf } from "../trees/warm/recipe.ts";
import { trimWarmCache } from "../trees/warm/trim.ts";
import { trustedCommit } from "../trees/warm/trust.ts";
import type { RepositoryCommands } from "./repository-commands.ts";

/** A session's use of the warm cache. Each layer that it gives stays until `close`. */
export interface WarmCache {
  /** How trees get a layer. `off` also under `--no-sandbox`, where any agent could write to one. */
  mode(): Promise<"overlay" | "copy" | "off">;
  /** Whether it is on, and this commit's `setup` or checks make anything to keep. */
  isUsable(commit: string): Promise<boolean>;
  /** The layer with what `setup` makes at this commit. It is filled now, if the base branch has the same inputs. */
  layerFor(key: string, commit: string): Promise<Layer | undefined>;
  /** A layer that is there already and has this commit's manifests, though its sources may differ. */
  nearLayer(commit: string): Promise<Layer | undefined>;
  /** The newest layer whose package caches can serve this commit's own `setup`. */
  donorFor(commit: string): Promise<Layer | undefined>;
  wasFilledNow(layer: Layer): boolean;
  hold(dir: string): Promise<boolean>;
  /** Whether the commit is on the base branch, so that what it makes may be kept for other runs. */
  isTrusted(commit: string): Promise<boolean>;
  recipeAt(commit: string): Promise<Recipe>;
  close(): Promise<void>;
}

export interface CacheParts {
  session: Session;
  trees: Trees;
  commandsAt(commit: string): Promise<RepositoryCommands>;
  /** Throws `SETUP_FAILED`. */
  runSetup(key: string, tree: Tree, command: string): Promise<void>;
}

/** Each costs a diff. */
const MAX_CANDIDATES = 8;

export function openWarmCache({ session, trees, commandsAt, runSetup }: CacheParts): WarmCache {
  const { host } = session;
  const holds = new Map<string, Promise<Disposable | undefined>>();
  const layers = new Map<string, Promise<Layer | undefined>>();
  const trusted = new Map<string, Promise<string | undefined>>();
  const recipes = new Map<string, Promise<Recipe>>();
  const filled = new Set<string>();
  const root = (): string => realPath(warmDir(host.dirs));

  const mode = lazy(async () => {
    const [{ cache }, sandbox] = await Promise.all([host.config(), host.sandbox()]);
    if (!sandbox.enabled || cache.max_gb === 0) return "off";
    return cache.overlay && (await sandbox.canOverlay()) ? "overlay" : "copy";
  });
  const hold = async (dir: string): Promise<boolean> => (await holds.getOrInsertComputed(dir, holdLayer)) !== undefined;
  const trustedAt = (commit: string) =>
    trusted.getOrInsertComputed(commit, async () => trustedCommit(await host.repository(), commit));
  const recipeAt = (commit: string) =>
    recipes.getOrInsertComputed(commit, async () => {
      const commands = await commandsAt(commit);
      return recipeOf(host, commands, isWorthKeeping(commands) && (await mode()) === "overlay");
    });
  const isUsable = async (commit: string): Promise<boolean> =>
    isWorthKeeping(await commandsAt(commit)) && (await mode()) !== "off";
  // A layer's commit may be gone from the repository.
  const changesSince = async (layer: Layer, commit: string): Promise<Change[] | undefined> =>
    changesBetween(await host.repository(), layer.commit, commit).catch(() => undefined);

  const find = async (commit: string, fits: (changes: Change[], layer: Layer) => boolean) => {
    const { recipe } = await recipeAt(commit);
    const same = listLayers(root()).filter((layer) => layer.recipe === recipe);
    same.sort((a, b) => Number(b.commit === commit) - Number(a.commit === commit));
    for (const layer of same.slice(0, MAX_CANDIDATES)) {
      const changes = await changesSince(layer, commit);
      if (changes && fits(changes, layer) && (await hold(layer.dir))) return layer;
    }
  };
  const findExact = (commit: string) => find(commit, (changes, { inputs }) => sparesInputs(changes, inputs));

  const donorFor = async (commit: string): Promise<Layer | undefined> => {
    if (!(await isUsable(commit))) return undefined;
    const { family } = await recipeAt(commit);
    const donor = listLayers(root()).find((layer) => layer.family === family);
    return donor && (await hold(donor.dir)) ? donor : undefined;
  };

  const fill = async (key: string, commit: string): Promise<void> => {
    const [repository, config, { setup }] = await Promise.all([host.repository(), host.config(), commandsAt(commit)]);
    const recipe = await recipeAt(commit);
    // Runs that start together wait for one install.
    using _ = await lock([join(root(), "locks", recipe.recipe.slice(0, 2))], session.signal);
    if (await findExact(commit)) return;
    const donor = await donorFor(commit);
    const { dir, hold: held } = await beginLayer(root());
    holds.set(dir, Promise.resolve(held));
    try {
      using folder = await trees.borrow(commit, dir);
      const steps = {
        folder,
        copy: () => copyIgnoredFiles(repository, folder.tree, config.sandbox.copy),
        run: () => runSetup(key, folder.tree, setup ?? ""),
      };
      const copies = (await mode()) === "copy";
      const contents = await fillLayer(repository, { dir, donor, copies, setup: setup ? steps : undefined });
      await sealLayer({ version: 1, dir, commit, ...recipe, ...contents });
      filled.add(dir);
    } catch (error) {
      await removeEntry(dir).catch(() => {});
      throw error;
    }
  };

  const findOrFill = async (key: string, commit: string): Promise<Layer | undefined> => {
    if (!(await isUsable(commit))) return undefined;
    const found = await findExact(commit);
    const source = found ? undefined : await trustedAt(commit);
    if (!source) return found;
    const differs = editsInputs(await changesBetween(await host.repository(), source, commit));
    if (differs || (await recipeAt(source)).recipe !== (await recipeAt(commit)).recipe) return undefined;
    mkdirSync(warmDir(host.dirs), { recursive: true, mode: 0o700 });
    try {
      await fill(key, source);
    } catch (error) {
      if (session.signal.aborted) await session.giveWay();
      // The commit may be the very one that mends the base branch's `setup`.
      if (hasCode(error, "SETUP_FAILED") && source === commit) throw error;
      if (!hasCode(error, "SETUP_FAILED")) session.warn(`Could not fill the warm cache: ${messageOf(error)}`);
    }
    return findExact(commit);
  };

  return {
    mode,
    isUsable,
    layerFor: (key, commit) => layers.getOrInsertComputed(commit, () => findOrFill(key, commit)),
    nearLayer: async (commit) =>
      (await isUsable(commit)) ? find(commit, (changes) => !editsInputs(changes)) : undefined,
    donorFor,
    wasFilledNow: ({ dir }) => filled.has(dir),
    hold,
    isTrusted: async (commit) => (await trustedAt(commit)) === commit,
    recipeAt,
    async close() {
      if (holds.size === 0) return;
      for (const held of holds.values()) (await held)?.[Symbol.dispose]();
      await trimWarmCache(host.dirs, { maxGb: (await host.config()).cache.max_gb });
    },
  };
}

function isWorthKeeping({ setup, builds }: RepositoryCommands): boolean {
  return setup !== undefined || builds !== undefined;
}
