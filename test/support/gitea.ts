import { join } from "node:path";
import type { GiteaServer } from "./gitea/server.ts";
import { configureWaits, controlsOf, type Interceptor } from "./intercept.ts";
import type { Stage } from "./stage.ts";
import { until, type World } from "./world.ts";

export { type GiteaServer, lacksGitea, startGitea } from "./gitea/server.ts";

/**
 * Gives the world a new repository on a real Gitea, with the world's `main` in it, as `origin`. `api` takes a path
 * under that repository. Each push costs Gitea about a second, so tests should make few.
 */
export async function serveGitea(world: World, server: GiteaServer, { settings = {} } = {}) {
  const name = `widgets-${++server.repositories}`;
  const slug = `acme/${name}`;
  const bare = join(server.dir, "data", "gitea-repositories", `${slug}.git`);
  const api = (path: string, body?: object, as = "maintainer", method?: string) =>
    server.api(`/repos/${slug}${path}`, { as, body, method });
  const tryGit = (...args: string[]) => {
    const { success, stdout } = Bun.spawnSync(["git", "--git-dir", bare, ...args], { env: world.env });
    return success ? stdout.toString().trim() : undefined;
  };
  const all = async (path: string) => {
    const items = [];
    for (let page = 1, found = [0]; found.length > 0; page++) {
      found = await api(`${path}&limit=50&page=${page}`);
      items.push(...found);
    }
    return items.sort((a, b) => a.id - b.id);
  };

  await server.api("/orgs/acme/repos", { body: { name, default_branch: "main" } });
  await api("/collaborators/larch-user", { permission: "admin" }, "root", "PUT");
  await api("/collaborators/maintainer", { permission: "write" }, "root", "PUT");
  const login = `http.extraHeader=Authorization: token ${server.tokens.maintainer}`;
  // Not spawnSync, which would stop the proxy of every other test in this process.
  await Bun.spawn(["git", "-c", login, "push", "-q", `${server.inner}/${slug}.git`, "main"], {
    cwd: world.repo,
    env: world.env,
    stderr: "ignore",
  }).exited;
  await until(async () => !(await api("")).empty, "Gitea to notice the first push");
  world.git("remote", "add", "origin", `${server.url}/${slug}.git`);
  world.git("update-ref", "refs/remotes/origin/main", "main");
  world.env.GITEA_TOKEN = server.tokens["larch-user"];
  world.configure(`[forges."${server.host}"]\ntype = "gitea"`);
  configureWaits(world, { poll_seconds: 0.2, settle_seconds: 0.1, retry_seconds: 0.3, ...settings });

  let ci: Parameters<Stage["setCi"]>[0] = () => [{ name: "test", result: "success" }];
  const reported = new Map<string, string>();
  /** A CI service that reports just before larch looks. */
  const report: Interceptor = async ({ line }) => {
    const [, sha] = /^GET \/commits\/(\w+)\/status$/.exec(line) ?? [];
    for (const check of sha ? ci({ sha, read: (path) => tryGit("show", `${sha}:${path}`) ?? "" }) : []) {
      if (reported.get(`${sha} ${check.name}`) === check.result) continue;
      reported.set(`${sha} ${check.name}`, check.result);
      await api(`/statuses/${sha}`, { context: check.name, state: check.result, description: check.log });
    }
  };
  const listener = { slug, requests: [], interceptors: [report] };
  server.listeners.add(listener);
  world.onDispose(() => server.listeners.delete(listener));

  const labelId = async (label: string) =>
    (
      (await all("/labels?")).find((one) => one.name === label) ??
      (await api("/labels", { name: label, color: "#ffffff" }))
    ).id;
  const toIssue = ({ number, title, body, state, labels }) => ({
    number,
    title,
    body,
    state,
    labels: labels.map((one) => one.name),
  });
  const toComment = ({ id, user, body }) => ({ id, author: user.login, body });

  const stage: Stage = {
    ...controlsOf(listener.requests, listener.interceptors),
    slug,
    git: (...args) => world.git("--git-dir", bare, ...args),
    tip: (branch) => tryGit("rev-parse", "--verify", "-q", `refs/heads/${branch}`),
    setCi(next) {
      ci = next;
    },
    async protect(rule_name, { checks, approvals = 0, upToDate = false }) {
      const statuses = { enable_status_check: Boolean(checks), status_check_contexts: checks };
      const rule = { rule_name, enable_push: true, required_approvals: approvals, block_on_outdated_branch: upToDate };
      await api("/branch_protections", { ...rule, ...statuses }, "root");
    },
    async commit(branch, files, message = "A commit by someone else") {
      const from = stage.tip(branch) ? branch : "main";
      const changes = Object.entries(files).map(([path, text]) => {
        const sha = tryGit("rev-parse", "--verify", "-q", `${from}:${path}`);
        return { operation: sha ? "update" : "create", path, sha, content: Buffer.from(text).toBase64() };
      });
      return (await api("/contents", { branch: from, new_branch: branch, message, files: changes })).commit.sha;
    },

    async addIssue({ title = "An issue", body = "", labels = [], as } = {}) {
      const { number } = await api("/issues", { title, body }, as);
      for (const label of labels) await stage.label(number, label);
      return number;
    },
    editIssue: (number, changes, as) => api(`/issues/${number}`, changes, as, "PATCH"),
    label: async (number, label, as) => api(`/issues/${number}/labels`, { labels: [await labelId(label)] }, as),
    unlabel: async (number, label, as) =>
      api(`/issues/${number}/labels/${await labelId(label)}`, undefined, as, "DELETE"),
    block: (number, index) => api(`/issues/${number}/dependencies`, { owner: "acme", repo: name, index }),
    comment: async (number, body, as) => (await api(`/issues/${number}/comments`, { body }, as)).id,
    editComment: (id, body, as) => api(`/issues/comments/${id}`, { body }, as, "PATCH"),

    addPull: async ({ branch, base = "main", title = "A pull request", body }) =>
      (await api("/pulls", { head: branch, base, title, body })).number,
    reviewComment: (number, { path, line, body }, as) =>
      api(`/pulls/${number}/reviews`, { event: "COMMENT", comments: [{ path, new_position: line, body }] }, as),
    approve: (number) => api(`/pulls/${number}/reviews`, { event: "APPROVED" }),
    async merge(number) {
      await until(async () => (await api(`/pulls/${number}`)).mergeable, "Gitea to look for conflicts");
      await api(`/pulls/${number}/merge`, { Do: "merge" });
    },

    issue: async (number) => toIssue(await api(`/issues/${number}`)),
    issues: async () => (await all("/issues?state=all&type=issues")).map(toIssue),
    pulls: async () =>
      (await all("/pulls?state=all")).map(({ number, title, body, state, merged, head, base }) => {
        return { number, title, body, state: merged ? "merged" : state, branch: head.label, base: base.label };
      }),
    comments: async (number) => (await api(`/issues/${number}/comments`)).map(toComment),
    async reviewComments(number) {
      const reviews = await all(`/pulls/${number}/reviews?`);
      const comments = await Promise.all(reviews.map(({ id }) => api(`/pulls/${number}/reviews/${id}/comments`)));
      const placed = comments.flat().map((one) => ({ ...toComment(one), path: one.path, line: one.position }));
      return placed.sort((a, b) => a.id - b.id);
    },
    reactions: async (id) => ((await api(`/issues/comments/${id}/reactions`)) ?? []).map(({ content }) => content),
  };
  return Object.assign(stage, { api, bare, server });
}
