import { ACCOUNT, HttpError, must, type Routes } from "./state.ts";

export function checkSizes({ title, body }: { title?: string; body?: string }) {
  if (title === "" || [...(title ?? "")].length > 256) throw new HttpError(422, "title is blank or too long");
  if ([...(body ?? "")].length > 65_536) throw new HttpError(422, "body is too long (maximum is 65536 characters)");
}

const showIssue = (url: string) => (issue) => ({
  id: issue.id,
  number: issue.number,
  title: issue.title,
  body: issue.body || null,
  state: issue.state,
  user: { login: issue.author },
  author_association: issue.association ?? "NONE",
  labels: issue.labels.map((name) => ({ name })),
  html_url: `${url}/${issue.slug}/issues/${issue.number}`,
  repository_url: `${url}/repos/${issue.slug}`,
  created_at: issue.created_at,
  updated_at: issue.updated_at,
  closed_at: issue.state === "closed" ? (issue.closed_at ?? issue.updated_at) : null,
  pull_request: issue.pull && {},
});

export const showComment = ({ id, body, author, association = "NONE", updated_at, created_at = updated_at }) => ({
  id,
  body,
  user: { login: author },
  author_association: association,
  created_at,
  updated_at,
});

const everyIssue = (repositories) => [...repositories.values()].flatMap((repository) => repository.issues);

function record(issue, by: string, event: object) {
  issue.updated_at = new Date().toISOString();
  issue.events = [...(issue.events ?? []), { by, created_at: issue.updated_at, ...event }];
}

export function changeLabel(repo, issue, event: "labeled" | "unlabeled", name: string, by = ACCOUNT) {
  if (issue.labels.includes(name) === (event === "labeled")) return;
  issue.labels = event === "labeled" ? [...issue.labels, name] : issue.labels.filter((other) => other !== name);
  repo.labels = [...new Set([...repo.labels, name])];
  record(issue, by, { event, label: { name, color: "ededed" } });
}

export function changeIssue(issue, changes, by = ACCOUNT) {
  if (changes.title && changes.title !== issue.title)
    record(issue, by, { event: "renamed", rename: { from: issue.title, to: changes.title } });
  Object.assign(issue, changes, { updated_at: new Date().toISOString() });
  if (!("body" in changes)) return;
  issue.editor = by;
  issue.edits = [...(issue.edits ?? []), { editedAt: issue.updated_at, editor: { login: by } }];
}

export const issueRoutes: Routes = {
  "GET /issues": ({ repo, query, page, url }) => {
    const { state = "open", since, creator, labels, direction } = query;
    const found = repo.issues.filter(
      (issue) =>
        (state === "all" || issue.state === state) &&
        (!since || new Date(issue.updated_at) >= new Date(since)) &&
        (!creator || issue.author === creator) &&
        (!labels || labels.split(",").every((name) => issue.labels.includes(name))),
    );
    return [200, page(direction === "asc" ? found : found.reverse()).map(showIssue(url))];
  },
  "POST /issues": ({ repo, body, url }) => {
    checkSizes(body);
    const issue = repo.addIssue({ title: body.title, body: body.body, author: ACCOUNT });
    for (const name of body.labels ?? []) changeLabel(repo, issue, "labeled", name);
    return [201, showIssue(url)(issue)];
  },
  "GET /issues/{issue_number}": ({ repo, params, url }) => [200, showIssue(url)(repo.issue(params.issue_number))],
  "PATCH /issues/{issue_number}": ({ repo, params, body, url }) => {
    checkSizes(body);
    const issue = repo.issue(params.issue_number);
    changeIssue(issue, body);
    return [200, showIssue(url)(issue)];
  },
  "GET /labels": ({ repo, page }) => [200, page(repo.labels).map((name) => ({ name }))],
  "POST /issues/{issue_number}/labels": ({ repo, params, body }) => {
    const issue = repo.issue(params.issue_number);
    for (const name of body.labels) changeLabel(repo, issue, "labeled", name);
    return [200, issue.labels.map((name) => ({ name }))];
  },
  "DELETE /issues/{issue_number}/labels/{name}": ({ repo, params }) => {
    const issue = repo.issue(params.issue_number);
    must(issue.labels.includes(params.name));
    changeLabel(repo, issue, "unlabeled", params.name);
    return [200, issue.labels.map((name) => ({ name }))];
  },
  "GET /issues/{issue_number}/comments": ({ repo, params, page }) => [
    200,
    page(repo.commentsOn(repo.issue(params.issue_number).number)).map(showComment),
  ],
  "POST /issues/{issue_number}/comments": ({ repo, params, body }) => {
    checkSizes(body);
    return [201, showComment(repo.addComment(repo.issue(params.issue_number).number, body.body, ACCOUNT))];
  },
  "GET /issues/comments": ({ repo, query, page, url }) => {
    const found = repo.comments.filter(({ updated_at }) => !(new Date(updated_at) < new Date(query.since)));
    const placed = (comment) => ({
      ...showComment(comment),
      html_url: `${url}/${repo.slug}/${repo.issue(comment.issue).pull ? "pull" : "issues"}/${comment.issue}#issuecomment-${comment.id}`,
      issue_url: `${url}/repos/${repo.slug}/issues/${comment.issue}`,
    });
    return [200, page(found).map(placed)];
  },
  "POST /issues/comments/{comment_id}/reactions": ({ repo, params, body }) => {
    const comment = must(repo.comments.find(({ id }) => id === Number(params.comment_id)));
    const isNew = !comment.reactions?.includes(body.content);
    if (isNew) comment.reactions = [...(comment.reactions ?? []), body.content];
    return [isNew ? 201 : 200, { content: body.content }];
  },
  "PATCH /issues/comments/{comment_id}": ({ repo, params, body }) => {
    checkSizes(body);
    const comment = must(repo.comments.find(({ id }) => id === Number(params.comment_id)));
    return [200, showComment(Object.assign(comment, body, { updated_at: new Date().toISOString() }))];
  },
  "DELETE /issues/comments/{comment_id}": ({ repo, params }) => {
    repo.comments = repo.comments.filter(({ id }) => id !== Number(params.comment_id));
    return [204];
  },
  "GET /issues/{issue_number}/dependencies/blocked_by": ({ repo, params, page, url }) => [
    200,
    page(repo.issue(params.issue_number).blockedBy).map(showIssue(url)),
  ],
  "GET /issues/{issue_number}/dependencies/blocking": ({ repo, repositories, params, page, url }) => {
    const blocker = repo.issue(params.issue_number);
    return [
      200,
      page(everyIssue(repositories).filter(({ blockedBy }) => blockedBy.includes(blocker))).map(showIssue(url)),
    ];
  },
  "POST /issues/{issue_number}/dependencies/blocked_by": ({ repo, repositories, params, body, url }) => {
    const issue = repo.issue(params.issue_number);
    const blocker = must(everyIssue(repositories).find(({ id }) => id === body.issue_id));
    if (issue === blocker || issue.blockedBy.includes(blocker)) throw new HttpError(422, "Validation Failed");
    issue.blockedBy.push(blocker);
    return [201, showIssue(url)(issue)];
  },
  "DELETE /issues/{issue_number}/dependencies/blocked_by/{issue_id}": ({ repo, params, url }) => {
    const issue = repo.issue(params.issue_number);
    const blocker = must(issue.blockedBy.find(({ id }) => id === Number(params.issue_id)));
    issue.blockedBy = issue.blockedBy.filter((other) => other !== blocker);
    return [200, showIssue(url)(issue)];
  },
};
