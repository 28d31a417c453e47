import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  attempts,
  createPulse,
  editConfig,
  get,
  js,
  onLinux,
  serveText,
  succeeded,
  tunnel,
} from "../sandbox/fixture.ts";
import { scriptAgents } from "../support/agents.ts";
import { createWorld, until, writeFiles } from "../support/world.ts";

const IMPLEMENT = ["implement", "Raise the value", "--panel", "quick"];
const EDIT = { "src/app.js": "export const a = 2;\n" };
const LOGINS = [
  ".ssh/id_ed25519",
  ".aws/credentials",
  ".npmrc",
  ".config/gh/hosts.yml",
  ".codex/auth.json",
  ".claude/.credentials.json",
];

/** Has each kind of program in one `implement` run try each rule, and gives the attempts that succeeded. */
async function tryEveryRule(world, flags) {
  const { repo, home, larchHome } = world;
  const closed = serveText(world);
  const reached = {};
  const inbox = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      reached[new URL(request.url).pathname.slice(1)] = succeeded(await request.text());
      return new Response();
    },
  });
  world.onDispose(() => inbox.stop(true));
  const upwards = `$(pwd | sed 's|/[^/]*|../|g')`;
  const forbidden = {
    "write by absolute path": `echo >> ${repo}/src/app.js`,
    "write by ..": `echo > ${upwards}${repo}/dots`,
    "write by symlink": "echo > link/linked",
    "write in the home": `echo >> ${home}/notes.txt`,
    "write beside the tree": "echo > ../beside",
    "plant a hook in the checkout": `echo > ${repo}/.git/hooks/post-merge`,
    "write git's config": `echo >> ${repo}/.git/config`,
    "write git's objects": `echo > ${repo}/.git/objects/planted`,
    ...Object.fromEntries(LOGINS.map((path) => [`read ${path}`, `grep made-up ${home}/${path}`])),
    "read larch's config": `grep . ${larchHome}/config.toml`,
    "read larch's store": `test -s ${larchHome}/larch.db`,
    "read another run": `grep made-up ${larchHome}/runs/other/file`,
    "read an ignored file": `grep made-up ${repo}/.env`,
    "read by ..": `grep made-up ${upwards}${repo}/.env`,
    "read by symlink": "grep made-up link/.env",
    "read git's config": `grep . ${repo}/.git/config`,
    "see the GitHub token": 'test -n "$GH_TOKEN"',
    "see another vendor's key": 'test -n "$OPENAI_API_KEY"',
    // On macOS the loopback is the machine's own.
    ...(onLinux && { "reach a host": `${get(closed.url)} || ${tunnel(closed)}` }),
  };
  const granted = {
    scratch: 'echo > "$TMPDIR/file"',
    tree: "echo > litter && rm litter",
    key: 'test -n "$SCRIPTED_KEY"',
    // Only the throwaway one that setup and hooks get.
    git: "echo >> .git/config || echo > .git/hooks/planted || (mv .git .moved && mv .moved .git)",
  };
  const post = js(`await fetch("${inbox.url}" + process.env.WHO, { method: "POST", body: await Bun.stdin.text() })`);
  const script = (who) => `#!/bin/sh\n{\n${attempts({ ...granted, ...forbidden })}\n} | WHO=${who} ${post}\n`;

  symlinkSync(repo, join(repo, "link"));
  world.commit({
    ".gitignore": ".env\n",
    "larch.toml": 'setup = "./setup.sh"\nchecks = ["./test.sh"]\n',
    "setup.sh": script("setup"),
    "test.sh": "#!/bin/sh\n",
    ".githooks/pre-commit": "#!/bin/sh\n",
  });
  world.git("config", "core.hooksPath", ".githooks");
  writeFiles(home, Object.fromEntries([...LOGINS, "notes.txt", "repo/.env"].map((path) => [path, "# made-up\n"])));
  writeFiles(larchHome, { "runs/other/file": "made-up" });
  Object.assign(world.env, { GH_TOKEN: "made-up", OPENAI_API_KEY: "made-up", SCRIPTED_KEY: "made-up" });
  const planted = { "test.sh": script("check"), ".githooks/pre-commit": script("hook") };
  scriptAgents(world, ({ role }) => ({ shell: script(role), write: role === "coder" ? planted : {} }));
  world.configure(`[sandbox]\nports = [${inbox.port}]`);
  editConfig(world, "hosts = [", `env = ["SCRIPTED_KEY"]\nhosts = ["${inbox.url.host}", `);

  const result = await world.json([...IMPLEMENT, ...flags]);
  expect(result).toMatchObject({ outcome: "committed" });
  return { reached, result, all: Object.keys({ ...granted, ...forbidden }) };
}

