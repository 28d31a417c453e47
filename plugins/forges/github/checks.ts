import { LACKING, sameSlug } from "larch/internal";
import { type Check, type CodeHost, type Env, ifOffered, unlessStatus } from "larch/plugin";
import * as v from "valibot";
import type { Client } from "./client.ts";
import { Prose } from "./replies.ts";

const ACTIONS = "github-actions";
const WORKFLOWS = ".github/workflows";
/** GitHub hangs these runs on the default branch's last commit, and they say nothing about its code. */
const CHATTER = /^(?:issues|issue_comment|discussion|discussion_comment|label|milestone|fork|watch|gollum)$/;

const Progress = { id: v.number(), name: Prose, status: Prose, conclusion: Prose, html_url: Prose };

const CheckRun = v.object({
  ...Progress,
  details_url: Prose,
  app: v.nullish(v.object({ slug: Prose })),
  check_suite: v.nullish(v.object({ id: v.number() })),
  output: v.nullish(v.object({ title: Prose, summary: Prose, text: Prose }), {}),
});

const WorkflowRun = v.object({
  ...Progress,
  workflow_id: v.optional(v.number()),
  event: Prose,
  check_suite_id: v.optional(v.number()),
});

const Status = v.object({
  id: v.optional(v.number(), 0),
  context: v.string(),
  state: v.string(),
  description: Prose,
  target_url: Prose,
});

const Log = v.union([
  v.string(),
  v.pipe(
    v.instance(ArrayBuffer),
    v.transform((bytes) => Buffer.from(bytes).toString()),
  ),
]);

const Deployment = v.object({ reviewers: v.array(v.unknown()) });
const Workflow = v.object({ path: Prose, state: Prose });

type CheckRun = v.InferOutput<typeof CheckRun>;
type WorkflowRun = v.InferOutput<typeof WorkflowRun>;

export function createChecks(client: Client, env: Env): CodeHost["checks"] {
  const partial = new Set<string>();
  const isHere = !env.GITHUB_REPOSITORY || sameSlug(env.GITHUB_REPOSITORY, client.slug);
  const ownRun = isHere ? Number(env.GITHUB_RUN_ID) : Number.NaN;

  /** A fine-grained token cannot read a private repository's check runs, but it can read the jobs of Actions. */
  async function readRuns(commit: string, workflows: WorkflowRun[] | undefined): Promise<CheckRun[]> {
    const request = client.list("GET /commits/{commit}/check-runs", { commit }, CheckRun, { field: "check_runs" });
    const runs = await (workflows ? ifOffered(request) : unlessStatus(LACKING, request));
    if (runs) partial.delete(commit);
    else partial.add(commit);
    return runs ?? (await Promise.all((workflows ?? []).map(readJobs))).flat();
  }

  async function readJobs({ id, check_suite_id = 0 }: WorkflowRun): Promise<CheckRun[]> {
    const jobs = await client.list("GET /actions/runs/{id}/jobs", { id }, CheckRun, { field: "jobs" });
    return jobs.map((job) => ({ ...job, app: { slug: ACTIONS }, check_suite: { id: check_suite_id } }));
  }

  /** A run also has the status `waiting` while an environment's timer runs, which needs no person. */
  async function withoutTimers(checks: Check[], workflows: WorkflowRun[]): Promise<Check[]> {
    const timed = new Set<number | undefined>();
    for (const { id } of workflows.filter(({ status }) => status === "waiting")) {
      const request = client.ask("GET /actions/runs/{id}/pending_deployments", { id }, v.array(Deployment));
      const deployments = (await ifOffered(request)) ?? [];
      if (deployments.length > 0 && deployments.every(({ reviewers }) => reviewers.length === 0)) timed.add(id);
    }
    return checks.map((check) =>
      check.state === "held" && timed.has(check.run) ? { ...check, state: "pending" } : check,
    );
  }

  return {
    async on(commit) {
      // Workflows are read first: one that has finished by then has registered all its jobs.
      const workflows = await ifOffered(
        client.list("GET /actions/runs", { head_sha: commit }, WorkflowRun, { field: "workflow_runs" }),
      );
      const [runs, statuses = []] = await Promise.all([
        readRuns(commit, workflows),
        unlessStatus(LACKING, client.list("GET /commits/{commit}/status", { commit }, Status, { field: "statuses" })),
      ]);
      // The run that larch is a part of cannot end before larch does.
      const others = fromRuns(runs, workflows ?? []).filter(({ run, state }) => run !== ownRun || state !== "pending");
      return [...(await withoutTimers(others, workflows ?? [])), ...statuses.map(fromStatus)];
    },
    isPartial: (commit) => partial.has(commit),
    async log({ kind, id }) {
      if (kind === "job" || kind === "check") return ifOffered(client.ask("GET /actions/jobs/{id}/logs", { id }, Log));
    },
    /** What follows the last error is only cleaning up. */
    trimLog(log) {
      const error = log.lastIndexOf("##[error]");
      const end = error === -1 ? -1 : log.indexOf("\n", error);
      return (end === -1 ? log : log.slice(0, end)).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
    },
    async rerun({ kind, id }) {
      if (kind === "status" || kind === "workflow") return false;
      const route = kind === "job" ? "POST /actions/jobs/{id}/rerun" : "POST /check-runs/{id}/rerequest";
      return client.insist(async (isRepeat) => {
        const request = client.send(route, { id }).then(() => true);
        // GitHub refuses to start a job twice, so the refusal of a repeat means that a lost request got through.
        return (await unlessStatus([403, 409, 422, ...LACKING], request)) ?? isRepeat;
      });
    },
    paths: [`${WORKFLOWS}/`],
    workflowFolders: async () => [WORKFLOWS],
    async workflows() {
      const all = await ifOffered(client.list("GET /actions/workflows", {}, Workflow, { field: "workflows" }));
      return all?.map(({ path, state }) => ({ path, active: state === "active" }));
    },
  };
}

