import type { Host } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { isResumable, type RunRecord } from "../store/types.ts";

/** The argument that `findRun` reads. */
export const RUN_ARGUMENT = {
  type: "positional",
  required: false,
  description: "Its id, or the start of it; by default the one at hand here",
} as const;

const LIST_HINT = "`larch runs` lists them.";

export async function findRun(host: Host, written?: string): Promise<RunRecord> {
  const store = await host.store();
  if (written === undefined) {
    const record = runAtHand(await runsHere(host));
    if (record) return record;
    throw new LarchError("NO_RUNS", "There is no run here yet.", "Start one, or see all with `larch runs --all`.");
  }
  const prefix = written.trim().toLowerCase();
  const found = prefix === "" ? [] : await store.list({ prefix, limit: 6 });
  const record = found.length === 1 ? found[0] : found.find(({ id }) => id === prefix);
  if (record) return record;
  if (found.length === 0) throw new LarchError("UNKNOWN_RUN", `There is no run "${excerpt(written, 60)}".`, LIST_HINT);
  const ids = found.map(({ id }) => id).join(", ");
  throw new LarchError("AMBIGUOUS_RUN", `"${prefix}" is the start of several runs: ${ids}.`, "Give more of the id.");
}

/** Those of this repository, newest first. Outside git, all runs. */
export async function runsHere(host: Host, limit?: number): Promise<RunRecord[]> {
  const [store, repository] = await Promise.all([host.store(), host.findRepository()]);
  const records = await store.list({ repository: repository?.commonDir });
  return records.filter(({ background }) => !background).slice(0, limit);
}

/**
 * The run that a command without RUN means: one that is going on, or else the last that did any work. It is never a
 * dry run, or a command that was refused before it began.
 */
export function runAtHand(newestFirst: RunRecord[]): RunRecord | undefined {
  const hasWorked = ({ state, envelope }: RunRecord): boolean =>
    isResumable(state) || state === "queued" || Boolean(envelope?.usage.calls || envelope?.branch);
  const isDryRun = ({ input, state }: RunRecord): boolean => state === "done" && Object(input)["dry-run"] === true;
  const records = newestFirst.filter((record) => !isDryRun(record)).sort((a, b) => b.updatedAt - a.updatedAt);
  return (
    newestFirst.find(({ state }) => state === "running") ??
    records.find(hasWorked) ??
    records.find(({ state }) => state !== "refused")
  );
}
