import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { resolveDirs } from "../../src/base/dirs.ts";
import { openSandbox } from "../../src/sandbox/sandbox.ts";
import { writeFiles } from "../support/world.ts";

export const onLinux = process.platform === "linux";

/** Runs shell scripts as a writer of a tree in the world's state folder. */
export async function openShell(world, { enabled = true, open = openSandbox } = {}) {
  const dirs = resolveDirs(world.env);
  const [tree, scratch, cache] = ["tree", "scratch", "cache"].map((name) => join(dirs.state, "runs", "mine", name));
  for (const folder of [scratch, cache]) mkdirSync(folder, { recursive: true });
  writeFiles(tree, { ".git": "gitdir: elsewhere\n" });
  const sandbox = await open({ enabled, dirs, env: world.env });
  const checkouts = [world.repo, join(world.repo, ".git")];
  const usual = { tree, scratch, cache, checkouts, access: "write", grants: {}, setting: "[sandbox]" };
  const sh = (script, confinement = {}, spec = {}) =>
    sandbox.spawn({ ...usual, ...confinement }, { argv: ["sh", "-c", script], ...spec });
  return { sh, sandbox, tree, scratch, cache };
}

/** A script that prints the name of each attempt that succeeds. */
export const attempts = (named: Record<string, string>) =>
  Object.entries(named)
    .map(([name, command]) => `if ( ${command} ) >/dev/null 2>&1; then echo "${name}"; fi`)
    .join("\n");

export const succeeded = (output: string) => output.split("\n").filter(Boolean);

export function editConfig({ larchHome }, from, to) {
  writeFiles(larchHome, {
    "config.toml": readFileSync(join(larchHome, "config.toml"), "utf8").replace(from, () => to),
  });
}

export function serveText(world, text = "hello") {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(text) });
  world.onDispose(() => server.stop(true));
  return server;
}

/** A command that runs this JavaScript, which must hold no single quote. */
export const js = (code: string) => `'${process.execPath}' --eval '${code}'`;
export const get = (url) => js(`const r = await fetch("${url}"); console.log(await r.text()); process.exit(+!r.ok)`);

/** Asks the sandbox's proxy itself, whatever NO_PROXY says: for a tunnel, as HTTPS clients do. */
export const tunnel = (server) =>
  js(`const proxy = new URL(process.env.HTTPS_PROXY);
const socket = require("net").connect(+proxy.port, proxy.hostname);
socket.write("CONNECT ${server.url.host} HTTP/1.1\\r\\nHost: ${server.url.host}\\r\\n\\r\\n");
socket.once("data", (head) => process.exit(+!String(head).includes(" 200 ")))`);

/** A server that tells whether a process is alive, in whichever PID namespace: it holds a connection open. */
export function createPulse(world) {
  const pulse = { connected: 0, alive: 0 };
  const open = (socket) => void [pulse.connected++, pulse.alive++, socket.write("counted")];
  const server = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: { open, close: () => void pulse.alive--, data() {} },
  });
  world.onDispose(() => server.stop(true));
  // It ends by itself when the server does, so a failed test leaves nothing behind.
  const command = js(`require("net").connect(${server.port}, "127.0.0.1").on("data", () => console.log("beating"))`);
  return Object.assign(pulse, { port: server.port, command });
}
