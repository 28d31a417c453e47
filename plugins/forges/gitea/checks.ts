import { sameSlug } from "larch/internal";
import { type Check, type CodeHost, ifOffered } from "larch/plugin";
import * as v from "valibot";
import { listOf, type Place, Prose } from "./replies.ts";

const WORKFLOWS = [".forgejo/workflows", ".gitea/workflows", ".github/workflows"];
/** Woodpecker and Drone are the usual CI beside these servers. */
const OTHER_CI = [".woodpecker/", ".woodpecker.yml", ".woodpecker.yaml", ".drone.yml"];
const JOB_PAGE = /\/actions\/runs\/(\d+)\/jobs\/\d+/;

const STATES: Record<string, Check["state"]> = {
  pending: "pending",
  success: "passed",
  warning: "passed",
  skipped: "passed",
};

const Status = v.object({
  id: v.number(),
  context: v.string(),
  status: v.string(),
  description: Prose,
  target_url: Prose,
  creator: v.nullish(v.object({ id: v.number() })),
});

const fieldOf = <Item>(name: string, item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> =>
  v.pipe(
    v.object({ [name]: listOf(item) }),
    v.transform((reply) => reply[name] ?? []),
  );

const Linked = v.object({ id: v.number(), html_url: Prose });
const Workflow = v.object({ path: Prose, state: Prose });

/**
 * Each job of Actions shows as a commit status. The API of Gitea 1.25 cannot run one again. Forgejo's API for
 * Actions is another than Gitea's.
 */
export function createChecks({ context, repo, slug, repository, isForgejo }: Place): CodeHost["checks"] {
  const { env } = context;
  // A job's page names its run by the number in the repository or, in later versions, by the id.
  const ownRun = sameSlug(env.GITHUB_REPOSITORY, slug) ? [env.GITHUB_RUN_NUMBER, env.GITHUB_RUN_ID].map(Number) : [];

  /** Gitea 1.25 lists the runs only to an owner of the repository. */
  async function findJob({ commit, url = "" }: Check): Promise<number | undefined> {
    const page = JOB_PAGE.exec(url)?.[0] ?? "";
    const runs = await repo.list("GET /actions/runs", { head_sha: commit }, fieldOf("workflow_runs", Linked));
    const run = runs.find(({ html_url }) => html_url.endsWith(page.replace(/\/jobs\/\d+$/, "")));
    const jobs = run ? await repo.list("GET /actions/runs/{id}/jobs", { id: run.id }, fieldOf("jobs", Linked)) : [];
    return jobs.find(({ html_url }) => html_url.endsWith(page))?.id;
  }

  /** The pages take no token, so this serves a public repository. A private one's redirects to the login. */
  async function readPublicLog({ url = "" }: Check): Promise<string | undefined> {
    if (!url.startsWith(`${context.url}/`)) return undefined;
    const reply = await context
      .fetch(`${url}/logs`, { redirect: "manual" })
      .catch(() => context.signal.throwIfAborted());
    return reply?.ok && reply.headers.get("content-type")?.startsWith("text/plain") ? reply.text() : undefined;
  }

  return {
    async on(commit) {
      const statuses = await repo.list("GET /commits/{commit}/status", { commit }, fieldOf("statuses", Status));
      const checks = statuses.map((status) => toCheck(status, commit, context.url));
      // The run that larch is a part of cannot end before larch does.
      return checks.filter(({ run = -1, state }) => state !== "pending" || !ownRun.includes(run));
    },
    async log(check) {
      if (check.kind !== "job") return undefined;
      const id = (await isForgejo()) ? undefined : await ifOffered(findJob(check));
      const log = await (id ? ifOffered(repo.text("GET /actions/jobs/{id}/logs", { id })) : readPublicLog(check));
      if (log === undefined) context.warn(`The server does not give this token the log of ${check.name}.`);
      return log;
    },
    trimLog: (log) => log.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, ""),
    paths: [...WORKFLOWS.map((folder) => `${folder}/`), ...OTHER_CI],
    async workflowFolders() {
      if (!(await repository()).has_actions) return [];
      return (await isForgejo()) ? WORKFLOWS : WORKFLOWS.slice(1);
    },
    async workflows() {
      if (await isForgejo()) return undefined;
      const all = await ifOffered(repo.ask("GET /actions/workflows", {}, fieldOf("workflows", Workflow)));
      return all?.map(({ path, state }) => ({ path, active: state === "active" }));
    },
  };
}

function toCheck(status: v.InferOutput<typeof Status>, commit: string, server: string): Check {
  // Anyone with a token can link to a job's page. Only the server's own user has no id, or one below zero.
  const run = (status.creator?.id ?? -1) < 0 ? JOB_PAGE.exec(status.target_url)?.[1] : undefined;
  return {
    id: status.id,
    name: status.context,
    kind: run ? "job" : "status",
    run: run ? Number(run) : undefined,
    commit,
    state: STATES[status.status] ?? "failed",
    // Forgejo reports a skipped job as a success.
    skipped: status.status === "skipped" || (Boolean(run) && status.description === "Has been skipped"),
    url: status.target_url && URL.parse(status.target_url, server)?.href,
    summary: status.description,
  };
}
