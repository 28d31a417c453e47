import { BOT, must, type Repository, type Routes } from "./state.ts";

function historyOf(repo: Repository, sha: string) {
  if (!repo.commits.has(sha)) repo.commits.set(sha, { polls: 0, reruns: 0 });
  return repo.commits.get(sha);
}

function checksOn(repo: Repository, sha: string) {
  const history = historyOf(repo, sha);
  const read = (path: string) => repo.tryGit("show", `${sha}:${path}`) ?? "";
  return repo.ci({ sha, read, polls: Math.max(0, history.polls - 1), reruns: history.reruns }).map((check) => {
    // A job that is run again gets a new id, as on GitHub.
    const id = Bun.hash.crc32(`${sha} ${check.name} ${history.reruns}`);
    repo.jobs.set(id, { ...check, sha });
    return { id, ...check };
  });
}

function jobsOn(repo: Repository, sha: string) {
  const jobs = checksOn(repo, sha).filter((check) => !check.status);
  return jobs.map(({ id, name, result, log, run = 0, app = "github-actions" }) => {
    const unfinished = { pending: "in_progress", waiting: "waiting" }[result];
    const progress = unfinished ? { status: unfinished } : { status: "completed", conclusion: result };
    const html_url = `https://example.com/${repo.slug}/actions/runs/${run}/job/${id}`;
    return { id, name, head_sha: sha, html_url, app: { slug: app, owner: BOT }, output: { summary: log }, ...progress };
  });
}

export const repositoryRoutes: Routes = {
  "GET ": ({ repo, url }) => [
    200,
    {
      full_name: repo.slug,
      html_url: `${url}/${repo.slug}`,
      clone_url: `${url}/${repo.slug}.git`,
      default_branch: "main",
      fork: Boolean(repo.parent),
      parent: repo.parent && { full_name: repo.parent.slug },
      permissions: { admin: true, push: true, pull: true },
      ...{ allow_squash_merge: true, allow_merge_commit: true, allow_rebase_merge: true },
      ...repo.settings,
    },
  ],
  "GET /collaborators/{username}/permission": ({ repo, params }) => [
    200,
    { permission: repo.permissions[params.username] ?? "read" },
  ],
  "GET /branches/{branch}": ({ repo, params }) => {
    const commit = { sha: must(repo.tip(params.branch)), author: null, committer: null };
    return [200, { name: params.branch, commit, protected: repo.rules.length > 0 }];
  },
  "GET /rules/branches/{branch}": ({ repo, page }) => [200, page(repo.rules)],
  "GET /actions/workflows": ({ repo, page }) => {
    const workflows = page(repo.workflows).map((path) => ({ path, state: "active" }));
    return [200, { total_count: repo.workflows.length, workflows }];
  },
  // Each look at a commit's checks begins with this call.
  "GET /actions/runs": ({ repo, query }) => {
    historyOf(repo, query.head_sha).polls++;
    const run = {
      id: [...repo.commits.keys()].indexOf(query.head_sha) + 1,
      status: "completed",
      conclusion: "neutral",
    };
    return [200, { total_count: Number(repo.hasRuns), workflow_runs: repo.hasRuns ? [run] : [] }];
  },
  "GET /actions/runs/{run_id}/jobs": ({ repo, params, page }) => {
    const jobs = jobsOn(repo, must([...repo.commits.keys()][Number(params.run_id) - 1]));
    return [200, { total_count: jobs.length, jobs: page(jobs) }];
  },
  "GET /commits/{ref}/check-runs": ({ repo, params, page }) => {
    const runs = jobsOn(repo, params.ref);
    return [200, { total_count: runs.length, check_runs: page(runs) }];
  },
  "GET /commits/{ref}/status": ({ repo, params, page }) => {
    const all = checksOn(repo, params.ref).filter((check) => check.status);
    const statuses = page(all).map(({ id, name, result, log }) => ({
      id,
      context: name,
      state: result,
      description: log,
    }));
    // GitHub calls a commit without any status pending.
    const state = all.find(({ result }) => result !== "success")?.result ?? (all.length > 0 ? "success" : "pending");
    return [200, { state, sha: params.ref, total_count: all.length, statuses }];
  },
  "GET /actions/jobs/{job_id}/logs": ({ repo, params, url }) => {
    must(repo.jobs.get(Number(params.job_id)));
    return [302, `${url}/_logs/${repo.slug}/${params.job_id}`];
  },
  "POST /actions/jobs/{job_id}/rerun": ({ repo, params }) => {
    historyOf(repo, must(repo.jobs.get(Number(params.job_id))).sha).reruns++;
    return [201, {}];
  },
};
