import { changeIssue, checkSizes, showComment } from "./issues.ts";
import { advanceQueue, headOf, mergeState } from "./merging.ts";
import { ACCOUNT, HttpError, must, type Repository, type Routes } from "./state.ts";

function showPull(repo: Repository, issue, url: string) {
  const { pull } = issue;
  return {
    id: issue.id,
    node_id: `PR_${issue.number}`,
    number: issue.number,
    html_url: `${url}/${repo.slug}/pull/${issue.number}`,
    title: issue.title,
    body: issue.body || null,
    state: issue.state,
    draft: pull.draft,
    updated_at: issue.updated_at,
    user: { login: issue.author },
    merged_at: pull.merged ? issue.updated_at : null,
    merge_commit_sha: pull.merged ?? null,
    head: { ref: pull.branch, sha: headOf(repo, issue), repo: { full_name: pull.source.slug } },
    base: { ref: pull.base, sha: pull.baseSha, repo: { full_name: repo.slug } },
  };
}

function showWholePull(repo: Repository, issue, url: string) {
  const state = mergeState(repo, issue);
  const mergeable = state === "unknown" ? null : state !== "dirty";
  return { ...showPull(repo, issue, url), merged: Boolean(issue.pull.merged), mergeable, mergeable_state: state };
}

export function addPull(repo: Repository, { branch, base = "main", source = repo, draft = false, ...fields }) {
  const issue = repo.addIssue({
    ...fields,
    pull: { branch, base, baseSha: repo.tip(base), source, draft, events: [] },
  });
  headOf(repo, issue);
  return issue;
}

function filesOf(repo: Repository, issue) {
  const parts = repo.git("diff", `${issue.pull.base}...${headOf(repo, issue)}`).split(/^diff --git a\/.* b\//m);
  return parts.slice(1).map((part) => ({ filename: part.split("\n")[0], patch: /^@@.*/ms.exec(part)?.[0] }));
}

function isOnDiff(files, { path, line }) {
  let at = 0;
  for (const text of files
    .find(({ filename }) => filename === path)
    ?.patch?.trimEnd()
    .split("\n") ?? []) {
    if (text.startsWith("@@")) at = Number(/\+(\d+)/.exec(text)[1]);
    else if (/^[ +]/.test(text) && at++ === line) return true;
  }
  return false;
}

function showReview(review) {
  const state = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED" }[review.event] ?? "COMMENTED";
  return { ...showComment(review), state, submitted_at: review.at };
}

function showReviewComment(comment) {
  const { path, line, in_reply_to_id } = comment;
  return { ...showComment(comment), path, line, in_reply_to_id, diff_hunk: "@@ -1 +1 @@" };
}

function answer(repo: Repository, thread, { body }) {
  const { id, pull, path, line } = must(repo.reviewComments.find(({ id }) => id === Number(thread)));
  return showReviewComment(repo.addReviewComment({ pull, path, line, in_reply_to_id: id, author: ACCOUNT, body }));
}

const pullOf = (repo: Repository, number: string) => must(repo.issue(number).pull && repo.issue(number));

export const pullRoutes: Routes = {
  "GET /pulls": ({ repo, query, page, url }) => {
    const { state = "open", head, base, sort } = query;
    const found = repo
      .pulls()
      .filter((issue) => state === "all" || issue.state === state)
      .filter(({ pull }) => !base || pull.base === base)
      .filter(({ pull }) => !head || head === `${pull.source.slug.split("/")[0]}:${pull.branch}`);
    if (sort === "updated") found.sort((a, b) => a.updated_at.localeCompare(b.updated_at));
    return [200, page(found.reverse()).map((issue) => showPull(repo, issue, url))];
  },
  "POST /pulls": ({ repo, repositories, body, url }) => {
    checkSizes(body);
    const [branch, owner] = body.head.split(":").reverse();
    const source = owner ? [...repositories.values()].find(({ slug }) => slug.startsWith(`${owner}/`)) : repo;
    if (!source?.tip(branch) || !repo.tip(body.base))
      throw new HttpError(422, "Validation Failed: head or base is invalid");
    if (repo.pulls().some(({ state, pull }) => state === "open" && pull.source === source && pull.branch === branch)) {
      throw new HttpError(422, `A pull request already exists for ${body.head}.`);
    }
    const issue = addPull(repo, { ...body, branch, source, author: ACCOUNT });
    return [201, showWholePull(repo, issue, url)];
  },
  "GET /pulls/{pull_number}": ({ repo, params, url }) => {
    const issue = pullOf(repo, params.pull_number);
    advanceQueue(repo, issue);
    return [200, showWholePull(repo, issue, url)];
  },
  "PATCH /pulls/{pull_number}": ({ repo, params, body, url }) => {
    checkSizes(body);
    const issue = pullOf(repo, params.pull_number);
    changeIssue(issue, body);
    return [200, showWholePull(repo, issue, url)];
  },
  "GET /pulls/{pull_number}/files": ({ repo, params, page }) => [
    200,
    page(filesOf(repo, pullOf(repo, params.pull_number))),
  ],
  "GET /pulls/{pull_number}/reviews": ({ repo, params, page }) => [
    200,
    page(repo.reviews.filter(({ pull }) => pull === Number(params.pull_number))).map(showReview),
  ],
  "POST /pulls/{pull_number}/reviews": ({ repo, params, body }) => {
    const issue = pullOf(repo, params.pull_number);
    const { comments = [] } = body;
    for (const each of [body, ...comments]) checkSizes(each);
    const files = filesOf(repo, issue);
    if (!comments.every((comment) => isOnDiff(files, comment))) throw new HttpError(422, "Line could not be resolved");
    const review = { id: repo.nextId(), pull: issue.number, author: ACCOUNT, at: new Date().toISOString(), ...body };
    repo.reviews.push(review);
    for (const comment of comments) repo.addReviewComment({ pull: issue.number, author: ACCOUNT, ...comment });
    return [200, showComment(review)];
  },
  "GET /pulls/{pull_number}/comments": ({ repo, params, page }) => [
    200,
    page(repo.reviewComments.filter(({ pull }) => pull === Number(params.pull_number))).map(showReviewComment),
  ],
  "POST /pulls/{pull_number}/comments/{comment_id}/replies": ({ repo, params, body }) => [
    201,
    answer(repo, params.comment_id, body),
  ],
  "POST /pulls/{pull_number}/comments": ({ repo, body }) => [201, answer(repo, body.in_reply_to, body)],
};
