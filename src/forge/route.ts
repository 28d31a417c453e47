import { refusal, usageError } from "../base/errors.ts";
import type { Forge } from "./types.ts";

/** The flags of each command that ends in a pull request. */
export const SHIP_FLAGS = {
  merge: { type: "boolean", description: "Merge the pull request once its checks have passed" },
  admin: { type: "boolean", description: "With --merge: bypass the branch's protection and its merge queue" },
  draft: { type: "boolean", description: "Open the pull request as a draft" },
  forked: { type: "boolean", description: "Push to this fork, and open the pull request on its parent" },
  base: { type: "string", valueHint: "BRANCH", description: "The branch to merge into, if not the default one" },
} as const;

export interface ShipFlags {
  merge: boolean;
  admin: boolean;
  draft: boolean;
  forked: boolean;
  base?: string;
  /** The run stays with its pull request until that is merged, and parks while only a person can move it. */
  tend?: boolean;
}

/** Opens the marker of a comment that asks the run which tends a pull request for a further change. */
export const CHANGE_REQUEST = "change-request v1";

/** The stalls of a run that tends its pull request, and has nothing to do but wait for people's review. */
export const AWAITS_REVIEW = ["PULL_REQUEST_OPEN", "APPROVAL_REQUIRED"];

export interface Route {
  /** Where the branch is pushed. */
  home: Forge;
  /** Where the pull request and the issue are. */
  target: Forge;
}

/** Gives these flags alone, once they agree with one another. */
export function checkShipFlags({ merge, admin, draft, forked, base, tend }: ShipFlags): ShipFlags {
  if (admin && !merge) throw usageError("--admin only applies to a merge.", "Add --merge.");
  if (draft && merge) throw usageError("A draft cannot be merged.", "Drop --draft or --merge.");
  return {
    merge,
    admin,
    draft,
    forked,
    base: base?.trim().replace(/^(?:refs\/heads|origin)\//, "") || undefined,
    ...(tend && { tend }),
  };
}

/** Refuses where the forge says that the account could not push, or not merge. */
export async function findRoute(home: Forge, { forked, merge }: ShipFlags, { pushes = true } = {}): Promise<Route> {
  const { parent, canPush } = await home.info();
  if (pushes && canPush === false) {
    const hint = "Use a token with write access, or work in a fork (`larch fork`) and pass --forked.";
    throw refusal("NO_WRITE_ACCESS", `This account cannot push to ${home.slug}.`, hint);
  }
  if (!forked) return { home, target: home };
  if (!parent) throw refusal("NOT_A_FORK", `${home.slug} is not a fork.`, "Drop --forked, or run `larch fork`.");
  const target = home.at(parent);
  if (merge && (await target.info()).canPush === false) {
    throw refusal("NO_WRITE_ACCESS", `This account cannot merge into ${parent}.`, "Drop --merge.");
  }
  return { home, target };
}

/** The tip of the base as the forge has it now, with its commits fetched. */
export async function fetchBase({ target, base }: { target: Forge; base: string }): Promise<string> {
  const tip = await target.remote.fetch(`refs/heads/${base}`);
  if (tip) return tip;
  throw refusal("UNKNOWN_BASE", `${target.slug} has no branch ${base}.`, "Name one that it has with --base.");
}
