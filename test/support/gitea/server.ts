import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Interceptor, readRequest, runInterceptors, type Seen } from "../intercept.ts";
import { until } from "../world.ts";

const PROGRAM = Bun.which("gitea");
const PASSWORD = "made-up-gitea-phrase";

/** For `describe.skipIf`. In CI nothing is skipped, so that a missing server fails there. */
export const lacksGitea = !PROGRAM && !process.env.CI;
if (lacksGitea)
  console.warn("gitea is not on the PATH, so its tests are skipped. `npm test` installs it with micromamba.");

const settings = (dir: string, port: number, url: string, extra: string) => `
WORK_PATH = ${dir}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Error
${extra}`;

type Listener = { slug: string; requests: Seen[]; interceptors: Interceptor[] };
type Call = { as?: string; method?: string; body?: unknown };

/**
 * A real Gitea in a temporary folder, behind a proxy that lets tests see and disturb larch's requests. Start one for
 * each test file, and `stop` it. Its users are `larch-user`, `maintainer`, `stranger` and the administrator `root`.
 */
export async function startGitea(extraSettings = "") {
  if (!PROGRAM) throw new Error("gitea is not on the PATH. `npm test` installs it where micromamba is.");
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "larch-gitea-")));
  const listeners = new Set<Listener>();
  // Below the ports that the system hands out, so that no other test takes it before the server has started.
  const port = freePort();
  const inner = `http://127.0.0.1:${port}`;
  const proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const body = request.method === "GET" ? undefined : await request.bytes();
      const seen = readRequest(request, body, "/api/v1");
      const listener = [...listeners].find(({ slug }) => new RegExp(`/${slug}(?:[/.]|$)`).test(seen.path));
      listener?.requests.push(seen);
      const { method, headers, url } = request;
      const forward = async () => {
        const reply = await fetch(url.replace(proxy.url.origin, inner), {
          method,
          headers,
          body,
          redirect: "manual",
          decompress: false,
        });
        return new Response(await reply.bytes(), reply);
      };
      return runInterceptors(listener?.interceptors ?? [], seen, forward);
    },
  });
  const url = proxy.url.origin;

  writeFileSync(join(dir, "app.ini"), settings(dir, port, url, extraSettings));
  const spawn = (...args: string[]) =>
    Bun.spawn([PROGRAM, "-w", dir, "-c", join(dir, "app.ini"), ...args], {
      env: { PATH: process.env.PATH, HOME: dir },
      stdout: Bun.file(join(dir, `${args[0]}.log`)),
      stderr: Bun.file(join(dir, `${args[0]}.err`)),
    });
  const child = spawn("web");
  const stop = async () => {
    proxy.stop(true);
    child.kill("SIGKILL");
    await child.exited;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };

  const tokens: Record<string, string> = {};
  /** Goes past the proxy, and throws where the server refuses. */
  async function api(path: string, { as = "root", body, method = body ? "POST" : "GET" }: Call = {}) {
    const authorization = tokens[as] ? `token ${tokens[as]}` : `Basic ${btoa(`${as}:${PASSWORD}`)}`;
    const headers = { authorization, "content-type": "application/json" };
    const reply = await fetch(`${inner}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`Gitea answered ${reply.status} to ${method} ${path}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  try {
    const isUp = () =>
      fetch(`${inner}/api/v1/version`).then(
        ({ ok }) => ok,
        () => false,
      );
    await until(async () => child.exitCode !== null || (await isUp()), "Gitea");
    if (child.exitCode !== null) throw new Error(`Gitea did not start: ${await Bun.file(join(dir, "web.log")).text()}`);
    const who = ["--username", "root", "--email", "root@example.com", "--password", PASSWORD];
    await spawn("admin", "user", "create", "--admin", "--must-change-password=false", ...who).exited;
    for (const username of ["root", "larch-user", "maintainer", "stranger"]) {
      const user = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
      if (username !== "root") await api("/admin/users", { body: user });
      const token = await api(`/users/${username}/tokens`, { as: username, body: { name: "test", scopes: ["all"] } });
      tokens[username] = token.sha1;
    }
    await api("/orgs", { body: { username: "acme" } });
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, inner, host: proxy.url.host, dir, tokens, api, listeners, repositories: 0, stop };
}

export type GiteaServer = Awaited<ReturnType<typeof startGitea>>;

function freePort(): number {
  const port = 10_000 + Math.floor(Math.random() * 20_000);
  try {
    Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop(true);
    return port;
  } catch {
    return freePort();
  }
}
