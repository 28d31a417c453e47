import * as v from "valibot";
import { readBlock, writeBlock } from "./blocks.ts";
import type { Client } from "./client.ts";
import { optional } from "./failures.ts";
import { merge } from "./merge.ts";
import { MAX_GITHUB_BODY, outgoingBody, outgoingTitle } from "./outgoing.ts";
import { sameSlug } from "./references.ts";
import { Prose, Sha } from "./replies.ts";
import type { Forge, Pull, PullRequest, Pulls } from "./types.ts";

const MAX_TEMPLATE = 10_000;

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
    mergeable_state: v.nullish(v.string(), "unknown"),
    user: v.nullish(v.object({ login: v.string() })),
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
      author: reply.user?.login,
      state: isMerged ? "merged" : reply.state,
      draft: reply.draft,
      head: { branch: reply.head.ref, commit: reply.head.sha, slug: reply.head.repo?.full_name },
      base: { branch: reply.base.ref, commit: reply.base.sha },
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

const IN_QUEUE = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { isInMergeQueue } }
}`;
const InQueue = v.object({ repository: v.object({ pullRequest: v.object({ isInMergeQueue: v.boolean() }) }) });

export function createPulls(client: Client, at: Forge["at"]): Pulls {
  // A remote's URL goes on working after its repository has moved to another owner, and the old name here does not.
  const label = async (slug: string, branch: string): Promise<string> =>
    `${(await at(slug).info()).slug.split("/")[0]}:${branch}`;

  const pulls: Pulls = {
    get: (number) => client.ask("GET /pulls/{number}", { number }, PullReply),
    async from(slug, branch) {
      const all = await client.list("GET /pulls", { state: "all", head: await label(slug, branch) }, PullReply);
      return all.filter((pull) => pull.head.branch === branch).sort((a, b) => b.number - a.number);
    },
    async publish(request) {
      const { headSlug, branch, base, draft } = request;
      const head = sameSlug(headSlug, client.slug) ? branch : await label(headSlug, branch);
      const template = request.template ? `\n\n${outgoingBody(request.template, MAX_TEMPLATE)}` : "";
      const first = withSummary(writeBlock("", "summary", "") + template, request);
      const fields = { head, base, draft, title: outgoingTitle(request.title), body: first };
      const pull = await client.once(
        async () => (await pulls.from(headSlug, branch)).find(({ state }) => state === "open"),
        () => client.ask("POST /pulls", fields, PullReply),
      );
      const body = withSummary(pull.body, request);
      return body === pull.body ? pull : client.ask("PATCH /pulls/{number}", { number: pull.number, body }, PullReply);
    },
    files: (number) => client.list("GET /pulls/{number}/files", { number }, FileReply),
    merge: (pull, request) => merge(client, pull, request),
    async queueEvents(number) {
      const events = await optional(
        client.list("GET /issues/{number}/timeline", { number }, v.object({ event: Prose })),
      );
      return (events ?? []).flatMap(({ event }) => QUEUE_EVENTS[event] ?? []);
    },
    async isInQueue(number) {
      const [owner, name] = client.slug.split("/");
      const answer = await optional(client.graphql(IN_QUEUE, { owner, name, number }, InQueue));
      return answer?.repository.pullRequest.isInMergeQueue;
    },
  };
  return pulls;
}

/** What people wrote around larch's block stays. A body whose markers they broke is left alone. */
function withSummary(current: string, { body, closes }: PullRequest): string {
  const block = readBlock(current, "summary");
  const room = MAX_GITHUB_BODY - 500 - (current.length - (block.status === "found" ? block.written.length : 0));
  if (block.status === "malformed" || room < 500) return current;
  // It comes first, where nothing in the text can hide it.
  const closing = closes === undefined ? "" : `Closes #${closes}\n\n`;
  return writeBlock(current, "summary", closing + outgoingBody(body, room));
}
