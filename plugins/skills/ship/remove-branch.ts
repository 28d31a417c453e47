import { LarchError, type Pull, type Run } from "larch/plugin";
import type { Shipment } from "./shipment.ts";

/** Deleting a branch closes, or moves to another base, each pull request that comes from it or goes into it. */
export async function removeBranch(run: Run, shipment: Shipment, merged: { url: string; head: string }): Promise<void> {
  const { home, branch } = shipment;
  const stays = (reason: string): void => run.warn(`${branch} stays on ${home.title}: ${reason}`);
  if (branch === (await home.info()).defaultBranch) return;
  try {
    const others = (await openPullsOn(shipment)).filter(({ url }) => url !== merged.url);
    if (others.length > 0) return stays(`deleting it would harm ${others.map(({ url }) => url).join(", ")}.`);
    if (!(await home.remote.push(`refs/heads/${branch}`, null, merged.head))) stays("it has newer commits.");
  } catch (error) {
    if (!(error instanceof LarchError) || run.signal.aborted) throw error;
    stays(error.message);
  }
}

async function openPullsOn({ home, branch }: Shipment): Promise<Pull[]> {
  const { parent } = await home.info();
  const lists = await Promise.all([
    home.pulls.into(branch),
    home.pulls.from(home.slug, branch),
    parent ? home.at(parent).pulls.from(home.slug, branch) : [],
  ]);
  return lists.flat().filter(({ state }) => state === "open");
}
