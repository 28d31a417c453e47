import { examineStore, freeBytes, repairStore, unwritable } from "larch/internal";
import { type Host, plural, type Result } from "larch/plugin";
import { type Check, failed } from "./checks.ts";

/** No run gets far with less. */
const LEAST_FREE_MB = 20;

export async function checkStore({ dirs: { state } }: Host): Promise<Check> {
  const readOnly = unwritable(state);
  if (readOnly) return failed("store", readOnly);
  const free = Math.floor(freeBytes(state) / 1e6);
  if (free < LEAST_FREE_MB) {
    const hint = "Free some space: `larch cleanup` removes the trees of idle runs.";
    return { name: "store", status: "problem", detail: `The disk of ${state} is full: ${free} MB are free.`, hint };
  }
  const fault = examineStore(state);
  if (fault) return failed("store", fault);
  return { name: "store", status: "ok", detail: `${state}, with ${(free / 1000).toFixed(1)} GB free` };
}

export async function mendStore({ dirs: { state } }: Host): Promise<Result> {
  const readOnly = unwritable(state);
  if (readOnly) throw readOnly;
  const repaired = await repairStore(state);
  if (!repaired) return { outcome: "unchanged", message: "The run store is sound, so it stays as it is." };
  const { runs, aside } = repaired;
  return {
    outcome: "repaired",
    message: `Kept ${plural(runs, "run")} in a new store. The damaged one is in ${aside}.`,
    hint: "A run that has lost steps does them again when it is resumed. Restart any larch that is still running.",
    kept_runs: runs,
    set_aside: aside,
  };
}
