import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import * as v from "valibot";
import { SandboxSection } from "../../src/config/sections/sandbox.ts";
import { coarsen } from "../../src/sandbox/checkout.ts";
import { refusedPaths, refusedPorts } from "../../src/sandbox/complaints.ts";
import { confineWith } from "../../src/sandbox/confine.ts";
import { remedyFor } from "../../src/sandbox/diagnosis.ts";
import { mirrorsOf } from "../../src/sandbox/environment.ts";
import { openMacOS } from "../../src/sandbox/macos.ts";
import { allowsHost } from "../../src/sandbox/network.ts";
import { modeOf, settle } from "../../src/sandbox/rules.ts";
import { createWorld, writeFiles } from "../support/world.ts";
import { openShell } from "./fixture.ts";

const relativePath = fc
  .array(fc.constantFrom("a", "ab", "b"), { minLength: 1, maxLength: 4 })
  .map((parts) => parts.join("/"));
const covers = (folder, path) => `${path}/`.startsWith(`${folder}/`);

test("a path has the mode of the last rule for its nearest ancestor", () => {
  const path = relativePath.map((rest) => `/${rest}`);
  const wishes = fc.array(fc.tuple(path, fc.constantFrom("hide", "read", "write")));
  const holds = (all, target) => {
    const above = all.filter(([folder]) => covers(folder, target)).sort(([a], [b]) => a.length - b.length);
    expect(modeOf(settle(all), target)).toBe(above.at(-1)?.[1] ?? "read");
  };
  fc.assert(fc.property(wishes, path, holds), { seed: 1 });
});

test("a coarser list of hidden paths is short, and still covers each", () => {
  const holds = (paths) => {
    const coarse = coarsen(paths, 4);
    expect(coarse.length).toBeLessThanOrEqual(4);
    expect(paths.filter((path) => !coarse.some((folder) => covers(folder, path)))).toEqual([]);
  };
  fc.assert(fc.property(fc.uniqueArray(relativePath, { maxLength: 30 }), holds), { seed: 1 });
});

test.each([
  ["API.a.test.", 443, true],
  ["x.y.b.test", 443, true],
  ["x.b.test", 22, false],
  ["b.test", 443, false],
  ["api.a.test.other.test", 443, false],
  ["other.test\0.b.test", 443, false],
])("host %j at port %d is allowed: %p", (host, port, allowed) => {
  expect(allowsHost(["api.a.test", "*.b.test:443"], host, port)).toBe(allowed);
});

test("refusals are read from what programs print", () => {
  const output = `sh: 1: cannot create /a b/c: Read-only file system
touch: cannot touch '/d': Read-only file system
Error: EROFS: read-only file system, open '/e'
PermissionError: [Errno 1] Operation not permitted: '/f'
zsh: operation not permitted: /g
/h is on a read-only file system
Error: connect ECONNREFUSED 127.0.0.1:6379
connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused
dial tcp [::1]:3306: connect: connection refused`;
  expect(refusedPaths(output)).toEqual(["/a b/c", "/d", "/e", "/f", "/g"]);
  expect(refusedPorts(output)).toEqual([6379, 5432, 3306]);
});

test("only listed variables pass, with the machine's certificates and no mirror that holds a login", async () => {
  using world = createWorld();
  writeFiles(world.home, { ".certs/ca.pem": "certificate\n" });
  const given = { GH_TOKEN: "a", MY_ONE: "b", OTHER: "c", SSH_AUTH_SOCK: "d" };
  Object.assign(world.env, given, { SSL_CERT_FILE: `${world.home}/.certs/ca.pem` });
  const { sh } = await openShell(world);
  const script = 'echo "$GH_TOKEN$MY_ONE$OTHER$SSH_AUTH_SOCK$OWN"; cat "$SSL_CERT_FILE"';
  expect((await sh(script, { grants: { env: ["MY_*"] } }, { env: { OWN: "e" } })).stdout).toBe("be\ncertificate\n");
  expect(mirrorsOf({ PIP_INDEX_URL: "https://me:pw@a.test", GOPROXY: "https://b.test" }, "")).toEqual({
    GOPROXY: "https://b.test",
  });
});

test("each known cause of a sandbox that does not start has its remedy", () => {
  expect(remedyFor({ appArmorRestricts: true })).toContain("apparmor_restrict_unprivileged_userns=0");
  expect(remedyFor({ inContainer: true })).toContain("--security-opt seccomp=unconfined");
  expect(remedyFor({ namespacesOff: true })).toContain("user.max_user_namespaces");
});

test.each([{ copy: "../.env" }, { copy: "/etc/x" }, { env: "A=b" }, { hosts: "a.test, b.test" }, { ports: 70000 }])(
  "[sandbox] refuses %j",
  (table) => expect(v.safeParse(SandboxSection, table).success).toBe(false),
);

// A script stands in for sandbox-exec: this shows the profile that larch hands over, not that macOS enforces it.
test("the Seatbelt profile denies by default, and ends with larch's file rules from the outside in", async () => {
  using world = createWorld();
  writeFiles(world.dir, { seatbelt: '#!/bin/sh\nprintf "%s" "$2" >&2; shift 2; exec "$@"' });
  const backend = openMacOS(world.env, join(world.dir, "seatbelt"));
  const { sh, tree } = await openShell(world, {
    open: (options) => confineWith(backend, options),
  });
  const { stdout, stderr, refusals } = await sh(`pwd; echo "sh: ${world.repo}/x: Operation not permitted"`);
  expect(stdout).toStartWith(`${tree}\n`);
  expect(refusals).toEqual([{ kind: "write", target: `${world.repo}/x`, strayed: true }]);
  expect(stderr).toStartWith("(version 1)\n(deny default");
  expect(stderr).not.toMatch(/\(allow (file-write|network)\*\)/);
  const order = [
    '(deny file-read* (subpath "/"))',
    '(allow file-read* (subpath "/usr"))',
    `(allow file-write* (subpath "${tree}"))`,
    `(deny file-write* (subpath "${tree}/.git"))`,
  ].map((rule) => stderr.indexOf(rule));
  expect(order).toEqual(order.filter((at) => at > 0).sort((a, b) => a - b));
  expect(stderr.indexOf(`(deny file-write-unlink (literal "${tree}"))`)).toBeGreaterThan(order.at(-1));
  expect(stderr).toContain('(global-name "com.apple.cfprefsd.daemon")');
  expect(stderr).toContain(`(allow file-read-data (literal "${world.larchHome}"))`);

  const script = 'printf "%s\\n" "$TMPDIR" "$(mktemp -d -t mine)" "$TMPPREFIX" "$xcrun_db" "$JAVA_TOOL_OPTIONS"';
  const own = await sh(script);
  const [tmp, ...rest] = own.stdout.trim().split("\n");
  expect(tmp.length).toBeLessThan(32);
  expect(rest.filter((value) => value.includes(tmp))).toHaveLength(4);
  expect(own.stdout).toContain("-Djava.net.preferIPv4Stack=true");
  const reachable = [...own.stderr.matchAll(/remote unix-socket \(subpath "(.*)"/g)].map(([, path]) => path);
  expect(reachable.filter((path) => !path.startsWith(world.larchHome))).toEqual([tmp]);
  const open = (await sh("true", { reads: "all" })).stderr;
  expect(open).toContain(`(deny file-read* (subpath "${world.larchHome}"))`);
  expect(open).not.toContain("AF_UNIX");
});
