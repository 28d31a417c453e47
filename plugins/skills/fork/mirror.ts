import { parseRemoteUrl, sameSlug } from "larch/internal";
import { type Repository, refusal } from "larch/plugin";
import type { Network } from "./network.ts";

/** A branch of upstream that the fork lacks, or has at another commit. */
export interface Difference {
  branch: string;
  upstream: string;
  fork: string | null;
}

const HEADS = "refs/heads/";

export async function compare(network: Network): Promise<Difference[]> {
  const [upstream, fork] = await Promise.all([branchesOf(network, "upstream"), branchesOf(network, "origin")]);
  return [...upstream]
    .filter(([branch, commit]) => fork.get(branch) !== commit)
    .map(([branch, commit]) => ({ branch, upstream: commit, fork: fork.get(branch) ?? null }));
}

/** Sets the fork's branches to upstream's, all or none. Gives the local refs' folder that keeps what they were. */
export async function mirror(
  repository: Repository,
  network: Network,
  differences: Difference[],
  checkAgain: () => Promise<unknown>,
): Promise<string> {
  const backup = `refs/larch/fork-backup/${new Date().toISOString().replace(/[-:.]/g, "")}`;
  const overwritten = differences.filter(({ fork }) => fork);
  await fetchRefs(
    network,
    "upstream",
    differences.map(({ branch }) => HEADS + branch),
  );
  await fetchRefs(
    network,
    "origin",
    overwritten.map(({ branch }) => `${HEADS}${branch}:${backup}/${branch}`),
  );

  await checkAgain();
  const [pushUrl, fetchUrl] = await Promise.all(
    [["--push", "--all"], []].map((flags) => repository.git(["remote", "get-url", ...flags, "origin"])),
  );
  if (pushUrl?.trim().includes("\n") || (pushUrl !== fetchUrl && !isSamePlace(pushUrl, fetchUrl))) {
    const hint = "Remove its other push URLs with `git config --unset-all remote.origin.pushurl`.";
    throw refusal("REMOTE_CONFLICT", "origin pushes to another place than the fork.", hint);
  }
  if (!Bun.deepEquals(await compare(network), differences)) {
    const message = "A branch of the fork or of upstream has just moved, so nothing was overwritten.";
    throw refusal("REMOTE_MOVED", message, "Look at what changed, then run it again.");
  }
  const leases = differences.map(({ branch, fork }) => `--force-with-lease=${HEADS}${branch}:${fork ?? ""}`);
  const updates = differences.map(({ branch, upstream }) => `${upstream}:${HEADS}${branch}`);
  await network(["push", "--atomic", "--no-follow-tags", ...leases, "origin", ...updates]);
  return backup;
}

async function fetchRefs(network: Network, remote: string, refspecs: string[]): Promise<void> {
  if (refspecs.length > 0) await network(["fetch", "--no-tags", "--stdin", remote], refspecs.join("\n"));
}

async function branchesOf(network: Network, remote: string): Promise<Map<string, string>> {
  const listing = await network(["ls-remote", "--heads", remote]);
  return new Map(
    [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = "", branch = ""]) => [branch, commit]),
  );
}

function isSamePlace(one = "", other = ""): boolean {
  return sameSlug(parseRemoteUrl(one)?.slug, parseRemoteUrl(other)?.slug);
}
