import {
  changedPaths,
  checkResolution,
  continueRebase,
  fetchBase,
  isAncestor,
  mergeBase,
  type RebaseConflict,
  type RebaseResult,
  rebase,
  takeStock,
  wouldConflict,
} from "larch/internal";
import { type Pull, type Run, renderPrompt, stalled, type Tree, untrusted } from "larch/plugin";
import { verifyShipment } from "./evidence.ts";
import { mergesOf } from "./history.ts";
import conflictPrompt from "./prompts/conflict.md" with { type: "text" };
import { goalOf, type Shipment } from "./shipment.ts";

const TRIES = 3;

/** A rebase leaves merge commits out, so a branch that has them is rebased only where the forge demands it. */
export async function needsRebase(
  { repository, tree, base, branch }: Shipment,
  pull: Pull,
  baseTip: string,
  isWanted: boolean,
): Promise<boolean> {
  const readiness = pull.head.commit === tree.head ? pull.readiness : "ready";
  const isTold = readiness === "conflicts" || readiness === "behind";
  if (!(isWanted || isTold || readiness === "unknown") || (await isAncestor(repository, baseTip, tree.head)))
    return false;
  const isDemanded = isTold || (readiness === "unknown" && (await wouldConflict(repository, baseTip, tree.head)));
  if (!isWanted && !isDemanded) return false;
  const merges = await mergesOf(repository, baseTip, tree.head);
  if (merges !== "none" && !isDemanded) return false;
  if (merges !== "edited") return true;
  const cause = `${branch} must catch up with ${base}, and a rebase would lose the changes in its merge commits.`;
  throw stalled({ class: "conflict", code: "MERGE_IN_BRANCH", cause, hint: `Merge ${base} into it, and push.` });
}

/** The tree's branch moves only once the whole rebase is done, so a run that parks leaves it as it was. */
export async function rebaseOnto(run: Run, shipment: Shipment, onto: string): Promise<void> {
  const { repository, tree, dossier } = shipment;
  const before = tree.head;
  await takeStock(run, "before-rebase", dossier, tree);
  const resolutions: { from: string; to: string }[] = [];
  let result = await run.step("rebase", () => rebase(repository, before, onto));
  let bench: Tree | undefined;
  for (let count = 1; result.status === "conflict"; count++) {
    bench ??= await run.snapshot(`conflict-${before.slice(0, 8)}-${onto.slice(0, 8)}`, onto);
    const from = result.state.checkpoint;
    result = await resolve(run.scope(`conflict-${count}`), shipment, bench, result);
    resolutions.push({ from, to: bench.checkpoint });
  }
  const { head } = result;
  await run.step("notes", async () => (await run.memory()).carryRebase(before, head));
  await run.reset("rebased", tree, { head, checkpoint: head });
  run.report({ base: onto });
  dossier.base = await run.step("new-base", async () => mergeBase(repository, await fetchBase(shipment), head));
  await takeStock(run, "after-rebase", dossier, tree, resolutions);
  if (!bench) return;
  await run.discard(bench);
  await run.setUp(tree);
  await verifyShipment(run, shipment);
}

async function resolve(run: Run, shipment: Shipment, bench: Tree, conflict: RebaseConflict): Promise<RebaseResult> {
  let faults: string[] = [];
  for (let count = 1; ; count++) {
    const attempt = run.scope(`try-${count}`);
    await attempt.reset("conflicted", bench, conflict.state);
    const prompt = renderPrompt(conflictPrompt, {
      goal: untrusted("what the branch is for", goalOf(shipment)),
      subject: untrusted("commit subject", conflict.subject),
      files: untrusted("conflicted files", conflict.files.join("\n")),
      faults:
        faults.length > 0 ? `An earlier try was undone, because:\n\n${untrusted("faults", faults.join("\n"))}` : "",
    });
    await attempt.change("resolve", { role: "repairer", tree: bench, prompt, commit: false, required: true });
    const judged = await attempt.step("continue", () => judge(run, shipment, conflict, bench.checkpoint));
    if (!Array.isArray(judged)) return judged;
    faults = judged;
    if (count % TRIES > 0) continue;
    await attempt.stall("unresolved", {
      class: "conflict",
      code: "CONFLICT_UNRESOLVED",
      cause: `The repairer could not resolve the conflict in ${conflict.files.join(", ")}.`,
      hint: "Resume with --note to say how, or rebase the branch yourself and run `larch ship`.",
      tail: faults.join("\n"),
    });
  }
}

/** The rebase from here on, or what is wrong with the resolution. */
async function judge(
  run: Run,
  { repository }: Shipment,
  conflict: RebaseConflict,
  resolved: string,
): Promise<RebaseResult | string[]> {
  const touched = await changedPaths(repository, conflict.state.checkpoint, resolved);
  const strays = touched.filter((path) => !conflict.files.includes(path));
  if (strays.length > 0) return strays.map((path) => `${path} was changed, and it has no conflict.`);
  const problems = await checkResolution(repository, conflict, resolved, (await run.config()).repository.protected);
  if (problems.length > 0) return problems.map(({ message }) => message);
  const next = await continueRebase(repository, conflict, resolved);
  const isStuck = next.status === "conflict" && next.remaining[0] === conflict.remaining[0];
  return isStuck ? next.files.map((path) => `${path} still held conflict markers.`) : next;
}
