import {
  type Dossier,
  type Doubt,
  emptyDossier,
  fetchBase,
  findRoute,
  isAncestor,
  mergeBase,
  type Route,
  type ShipFlags,
} from "larch/internal";
import { type Config, type Pull, type Repository, type Run, refusal, type Tree } from "larch/plugin";
import { everHeld } from "./history.ts";
import { inherit } from "./inherit.ts";

/** What a skill that made the change can say of it. */
export interface ChangeSummary {
  title: string;
  summary: string;
  /** Markdown for the pull request, after the summary. */
  details: string;
  plan?: string;
  closes?: number;
}

export interface ShipInput extends ShipFlags {
  address: boolean;
  resolve?: boolean;
  /** The user's own branch, which larch never moves, or that of the pull request which they named. */
  source?: { branch: string; commit: string; pull?: number };
  /** In its place: a tree of this run, on a branch that the forge has only where it is `continued`. */
  tree?: Tree;
  continued?: boolean;
  account?: ChangeSummary;
  /** From the skill that made the change: its task, the evidence so far, and the doubts that the user has let pass. */
  task?: string;
  dossier?: Dossier;
  accepted?: Doubt[];
}

/** One branch on its way to the forge. What changes in it comes from journaled steps alone. */
export interface Shipment extends Route {
  input: ShipInput;
  repository: Repository;
  settings: Config["github"];
  tree: Tree;
  /** The branch's name on the forge. */
  branch: string;
  base: string;
  /** Pull requests of this branch up to this number are over, and belong to earlier work. */
  earlier: number;
  /** Its pull request, once there is one. */
  number?: number;
  /** The commit on the forge that the tree accounts for: a push replaces no other. */
  lease: string | null;
  dossier: Dossier;
  /** The doubts in spite of which the user wants it merged. */
  accepted: Doubt[];
  /** The evidence table as the pull request was last given it. */
  shown?: string;
  wantsWholeReview?: boolean;
}

type Start = Pick<Shipment, "base" | "earlier" | "lease" | "number"> & { from: string };

export async function prepareShipment(run: Run, input: ShipInput): Promise<Shipment> {
  const [repository, { github: settings }] = await Promise.all([run.repository(), run.config()]);
  const route = await findRoute(await run.forge(), input);
  const branch = input.source?.branch ?? input.tree?.branch;
  const head = input.source?.commit ?? input.tree?.head;
  if (!branch || !head) throw new Error("ship needs a source, or a tree on a branch.");

  const { from, ...start } = await run.step("start", async (): Promise<Start> => {
    const pulls = await route.target.pulls.from(route.home.slug, branch);
    const isOurs = ({ state, head: { commit } }: Pull): boolean =>
      state === "open" || (state === "merged" && commit === head);
    const named = input.source?.pull;
    const candidates = pulls.filter((pull) => isOurs(pull) && pull.number === (named ?? pull.number));
    const current = candidates.find((pull) => pull.base.branch === input.base) ?? candidates[0];
    const base = current?.base.branch ?? input.base ?? (await route.target.info()).defaultBranch;
    if (input.base && input.base !== base) {
      const cause = `The pull request of ${branch} goes into ${base}, not ${input.base}.`;
      throw refusal("OTHER_BASE", cause, "Change its base, or drop --base.");
    }
    if (branch === base && route.home === route.target) {
      throw refusal("ON_BASE_BRANCH", `${branch} is the base branch itself.`, "Run `git switch -c NAME` first.");
    }
    if ((input.address || named) && current?.state !== "open") {
      throw refusal("NO_PULL_REQUEST", `${branch} has no open pull request.`, "Run `larch ship` first.");
    }
    if (!current && (await isAncestor(repository, head, await fetchBase({ ...route, base })))) {
      throw refusal("NOTHING_TO_SHIP", `${branch} has no commit that ${base} lacks.`, "Commit your work first.");
    }
    const earlier = current ? current.number - 1 : (pulls[0]?.number ?? 0);
    const tip = (input.source || input.continued) && (await route.home.remote.fetch(`refs/heads/${branch}`));
    const place = { base, earlier, number: current?.number };
    if (tip && named) return { ...place, from: tip, lease: tip };
    return { ...place, ...(tip ? await meet(repository, branch, head, tip) : { from: head, lease: null }) };
  });

  const tree = input.tree ?? (await run.worktree(`larch/ship-${run.id}`, { from }));
  // After an upgrade the tree has the commits of earlier rounds, and the run has pushed some of them.
  const { lease, isBehind } = await run.step("remote", async () => {
    const hasHeld = (commit: string): Promise<boolean> => everHeld(repository, `refs/heads/${tree.branch}`, commit);
    const tip = await route.home.remote.fetch(`refs/heads/${branch}`);
    const isOwn = tip && (await hasHeld(tip)) && (input.source || !(await isAncestor(repository, tip, tree.base)));
    return { lease: isOwn ? tip : start.lease, isBehind: from !== head && !(await hasHeld(from)) };
  });
  if (input.tree && isBehind) await run.reset("catch-up", tree, { head: from, checkpoint: from });
  const dossier = input.source
    ? await run.step("inherit", () => inherit(run, branch, tree.head))
    : structuredClone(input.dossier ?? emptyDossier());
  dossier.awaitsCi = true;
  const accepted = [...(input.accepted ?? [])];
  return { ...route, ...start, lease, input, repository, settings, tree, branch, dossier, accepted };
}

/** The tip of the tree's branch, where the user has committed to it, as while the run was parked. */
export async function addedByUser({ repository, tree }: Shipment): Promise<string | undefined> {
  const tip = await repository.resolve(`refs/heads/${tree.branch}`);
  return tip && tip !== tree.head && (await isAncestor(repository, tree.head, tip)) ? tip : undefined;
}

/** What the branch is for, in words for a repairer. */
export function goalOf({ input: { account }, branch }: Shipment): string {
  return account ? `${account.title}\n\n${account.summary}` : `The work on the branch ${branch}: see \`git log\`.`;
}

/** Where the user's branch is on the forge already: what to start from, and which commit there a push may replace. */
async function meet(
  repository: Repository,
  branch: string,
  head: string,
  tip: string,
): Promise<Pick<Start, "from" | "lease">> {
  // The user had these commits, and has added to them or rewritten them.
  if (await everHeld(repository, `refs/heads/${branch}`, tip)) return { from: head, lease: tip };
  // All of the user's commits were pushed before, and the forge has moved on.
  if (await everHeld(repository, `refs/remotes/origin/${branch}`, head)) return { from: tip, lease: tip };
  return { from: head, lease: await mergeBase(repository, head, tip) };
}
