import type { Env } from "../base/dirs.ts";
import { LarchError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import type { Config } from "../config/schema.ts";
import type { Repository } from "../git/types.ts";
import { createChecks } from "./checks.ts";
import { createClient } from "./client.ts";
import { createComments } from "./comments.ts";
import { createIssues } from "./issues.ts";
import { createPulls } from "./pulls.ts";
import { sameSlug } from "./references.ts";
import { createRemote } from "./remote.ts";
import { readInfo, readRules } from "./repository.ts";
import { createReviews } from "./reviews.ts";
import { findHome, findServer, parseLocation } from "./server.ts";
import { createIdentity, createTrust } from "./trust.ts";
import type { Forge } from "./types.ts";

export interface ForgeOptions {
  repository?: Repository;
  env: Env;
  config: Config;
  signal: AbortSignal;
  /** `owner/name` or `host/owner/name`. By default GH_REPO, else the repository of `origin`. */
  slug?: string;
  /** Told when a rate limit makes a request wait. */
  warn?(text: string): void;
  /** Runs just before each request that may write, and each use of git's remote. It throws to prevent that. */
  beforeWrite?(): Promise<void>;
}

/** Makes no request. Throws where there is no repository or no token. */
export async function openForge(options: ForgeOptions): Promise<Forge> {
  const { repository, env, config, signal, beforeWrite, warn = () => {} } = options;
  const home = await findHome(repository, env);
  const target = options.slug ? parseLocation(options.slug) : home;
  if (!target) {
    const hint = "Add a remote named origin, or set GH_REPO=OWNER/NAME.";
    throw new LarchError("NO_GITHUB_REPOSITORY", "This folder belongs to no repository on GitHub.", hint);
  }
  const server = await findServer(target.host ?? home?.host, env);
  const root = createClient({ server, settings: config.github, signal, warn, beforeWrite }, target.slug);
  const account = createIdentity(root);

  const forges = new Map<string, Forge>();
  const at = (slug: string): Forge => {
    const forge = forges.get(slug) ?? assemble(slug);
    forges.set(slug, forge);
    return forge;
  };

  function assemble(slug: string): Forge {
    const client = root.at(parseLocation(slug).slug);
    const info = lazy(() => readInfo(client));
    const trust = createTrust(client, account);
    const comments = createComments(client, trust);
    const pulls = createPulls(client, at);
    return {
      slug,
      at,
      info,
      rules: async (branch) => readRules(client, await info(), branch),
      account: account.login,
      trusts: trust.trusts,
      issues: createIssues(client, trust, { at, comments }),
      comments,
      pulls,
      checks: createChecks(client),
      reviews: createReviews(client, pulls, trust),
      remote: createRemote({ repository, env, server, client, info, beforeWrite, isHome: sameSlug(slug, home?.slug) }),
    };
  }
  return at(target.slug);
}
