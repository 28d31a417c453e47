import { once } from "node:events";
import { connect, createServer, type ListenOptions, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { matchesDomainPatternWithPort } from "@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js";
import { createHttpProxyServer } from "@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js";
import {
  canonicalizeHost,
  isValidHost,
  resolveParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { createResolvedAddressGuard } from "@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js";
import type { Env } from "../base/dirs.ts";

export interface NetworkPolicy {
  hosts: string[];
  /** Ports of this machine that appear on the sandbox's loopback, with the name to reach each by. */
  forwards: Map<number, string>;
  /** The loopback names that clients are to reach directly, as they must for a server of their own. */
  direct: string[];
}

export function resolveNetworkPolicy(granted: string[], ports: number[]): NetworkPolicy {
  const hosts = granted.map(hostOf);
  const forwards = new Map(ports.map((port) => [port, "localhost"]));
  for (const host of hosts) {
    const [, name, port] = /^(localhost|127\.0\.0\.1):(\d+)$/i.exec(host) ?? [];
    if (name) forwards.set(Number(port), name);
  }
  // A grant of every port cannot be forwarded, so it goes through the proxy.
  const proxied = (name: string): boolean => hosts.some((host) => host === name || host.startsWith(`[${name}]`));
  const direct = ["localhost", "127.0.0.1", "::1", "0.0.0.0"].filter((name) => !proxied(name));
  return {
    hosts: [...hosts, ...ports.flatMap((port) => [`localhost:${port}`, `127.0.0.1:${port}`])],
    forwards,
    direct,
  };
}

/** People paste URLs where a host is asked for. */
function hostOf(grant: string): string {
  return grant
    .toLowerCase()
    .replace(/^[a-z]+:\/\//, "")
    .replace(/\/.*/s, "");
}

export function allowsHost(hosts: string[], host: string, port: number): boolean {
  const name = isValidHost(host) ? canonicalizeHost(host) : undefined;
  return name !== undefined && hosts.some((pattern) => matchesDomainPatternWithPort(name, port, pattern));
}

/** Each call has a proxy of its own, so that it reaches no host that was granted to another. */
export function createProxy(hosts: string[], env: Env, refused: (target: string) => void, token?: string): Server {
  const http = env.HTTP_PROXY ?? env.http_proxy ?? "";
  const https = env.HTTPS_PROXY ?? env.https_proxy ?? http;
  const proxy = createHttpProxyServer({
    filter(port, host) {
      const allowed = allowsHost(hosts, host, port);
      if (!allowed) refused(`${host}:${port}`);
      return allowed;
    },
    lookupFor: createResolvedAddressGuard({ allowedDomains: hosts }).lookupFor,
    parentProxy: resolveParentProxy({ http, https, noProxy: env.NO_PROXY ?? env.no_proxy ?? "" }),
    proxyAuthToken: token,
  });
  return proxy.prependListener("connect", (_, client: Duplex) => flushBeforeClosing(client));
}

/** The library drops a tunnel as soon as its server hangs up, and with it what a slow client has yet to take. */
function flushBeforeClosing(client: Duplex): void {
  const destroy = client.destroy.bind(client);
  client.destroy = (error) =>
    error || !client.writableEnded || client.writableFinished ? destroy(error) : client.once("finish", () => destroy());
}

export function createForwarder(host: string, port: number): Server {
  return createServer({ allowHalfOpen: true }, (inside) => {
    const outside = connect({ host, port, allowHalfOpen: true, noDelay: true });
    inside.on("error", () => outside.destroy()).on("close", () => outside.destroySoon());
    outside.on("error", () => inside.destroy());
    inside.pipe(outside).pipe(inside);
  });
}

/** Listens until `cleanup` is disposed of, which also drops the open connections. */
export async function serve(server: Server, at: ListenOptions, cleanup: AsyncDisposableStack): Promise<void> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  await once(server.listen(at), "listening");
  cleanup.defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
}

export function proxyEnv(url: string, { direct }: NetworkPolicy): Env {
  const values = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: direct.join(",") };
  const lowerCase = Object.entries(values).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...values, ...Object.fromEntries(lowerCase), YARN_HTTPS_PROXY: url, NODE_USE_ENV_PROXY: "1" };
}
