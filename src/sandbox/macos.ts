import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import type { Env } from "../base/dirs.ts";
import type { Backend } from "./backend.ts";
import { MACOS_FOLDERS } from "./closed-view.ts";
import { createProxy, proxyEnv, serve } from "./network.ts";
import { realPath } from "./paths.ts";
import type { FilePolicy } from "./policy.ts";
import { type Mode, modeOf } from "./rules.ts";

const SEATBELT = "/usr/bin/sandbox-exec";
const DEVICES = ["null", "zero", "stdout", "stderr", "tty", "dtracehelper", "autofs_nowait"];
/** Codex ends at its start where it cannot ask for managed preferences. */
const SERVICES = ["com.apple.cfprefsd.daemon", "com.apple.cfprefsd.agent"];
/** Apple's `mktemp` takes no notice of TMPDIR unless its template names that folder. */
const MKTEMP = `#!/bin/sh
flags= folder= name=tmp
while getopts dqup:t: flag 2>/dev/null; do
  case $flag in
    p) folder=$OPTARG ;;
    t) name=$OPTARG ;;
    [dqu]) flags="$flags -$flag" ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
[ "$OPTIND" -le $# ] && exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "\${folder:-\${TMPDIR%/}}/$name.XXXXXXXXXX"
`;

export function openMacOS(env: Env, seatbelt = SEATBELT): Backend {
  // The path of a Unix socket has 104 bytes at most.
  const tmpPrefix = join(realPath("/tmp"), "larch-call-");
  const wrap: Backend["wrap"] = async ({ argv, cwd, env: given, files, network, refusals, folder, tmp, cleanup }) => {
    // Here the loopback is the machine's own, so the proxy asks for a password.
    const token = randomUUID();
    const proxy = createProxy(network.hosts, env, refusals.host, token);
    await serve(proxy, { host: "127.0.0.1", port: 0 }, cleanup);
    const { port } = proxy.address() as AddressInfo;
    const bin = join(folder, "own", "bin");
    mkdirSync(bin);
    writeFileSync(join(bin, "mktemp"), MKTEMP, { mode: 0o700 });
    const script = `cd "$1" || exit; seatbelt=$2 rules=$3; shift 3
keep() { base=$1; }; keep ${baseProfileWords()}
exec "$seatbelt" -p "$base
$rules" "$@"`;
    return {
      argv: ["/bin/sh", "-c", script, "larch", cwd, seatbelt, ownRules(files, tmpPrefix, tmp), ...argv],
      env: { ...appleEnv(given, bin), ...proxyEnv(`http://srt:${token}@127.0.0.1:${port}`, network) },
      watchesWrites: () => false,
    };
  };
  return { systemFolders: MACOS_FOLDERS, mounts: false, tmpPrefix, wrap };
}

/** For the programs that would go to the user's own temporary folder, or to a loopback that Seatbelt does not know. */
function appleEnv({ PATH = "/usr/bin:/bin", TMPDIR = "", JAVA_TOOL_OPTIONS }: Env, bin: string): Env {
  const folders = PATH.split(":");
  const java = [JAVA_TOOL_OPTIONS, "-Djava.net.preferIPv4Stack=true", `-Djava.io.tmpdir=${TMPDIR}`];
  return {
    PATH: folders.toSpliced(Math.max(0, folders.indexOf("/usr/bin")), 0, bin).join(":"),
    JAVA_TOOL_OPTIONS: java.filter(Boolean).join(" "),
    // The cache of the shims /usr/bin/git, cc and make. The user's own decides what their shell runs.
    xcrun_db: join(TMPDIR, "xcrun_db"),
  };
}

/**
 * The library's profile for processes, system services and the network, with no right to write, as the first of
 * some quoted shell words. Its own file rules read brackets as globs and nest only three deep, so larch adds its own.
 */
function baseProfileWords(): string {
  const command = wrapCommandWithSandboxMacOS({
    command: "true",
    binShell: "/bin/sh",
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowMachLookup: SERVICES,
    // Go and other programs that ask the system to verify a certificate need its trust service.
    enableWeakerNetworkIsolation: true,
    readConfig: undefined,
    writeConfig: { allowOnly: [], denyWithinAllow: [] },
  });
  const marker = ` ${SEATBELT} -p `;
  if (!command.includes(marker)) throw new Error("The sandbox library gave no Seatbelt profile.");
  return command.slice(command.indexOf(marker) + marker.length);
}

/** In a profile the last rule that matches holds, and `rules` has each folder before its content. */
function ownRules({ rules, socketFolders }: FilePolicy, tmpPrefix: string, tmp: string): string {
  const lines = (chosen: [string, Mode][]): string[] =>
    chosen.flatMap(([path, mode]) => [
      `(${mode === "hide" ? "deny" : "allow"} file-read* (subpath ${quote(path)}))`,
      `(${mode === "write" ? "allow" : "deny"} file-write* (subpath ${quote(path)}))`,
    ]);
  const devices = DEVICES.map((name) => `(literal "/dev/${name}")`).join(" ");
  const shown = [...rules].flatMap(([path, mode]) => (mode === "hide" ? [] : [path]));
  const parents = new Set(shown.flatMap(parentsOf).filter((path) => modeOf(rules, path) === "hide"));
  // Linux cannot move a mount. Here a folder could be swapped for a symlink, or carried out from under its rules.
  const fixed = new Set(
    [...rules.keys()].flatMap((path) => [path, ...parentsOf(path)]).filter((path) => modeOf(rules, path) === "write"),
  );
  const sockets = socketFolders.flatMap((path) => [
    `(allow network-bind network-inbound (local unix-socket (subpath ${quote(path)})))`,
    `(allow network-outbound (remote unix-socket (subpath ${quote(path)})))`,
  ]);
  return [
    ...lines([...rules]),
    // Other calls' temporary folders lie beside this one's, whatever a grant opens there.
    `(deny file-read* file-write* (prefix ${quote(tmpPrefix)}))`,
    ...lines([[tmp, "write"]]),
    ...[...fixed].map((path) => `(deny file-write-unlink (literal ${quote(path)}))`),
    `(allow file-write* ${devices} (subpath "/dev/fd"))`,
    // A path to something open may pass through hidden folders, and Bun lists each on its way.
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
    ...[...parents].map((path) => `(allow file-read-data (literal ${quote(path)}))`),
    ...(sockets.length > 0 ? ["(allow system-socket (socket-domain AF_UNIX))", ...sockets] : []),
  ].join("\n");
}

function parentsOf(path: string): string[] {
  return path === "/" ? [] : [dirname(path), ...parentsOf(dirname(path))];
}

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
