import { type Discussions, type Issue, type IssueKey, ifOffered, type Tracker, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import { Author, authorOf, listOf, type Place, Prose } from "./replies.ts";

const RECENT_ISSUES = 300;
const NEW_LABEL_COLOUR = "#ededed";

const Label = v.object({ id: v.number(), name: v.string() });

const IssueReply = v.object({
  id: v.number(),
  number: v.number(),
  // A blocker that the token may not read has none.
  repository: v.nullish(v.object({ full_name: Prose })),
  html_url: Prose,
  title: v.string(),
  body: Prose,
  state: v.picklist(["open", "closed"]),
  pull_request: v.optional(v.unknown()),
  labels: v.optional(listOf(Label), []),
  user: Author,
  original_author: Prose,
  created_at: Prose,
  updated_at: Prose,
  closed_at: v.nullish(v.string()),
});

/** Gitea gives null for an entry that it cannot load. */
const Event = v.nullable(
  v.object({ type: v.string(), user: Author, created_at: v.string(), body: Prose, label: v.nullish(Label) }),
);

export function createIssues({ context, api, repo, slug }: Place): Omit<Tracker, keyof Discussions> {
  const Parsed = v.pipe(
    IssueReply,
    v.transform((reply) => toIssue(reply, slug)),
  );
  const patch = (number: number, changes: object): Promise<void> =>
    repo.send("PATCH /issues/{number}", { number, ...changes });

  /** An organisation's labels serve in each of its repositories. */
  async function readLabels(): Promise<v.InferOutput<typeof Label>[]> {
    const shared = ifOffered(api.list("GET /orgs/{owner}/labels", { owner: slug.split("/")[0] }, listOf(Label)));
    return (await Promise.all([repo.list("GET /labels", {}, listOf(Label)), shared])).flatMap((some) => some ?? []);
  }

  /** Gitea drops a label that it does not know, without a word. */
  async function labelIds(names: string[]): Promise<number[]> {
    const known = names.length > 0 ? await readLabels() : [];
    const ids: number[] = [];
    for (const name of names) {
      const label = named(known, name) ?? (await repo.ask("POST /labels", { name, color: NEW_LABEL_COLOUR }, Label));
      ids.push(label.id);
    }
    return ids;
  }

  async function eventsOf(number: number, type: string) {
    const events = await repo.list("GET /issues/{number}/timeline", { number }, listOf(Event), { miscounts: true });
    return events.flatMap((event) => (event?.type === type ? event : []));
  }

  function linkTo({ number: index, slug: home = slug }: IssueKey): object {
    const [owner, name] = home.split("/");
    if (index !== undefined) return { owner, repo: name, index };
    throw context.fail("rejected", "A blocker's id alone does not name it here.", "Pass the whole issue.");
  }

  return {
    issue: (number) => repo.ask("GET /issues/{number}", { number }, Parsed),
    issues({ state, since, labels }) {
      const filter = { state, since: since?.toISOString(), labels: labels?.join(",") || undefined };
      return repo.list("GET /issues", { type: "issues", ...filter }, listOf(Parsed));
    },
    recentIssues: (created_by) =>
      repo.list("GET /issues", { type: "issues", state: "all", created_by }, listOf(Parsed), {
        isEnough: (issues) => issues.length >= RECENT_ISSUES,
      }),
    createIssue: async ({ labels, ...fields }) =>
      repo.ask("POST /issues", { ...fields, labels: await labelIds(labels) }, Parsed),
    editIssue: patch,
    closeIssue: (number) => patch(number, { state: "closed" }),
    labels: async () => [...new Set((await readLabels()).map(({ name }) => name))],
    addLabels: async (number, names) =>
      repo.send("POST /issues/{number}/labels", { number, labels: await labelIds(names) }),
    async removeLabel(number, name) {
      const label = named((await repo.ask("GET /issues/{number}", { number }, IssueReply)).labels, name);
      if (label) await repo.send("DELETE /issues/{number}/labels/{id}", { number, id: label.id });
    },
    labelEvents: async (number) =>
      (await eventsOf(number, "label")).flatMap(({ label, body, user, created_at }) =>
        label ? { label: label.name, action: body === "1" ? "added" : "removed", by: user, at: created_at } : [],
      ),
    renames: async (number) =>
      (await eventsOf(number, "change_title")).map(({ user, created_at }) => ({ by: user, at: created_at })),
    dependencies: {
      list(number, direction) {
        const route = `GET /issues/{number}/${direction === "blocking" ? "blocks" : "dependencies"}`;
        return unlessStatus([404], repo.list(route, { number }, listOf(Parsed)));
      },
      add: (number, blocker) => repo.send("POST /issues/{number}/dependencies", { number, ...linkTo(blocker) }),
      remove: (number, blocker) => repo.send("DELETE /issues/{number}/dependencies", { number, ...linkTo(blocker) }),
    },
  };
}

function named<Label extends { name: string }>(labels: Label[], name: string): Label | undefined {
  return labels.find((one) => one.name === name) ?? labels.find((one) => one.name.toLowerCase() === name.toLowerCase());
}

function toIssue(reply: v.InferOutput<typeof IssueReply>, slug: string): Issue {
  return {
    id: reply.id,
    number: reply.number,
    slug: reply.repository?.full_name || slug,
    url: reply.html_url,
    title: reply.title,
    body: reply.body,
    state: reply.state,
    isPull: Boolean(reply.pull_request),
    labels: reply.labels.map(({ name }) => name),
    author: authorOf(reply),
    createdAt: reply.created_at,
    updatedAt: reply.updated_at,
    closedAt: reply.closed_at ?? undefined,
  };
}
