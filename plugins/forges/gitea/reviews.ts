import { LACKING } from "larch/internal";
import { type CodeHost, type RawReviewComment, type Rest, type ReviewVerdict, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import { CommentReply, listOf, type Place, Prose, toComment } from "./replies.ts";

const VERDICTS: Record<string, ReviewVerdict> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes_requested",
  COMMENT: "commented",
};

const Flag = v.nullish(v.boolean(), false);
const Line = v.nullish(v.number(), 0);

const Review = v.object({
  ...CommentReply.entries,
  state: v.string(),
  submitted_at: Prose,
  official: Flag,
  dismissed: Flag,
  comments_count: v.number(),
});

const ReviewComment = v.object({
  ...CommentReply.entries,
  resolver: v.nullish(v.looseObject({})),
  path: v.string(),
  diff_hunk: Prose,
  /** A line on the new side of the diff, or else on the old. */
  position: Line,
  original_position: Line,
});

type ReviewComment = v.InferOutput<typeof ReviewComment>;

interface Thread {
  isResolved: boolean;
  comments: [ReviewComment, ...ReviewComment[]];
}

/** The approvals that count for the branch's rule. Whether a stale one does, only the merge will tell. */
export async function countApprovals(repo: Rest, number: number): Promise<number> {
  const reviews = await listReviews(repo, number);
  return reviews.filter(({ state, official, dismissed }) => state === "APPROVED" && official && !dismissed).length;
}

export function createReviews({ context, api, repo }: Place): CodeHost["reviews"] {
  const commentsOf = async (number: number, id: number): Promise<ReviewComment[]> =>
    repo.ask("GET /pulls/{number}/reviews/{id}/comments", { number, id }, listOf(ReviewComment));

  /** Gitea has no threads. It resolves what one review says on one line, and shows all that is open there together. */
  async function readThreads(number: number): Promise<Thread[]> {
    const threads = new Map<string, Thread>();
    for (const { id, state, comments_count } of await listReviews(repo, number)) {
      if (state === "PENDING" || comments_count === 0) continue;
      const comments = (await commentsOf(number, id)).sort((a, b) => a.id - b.id);
      const byLine = Map.groupBy(comments, (one) => `${one.position} ${one.original_position} ${one.path}`);
      for (const [line, [first, ...rest]] of byLine) {
        if (!first) continue;
        const isResolved = Boolean(first.resolver);
        const thread = threads.get(line);
        if (thread && !isResolved) thread.comments.push(first, ...rest);
        else threads.set(isResolved ? `${first.id}` : line, { isResolved, comments: [first, ...rest] });
      }
    }
    return [...threads.values()];
  }

  /** A new review takes in, and so publishes, the one that the same account has begun and not submitted. */
  async function clearPending(number: number): Promise<void> {
    const pending = (await listReviews(repo, number)).filter(({ state }) => state === "PENDING");
    if (pending.length === 0) return;
    // An administrator of the server sees everyone's.
    const { login } = await api.ask("GET /user", {}, v.object({ login: v.string() }));
    for (const { id } of pending.filter(({ user }) => user === login)) {
      if ((await commentsOf(number, id)).some(({ body }) => !body.startsWith("<!-- larch:"))) {
        const cause = `${login} has begun a review of #${number}, which larch's comment would publish.`;
        throw context.fail("rejected", cause, "Submit or delete that review first.");
      }
      // A request of larch's broke off.
      await repo.send("DELETE /pulls/{number}/reviews/{id}", { number, id });
    }
  }

  async function submit(number: number, review: object): Promise<void> {
    await clearPending(number);
    await repo.send("POST /pulls/{number}/reviews", { number, event: "COMMENT", ...review });
  }

  return {
    list: async (number) =>
      (await listReviews(repo, number)).flatMap((review) => {
        const verdict = VERDICTS[review.state];
        const comment = toComment({ ...review, created_at: review.submitted_at, updated_at: review.submitted_at });
        return verdict ? { ...comment, verdict: review.dismissed ? "dismissed" : verdict } : [];
      }),
    comments: async (number) =>
      (await readThreads(number)).flatMap(({ comments }) =>
        comments.map((one) => toReviewComment(one, comments[0].id)),
      ),
    resolved: async (number) =>
      (await readThreads(number)).flatMap(({ isResolved, comments }) => (isResolved ? comments[0].id : [])),
    create: (number, { commit, body, comments }) =>
      submit(number, {
        commit_id: commit,
        body,
        comments: comments.map(({ path, line, body }) => ({ path, new_position: line, body })),
      }),
    // The API has no call for a reply. A review's comment on the same line joins the conversation there.
    async reply(number, { thread }, body) {
      const first = (await readThreads(number)).find(({ comments }) => comments[0].id === thread)?.comments[0];
      if (!first) return;
      const place = { path: first.path, new_position: first.position, old_position: first.original_position };
      await submit(number, { comments: [{ ...place, body }] });
    },
    async resolve(number, id) {
      const thread = (await readThreads(number)).find(({ comments }) => comments[0].id === id);
      if (!thread || thread.isResolved) return Boolean(thread);
      // Gitea has this call from 1.26 on.
      const request = repo.send("POST /pulls/comments/{id}/resolve", { id }).then(() => true);
      return (await unlessStatus([403, ...LACKING], request)) ?? false;
    },
  };
}

function listReviews(repo: Rest, number: number): Promise<v.InferOutput<typeof Review>[]> {
  return repo.list("GET /pulls/{number}/reviews", { number }, listOf(Review));
}

function toReviewComment(reply: ReviewComment, thread: number): RawReviewComment {
  return { ...toComment(reply), thread, path: reply.path, line: reply.position || undefined, hunk: reply.diff_hunk };
}
