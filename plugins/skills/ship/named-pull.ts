import { findRoute, resolveIssueNumber, type ShipFlags, sameSlug } from "larch/internal";
import { type Host, refusal } from "larch/plugin";
import type { ShipInput } from "./shipment.ts";

/** The branch of the pull request that `--pr` names, as the forge has it. The user's checkout plays no part. */
export async function sourceOfPull(host: Host, flags: ShipFlags, written: string): Promise<ShipInput["source"]> {
  const { home, target } = await findRoute(await host.forge(), flags);
  const { number, state, head } = await target.pulls.get(await resolveIssueNumber(target, written));
  if (state !== "open") throw refusal("NO_PULL_REQUEST", `#${number} is ${state}.`, "Name an open pull request.");
  if (!sameSlug(head.slug, (await home.info()).slug)) {
    const cause = `The branch of #${number} is in ${head.slug ?? "a deleted repository"}, and larch pushes to ${home.slug}.`;
    throw refusal("OTHER_REPOSITORY", cause, "Run it in a clone of that fork, with --forked.");
  }
  const commit = await home.remote.fetch(`refs/heads/${head.branch}`);
  if (!commit) throw refusal("NO_BRANCH", `The branch of #${number} is gone.`, `Restore ${head.branch} first.`);
  return { branch: head.branch, commit, pull: number };
}