function fromRuns(runs: CheckRun[], workflows: WorkflowRun[]): Check[] {
  // A workflow that was started again for the same event leaves its older, often cancelled, run on the commit.
  const isReplaced = ({ id, workflow_id, event }: WorkflowRun): boolean =>
    workflows.some((other) => other.workflow_id === workflow_id && other.event === event && other.id > id);
  const isIgnored = (workflow: WorkflowRun): boolean => isReplaced(workflow) || CHATTER.test(workflow.event);
  const ignored = new Set(workflows.filter(isIgnored).map((workflow) => workflow.check_suite_id ?? -1));
  const current = runs.filter((run) => !ignored.has(run.check_suite?.id ?? 0));
  const jobs = current.map((run): Check => {
    const summary = [run.output.title, run.output.summary, run.output.text].filter(Boolean).join("\n\n");
    const app = run.app?.slug || undefined;
    if (app !== ACTIONS) {
      return { ...toCheck(run, "check", summary), app, demandsAction: run.conclusion === "action_required" };
    }
    const parent = workflows.find(({ check_suite_id }) => run.check_suite && check_suite_id === run.check_suite.id);
    const linked = /\/actions\/runs\/(\d+)/.exec(`${run.html_url} ${run.details_url}`)?.[1];
    return { ...toCheck(run, "job", summary), app, run: parent?.id ?? (Number(linked) || undefined) };
  });
  // A workflow counts while later jobs may still register, and where it failed without starting any.
  const telling = workflows.filter(
    (workflow) =>
      !isIgnored(workflow) &&
      (workflow.status !== "completed" ||
        /^(?:startup_failure|action_required)$/.test(workflow.conclusion) ||
        (workflow.conclusion === "failure" && !jobs.some((job) => job.state === "failed"))),
  );
  return [...jobs, ...telling.map((workflow) => ({ ...toCheck(workflow, "workflow", ""), run: workflow.id }))];
}

function toCheck(
  run: v.InferOutput<v.ObjectSchema<typeof Progress, undefined>>,
  kind: Check["kind"],
  summary: string,
): Check {
  const { id, name, html_url: url, conclusion } = run;
  const skipped = conclusion === "skipped";
  return {
    id,
    name,
    url,
    kind,
    state: stateOf(run),
    skipped,
    summary: summary || `Its conclusion is "${conclusion}".`,
  };
}

function stateOf({ status, conclusion }: { status: string; conclusion: string }): Check["state"] {
  if (conclusion === "action_required" || status === "action_required" || status === "waiting") return "held";
  if (status !== "completed") return "pending";
  return ["success", "neutral", "skipped"].includes(conclusion) ? "passed" : "failed";
}

function fromStatus({ id, context, state, description, target_url }: v.InferOutput<typeof Status>): Check {
  const known = state === "success" ? "passed" : state === "pending" ? "pending" : "failed";
  return { id, name: context, kind: "status", state: known, url: target_url, summary: description };
}
