import { enqueue, headOf } from "./merging.ts";
import { ACCOUNT, type Repository } from "./state.ts";

const onePage = (nodes) => ({ pageInfo: { hasNextPage: false, endCursor: null }, nodes });

/** What larch asks of GraphQL. test/forge/github.test.ts checks the queries themselves. */
export function answerGraphql(repo: Repository, { query, variables }) {
  if (query.includes("viewer")) return { data: { viewer: { login: ACCOUNT } } };
  if (query.includes("userContentEdits")) {
    const userContentEdits = onePage(repo.issue(variables.number).edits.toReversed());
    return { data: { repository: { issue: { userContentEdits } } } };
  }
  if (query.includes("editor")) {
    const login = repo.issue(variables.number).editor;
    return { data: { repository: { issue: { editor: login ? { login } : null } } } };
  }
  if (query.includes("isInMergeQueue")) {
    const isInMergeQueue = Boolean(repo.issue(variables.number).pull.queued);
    return { data: { repository: { pullRequest: { isInMergeQueue } } } };
  }
  if (query.includes("enqueuePullRequest")) {
    const issue = repo.issue(variables.pull.slice("PR_".length));
    if (variables.head !== headOf(repo, issue)) return { data: null, errors: [{ message: "The head has moved." }] };
    enqueue(issue);
    return { data: { enqueuePullRequest: { mergeQueueEntry: { id: "MQE_1" } } } };
  }
  if (query.includes("resolveReviewThread")) {
    repo.reviewComments.find(({ id }) => `PRRT_${id}` === variables.thread).resolved = true;
    return { data: { resolveReviewThread: { thread: { isResolved: true } } } };
  }
  const threads = repo.reviewComments
    .filter((comment) => comment.pull === variables.number && !comment.in_reply_to_id)
    .map(({ id, resolved = false }) => ({
      id: `PRRT_${id}`,
      isResolved: resolved,
      comments: { nodes: [{ fullDatabaseId: String(id) }] },
    }));
  return { data: { repository: { pullRequest: { reviewThreads: onePage(threads) } } } };
}
