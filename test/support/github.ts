import { join } from "node:path";
import { answerRest } from "./github/api.ts";
import { serveGit } from "./github/git-http.ts";
import { answerGraphql } from "./github/graphql.ts";
import { addPull } from "./github/pulls.ts";
import { sample } from "./github/spec.ts";
import { ACCOUNT, createRepository, type Repository } from "./github/state.ts";
import { configureWaits, controlsOf, type Interceptor, readRequest, runInterceptors, type Seen } from "./intercept.ts";
import type { World } from "./world.ts";

export { ACCOUNT };
export const TOKEN = "test-token-for-the-loopback-server";

export const planBlock = (plan = "### UPDATED: src/app.js\n\nSet `a` to 2.\n\ndiff_lines: 1") =>
  `<!-- larch:plan:start -->\n${plan}\n<!-- larch:plan:end -->`;

/**
 * Gives the world a GitHub on loopback: the repository `acme/widgets`, with the world's `main` in it, as `origin`.
 * The result is that repository (see github/state.ts) with the server's own controls. A request or a reply that
 * differs from GitHub's OpenAPI description fails the test when the world is disposed of.
 * With `http`, git too goes through the server, and needs the token.
 */
export function serveGitHub(world: World, { http = false, settings = {} } = {}) {
  const repositories = new Map<string, Repository>();
  const requests: Seen[] = [];
  const interceptors: Interceptor[] = [];
  const violations: string[] = [];
  let lastId = 1000;

  async function answer(request: Request, seen: Seen) {
    const credentials = request.headers.get("authorization") ?? "";
    const [, slug, job] = /^\/_logs\/(.+)\/(\d+)$/.exec(seen.path) ?? [];
    if (job) return new Response(repositories.get(slug).jobs.get(Number(job)).log ?? "");
    if (seen.path.includes(".git/")) {
      if (credentials !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`) return new Response(null, { status: 401 });
      return serveGit(request, join(world.dir, "github"), world.env);
    }
    if (credentials.split(" ")[1] !== TOKEN) return Response.json({ message: "Bad credentials" }, { status: 401 });
    if (seen.path === "/graphql") return Response.json(answerGraphql(main, seen.body));
    if (seen.path === "/user") return Response.json(sample("public-user", { login: ACCOUNT }));
    return answerRest(seen, url, repositories, (fault) => violations.push(`${seen.line}: ${fault}`));
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const seen = readRequest(request, request.url.includes(".git/") ? undefined : await request.bytes());
      requests.push(seen);
      return runInterceptors(interceptors, seen, () => answer(request, seen));
    },
  });
  const url = server.url.origin;

  function addRepository(slug: string, parent?: Repository) {
    const repository = Object.assign(
      createRepository(world, slug, () => ++lastId),
      { parent },
    );
    repositories.set(slug, repository);
    world.git("push", "-q", repository.bare, "main");
    return repository;
  }

  const main = addRepository("acme/widgets");
  world.git("remote", "add", "origin", http ? `${url}/${main.slug}.git` : main.bare);
  world.git("update-ref", "refs/remotes/origin/main", "main");
  Object.assign(world.env, { GITHUB_API_URL: url, GH_TOKEN: TOKEN, GH_REPO: http ? undefined : main.slug });
  configureWaits(world, settings);
  world.onDispose(() => {
    server.stop(true);
    if (violations.length > 0) throw new Error(`Not as GitHub describes it:\n${[...new Set(violations)].join("\n")}`);
  });

  return Object.assign(main, {
    url,
    ...controlsOf(requests, interceptors),
    addRepository,
    /** An issue that `larch implement` admits. */
    addDesigned: (fields = {}) =>
      main.addIssue({ title: "[DESIGNED] Raise the value", body: `It is too low.\n\n${planBlock()}`, ...fields }),
    /** From a branch that is on the server: `branch`, and perhaps `base`, `title` and `body`. */
    addPull: (fields) => addPull(main, fields),
  });
}

export type GitHub = ReturnType<typeof serveGitHub>;