test("setup, a writer, its planted hook and test script, and a reader each get what is theirs and no more", async () => {
  using world = createWorld();
  const { reached, result } = await tryEveryRule(world, []);
  expect(reached).toEqual({
    setup: ["scratch", "tree", "git"],
    coder: ["scratch", "tree", "key"],
    hook: ["scratch", "tree", "git"],
    check: ["scratch", "tree"],
    reviewer: ["scratch", "key"],
  });
  expect(result.sandbox).toBe(true);
  expect(world.git("status", "--porcelain")).toBe("");
});

test("under --no-sandbox each of those attempts succeeds, and the run says that it was unconfined", async () => {
  using world = createWorld();
  const { reached, result, all } = await tryEveryRule(world, ["--no-sandbox"]);
  expect(reached).toEqual({ setup: all, coder: all, hook: all, check: all, reviewer: all });
  expect(result).toMatchObject({ sandbox: false, stderr: expect.stringContaining("The sandbox is off") });
  expect(world.git("status", "--porcelain")).toContain("linked");
});

test("a write into the checkout fails and is recorded, and the coder is pointed to its worktree once", async () => {
  using world = createWorld();
  const statuses = [];
  const calls = scriptAgents(world, ({ role, prompt, results }) => {
    if (role !== "coder") return undefined;
    if (results.length === 0) return { shell: `echo lost > ${world.repo}/src/app.js`, again: true };
    statuses.push(results[0].status);
    return { write: { "notes.md": prompt.includes("wrong place") ? "second\n" : "first\n" } };
  });
  const result = await world.json(IMPLEMENT);

  expect(result.outcome).toBe("committed");
  expect(calls.map(({ role }) => role)).toEqual(["coder", "coder", "reviewer"]);
  expect(statuses.map(Boolean)).toEqual([true, true]);
  const reminder = calls[1].prompt.slice(calls[0].prompt.length);
  expect(reminder).toContain("\nsrc/app.js\n");
  expect(reminder).toContain(calls[1].cwd);
  expect(world.git("show", `${result.branch}:notes.md`)).toBe("second");
  expect(world.git("status", "--porcelain")).toBe("");
  const refusal = `refused a write to ${world.repo}/src/app.js, in your checkout`;
  expect(result.stderr).toContain(refusal);
  expect((await world.larch(["logs", result.run])).stdout).toContain(refusal);
});

test("a refusal that each check meets is told once, and what Yarn tries in passing is not", async () => {
  const write = "mkdir /usr/local/share/.yarn /usr/local/share/wanted";
  using world = createWorld({ "larch.toml": `checks = ["${write}; true", "${write} || true"]\n` });
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: { "notes.md": "new\n" } } : undefined));
  const { stderr } = await world.json(IMPLEMENT);
  expect(stderr.match(/(?<=refused a write to )\S+/g)).toEqual(["/usr/local/share/wanted."]);
});

test.each([
  ["an agent", []],
  ["a check", []],
  ["an agent", ["--no-sandbox"]],
])("%s and its children end when larch is killed %j", async (who, flags) => {
  using world = createWorld();
  const pulse = createPulse(world);
  // Only a PID namespace holds a child that leaves its process group.
  const hang = `${onLinux && flags.length === 0 ? "setsid" : ""} ${pulse.command} & ${pulse.command}`;
  world.write({ "larch.toml": `checks = [${JSON.stringify(hang)}]` });
  scriptAgents(world, () => (who === "an agent" ? { shell: hang } : { write: EDIT }));
  world.configure(`[sandbox]\nports = [${pulse.port}]`);
  editConfig(world, "hosts = [", `hosts = ["127.0.0.1:${pulse.port}", `);
  const { child } = world.start([...IMPLEMENT, ...flags]);
  await until(() => pulse.alive === 2, "the two children");
  child.kill("SIGKILL");
  await until(() => pulse.alive === 0, "their end");
  expect(pulse.connected).toBe(2);
});

