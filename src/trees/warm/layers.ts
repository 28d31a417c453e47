// The warm cache is a folder of layers. A layer holds what `setup` made at one commit of the base branch, and is never
// written again once its `layer.json` is there. `built` is added once, in one rename.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../../base/dirs.ts";
import { writeAtomically } from "../../base/files.ts";
import { isLocked, lock, tryLock } from "../../base/lock.ts";
import { parseJson } from "../../base/parse.ts";
import { readIfThere } from "../../git/git-dir.ts";
import { attempt, listFolder } from "../../sandbox/paths.ts";

const Paths = v.array(v.string());
const Sealed = v.object({
  version: v.literal(1),
  /** Layers of one family may share package caches. Those of one recipe may stand in for each other. */
  family: v.string(),
  recipe: v.string(),
  commit: v.string(),
  /** A time before that of any file in it. */
  began: v.number(),
  bytes: v.number(),
  /** The files and folders in its `tree`, from the top of the repository. */
  made: Paths,
  /** What `setup` read of the commit. Missing where the file system does not tell. */
  inputs: v.optional(v.object({ files: Paths, folders: Paths })),
  /** Whether a copy works in another place. */
  portable: v.boolean(),
  /** How many layers have handed their package cache down to it. */
  generation: v.number(),
});
const Built = v.object({ version: v.literal(1), commit: v.string(), at: v.number(), bytes: v.number() });

export type Layer = v.InferOutput<typeof Sealed> & { dir: string };
export type Built = v.InferOutput<typeof Built>;

const SEAL = "layer.json";
const PREFIX = "layer-";

export function warmDir({ state }: Dirs): string {
  return join(state, "warm");
}

/** Sealed or not. */
export function layerDirs(root: string): string[] {
  return listFolder(root).filter((dir) => basename(dir).startsWith(PREFIX));
}

export function readLayer(dir: string): Layer | undefined {
  const sealed = attempt(() => parseJson(Sealed, readIfThere(join(dir, SEAL))));
  return sealed && { ...sealed, dir };
}

/** The newest first. */
export function listLayers(root: string): Layer[] {
  return layerDirs(root)
    .flatMap((dir) => readLayer(dir) ?? [])
    .sort((a, b) => b.began - a.began);
}

export function readBuilt(dir: string): Built | undefined {
  return parseJson(Built, readIfThere(join(dir, "built", "built.json")));
}

export function lastUse(dir: string): number {
  return statSync(join(dir, SEAL), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export async function beginLayer(root: string): Promise<{ dir: string; hold: Disposable }> {
  using _ = await lock([join(root, "locks", "index")]);
  const dir = join(root, `${PREFIX}${randomUUID().slice(0, 8)}`);
  for (const name of ["tree", "cache"]) mkdirSync(join(dir, name), { recursive: true, mode: 0o700 });
  return { dir, hold: takeHold(dir) };
}

export async function sealLayer({ dir, ...sealed }: Layer): Promise<void> {
  await writeAtomically(join(dir, SEAL), JSON.stringify(sealed));
}

/** Keeps a layer from being removed, for as long as this process wants it. Undefined where it is gone already. */
export async function holdLayer(dir: string): Promise<Disposable | undefined> {
  using _ = await lock([join(dirname(dir), "locks", "index")]);
  if (!existsSync(join(dir, SEAL))) return undefined;
  utimesSync(join(dir, SEAL), new Date(), new Date());
  return takeHold(dir);
}

export function isHeld(dir: string): boolean {
  return listFolder(join(dir, "users")).some((file) => attempt(() => isLocked(file)));
}

/** Takes a layer that nobody holds out of the cache, and gives where it now lies. */
export async function retireLayer(dir: string): Promise<string | undefined> {
  using _ = await lock([join(dirname(dir), "locks", "index")]);
  if (!existsSync(dir) || isHeld(dir)) return undefined;
  // Without its seal it is nobody's layer, and the next trim finishes what this one cannot.
  rmSync(join(dir, SEAL), { force: true });
  const aside = `${dir}-${randomUUID().slice(0, 8)}`;
  renameSync(dir, aside);
  return aside;
}

function takeHold(dir: string): Disposable {
  const file = join(dir, "users", randomUUID());
  const held = tryLock(file);
  return {
    [Symbol.dispose]() {
      held?.[Symbol.dispose]();
      rmSync(file, { force: true });
    },
  };
}
