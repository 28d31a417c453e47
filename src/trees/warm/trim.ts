import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Dirs } from "../../base/dirs.ts";
import { measureFolder } from "../../base/folders.ts";
import { attempt, listFolder } from "../../sandbox/paths.ts";
import { removeEntry } from "./files.ts";
import { isHeld, lastUse, layerDirs, readBuilt, readLayer, retireLayer, warmDir } from "./layers.ts";

export interface Trim {
  maxGb: number;
  /** What nobody has used for this long goes, whatever its size. */
  days?: number;
  dryRun?: boolean;
}

export interface Trimmed {
  removed: { path: string; bytes: number }[];
  /** What the cache still holds. */
  bytes: number;
}

const DAY_MS = 86_400_000;
export const BASELINE_DAYS = 7;

/** Removes the layers that were used longest ago until the cache fits. One that a live run holds stays. */
export async function trimWarmCache(dirs: Dirs, { maxGb, days = Infinity, dryRun }: Trim): Promise<Trimmed> {
  const root = warmDir(dirs);
  const layers = layerDirs(root)
    .map((path) => ({ path, used: lastUse(path), sealed: readLayer(path) }))
    .filter(({ path, sealed }) => sealed || !isHeld(path))
    .map((layer) => ({ ...layer, bytes: bytesOf(layer.path, layer.sealed?.bytes) }))
    .sort((a, b) => a.used - b.used);
  const trimmed: Trimmed = { removed: [], bytes: layers.reduce((sum, { bytes }) => sum + bytes, 0) };
  for (const { path, used, bytes } of layers) {
    const isSpare = used === 0 || Date.now() - used > days * DAY_MS || trimmed.bytes > maxGb * 1e9;
    // A run may have sealed it since the first look.
    if (!isSpare || (used === 0 && lastUse(path) > 0)) continue;
    const aside = dryRun ? !isHeld(path) && path : await retireLayer(path);
    if (!aside) continue;
    if (!dryRun) await removeEntry(aside).catch(() => {});
    trimmed.removed.push({ path, bytes });
    trimmed.bytes -= bytes;
  }
  const oldest = Date.now() - Math.min(days, BASELINE_DAYS) * DAY_MS;
  for (const file of dryRun ? [] : listFolder(join(root, "baselines"))) {
    if ((lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < oldest) rmSync(file, { force: true });
  }
  return trimmed;
}

function bytesOf(dir: string, sealed?: number): number {
  return sealed === undefined ? (attempt(() => measureFolder(dir)) ?? 0) : sealed + (readBuilt(dir)?.bytes ?? 0);
}
