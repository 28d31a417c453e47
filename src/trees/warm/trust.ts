import type { Repository } from "../../git/types.ts";

/**
 * The latest commit of the base branch that this one holds: the remote's branch, where there is a remote. Only such a
 * commit may fill the cache, since anything else may be an agent's or a pull request's.
 */
export async function trustedCommit(repository: Repository, commit: string): Promise<string | undefined> {
  const settings = await repository.settings();
  const remotes = [...settings.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  // Among several others, any may be a contributor's fork.
  const remote = ["origin", "upstream"].find((name) => remotes.includes(name)) ?? (remotes.length === 1 && remotes[0]);
  if (remotes.length > 0 && !remote) return undefined;
  const names = ["main", "master", settings.get("init.defaultbranch") ?? "main", "trunk", "develop"];
  const refs = remote
    ? ["HEAD", ...names].map((name) => `refs/remotes/${remote}/${name}`)
    : names.map((name) => `refs/heads/${name}`);
  const found = (await repository.git(["for-each-ref", "--format=%(refname)", ...refs])).split("\n");
  const branch = refs.find((ref) => found.includes(ref));
  if (!branch) return undefined;
  const { status, stdout } = await repository.tryGit(["merge-base", commit, branch]);
  return status === 0 ? stdout.trim() : undefined;
}
