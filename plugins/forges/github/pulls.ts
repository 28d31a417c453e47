import { lazy, sameSlug } from "larch/internal";
import { type CodeHost, ifOffered, type Pull, type Readiness, type RepositoryInfo } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { merge } from "./merge.ts";
import { IN_QUEUE } from "./queries.ts";
import { Author, Prose, Sha } from "./replies.ts";

type Pulls = Omit<CodeHost, "access" | "comments" | "git" | "info" | "rules" | "checks" | "reviews">;

const READINESS: Record<string, Readiness> = {
  clean: "ready",
  has_hooks: "ready",
  unstable: "unstable",
  behind: "behind",
  dirty: "conflicts",
  blocked: "blocked",
  draft: "blocked",
};

const End = v.object({ ref: v.string(), sha: Sha, repo: v.nullish(v.object({ full_name: v.optional(v.string()) })) });

const PullReply = v.pipe(
  v.object({
    number: v.number(),
    node_id: Prose,
    html_url: v.string(),
    title: v.string(),
    body: Prose,
    state: v.picklist(["open", "closed"]),
    draft: v.nullish(v.boolean(), false),
    merged: v.nullish(v.boolean()),
    merged_at: v.nullish(v.string()),
    merge_commit_sha: v.nullish(v.string()),
    user: Author,
    updated_at: Prose,
    mergeable_state: v.nullish(v.string(), "unknown"),
    head: End,
    base: End,
  }),
  v.transform((reply): Pull => {
    const isMerged = reply.merged ?? Boolean(reply.merged_at);
    return {
      number: reply.number,
      nodeId: reply.node_id,
      url: reply.html_url,
      title: reply.title,
      body: reply.body,
      state: isMerged ? "merged" : reply.state,
      draft: reply.draft,
      head: { branch: reply.head.ref, commit: reply.head.sha, slug: reply.head.repo?.full_name },
      base: { branch: reply.base.ref, commit: reply.base.sha },
      author: reply.user,
      updatedAt: reply.updated_at,
      readiness: READINESS[reply.mergeable_state] ?? "unknown",
      mergeState: reply.mergeable_state,
      mergeCommit: (isMerged && reply.merge_commit_sha) || undefined,
    };
  }),
);

const FileReply = v.pipe(
  v.object({ filename: v.string(), patch: v.optional(v.string()) }),
  v.transform(({ filename, patch }) => ({ path: filename, patch })),
);

const QUEUE_EVENTS: Record<string, "added" | "removed"> = {
  added_to_merge_queue: "added",
  removed_from_merge_queue: "removed",
};

const InQueue = v.object({ repository: v.object({ pullRequest: v.object({ isInMergeQueue: v.boolean() }) }) });

export function createPulls(client: Client, infoOf: (slug: string) => Promise<RepositoryInfo>): Pulls {
  const infos = new Map<string, () => Promise<RepositoryInfo>>();
  // A remote's URL goes on working after its repository has moved to another owner, and the old name here does not.
  async function label(slug: string, branch: string): Promise<string> {
    const read = () => infoOf(slug);
    return `${(await infos.getOrInsert(slug, lazy(read))()).slug.split("/")[0]}:${branch}`;
  }

  return {
    pull: (number) => client.ask("GET /pulls/{number}", { number }, PullReply),
    pullsFrom: async (slug, branch) =>
      client.list("GET /pulls", { state: "all", head: await label(slug, branch) }, PullReply),
    pullsInto: (base) => client.list("GET /pulls", { state: "open", base }, PullReply),
    pullsSince: (time) =>
      client.list("GET /pulls", { state: "all", sort: "updated", direction: "desc" }, PullReply, {
        isEnough: (pulls) => Date.parse(pulls.at(-1)?.updatedAt ?? "") < time.getTime() - 1000,
      }),
    async createPull({ headSlug, branch, ...fields }) {
      const head = sameSlug(headSlug, client.slug) ? branch : await label(headSlug, branch);
      return client.ask("POST /pulls", { head, ...fields }, PullReply);
    },
    editPull: ({ number }, changes) => client.ask("PATCH /pulls/{number}", { number, ...changes }, PullReply),
    pullRef: (number) => `refs/pull/${number}/head`,
    files: (number) => client.list("GET /pulls/{number}/files", { number }, FileReply),
    merge: (pull, request) => merge(client, pull, request),
    queue: {
      async events(number) {
        const request = client.list("GET /issues/{number}/timeline", { number }, v.object({ event: Prose }));
        return ((await ifOffered(request)) ?? []).flatMap(({ event }) => QUEUE_EVENTS[event] ?? []);
      },
      holds: async (number) =>
        (await ifOffered(client.graphql(IN_QUEUE, { number }, InQueue)))?.repository.pullRequest.isInMergeQueue,
    },
  };
}
