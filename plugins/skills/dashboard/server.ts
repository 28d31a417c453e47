import { randomBytes, timingSafeEqual } from "node:crypto";
import { type Host, hasCode, LarchError, messageOf, parseJson, usageError } from "larch/plugin";
import { ActionBody, act } from "./actions.ts";
import { readCosts } from "./costs.ts";
import { followRun, type LiveRun } from "./live-run.ts";
import { mask } from "./mask.ts";
import { renderShell, SCRIPT, STYLE } from "./page.tsx";
import { followRuns } from "./run-list.ts";
import type { Reply } from "./types.ts";

export interface Dashboard extends AsyncDisposable {
  address: string;
}

const MAX_BODY_BYTES = 256 * 1024;
const MAX_ROWS = 5000;
const MAX_FOLLOWED = 8;
const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  // The token is in the address, which a link to a pull request must not pass on.
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cache-Control": "no-store",
};

/** The token is the first name in each path. A cookie would also go to every other server on 127.0.0.1. */
export async function serveDashboard(host: Host, port: number): Promise<Dashboard> {
  const token = randomBytes(24).toString("base64url");
  const route = await createRoutes(host);
  const server = listen(port, async (request, { port: own }) => {
    const authority = request.headers.get("host") ?? "";
    if (!isOwnHost(authority, own)) return refuse("This server answers only as 127.0.0.1.");
    const url = new URL(request.url);
    const [, given = "", ...path] = url.pathname.split("/");
    if (!isSame(given, token)) return refuse("Open the whole address that `larch ui` printed.");
    if (request.method !== "GET" && request.headers.get("origin") !== url.origin) {
      return refuse("An action must come from the dashboard's own page.");
    }
    if (path.length === 0) return new Response(null, { status: 308, headers: { ...HEADERS, Location: `/${token}/` } });
    return route(request, path.join("/"), url.searchParams).catch(failure);
  });
  return { address: `http://127.0.0.1:${server.port}/${token}/`, [Symbol.asyncDispose]: () => server.stop(true) };
}

async function createRoutes(host: Host) {
  const runs = followRuns(await host.store());
  const followed = new Map<string, LiveRun>();
  const follow = (id: string): LiveRun => {
    const run = followed.get(id) ?? followRun(host, id);
    followed.delete(id);
    followed.set(id, run);
    if (followed.size > MAX_FOLLOWED) followed.delete(followed.keys().next().value ?? "");
    return run;
  };
  const perform = async (request: Request, id: string): Promise<Reply> => {
    const action = parseJson(ActionBody, await request.text());
    if (!action) throw usageError("That is no action, or a value in it is out of range.", "Check the fields.");
    return act(host, await host.findRun(id), action).finally(() => followed.delete(id));
  };

  return async (request: Request, path: string, query: URLSearchParams): Promise<Response> => {
    const text = (name: string): string => query.get(name) ?? "";
    const count = (name: string, usual: number, most: number): number =>
      Math.min(Math.max(Math.floor(Number(text(name))) || usual, 1), most);
    const [, id, part] = /^api\/runs\/([\w.-]+)(\/diff)?$/.exec(path) ?? [];
    if (request.method === "POST" && id && !part) return json(request, await perform(request, id));
    if (request.method !== "GET") return new Response(null, { status: 405, headers: HEADERS });

    if (id) return json(request, (await follow(id).read())[part ? "diff" : "view"]);
    if (path === "api/inbox") return json(request, await runs.inbox(count("limit", 30, MAX_ROWS)));
    if (path === "api/costs") return json(request, await readCosts(host, count("days", 30, 3660)));
    if (path === "api/runs") {
      const filter = { text: text("text"), state: text("state"), repository: text("repository") };
      return json(
        request,
        await runs.list({ ...filter, command: text("command"), limit: count("limit", 50, MAX_ROWS) }),
      );
    }
    if (path === "") return file(renderShell(), "text/html");
    if (path === "app.js") return file(SCRIPT, "text/javascript");
    if (path === "app.css") return file(STYLE, "text/css");
    return Response.json({ message: "There is no such page." }, { status: 404, headers: HEADERS });
  };
}

function listen(port: number, fetch: (request: Request, server: Bun.Server<undefined>) => Promise<Response>) {
  try {
    return Bun.serve({
      hostname: "127.0.0.1",
      port,
      fetch,
      maxRequestBodySize: MAX_BODY_BYTES,
      idleTimeout: 60,
      development: false,
    });
  } catch (error) {
    const hint = "Give another with --port, or leave that out to get a free one.";
    throw new LarchError("PORT_UNAVAILABLE", `Cannot listen on port ${port}: ${messageOf(error)}`, hint);
  }
}

/** A stranger's page can point a name of its own at 127.0.0.1, but cannot choose this header. */
function isOwnHost(authority: string, port = 80): boolean {
  return ["127.0.0.1", "localhost"].some((name) => authority === (port === 80 ? name : `${name}:${port}`));
}

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

function refuse(message: string): Response {
  return file(`${message}\n`, "text/plain", 403);
}

function file(body: string, type: string, status = 200): Response {
  return new Response(body, { status, headers: { ...HEADERS, "Content-Type": `${type}; charset=utf-8` } });
}

function json(request: Request, value: unknown): Response {
  const body = JSON.stringify(value);
  const headers = { ...HEADERS, "Content-Type": "application/json", ETag: `"${Bun.hash(body)}"` };
  const isKnown = request.headers.get("if-none-match") === headers.ETag;
  return new Response(isKnown ? null : body, { status: isKnown ? 304 : 200, headers });
}

function failure(error: unknown): Response {
  const isExpected = error instanceof LarchError;
  const reply: Reply = { message: mask(messageOf(error)), hint: isExpected ? mask(error.hint) : undefined };
  const status = isExpected ? 409 : 500;
  return Response.json(reply, { status: hasCode(error, "UNKNOWN_RUN") ? 404 : status, headers: HEADERS });
}
