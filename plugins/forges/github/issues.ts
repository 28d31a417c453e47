import { LACKING, sameSlug } from "larch/internal";
import { type Discussions, type Issue, ifOffered, type Tracker, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import type { People } from "./people.ts";
import { BODY_EDITS, EDITOR } from "./queries.ts";
import { Actor, Author, connectionOf, Prose, readNodes } from "./replies.ts";

const RECENT_ISSUES = 300;

const Label = v.pipe(
  v.union([v.string(), v.object({ name: Prose })]),
  v.transform((label) => (typeof label === "string" ? label : label.name)),
);

const IssueReply = v.object({
  id: v.number(),
  number: v.number(),
  repository_url: Prose,
  html_url: Prose,
  title: v.string(),
  body: Prose,
  state: v.picklist(["open", "closed"]),
  pull_request: v.optional(v.unknown()),
  labels: v.optional(v.array(Label), []),
  user: Author,
  author_association: Prose,
  created_at: Prose,
  updated_at: Prose,
  closed_at: v.nullish(v.string()),
});

const Event = v.object({ event: Prose, actor: Author, created_at: Prose, label: v.nullish(Label, "") });
const Editor = v.object({ repository: v.object({ issue: v.object({ editor: v.nullable(Actor) }) }) });
const Edit = v.object({ editedAt: v.string(), editor: v.nullable(Actor) });
const Edits = v.pipe(
  v.object({ repository: v.object({ issue: v.object({ userContentEdits: connectionOf(Edit) }) }) }),
  v.transform(({ repository }) => repository.issue.userContentEdits),
);

export function createIssues(client: Client, people: People): Omit<Tracker, keyof Discussions> {
  const Parsed = v.pipe(
    IssueReply,
    v.transform((reply) => {
      const issue = toIssue(reply, client.slug);
      // A dependency can lie in another repository, whose members are not this one's.
      if (sameSlug(issue.slug, client.slug)) people.note(reply);
      return issue;
    }),
  );
  const patch = (number: number, changes: object): Promise<void> =>
    client.send("PATCH /issues/{number}", { number, ...changes });
  const eventsOf = async (number: number, ...kinds: string[]) =>
    (await ifOffered(client.list("GET /issues/{number}/timeline", { number }, Event)))?.filter(({ event }) =>
      kinds.includes(event),
    );

  return {
    issue: (number) => client.ask("GET /issues/{number}", { number }, Parsed),
    issues({ state, since, labels }) {
      const filter = { state, since: since?.toISOString(), labels: labels?.join(",") || undefined };
      return client.list("GET /issues", { ...filter, sort: "created", direction: "asc" }, Parsed);
    },
    recentIssues: (creator) =>
      client.list("GET /issues", { state: "all", sort: "created", direction: "desc", creator }, Parsed, {
        isEnough: (issues) => issues.length >= RECENT_ISSUES,
      }),
    createIssue: ({ labels, ...fields }) =>
      client.ask("POST /issues", { ...fields, labels: labels.length > 0 ? labels : undefined }, Parsed),
    editIssue: patch,
    closeIssue: (number, reason) => patch(number, { state: "closed", state_reason: reason }),
    labels: () => client.list("GET /labels", {}, Label),
    addLabels: (number, labels) => client.send("POST /issues/{number}/labels", { number, labels }),
    removeLabel: (number, name) => client.send("DELETE /issues/{number}/labels/{name}", { number, name }),
    labelEvents: async (number) =>
      (await eventsOf(number, "labeled", "unlabeled"))?.map(({ event, label, actor, created_at }) => {
        return { label, action: event === "labeled" ? "added" : "removed", by: actor, at: created_at };
      }),
    renames: async (number) =>
      (await eventsOf(number, "renamed"))?.map(({ actor, created_at }) => ({ by: actor, at: created_at })),
    bodyEdits: async (number) =>
      (await readNodes(client, BODY_EDITS, number, Edits))?.map(({ editor, editedAt }) => {
        return { by: editor ?? "ghost", at: editedAt };
      }),
    lastEditor: async (number) =>
      (await ifOffered(client.graphql(EDITOR, { number }, Editor)))?.repository.issue.editor ?? undefined,
    dependencies: {
      list: (number, direction) =>
        unlessStatus(LACKING, client.list(`GET /issues/{number}/dependencies/${direction}`, { number }, Parsed)),
      add: (number, { id }) => client.send("POST /issues/{number}/dependencies/blocked_by", { number, issue_id: id }),
      remove: (number, { id }) => client.send("DELETE /issues/{number}/dependencies/blocked_by/{id}", { number, id }),
    },
  };
}

function toIssue(reply: v.InferOutput<typeof IssueReply>, slug: string): Issue {
  return {
    id: reply.id,
    number: reply.number,
    slug: /\/repos\/([^/]+\/[^/]+)$/.exec(reply.repository_url)?.[1] ?? slug,
    url: reply.html_url,
    title: reply.title,
    body: reply.body,
    state: reply.state,
    isPull: Boolean(reply.pull_request),
    labels: reply.labels,
    author: reply.user,
    createdAt: reply.created_at,
    updatedAt: reply.updated_at,
    closedAt: reply.closed_at ?? undefined,
  };
}
