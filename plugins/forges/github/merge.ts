import { LACKING, statusOf } from "larch/internal";
import { isForgeFault, type MergeAnswer, messageOf, type Pull, type RawMerge, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { ENQUEUE } from "./queries.ts";

const MAX_POLLS = 120;

const Progress = v.object({
  status: v.picklist(["pending", "merged", "enqueued", "failed"]),
  details: v.optional(v.object({ uuid: v.optional(v.string()), message: v.optional(v.string()) }), {}),
});

const Enqueued = v.object({ enqueuePullRequest: v.looseObject({}) });

/**
 * A protected branch goes through the asynchronous call, where GitHub itself keeps to the rules and the queue. The
 * plain call lets an administrator past both without a word, so it is made only where the rules are known to be met.
 */
export async function merge(client: Client, pull: Pull, request: RawMerge): Promise<MergeAnswer> {
  const { rules, bypass } = request;
  try {
    const answer = rules.protected ? await unlessStatus(LACKING, mergeInBackground(client, pull, request)) : undefined;
    if (answer) return answer;
    if (rules.mergeQueue && !bypass) return await enqueue(client, pull, request);
    if (rules.protected && !bypass && pull.readiness !== "ready" && pull.readiness !== "unstable") {
      return { status: "refused", reason: "GitHub does not say that the rules are met.", readiness: "blocked" };
    }
    return await mergeNow(client, pull, request);
  } catch (error) {
    if (statusOf(error) === 409) return { status: "moved" };
    if (isForgeFault(error, "rejected")) return { status: "refused", reason: messageOf(error) };
    throw error;
  }
}

async function mergeNow(client: Client, pull: Pull, request: RawMerge): Promise<MergeAnswer> {
  const fields = { number: pull.number, sha: request.commit, ...commitFields(request) };
  const Reply = v.object({ merged: v.boolean(), message: v.optional(v.string(), "") });
  try {
    const { merged, message } = await client.ask("PUT /pulls/{number}/merge", fields, Reply);
    return merged ? { status: "merged" } : { status: "refused", reason: message };
  } catch (error) {
    if (statusOf(error) === 405 && /merge queue/i.test(String(error))) return enqueue(client, pull, request);
    throw error;
  }
}

async function mergeInBackground(client: Client, { number }: Pull, request: RawMerge): Promise<MergeAnswer> {
  const { commit: sha, rules, bypass } = request;
  const how = bypass
    ? { merge_action: "direct_merge", bypass_rules: true, ...commitFields(request) }
    : !rules.mergeQueue && commitFields(request);
  let progress = await client.ask("PUT /pulls/{number}/merge-async", { number, sha, ...how }, Progress);
  const { uuid } = progress.details;
  for (let polls = 0; progress.status === "pending" && polls < MAX_POLLS; polls++) {
    await client.pause();
    progress = await client.ask("GET /pulls/{number}/merge-async/{uuid}", { number, uuid }, Progress);
  }
  if (progress.status === "merged") return { status: "merged" };
  if (progress.status === "enqueued") return { status: "queued" };
  return { status: "refused", reason: progress.details.message ?? "GitHub has not finished the merge." };
}

async function enqueue(client: Client, pull: Pull, { commit }: RawMerge): Promise<MergeAnswer> {
  await client.graphql(ENQUEUE, { pull: pull.nodeId, head: commit }, Enqueued);
  return { status: "queued" };
}

function commitFields({ method, title, message }: RawMerge): object {
  if (method === "rebase") return { merge_method: method };
  return { merge_method: method, commit_title: title, commit_message: message };
}
