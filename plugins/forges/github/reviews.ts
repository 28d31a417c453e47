import { LACKING } from "larch/internal";
import { type CodeHost, isForgeFault, type ReviewVerdict, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { type People, toComment } from "./people.ts";
import { RESOLVE, THREADS } from "./queries.ts";
import { CommentReply, connectionOf, Prose, readNodes } from "./replies.ts";

const VERDICTS: Record<string, ReviewVerdict> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes_requested",
  DISMISSED: "dismissed",
};

const Review = v.object({ ...CommentReply.entries, state: Prose, submitted_at: Prose });

const ReviewComment = v.object({
  ...CommentReply.entries,
  in_reply_to_id: v.nullish(v.number()),
  commit_id: Prose,
  path: Prose,
  line: v.nullish(v.number()),
  diff_hunk: Prose,
});

const Thread = v.pipe(
  v.object({
    id: Prose,
    isResolved: v.boolean(),
    comments: v.object({ nodes: v.array(v.object({ fullDatabaseId: v.unknown() })) }),
  }),
  v.transform(({ id, isResolved, comments }) => {
    return { nodeId: id, isResolved, first: Number(comments.nodes[0]?.fullDatabaseId) };
  }),
);
const Threads = v.pipe(
  v.object({ repository: v.object({ pullRequest: v.object({ reviewThreads: connectionOf(Thread) }) }) }),
  v.transform(({ repository }) => repository.pullRequest.reviewThreads),
);
const Resolved = v.object({ resolveReviewThread: v.object({ thread: v.object({ isResolved: v.boolean() }) }) });

export function createReviews(client: Client, people: People): CodeHost["reviews"] {
  const listComments = (number: number) => client.list("GET /pulls/{number}/comments", { number }, ReviewComment);

  return {
    async list(number) {
      const reviews = await client.list("GET /pulls/{number}/reviews", { number }, Review);
      return reviews
        .filter(({ state }) => state !== "PENDING")
        .map((review) => ({
          ...toComment({ ...review, created_at: review.submitted_at, updated_at: review.submitted_at }, people),
          verdict: VERDICTS[review.state] ?? "commented",
        }));
    },
    comments: async (number) =>
      (await listComments(number)).map((reply) => ({
        ...toComment(reply, people),
        thread: reply.in_reply_to_id ?? reply.id,
        path: reply.path,
        line: reply.line ?? undefined,
        hunk: reply.diff_hunk,
      })),
    resolved: async (number) =>
      (await readNodes(client, THREADS, number, Threads))?.flatMap(({ isResolved, first }) =>
        isResolved ? first : [],
      ),
    create(number, { commit, body, comments }) {
      const sided = comments.map((comment) => ({ ...comment, side: "RIGHT" }));
      const review = { number, commit_id: commit, event: "COMMENT", body, comments: sided };
      return client.send("POST /pulls/{number}/reviews", review);
    },
    async reply(number, { thread }, body) {
      const request = client.send("POST /pulls/{number}/comments/{thread}/replies", { number, thread, body });
      const posted = request.then(() => true);
      if (await unlessStatus(LACKING, posted)) return;
      // The thread was deleted, or the server has only the older call.
      const first = (await listComments(number)).find(({ id }) => id === thread);
      if (!first) return;
      const { commit_id, path } = first;
      await client.send("POST /pulls/{number}/comments", { number, body, commit_id, path, in_reply_to: thread });
    },
    async resolve(number, id) {
      const thread = (await readNodes(client, THREADS, number, Threads))?.find(({ first }) => first === id);
      if (!thread || thread.isResolved) return Boolean(thread);
      try {
        const answer = await client.graphql(RESOLVE, { thread: thread.nodeId }, Resolved);
        return answer?.resolveReviewThread.thread.isResolved ?? false;
      } catch (error) {
        if (isForgeFault(error, "rejected", "forbidden")) return false;
        throw error;
      }
    },
  };
}
