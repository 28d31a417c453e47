import { configError, LarchError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import type { Repository } from "../git/types.ts";
import type { CodeHost, Tracker } from "./adapter-parts.ts";
import { createChecks } from "./checks.ts";
import { createComments } from "./comments.ts";
import { type Connection, type ConnectOptions, connect } from "./connection.ts";
import { createIssues } from "./issues.ts";
import { findHome, parseLocation, type Site, siteOf } from "./location.ts";
import { createPulls } from "./pulls.ts";
import { isSlug, sameSlug } from "./references.ts";
import { createRemote } from "./remote.ts";
import { createReviews } from "./reviews.ts";
import { createPeople } from "./trust.ts";
import type { Capability, Forge } from "./types.ts";

export interface ForgeOptions extends ConnectOptions {
  repository?: Repository;
  /** `owner/name` or `host/owner/name`. By default GH_REPO, else the repository of `origin`. */
  slug?: string;
}

/** Makes no request. Throws where there is no repository or no token. */
export async function openForge(options: ForgeOptions): Promise<Forge> {
  const { repository, env, beforeWrite } = options;
  const home = await findHome(repository, options);
  const target = options.slug ? parseLocation(options.slug, options) : home;
  if (!target) {
    const hint = "Add a remote named origin, or set GH_REPO=OWNER/NAME.";
    throw new LarchError(
      "NO_GITHUB_REPOSITORY",
      "This folder belongs to no repository on GitHub or another forge.",
      hint,
    );
  }
  const site = target.site ?? home?.site ?? siteOf(env.GH_HOST || "github.com", options);
  const hosting = await connect(site, options);
  const tracking = await connectTracker(site, hosting, options);

  const forges = new Map<string, Forge>();
  const at = (slug: string): Forge => {
    const forge = forges.get(slug) ?? assemble(slug);
    forges.set(slug, forge);
    return forge;
  };

  function assemble(slug: string): Forge {
    const path = isSlug(slug, { nested: Boolean(site.entry) })
      ? slug.replace(/\.git$/, "")
      : parseLocation(slug, options).slug;
    const host = hosting.guard(hosting.server.codeHost?.(path) ?? lacks(site, hosting, "code host"));
    const tracker = tracking.guard(tracking.server.tracker?.(path) ?? lacks(site, tracking, "tracker"));
    const info = lazy(() => host.info());
    const people = createPeople(tracking, tracker);
    const comments = createComments(tracking, tracker, people);
    const coders = hosting === tracking ? people : createPeople(hosting, host);
    const issues = createIssues(tracking, tracker, { slug: path, at, comments, people });
    const isHome = sameSlug(slug, home?.slug);
    const remote = createRemote({
      repository,
      env,
      slug: path,
      login: host.git,
      info,
      isHome,
      beforeWrite,
      ...hosting,
    });
    const pulls = createPulls(hosting, host, {
      remote,
      people: coders,
      foreignIssues: hosting === tracking ? undefined : issues,
    });
    const capabilities = capabilitiesOf(tracker, host);
    return {
      type: hosting.type,
      title: hosting.title,
      hosts: [site.host, site.entry?.tracker ?? []].flat(),
      can: (capability) => Boolean(capabilities[capability]),
      slug,
      at,
      info,
      rules: async (branch) => host.rules(branch, await info()),
      ...people,
      issues,
      comments,
      pulls,
      checks: createChecks(host.checks),
      reviews: createReviews(hosting, host, coders),
      remote,
    };
  }
  return at(target.slug);
}

async function connectTracker(site: Site, hosting: Connection, options: ForgeOptions): Promise<Connection> {
  const host = site.entry?.tracker;
  if (!host || host === site.host) return hosting;
  const other = siteOf(host, options);
  if (other.entry) return connect(other, options);
  const message = `config.toml: forges."${site.host}" has its tracker on ${host}, which has no table.`;
  throw configError(message, `Add [forges."${host}"] with its type.`);
}

function lacks({ host }: Site, { title }: Connection, part: "tracker" | "code host"): never {
  const hint = `Give forges."${host}" a type with a code host. Its \`tracker\` can name another table for the issues.`;
  throw configError(`${title} has no ${part}.`, hint);
}

function capabilitiesOf(tracker: Tracker, host: CodeHost): Record<Capability, unknown> {
  return {
    dependencies: tracker.dependencies,
    label_events: tracker.labelEvents,
    body_edits: tracker.bodyEdits,
    reactions: tracker.comments.react,
    merge_queue: host.queue,
    logs: host.checks.log,
    rerun: host.checks.rerun,
    resolve_threads: host.reviews.resolve,
  };
}
