import type { Seen } from "../intercept.ts";
import { issueRoutes } from "./issues.ts";
import { mergeRoutes } from "./merging.ts";
import { pullRoutes } from "./pulls.ts";
import { repositoryRoutes } from "./repository.ts";
import { operation } from "./spec.ts";
import { HttpError, must, type Repository } from "./state.ts";

const ROUTES = Object.entries({ ...issueRoutes, ...pullRoutes, ...mergeRoutes, ...repositoryRoutes }).map(
  ([key, handle]) => {
    const [method, rest] = key.split(" ");
    const template = `/repos/{owner}/{repo}${rest}`;
    const group = (_, name: string) => `(?<${name}>${/_(id|number)$/.test(name) ? "\\d+" : "[^/]+"})`;
    return { method, template, handle, pattern: new RegExp(`^${template.replace(/\{(\w+)\}/g, group)}$`) };
  },
);

/** Answers one REST request. Whatever in it or in the reply differs from GitHub's description goes to `complain`. */
export function answerRest(
  seen: Seen,
  url: string,
  repositories: Map<string, Repository>,
  complain: (fault: string) => void,
) {
  const route = ROUTES.find(({ method, pattern }) => method === seen.method && pattern.test(seen.path));
  if (!route) {
    complain("the test server has no such route");
    return Response.json({ message: "Not Found" }, { status: 404 });
  }
  const described = operation(route.method, route.template);
  described.checkRequest(seen.query, seen.body).forEach(complain);
  const groups = Object.entries(route.pattern.exec(seen.path).groups);
  const params = Object.fromEntries(groups.map(([name, text]) => [name, decodeURIComponent(text)]));
  const headers = new Headers();
  const page = (items) => {
    const [size, number] = [Math.min(Number(seen.query.per_page ?? 30), 100), Number(seen.query.page ?? 1)];
    const next = new URLSearchParams({ ...seen.query, page: String(number + 1) });
    if (items.length > size * number) headers.set("link", `<${url}${seen.path}?${next}>; rel="next"`);
    return items.slice(size * (number - 1), size * number);
  };
  try {
    const repo = must(repositories.get(`${params.owner}/${params.repo}`));
    const [status, given] = route.handle({ repo, repositories, url, params, query: seen.query, body: seen.body, page });
    const { body, faults } = described.reply(status, given);
    for (const fault of faults) complain(`its reply: ${fault}`);
    if (status === 302) return Response.redirect(body, 302);
    if (status === 204) return new Response(null, { status });
    if (seen.method === "GET") headers.set("etag", `"${Bun.hash(JSON.stringify(body) + headers.get("link"))}"`);
    const isUnchanged = seen.method === "GET" && seen.headers.get("if-none-match") === headers.get("etag");
    return isUnchanged ? new Response(null, { status: 304 }) : Response.json(body, { status, headers });
  } catch (error) {
    if (!(error instanceof HttpError)) complain(`the test server failed: ${error.stack}`);
    const body = { message: error.message, documentation_url: "https://docs.github.com/rest" };
    return Response.json(body, { status: error.status ?? 500 });
  }
}
