// larch's code for macOS, against a `security` that has the limits of Apple's.
import { expect, spyOn, test } from "bun:test";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import claude from "../../plugins/vendors/claude/index.ts";
import { closeLoan, openLoan } from "../../src/agent/login-exchange.ts";
import { callVendor, probeVendor } from "../support/vendor-call.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const SERVICE = "Claude Code-credentials";

/** It keeps each item in a file. With `-i` it cuts a line at 4,096 bytes, runs that, and quotes the rest. */
const security = (folder: string) => String.raw`#!/bin/bash
cd "${folder}"; echo "$1" >> calls
[ -e locked ] && { echo "locked: $* $(cat)" >&2; exit 36; }
if [ "$1" = -i ]; then read -r line; rest=$(echo "$line" | cut -c4097-); eval "set -- $(echo "$line" | cut -c-4096)"; fi
command=$1
while [ $# -gt 0 ]; do case $1 in -s) item=$2 ;; -X) hex=$2 ;; esac; shift; done
if [ "$command" = find-generic-password ]; then
  [ -e "$item" ] || exit 44
  if LC_ALL=C grep -q '[^ -~]' "$item"; then od -An -v -tx1 "$item" | tr -d ' \n'; else cat "$item"; fi; echo
elif [ ! -e forgetful ]; then printf "$(echo "$hex" | sed 's/../\\x&/g')" > "$item"; fi
[ -z "$rest" ] || { echo "security: unknown command \"$rest\"" >&2; exit 1; }`;

function createMac() {
  const world = createWorld();
  const folder = join(world.dir, "keychain");
  writeFiles(folder, { security: security(folder) });
  const [spawn, platform] = [Bun.spawn.bind(Bun), process.platform];
  const redirect = (argv) => argv.map((word) => (word === "/usr/bin/security" ? join(folder, "security") : word));
  const spy = spyOn(Bun, "spawn").mockImplementation((argv, options) => spawn(redirect(argv), options));
  Object.defineProperty(process, "platform", { value: "darwin" });
  world.onDispose(() => [spy.mockRestore(), Object.defineProperty(process, "platform", { value: platform })]);
  const path = (name: string) => join(folder, name);
  return Object.assign(world, { path, item: () => JSON.parse(readFileSync(path(SERVICE), "utf8")) });
}

async function refreshInCall(mac: ReturnType<typeof createMac>, mcpOAuth: string) {
  writeFileSync(mac.path(SERVICE), JSON.stringify({ login: { token: "spent" }, mcpOAuth }));
  const loan = join(mac.larchHome, "loans", "one");
  const keychain = { service: SERVICE, account: "me" };
  await openLoan(loan, { file: "/login.json", keychain, shown: ["login"], tokens: ["login.token"], expiry: "ends" });
  writeFileSync(join(loan, "home", "login.json"), JSON.stringify({ login: { token: "fresh" } }));
  return loan;
}

test.each([
  ["a small item, by stdin", "x", "-i"],
  ["an item that is not ASCII", "Zoë", "-i"],
  ["an item with many other logins", "x".repeat(2100), "add-generic-password"],
])("a refreshed token gets back whole into %s", async (_, mcpOAuth, way) => {
  using mac = createMac();
  await closeLoan(await refreshInCall(mac, mcpOAuth));
  expect(mac.item()).toEqual({ login: { token: "fresh" }, mcpOAuth });
  expect(readFileSync(mac.path("calls"), "utf8").split("\n")).toContain(way);
});

test.each([
  ["locked", "cannot be read: security ended with status 36."],
  ["forgetful", "does not hold what was written."],
])("a keychain that is %s loses no token, and its words are not repeated", async (state, ending) => {
  using mac = createMac();
  const loan = await refreshInCall(mac, "x");
  writeFileSync(mac.path(state), "");
  expect(await closeLoan(loan).catch(({ message }) => message)).toEndWith(ending);
  rmSync(mac.path(state));
  await closeLoan(loan);
  expect(mac.item().login.token).toBe("fresh");
});

test("the Console's key is found in its own item", async () => {
  using mac = createMac();
  writeFileSync(mac.path("Claude Code"), "made-up-console-key");
  expect(await probeVendor(mac, claude, { argv: ["/bin/sh"] })).toMatchObject({
    payer: "your Anthropic Console login",
  });
});

test("a program that prefers the keychain finds it empty, and so saves its refreshed token where larch looks", async () => {
  using mac = createMac();
  const login = (accessToken: string) => JSON.stringify({ claudeAiOauth: { accessToken } });
  writeFileSync(mac.path(SERVICE), login("spent"));
  writeFiles(mac.dir, {
    "bin/security": `#!/bin/sh\ntouch ${mac.dir}/dialog; exit 1`,
    "bin/claude": `#!/bin/sh
security find-generic-password -w -s "${SERVICE}"; [ $? = 44 ] || exit 1
echo add-generic-password | security -i || echo '${login("fresh")}' > "$CLAUDE_CONFIG_DIR/.credentials.json"
echo '{"type":"result","structured_output":{"word":"done"}}'`,
  });
  mac.env.PATH = `${mac.dir}/bin:${mac.env.PATH}`;
  expect((await callVendor(mac, claude, { sandbox: false })).reply).toEqual({ word: "done" });
  expect(mac.item().claudeAiOauth.accessToken).toBe("fresh");
  expect(existsSync(join(mac.dir, "dialog"))).toBe(false);
});
