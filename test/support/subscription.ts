// Made-up subscriptions, and a proxy on loopback that plays the vendors' own hosts for the real programs.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { type World, writeFiles } from "./world.ts";

const HOSTS = ["api.anthropic.com", "platform.claude.com", "api.openai.com", "auth.openai.com", "chatgpt.com"];
const WORKSPACE = {
  id: "account",
  workspace_backend_origin: "https://chatgpt.com",
  account_routing_override: "NO_CONSTRAINT",
};
const HOUR = 3_600_000;

const jwt = (claims: object) =>
  `${[{ alg: "none" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".")}.x`;
const identity = jwt({
  email: "user@example.com",
  "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "account", chatgpt_user_id: "user" },
});

const LOGINS = {
  claude: {
    path: ".claude/.credentials.json",
    access: (serial: number) => `made-up-access-${serial}`,
    content: (accessToken: string, refreshToken: string, expiresAt: number) => ({
      claudeAiOauth: { accessToken, refreshToken, expiresAt, scopes: ["user:inference"], subscriptionType: "max" },
      mcpOAuth: { tracker: { accessToken: "made-up-mcp-token" } },
    }),
  },
  codex: {
    path: ".codex/auth.json",
    access: (serial: number, expiresAt: number) => jwt({ serial, exp: Math.floor(expiresAt / 1000) }),
    content: (access_token: string, refresh_token: string) => ({
      auth_mode: "chatgpt",
      OPENAI_API_KEY: null,
      tokens: { id_token: identity, access_token, refresh_token, account_id: "account" },
      last_refresh: new Date().toISOString(),
    }),
  },
};

/** Logs the user in. Each refresh token works once, as a real one does. */
export function subscribe(world: World, vendor: keyof typeof LOGINS, hoursLeft = 8) {
  const { path, access, content } = LOGINS[vendor];
  const expiresAt = Date.now() + hoursLeft * HOUR;
  const state = { serial: 0, reuses: 0, accessToken: access(0, expiresAt) };
  const refreshToken = () => `made-up-refresh-${state.serial}`;
  writeFiles(world.home, { [path]: JSON.stringify(content(state.accessToken, refreshToken(), expiresAt)) });
  return Object.assign(state, {
    path: join(world.home, path),
    read: () => readFileSync(join(world.home, path), "utf8"),
    refresh(request: string) {
      if (!request.includes(refreshToken())) {
        state.reuses++;
        return Response.json({ error: "invalid_grant", code: "refresh_token_reused" }, { status: 400 });
      }
      state.accessToken = access(++state.serial, Date.now() + 8 * HOUR);
      const tokens = { access_token: state.accessToken, refresh_token: refreshToken(), id_token: identity };
      return Response.json({ ...tokens, expires_in: 8 * 3600, scope: "user:inference" });
    },
  });
}

/** Plays Anthropic and OpenAI, and passes a model's requests on to `modelUrl`. */
export function playVendorHosts(world: World, modelUrl: string, refresh?: (request: string) => Response) {
  return playHosts(world, HOSTS, async (http) => {
    const { pathname } = new URL(http.url);
    if (refresh && pathname.endsWith("/oauth/token")) return refresh(await http.text());
    if (pathname.endsWith("/accounts/check")) return Response.json({ accounts: [WORKSPACE] });
    // Codex then does without a WebSocket.
    if (http.headers.has("upgrade")) return new Response(null, { status: 426 });
    const route = /\/(messages|responses)$/.exec(pathname)?.[1];
    if (!route) return Response.json({}, { status: 404 });
    const bytes = await http.bytes();
    const body = http.headers.get("content-encoding") === "zstd" ? Bun.zstdDecompressSync(bytes) : bytes;
    const headers = [...http.headers].filter(([name]) => /^(?:authorization|x-api-key)$/.test(name));
    return fetch(`${modelUrl}/v1/${route}`, { method: "POST", headers, body });
  });
}

/** Sends all HTTPS of the world to one server here, which has a certificate for `names`. Gives what it was asked for. */
export async function playHosts(
  world: World,
  names: string[],
  answer: (http: Request) => Response | Promise<Response>,
) {
  const { cert, key, authority } = makeCertificate(world, names);
  const seen: string[] = [];
  const hosts = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    tls: { cert, key },
    async fetch(http) {
      const { hostname, pathname } = new URL(http.url);
      seen.push(`${hostname}${pathname}`);
      // A server that hangs up while a request still arrives resets the connection, and its answer is lost.
      await http.clone().bytes();
      return answer(http);
    },
  });
  const proxy = createServer((_, response) => response.writeHead(404).end()).on("connect", (_, client) => {
    const server = connect(hosts.port ?? 0, "127.0.0.1");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.on("error", () => server.destroy()).pipe(server);
    server.on("error", () => client.destroy()).pipe(client);
  });
  await new Promise((listening) => proxy.listen(0, "127.0.0.1", () => listening(undefined)));
  world.onDispose(() => [proxy.close(), hosts.stop(true)]);
  const HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as { port: number }).port}`;
  const trust = { NODE_EXTRA_CA_CERTS: authority, SSL_CERT_FILE: authority };
  Object.assign(world.env, trust, { HTTPS_PROXY, HTTP_PROXY: HTTPS_PROXY, NO_PROXY: "127.0.0.1" });
  return seen;
}

function makeCertificate({ dir }: World, hosts: string[]) {
  const create = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
  const names = hosts.map((host) => `DNS:${host}`).join(",");
  for (const command of [
    `${create} -subj /CN=authority -keyout authority.key -out authority.pem`,
    `${create} -subj /CN=hosts -keyout hosts.key -out hosts.pem -CA authority.pem -CAkey authority.key ` +
      `-addext subjectAltName=${names} -addext basicConstraints=CA:FALSE`,
  ]) {
    const { success, stderr } = Bun.spawnSync(command.split(" "), { cwd: dir });
    if (!success) throw new Error(stderr.toString());
  }
  const [cert, key] = ["hosts.pem", "hosts.key"].map((name) => readFileSync(join(dir, name)));
  return { cert, key, authority: join(dir, "authority.pem") };
}
