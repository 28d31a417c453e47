import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { join } from "node:path";
import * as v from "valibot";
import type { Env } from "../base/dirs.ts";
import { parseJson } from "../base/parse.ts";
import { type Backend, unavailable } from "./backend.ts";
import { LINUX_FOLDERS } from "./closed-view.ts";
import { words } from "./environment.ts";
import { readHelpers } from "./filter.ts";
import { pathsIn } from "./home.ts";
import { mountArguments } from "./mounts.ts";
import { createForwarder, createProxy, proxyEnv, serve } from "./network.ts";
import { splitLines } from "./output.ts";
import { mountOverlays } from "./overlay.ts";

/** Where the call's sockets and the helper appear inside. bubblewrap makes /dev afresh, so it has room. */
const INSIDE = "/dev/.larch";
/** Below the ephemeral range, and no well-known service's. */
const PROXY_PORT = 31280;
const MAX_EVENT_BYTES = 32 * 1024;
const DRAIN_MS = 500;

const WriteEvent = v.object({ syscall: v.string(), path: v.pipe(v.string(), v.startsWith("/")) });

/**
 * Runs inside, before the program: a relay for each port, then the helper that reports writes and filters
 * sockets. It looks up nothing on PATH, which may lead into the agent's tree.
 */
const START = `socat=$1 ports=$2; shift 2
listening() { while read -r _ at _; do [ "\${at#*:}" = "$1" ] && return; done </proc/net/tcp; return 1; }
relays=
for port in $ports; do
  "$socat" -t 3600 "TCP4-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=256" \\
    "UNIX-CONNECT:${INSIDE}/$port" </dev/null >/dev/null 2>&1 &
  relays="$relays $port:$!"
done
for relay in $relays; do
  hex=$(printf %04X "\${relay%:*}")
  until listening "$hex"; do
    kill -0 "\${relay#*:}" 2>/dev/null || { echo "larch: the sandbox cannot listen on port \${relay%:*}" >&2; exit 125; }
    command -p sleep 0.003 2>/dev/null
  done
done
SRT_OBSERVE_SOCK=${INSIDE}/writes exec ${INSIDE}/apply-seccomp "$@"`;

export async function openLinux(env: Env): Promise<Backend> {
  const PATH = pathsIn(env, ["PATH"]).join(":");
  const [bwrap, socat] = ["bwrap", "socat"].map((name) => Bun.which(name, { PATH }));
  if (!bwrap || !socat) {
    const missing = [!bwrap && "bubblewrap", !socat && "socat"].filter(Boolean).join(" ");
    const remedy = `Run \`sudo apt-get install ${missing}\` (dnf, pacman and apk use the same names).`;
    throw unavailable(`it needs ${missing.replace(" ", " and ")}`, remedy);
  }
  const mount = Bun.which("mount", { PATH: `/usr/bin:/bin:${PATH}` }) ?? "/bin/mount";
  const helpers = await readHelpers();

  const wrap: Backend["wrap"] = async ({ argv, cwd, files, network, refusals, folder, cleanup }) => {
    const helper = files.socketFolders.length > 0 ? helpers.withSockets : helpers.withoutSockets;
    const shared = join(folder, "sockets");
    mkdirSync(shared);
    // Written in one go: a child forked while the file is open would make it too busy to run.
    writeFileSync(join(shared, "apply-seccomp"), helper, { mode: 0o700 });
    let proxyPort = PROXY_PORT;
    while (network.forwards.has(proxyPort)) proxyPort++;
    const relays = new Map([...network.forwards].map(([port, host]) => [port, createForwarder(host, port)]));
    relays.set(proxyPort, createProxy(network.hosts, env, refusals.host));
    const observer = createObserver(refusals.attempt);
    for (const [name, server] of [...relays, ["writes", observer.server] as const]) {
      await serve(server, { path: join(shared, String(name)) }, cleanup);
    }
    const start = ["/bin/sh", "-c", START, "larch", socat, [...relays.keys()].join(" ")];
    const mounts = mountArguments(files, [...freshFolders(), "--ro-bind", shared, INSIDE]);
    const outer = files.overlays.length > 0 ? mountOverlays(files.overlays, folder, { bwrap, mount }, cleanup) : [];
    return {
      argv: [...outer, bwrap, ...isolation(), ...mounts, "--chdir", cwd, "--", ...start, ...argv],
      env: proxyEnv(`http://127.0.0.1:${proxyPort}`, network),
      watchesWrites: observer.heard,
      drained: observer.drained,
    };
  };
  return { systemFolders: LINUX_FOLDERS, mounts: true, wrap };
}

function isolation(): string[] {
  const args = words("--unshare-user --unshare-pid --unshare-net --unshare-ipc --die-with-parent --cap-drop ALL");
  args.push("--uid", String(process.getuid?.()), "--gid", String(process.getgid?.()));
  // The helper needs one capability to map root in its own namespace.
  return process.geteuid?.() === 0 ? [...args, "--cap-add", "CAP_SETFCAP"] : args;
}

function freshFolders(): string[] {
  const args = words("--dev /dev --proc /proc");
  // The kernel lets root write its settings with no capability.
  const asRoot = words("--ro-bind /proc/sys /proc/sys --ro-bind-try /proc/sysrq-trigger /proc/sysrq-trigger");
  return process.geteuid?.() === 0 ? [...args, ...asRoot] : args;
}

/** The helper sends a line for each system call that means to write, whether or not the mounts then allow it. */
function createObserver(attempt: (syscall: string, path: string) => void): {
  server: Server;
  heard(): boolean;
  drained(): Promise<void>;
} {
  const ended = Promise.withResolvers<void>();
  let heard = false;
  let taken = false;
  const server = createServer((socket) => {
    // The helper connects before the program starts, which must not report in its name.
    if (taken) return void socket.destroy();
    taken = true;
    const lines = splitLines(MAX_EVENT_BYTES, (line) => {
      const event = parseJson(WriteEvent, line);
      if (!event) return;
      heard = true;
      attempt(event.syscall, event.path);
    });
    socket.on("data", lines.push).on("error", ended.resolve).on("close", ended.resolve);
  });
  const drained = async (): Promise<void> => {
    const timer = setTimeout(ended.resolve, DRAIN_MS);
    await ended.promise;
    clearTimeout(timer);
  };
  return { server, heard: () => heard, drained };
}
