import { fetchBase, isAncestor, takeStock } from "larch/internal";
import { type Pull, type Run, stalled } from "larch/plugin";
import { describe } from "./description.ts";
import { evidenceSection } from "./evidence.ts";
import { rebaseOnto } from "./rebase.ts";
import { guardSecrets } from "./secrets.ts";
import type { Shipment } from "./shipment.ts";

export interface Pushed {
  number: number;
  url: string;
  /** False where the tree's new commits are not on the forge: the pull request was merged, or its branch rewritten. */
  delivered: boolean;
}

type Attempt = (Pushed & { commit: string }) | { theirs: string | null };

/** Brings the branch on the forge and its pull request up to date with the tree, around whatever others have pushed. */
export async function push(run: Run, shipment: Shipment): Promise<Pushed> {
  await guardSecrets(run, shipment);
  let kept = true;
  for (let count = 1; ; count++) {
    await takeStock(run, `stock-${count}`, shipment.dossier, shipment.tree);
    const attempt = await run.step(`push-${count}`, () => tryPush(run, shipment));
    if ("theirs" in attempt) {
      kept = (await takeIn(run.scope(`theirs-${count}`), shipment, attempt.theirs)) && kept;
      continue;
    }
    shipment.number = attempt.number;
    shipment.shown = evidenceSection(shipment);
    if (attempt.delivered) shipment.lease = attempt.commit;
    run.report({ branch: shipment.branch, commit: attempt.commit, pull_request: attempt.url });
    return { ...attempt, delivered: attempt.delivered && kept };
  }
}

export function requireNotClosed({ state, number }: Pull): void {
  if (state !== "closed") return;
  const cause = `Pull request #${number} was closed without being merged.`;
  throw stalled({ class: "forge", code: "PULL_REQUEST_CLOSED", cause, hint: "To go on, reopen it." });
}

export async function shareNotes(run: Run, { home }: Shipment): Promise<void> {
  if ((await run.config()).memory.share_notes) await (await run.memory()).pushNotes(...(await home.remote.access()));
}

async function tryPush(run: Run, shipment: Shipment): Promise<Attempt> {
  const { home, target, branch, tree, lease } = shipment;
  const ref = `refs/heads/${branch}`;
  const known = await findPull(shipment);
  if (known?.state === "merged") return { number: known.number, url: known.url, commit: tree.head, delivered: false };
  if (known) requireNotClosed(known);
  const request = await describe(shipment, await fetchBase(shipment), run.usage(), known);
  const isThere =
    lease === tree.head ? (await home.remote.tip(ref)) === lease : await home.remote.push(ref, tree.head, lease);
  if (!isThere) {
    const theirs = (await home.remote.fetch(ref)) ?? null;
    if (theirs && !lease && !(await isAncestor(shipment.repository, tree.head, theirs))) {
      const cause = `Someone else has made a branch ${branch} on ${home.title} meanwhile.`;
      throw stalled({ class: "conflict", code: "BRANCH_TAKEN", cause, hint: "Rename or delete that branch." });
    }
    if (theirs) run.warn(`Someone else pushed to ${branch}. Going on from their commit ${theirs.slice(0, 8)}.`);
    return { theirs };
  }
  const { number, url } = await target.pulls.publish(request);
  if (shipment.input.tend) run.record({ type: "fact", name: "pull_request", value: number });
  await shareNotes(run, shipment);
  if (!known) run.info(`Opened ${url}`);
  return { number, url, commit: tree.head, delivered: true };
}

async function findPull({ home, target, branch, earlier, number }: Shipment): Promise<Pull | undefined> {
  const pulls = await target.pulls.from(home.slug, branch);
  if (number === undefined) return pulls.find((pull) => pull.number > earlier);
  // Not every forge lists one that was closed long ago.
  return pulls.find((pull) => pull.number === number) ?? target.pulls.get(number);
}

/** New commits go on top of theirs. Where either side has rewritten the branch, theirs stands, and this gives false. */
async function takeIn(run: Run, shipment: Shipment, theirs: string | null): Promise<boolean> {
  const { repository, tree, lease } = shipment;
  shipment.lease = theirs;
  if (!theirs) return true;
  const relation = await run.step("compare", async () => {
    if (await isAncestor(repository, tree.head, theirs)) return "included";
    const grew =
      lease && (await isAncestor(repository, lease, theirs)) && (await isAncestor(repository, lease, tree.head));
    return grew ? "beside" : "rewritten";
  });
  if (relation === "beside") await rebaseOnto(run, shipment, theirs);
  else await run.reset("take", tree, { head: theirs, checkpoint: theirs });
  return relation !== "rewritten";
}
