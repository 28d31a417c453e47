import { sameSlug } from "larch/internal";
import { type Forge, type Host, isForgeFault, type RepositoryInfo, refusal } from "larch/plugin";

export interface Pair {
  fork: RepositoryInfo;
  upstream: RepositoryInfo;
}

/** Fills in what the user left out from `home`, the repository of `origin`, and checks that the two belong together. */
export async function findPair(host: Host, home: Forge, named: { fork?: string; upstream?: string }): Promise<Pair> {
  const infoOf = async (text?: string): Promise<RepositoryInfo | undefined> =>
    text === undefined ? undefined : home.at((await host.forge(text)).slug).info();
  const here = await home.info();
  let upstream = await infoOf(named.upstream);
  let fork = await infoOf(named.fork);
  const isForkHere = upstream ? !sameSlug(upstream.slug, here.slug) : here.parent && here.canPush !== false;
  fork ??= isForkHere ? here : await ownFork(home, here);
  upstream ??= sameSlug(fork.slug, here.slug) && here.parent ? await home.at(here.parent).info() : here;

  if (!sameSlug(fork.parent, upstream.slug)) {
    const message = fork.parent
      ? `${fork.slug} is a fork of ${fork.parent}, not of ${upstream.slug}.`
      : `${fork.slug} is not a fork.`;
    throw refusal("NOT_A_FORK", message, "Check --fork and --upstream. Nothing was changed.");
  }
  if (![fork.slug, upstream.slug].includes(here.slug)) {
    const message = `This is a clone of ${here.slug}, which is neither the fork nor its upstream.`;
    throw refusal("OTHER_REPOSITORY", message, `Run it in a clone of ${upstream.slug} or ${fork.slug}.`);
  }
  return { fork, upstream };
}

async function ownFork(home: Forge, upstream: RepositoryInfo): Promise<RepositoryInfo> {
  const hint = `Fork it at ${upstream.url}/fork, or name your fork with --fork OWNER/NAME.`;
  const account = await home.account();
  if (!account) throw refusal("NO_FORK", "The token belongs to no user, so larch cannot guess the fork.", hint);
  const slug = `${account}/${upstream.slug.split("/")[1]}`;
  try {
    return await home.at(slug).info();
  } catch (error) {
    if (!isForgeFault(error, "not_found")) throw error;
    throw refusal("NO_FORK", `There is no fork ${slug}.`, hint);
  }
}
