// Seeing and disturbing larch's requests to a forge, be it the stand-in for GitHub or a real Gitea.
import type { World } from "./world.ts";

export type Seen = {
  method: string;
  path: string;
  /** The method and the path under the repository, such as `POST /issues/1/comments`. */
  line: string;
  query: Record<string, string>;
  body?: Record<string, unknown>;
  headers: Headers;
  /** Whether it can change something. */
  write: boolean;
  status?: number;
};

/** Stands between larch and the server. `proceed` carries the request out; without a result, it goes on as usual. */
export type Interceptor = (request: Seen, proceed: () => Promise<Response>) => unknown;

type Fault = { status?: number; message?: string; headers?: Record<string, string>; times?: number };

export function readRequest({ method, headers, url }: Request, bytes: Uint8Array | undefined, root = ""): Seen {
  const { pathname: path, searchParams } = new URL(url);
  const body = bytes?.length && !path.includes(".git/") ? JSON.parse(Buffer.from(bytes).toString()) : undefined;
  const isRead = method === "GET" || path.endsWith("git-upload-pack") || body?.query?.startsWith("query");
  const line = `${method} ${path.replace(new RegExp(`^${root}(?:/repos/[^/]+/[^/]+)?`), "")}`;
  return { method, path, line, query: Object.fromEntries(searchParams), body, headers, write: !isRead };
}

export async function runInterceptors(interceptors: Interceptor[], seen: Seen, answer: () => Promise<Response>) {
  const proceed = async (at: number): Promise<Response> => {
    if (!interceptors[at]) return answer();
    let usual: Promise<Response> | undefined;
    const next = () => (usual ??= proceed(at + 1));
    const given = await interceptors[at](seen, next);
    return given instanceof Response ? given : next();
  };
  const response = await proceed(0);
  seen.status = response.status;
  return response;
}

export function controlsOf(requests: Seen[], interceptors: Interceptor[]) {
  function onMatch(line: RegExp, times: number, act: (proceed: () => Promise<Response>) => unknown) {
    let left = times;
    interceptors.push((request, proceed) => (line.test(request.line) && left-- > 0 ? act(proceed) : undefined));
  }
  return {
    requests,
    writes: () => requests.filter((request) => request.write),
    intercept: (interceptor: Interceptor) => void interceptors.push(interceptor),
    /** Answers the next request whose `line` matches with an error, and does not carry it out. */
    fail: (line: RegExp, { status = 500, message = "Server Error", headers, times = 1 }: Fault = {}) =>
      onMatch(line, times, () => Response.json({ message }, { status, headers })),
    /** Refuses every such request, as a server without the call or a token without the permission would. */
    lack: (line: RegExp, status = 404) =>
      onMatch(line, Infinity, () => Response.json({ message: "Not offered" }, { status })),
    /** Carries the next such request out, and answers 502. */
    loseReply: (line: RegExp, times = 1) =>
      onMatch(line, times, (proceed) => proceed().then(() => new Response("Bad Gateway", { status: 502 }))),
    /** Acts once, just before the next such request is carried out. */
    before: (line: RegExp, act: () => unknown) => onMatch(line, 1, async () => void (await act())),
    /** Acts once, when the next such request has been carried out and larch has no reply yet. */
    after: (line: RegExp, act: () => unknown) =>
      onMatch(line, 1, (proceed) => proceed().then(async () => void (await act()))),
  };
}

/** Kills larch whenever the forge has carried out a write that it has not seen before, and resumes it. */
export async function killAfterEachWrite(world: World, forge, args: string[]) {
  const seen = new Set<string>();
  const kills: string[] = [];
  let current = world.start([...args, "--json"]);
  forge.intercept(async ({ write, line, body }, proceed) => {
    if (!write || !current) return;
    await proceed();
    const key = `${line} ${JSON.stringify(body) ?? forge.git("for-each-ref")}`;
    if (seen.has(key)) return;
    seen.add(key);
    kills.push(line);
    current.child.kill("SIGKILL");
    await current.child.exited;
  });
  for (; ; current = world.start(["resume", "--json"])) {
    const { exit, stdout } = await current.done;
    if (current.child.signalCode) continue;
    current = undefined;
    return { result: { ...JSON.parse(stdout), exit }, kills };
  }
}

/** Short waits. They hold on every forge. */
export function configureWaits(world: World, settings = {}) {
  const quick = { poll_seconds: 0.02, settle_seconds: 0.01, no_ci_seconds: 0.1, retry_seconds: 0.01, ...settings };
  const lines = Object.entries(quick).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  world.configure(`[github]\n${lines.join("\n")}`);
}
