import { LarchError, refusal } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import type { Tracker } from "./adapter-parts.ts";
import { readBlock, writeBlock } from "./blocks.ts";
import { isSince } from "./comments.ts";
import type { Connection } from "./connection.ts";
import { unlessGone } from "./faults.ts";
import { renderMarker } from "./markers.ts";
import { defuse, MAX_BODY, MAX_TITLE, outgoingBody, outgoingTitle } from "./outgoing.ts";
import { proseBlockers } from "./references.ts";
import { splitTitle, withPrefix } from "./titles.ts";
import type { Forge, Issue, IssueEdit, IssueFilter, Issues, People } from "./types.ts";
import { createVouching } from "./vouching.ts";

const MAX_PROSE_BLOCKERS = 100;

type Neighbours = Pick<Forge, "slug" | "at" | "comments"> & { people: People };

export function createIssues({ once, title }: Connection, tracker: Tracker, forge: Neighbours): Issues {
  const { people } = forge;
  const vouching = createVouching(tracker, people, forge.comments);
  const { issue: get, editIssue: patch } = tracker;

  async function findFiled(marker: string): Promise<Issue | undefined> {
    for (const issue of await tracker.recentIssues(await people.account())) {
      if (issue.body.includes(marker) && (await people.trusts(issue.author))) return issue;
    }
  }

  /** A stranger's comment cannot block an issue. */
  async function namedBlockers(issue: Issue): Promise<Issue[]> {
    const named = proseBlockers(readBlock(issue.body, "plan").rest);
    for (const { marker, text, author } of await forge.comments.list(issue.number)) {
      const found = marker ? [] : proseBlockers(text);
      if (found.length > 0 && (author === issue.author || (await people.trusts(author)))) named.push(...found);
    }
    const unique = new Map(named.map((blocker) => [`${blocker.slug}#${blocker.number}`, blocker]));
    if (unique.size > MAX_PROSE_BLOCKERS) {
      throw refusal("TOO_LARGE", `#${issue.number} names more than ${MAX_PROSE_BLOCKERS} blockers.`, "Name fewer.");
    }
    return Promise.all([...unique.values()].map(({ slug = forge.slug, number }) => forge.at(slug).issues.get(number)));
  }

  const issues: Issues = {
    get,
    async list(filter = {}) {
      const wanted = { ...filter, state: filter.state ?? "open" };
      const found = (await tracker.issues(wanted)).filter((issue) => fits(issue, wanted));
      // A list that changes while its pages are read can hold an issue twice.
      return [...new Map(found.map((issue) => [issue.number, issue])).values()].sort((a, b) => a.number - b.number);
    },
    create({ key, title, body, labels = [] }) {
      const marker = renderMarker(`filed v1 ${sha256(key).slice(0, 16)}`);
      const fields = { title: outgoingTitle(title), body: `${outgoingBody(body)}\n\n${marker}`, labels };
      return once(
        () => findFiled(marker),
        () => tracker.createIssue(fields),
      );
    },
    async edit(number, changes) {
      const issue = await get(number);
      await patch(number, {
        title: changes.title && withPrefix(outgoingTitle(changes.title), splitTitle(issue.title).prefix),
        body: changes.body === undefined ? undefined : withBlocksOf(issue, outgoingBody(changes.body)),
      });
    },
    async setPrefix(number, prefix) {
      const issue = await get(number);
      const title = [...withPrefix(issue.title, prefix)].slice(0, MAX_TITLE).join("");
      if (title !== issue.title) await patch(number, { title });
    },
    async setBlock(number, name, content) {
      const issue = await get(number);
      const body = withinLimit(number, writeBlock(issue.body, name, content === null ? null : defuse(content)));
      if (body !== issue.body) await patch(number, { body });
      if (name === "plan") await vouching.vouchForPlan({ ...issue, body });
    },
    async close(number, reason = "completed") {
      if ((await get(number)).state === "open") await tracker.closeIssue(number, reason);
    },
    labels: () => tracker.labels(),
    async addLabels(number, labels) {
      await once(
        async () => hasLabels(await get(number), labels) || undefined,
        () => tracker.addLabels(number, labels).then(() => true),
      );
    },
    removeLabel: (number, label) => unlessGone(tracker.removeLabel(number, label)),
    labelEvents: async (number) => oldestFirst(await tracker.labelEvents?.(number)),
    edits: async (number, part) =>
      oldestFirst(await (part === "title" ? tracker.renames : tracker.bodyEdits)?.(number)),
    dependencies: async (number, direction) => tracker.dependencies?.list(number, direction),
    async addBlocker(number, blocker) {
      await once(
        async () => {
          const blockers = await issues.dependencies(number, "blocked_by");
          if (blockers) return blockers.some(({ id }) => id === blocker.id) || undefined;
          const hint = 'Check the number. On a server without them, write "Blocked by #N" in the issue.';
          throw new LarchError("NO_DEPENDENCIES", `${title} offers no dependencies for #${number}.`, hint);
        },
        async () => tracker.dependencies?.add(number, blocker).then(() => true),
      );
    },
    async removeBlocker(number, { id }) {
      const blocker = (await issues.dependencies(number, "blocked_by"))?.find((other) => other.id === id);
      if (blocker && tracker.dependencies) await unlessGone(tracker.dependencies.remove(number, blocker));
    },
    hasTrustedBody: vouching.hasTrustedBody,
    async openBlockers(issue) {
      const [native = [], named] = await Promise.all([
        issues.dependencies(issue.number, "blocked_by"),
        namedBlockers(issue),
      ]);
      const open = [...native, ...named].filter(({ id, state }) => state === "open" && id !== issue.id);
      return [...new Map(open.map((blocker) => [blocker.id, blocker])).values()];
    },
  };
  return issues;
}

function fits(issue: Issue, { state, since, labels = [] }: IssueFilter): boolean {
  const isInState = state === "all" || issue.state === state;
  return !issue.isPull && isInState && (!since || isSince(issue.updatedAt, since)) && hasLabels(issue, labels);
}

function hasLabels(issue: Issue, labels: string[]): boolean {
  return labels.every((label) => issue.labels.some((own) => own.toLowerCase() === label.toLowerCase()));
}

function oldestFirst<Event extends IssueEdit>(events: Event[] | undefined): Event[] | undefined {
  return events?.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

function withBlocksOf(issue: Issue, text: string): string {
  let body = text;
  for (const name of ["plan", "design-pause"] as const) {
    const block = readBlock(issue.body, name);
    if (block.status === "found") body = writeBlock(body, name, block.written);
  }
  return withinLimit(issue.number, body);
}

function withinLimit(number: number, body: string): string {
  if (body.length <= MAX_BODY) return body;
  const message = `The body of #${number} would have ${body.length} characters, and the limit is ${MAX_BODY}.`;
  throw refusal("TOO_LARGE", message, "Shorten the plan, or split the issue.");
}