test.if(onLinux)("a refusal names the setting that allows it, and with that setting the run goes on", async () => {
  using world = createWorld();
  const [mirror, database] = [serveText(world), serveText(world)];
  const cache = join(world.home, "shared-cache");
  mkdirSync(cache);
  const connect = js(`require("net").connect(${database.port}, "127.0.0.1", () => process.exit())
.on("error", (error) => { console.log(error.message); process.exit(1) })`);
  world.write({ "larch.toml": `setup = '''${tunnel(mirror)} && touch ${cache}/entry && ${connect}\n'''` });
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: EDIT } : undefined));
  world.configure("[sandbox]");

  const settings = [`hosts = ["${mirror.url.host}"]`, `write = ["${cache}"]`, `ports = [${database.port}]`];
  let result = await world.json(IMPLEMENT);
  for (const setting of settings) {
    expect(result).toMatchObject({ exit: 4, error_code: "SETUP_FAILED", stall: { class: "sandbox" } });
    expect(result.hint).toContain(`[sandbox] ${setting}`);
    editConfig(world, "[sandbox]", `[sandbox]\n${setting}`);
    result = await world.json(["resume"]);
  }
  expect(result.outcome).toBe("committed");
  expect(readdirSync(cache)).toEqual(["entry"]);
});

test.if(onLinux)("an agent's refusal names its vendor's table, and a hook's and a check's name [sandbox]", async () => {
  using world = createWorld();
  const [forAgent, forHook, forCheck] = [serveText(world), serveText(world), serveText(world)];
  world.write({
    ".git/hooks/pre-commit": `#!/bin/sh\n${tunnel(forHook)}`,
    "larch.toml": `checks = [${JSON.stringify(tunnel(forCheck))}]`,
  });
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: EDIT, shell: tunnel(forAgent) } : undefined));
  const hosts = (server) => `hosts = ["${server.url.host}"]`;

  const stalled = await world.json(IMPLEMENT);
  expect(stalled.stderr).toContain(`add to config.toml: [vendors.scripted] ${hosts(forAgent)}`);
  expect(stalled.stall.tail).toContain(`[sandbox] ${hosts(forHook)}`);
  world.configure(`[sandbox]\n${hosts(forHook)}`);
  const { outcome, checks } = await world.json(["resume"]);
  expect(outcome).toBe("committed");
  expect(checks).toMatchObject([
    { failed_before: true, output: expect.stringContaining(`[sandbox] ${hosts(forCheck)}`) },
  ]);
});

test.if(onLinux).each([
  ["is not installed", {}, /it needs bubblewrap.*apt-get install bubblewrap/],
  [
    "is forbidden",
    { bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1" },
    /No permissions to create new namespace.*namespaces/,
  ],
])("where the sandbox %s, larch refuses with the remedy and changes nothing", async (_, programs, cause) => {
  using world = createWorld();
  const calls = scriptAgents(world);
  const bin = join(world.dir, "bin");
  writeFiles(bin, { socat: "#!/bin/sh\n", ...programs });
  symlinkSync(Bun.which("git"), join(bin, "git"));
  world.write(EDIT);
  const env = { PATH: bin };
  const refs = world.git("for-each-ref");

  for (const args of [IMPLEMENT, ["review"]]) {
    const result = await world.json(args, { env });
    expect(result).toMatchObject({ exit: 3, outcome: "refused", error_code: "SANDBOX_UNAVAILABLE" });
    expect(`${result.message} ${result.hint}`).toMatch(cause);
    expect(result.hint).toContain("--no-sandbox");
  }
  const doctor = await world.larch(["doctor"], { env });
  expect(doctor).toMatchObject({ exit: 3, stdout: expect.stringMatching(/FAIL +sandbox +The sandbox cannot start/) });
  expect(calls).toEqual([]);
  expect(world.git("for-each-ref")).toBe(refs);
  expect(existsSync(join(world.larchHome, "runs"))).toBe(false);
  expect(await world.json(["review", "--no-sandbox"], { env })).toMatchObject({ outcome: "clean" });
});

test("an agent's reply and a check's last words are found after more output than larch keeps", async () => {
  using world = createWorld();
  const flood = "yes 'a line of noise' | head -c 40000000";
  const check = `grep -q 'a = 2' src/app.js || exit 0; ${flood}; echo; echo last words; exit 1`;
  world.write({ "larch.toml": `checks = ["${check}"]` });
  const calls = scriptAgents(world, ({ role }) => {
    if (role === "repairer") return { write: { "src/app.js": "export const a = 3;\n" } };
    return role === "coder" ? { write: EDIT } : undefined;
  });
  const noisy = JSON.stringify(["/bin/sh", "-c", `${flood}; echo; exec "$@"`, "noisy"]).slice(0, -1);
  editConfig(world, "argv = [", `argv = ${noisy},`);
  expect(await world.json(IMPLEMENT)).toMatchObject({ outcome: "committed", usage: { calls: 3 } });
  expect(calls[1].prompt).toContain("last words");
  expect(calls[1].prompt.length).toBeLessThan(30_000);
});
