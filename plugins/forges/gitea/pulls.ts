import { sameSlug } from "larch/internal";
import type { CodeHost, RawPull, Readiness } from "larch/plugin";
import * as v from "valibot";
import { merge } from "./merge.ts";
import { Author, listOf, type Place, Prose } from "./replies.ts";
import { readBranch, readRepository } from "./repository.ts";
import { countApprovals } from "./reviews.ts";

type Pulls = Omit<CodeHost, "access" | "comments" | "git" | "info" | "rules" | "checks" | "reviews">;

/** Gitea cannot list the pull requests of one branch, so only so many of the closed ones are searched. */
const RECENTLY_CLOSED = 50;
/** A draft is a pull request whose title has such a prefix. */
const DRAFT = /^(?:WIP:|\[WIP\])\s*/i;

/** Empty where the commit is gone. */
const Sha = v.nullish(v.pipe(v.string(), v.regex(/^(?:[\da-f]{40,64})?$/)), "");
/** Once the branch is deleted, `ref` names the pull request's own ref, and only `label` the branch. */
const End = v.object({ label: v.string(), sha: Sha, repo: v.nullish(v.object({ full_name: v.string() })) });

const PullReply = v.pipe(
  v.object({
    number: v.number(),
    html_url: v.string(),
    title: v.string(),
    body: Prose,
    state: v.picklist(["open", "closed"]),
    draft: v.nullish(v.boolean()),
    mergeable: v.boolean(),
    merged: v.boolean(),
    merge_commit_sha: Sha,
    merge_base: Sha,
    user: Author,
    updated_at: Prose,
    head: End,
    base: End,
  }),
  v.transform((reply): RawPull => {
    const draft = reply.draft ?? DRAFT.test(reply.title);
    return {
      number: reply.number,
      url: reply.html_url,
      title: draft ? reply.title.replace(DRAFT, "") : reply.title,
      body: reply.body,
      state: reply.merged ? "merged" : reply.state,
      draft,
      head: { branch: reply.head.label, commit: reply.head.sha, slug: reply.head.repo?.full_name },
      // `sha` is the base's tip, which after a merge holds the pull request's own commits.
      base: { branch: reply.base.label, commit: (reply.state === "closed" && reply.merge_base) || reply.base.sha },
      author: reply.user,
      updatedAt: reply.updated_at,
      // It is not mergeable with a conflict, and also while Gitea is still looking for one.
      readiness: draft ? "blocked" : reply.mergeable ? "ready" : "unknown",
      mergeCommit: (reply.merged && reply.merge_commit_sha) || undefined,
    };
  }),
);

const Page = listOf(PullReply);
const FileReply = v.object({ filename: v.string() });

export function createPulls(place: Place): Pulls {
  const { api, repo, slug } = place;
  /** The name that it has now, if it has moved. */
  const nameOf = async (other: string): Promise<string> =>
    (await (sameSlug(other, slug) ? place.repository() : readRepository(api.under(`/repos/${other}`)))).full_name;

  async function readinessOf({ state, readiness, base, number }: RawPull): Promise<Readiness> {
    if (state !== "open") return "unknown";
    if (readiness !== "ready") return readiness;
    const wanted = (await readBranch(repo, base.branch))?.required_approvals ?? 0;
    return wanted > 0 && (await countApprovals(repo, number)) < wanted ? "blocked" : "ready";
  }

  return {
    async pull(number) {
      const pull = await repo.ask("GET /pulls/{number}", { number }, PullReply);
      return { ...pull, readiness: await readinessOf(pull) };
    },
    async pullsFrom(headSlug) {
      // In this order, one that is closed meanwhile is in the second list.
      const open = await repo.list("GET /pulls", { state: "open" }, Page);
      const closed = await repo.list("GET /pulls", { state: "closed", sort: "recentupdate" }, Page, {
        isEnough: (pulls) => pulls.length >= RECENTLY_CLOSED,
      });
      const owner = await nameOf(headSlug);
      return [...open, ...closed].filter(({ head }) => sameSlug(head.slug, owner));
    },
    pullsInto: (base_branch) => repo.list("GET /pulls", { state: "open", base_branch }, Page),
    pullsSince: (time) =>
      repo.list("GET /pulls", { state: "all", sort: "recentupdate" }, Page, {
        isEnough: (pulls) => Date.parse(pulls.at(-1)?.updatedAt ?? "") < time.getTime() - 1000,
      }),
    async createPull({ headSlug, branch, base, title, body, draft }) {
      const head = sameSlug(headSlug, slug) ? branch : `${(await nameOf(headSlug)).split("/")[0]}:${branch}`;
      return repo.ask("POST /pulls", { head, base, title: titled(title, draft), body }, PullReply);
    },
    editPull: ({ number, draft }, { title, body }) =>
      repo.ask("PATCH /pulls/{number}", { number, title: title && titled(title, draft), body }, PullReply),
    pullRef: (number) => `refs/pull/${number}/head`,
    async files(number) {
      const [files, diff] = await Promise.all([
        repo.list("GET /pulls/{number}/files", { number }, listOf(FileReply)),
        repo.text("GET /pulls/{number}.diff", { number }),
      ]);
      const patches = new Map(
        diff.split(/^diff --git /m).map((part) => [/^\+\+\+ b\/(.*?)\t?$/m.exec(part)?.[1], /^@@.*/ms.exec(part)?.[0]]),
      );
      return files.map(({ filename }) => ({ path: filename, patch: patches.get(filename) }));
    },
    merge: (pull, request) => merge(place, pull, request),
  };
}

function titled(title: string, isDraft: boolean): string {
  return isDraft && !DRAFT.test(title) ? `WIP: ${title}` : title;
}
