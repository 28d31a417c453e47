import { BOT, HttpError, must, type Repository, type Routes } from "./state.ts";

export const rule = (repo: Repository, type: string) => repo.rules.find((each) => each.type === type);

/** The head follows the branch until the pull request is closed. */
export function headOf(repo: Repository, { number, state, pull }) {
  const tip = state === "open" ? pull.source.tip(pull.branch) : undefined;
  if (tip && tip !== pull.sha) {
    repo.git("fetch", "-q", pull.source.bare, `+refs/heads/${pull.branch}:refs/pull/${number}/head`);
    pull.sha = tip;
  }
  return pull.sha;
}

const mergedTree = (repo: Repository, issue) =>
  repo.tryGit("merge-tree", "--write-tree", issue.pull.base, headOf(repo, issue));

export function mergeState(repo: Repository, issue) {
  if (issue.state !== "open") return "unknown";
  if (!mergedTree(repo, issue)) return "dirty";
  const isBehind = repo.tryGit("merge-base", "--is-ancestor", issue.pull.base, issue.pull.sha) === undefined;
  if (isBehind && rule(repo, "required_status_checks")?.parameters.strict_required_status_checks_policy)
    return "behind";
  const needsApproval = rule(repo, "pull_request")?.parameters.required_approving_review_count > 0;
  if (needsApproval && !issue.pull.approved) return "blocked";
  return repo.isUnstable ? "unstable" : "clean";
}

/** GitHub's rebase makes new commits, even of a branch that is up to date. This one takes no other. */
function replay(repo: Repository, { base, sha }) {
  repo.git("merge-base", "--is-ancestor", base, sha);
  let tip = repo.tip(base);
  for (const commit of repo.git("rev-list", "--reverse", `${base}..${sha}`).split("\n")) {
    const message = repo.git("log", "-1", "--format=%B", commit);
    const copy = ["commit-tree", `${commit}^{tree}`, "-p", tip, "-m", message];
    tip = repo.git("-c", "committer.name=GitHub", ...copy);
  }
  return tip;
}

export function merge(repo: Repository, issue, { merge_method = "merge", commit_title, commit_message } = {}) {
  const { pull } = issue;
  const parents = ["-p", pull.base, ...(merge_method === "merge" ? ["-p", pull.sha] : [])];
  const message = `${commit_title ?? issue.title}\n\n${commit_message ?? ""}`;
  const commit =
    merge_method === "rebase"
      ? replay(repo, pull)
      : repo.git("commit-tree", mergedTree(repo, issue), ...parents, "-m", message);
  repo.git("update-ref", `refs/heads/${pull.base}`, commit);
  Object.assign(pull, { merged: commit, method: merge_method, queued: false });
  issue.state = "closed";
  repo.touch(issue.number);
  const texts = `${issue.body}\n${message}`;
  for (const [, number] of texts.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi)) {
    if (repo.issues[number - 1]) repo.issue(number).state = "closed";
  }
}

export function enqueue({ pull }) {
  if (!pull.queued) pull.events.push("added_to_merge_queue");
  pull.queued = true;
}

export function advanceQueue(repo: Repository, issue) {
  const move = issue.pull.queued ? repo.queue(issue) : "wait";
  if (move === "wait") return;
  issue.pull.events.push("removed_from_merge_queue");
  issue.pull.queued = false;
  if (move === "merge") merge(repo, issue);
}

function checkMethod(repo: Repository, { merge_method = "merge" }) {
  const setting = { squash: "allow_squash_merge", merge: "allow_merge_commit", rebase: "allow_rebase_merge" };
  if (repo.settings[setting[merge_method]] === false) throw new HttpError(405, "That merge method is not allowed.");
}

export const mergeRoutes: Routes = {
  // As on GitHub, this call lets an administrator past the rules.
  "PUT /pulls/{pull_number}/merge": ({ repo, params, body }) => {
    const issue = repo.issue(params.pull_number);
    if (body.sha && body.sha !== headOf(repo, issue)) throw new HttpError(409, "Head branch was modified.");
    if (/dirty|unknown/.test(mergeState(repo, issue)) || issue.pull.draft)
      throw new HttpError(405, "Pull Request is not mergeable");
    checkMethod(repo, body);
    merge(repo, issue, body);
    return [200, { merged: true, sha: issue.pull.merged, message: "Pull Request successfully merged" }];
  },
  "PUT /pulls/{pull_number}/merge-async": ({ repo, params, body }) => {
    const issue = repo.issue(params.pull_number);
    const { pull } = issue;
    const state = mergeState(repo, issue);
    if (pull.merged) return [200, { status: "merged", details: { message: "Merged.", sha: pull.merged } }];
    if (body.sha !== pull.sha || state === "dirty" || (state !== "clean" && !body.bypass_rules)) {
      pull.result = { status: "failed", details: { message: "The head moved, or a rule is not met." } };
    } else if (rule(repo, "merge_queue") && !body.bypass_rules) {
      enqueue(issue);
      pull.result = { status: "enqueued", details: { message: "Added to the merge queue." } };
    } else {
      merge(repo, issue, body);
      pull.result = { status: "merged", details: { message: "Merged.", sha: pull.merged } };
    }
    const how = { merge_method: "default", merge_action: "default", expected_head_sha: pull.sha };
    return [202, { status: "pending", details: { message: "Accepted.", uuid: crypto.randomUUID(), ...how } }];
  },
  "GET /pulls/{pull_number}/merge-async/{uuid}": ({ repo, params }) => [
    200,
    must(repo.issue(params.pull_number).pull.result),
  ],
  "GET /issues/{issue_number}/timeline": ({ repo, params, page }) => {
    const usual = {
      node_id: "",
      url: "",
      commit_id: null,
      commit_url: null,
      created_at: "",
      performed_via_github_app: null,
    };
    const { events = [], pull } = repo.issue(params.issue_number);
    const all = [...events, ...(pull?.events ?? []).map((event) => ({ event }))];
    return [
      200,
      page(all).map(({ by = BOT.login, ...event }, id) => ({ id, ...usual, actor: { ...BOT, login: by }, ...event })),
    ];
  },
};
