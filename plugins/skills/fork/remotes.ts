import { parseRemoteUrl, sameSlug } from "larch/internal";
import { type Repository, type RepositoryInfo, refusal } from "larch/plugin";
import type { Pair } from "./pair.ts";

/** No repository can be at this path, and git shows it to whoever tries to push. */
const NOWHERE = "/dev/null/pushing-upstream-is-disabled-by-larch-fork";

/** Each write leaves a state from which a second try gets to the same end. */
export async function setRemotes(repository: Repository, { fork, upstream }: Pair, isForkHere: boolean): Promise<void> {
  const { git, tryGit } = repository;
  const lines = async (...args: string[]): Promise<string[]> => (await tryGit(args)).stdout.split("\n").filter(Boolean);
  const urlsOf = (name: string, key = "url"): Promise<string[]> =>
    lines("config", "--get-all", `remote.${name}.${key}`);
  const set = (key: string, value: string): Promise<string> => git(["config", "--local", "--replace-all", key, value]);

  const [origin] = await urlsOf("origin");
  const [known] = await urlsOf("upstream");
  if (known && parseRemoteUrl(known) && !names(known, upstream)) {
    const message = `The remote upstream is ${parseRemoteUrl(known)?.slug}, not ${upstream.slug}.`;
    throw refusal("REMOTE_CONFLICT", message, "Rename it with `git remote rename upstream NAME`. Nothing was changed.");
  }
  const upstreamUrl = known ?? ((!isForkHere && origin) || like(origin, upstream));
  const forkUrl = (isForkHere && origin && !names(origin, upstream) && origin) || like(origin, fork);
  const isUpstream = (url: string): boolean => url === upstreamUrl || names(url, upstream);

  if (!known) await git(["remote", "add", "--", "upstream", upstreamUrl]);
  await set("remote.upstream.pushurl", NOWHERE);
  if (!isForkHere || (await urlsOf("origin", "pushurl")).some(isUpstream)) {
    await tryGit(["config", "--local", "--unset-all", "remote.origin.pushurl"]);
  }
  if (origin) await set("remote.origin.url", forkUrl);
  else await git(["remote", "add", "--", "origin", forkUrl]);
  await set("remote.pushDefault", "origin");

  // These match by prefix: without the suffix, one would also catch `widgets-docs`.
  const addresses = [upstreamUrl, upstream.cloneUrl, upstream.sshUrl].filter((url) => url.endsWith(".git"));
  for (const url of new Set(addresses)) {
    await git(["config", "--local", "--replace-all", "--fixed-value", `url.${NOWHERE}.pushInsteadOf`, url, url]);
  }
  const pushesUpstream = async (name: string): Promise<boolean> =>
    (await lines("remote", "get-url", "--push", "--all", "--", name)).some(isUpstream);
  for (const name of await lines("remote")) {
    if (name !== "origin" && (await pushesUpstream(name))) await set(`remote.${name}.pushurl`, NOWHERE);
    if (await pushesUpstream(name)) {
      const message = `A git setting outside this clone still lets ${name} push to ${upstream.slug}.`;
      throw refusal("REMOTE_CONFLICT", message, "Find it with `git config --list --show-origin`, and remove it.");
    }
  }
}

function names(url: string, { slug }: RepositoryInfo): boolean {
  return sameSlug(parseRemoteUrl(url)?.slug, slug);
}

/** Keeps the scheme, the user and any ssh alias of the URL that works today. */
function like(model: string | undefined, target: RepositoryInfo): string {
  const slug = model && parseRemoteUrl(model)?.slug;
  return slug ? `${model.slice(0, model.lastIndexOf(slug))}${target.slug}.git` : target.cloneUrl;
}
