import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { onLinux } from "../sandbox/fixture.ts";
import { scriptAgents } from "../support/agents.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const statuses = ({ checks }) => Object.fromEntries(checks.map(({ name, status }) => [name, status]));

test("doctor examines git, the config, the sandbox and each vendor, calls no model and leaves nothing", async () => {
  using world = createWorld();
  const lacking = await world.json(["doctor"], { cwd: world.home });
  expect(lacking).toMatchObject({ ok: false, exit: 3, error_code: "UNHEALTHY" });
  expect(statuses(lacking)).toMatchObject({ repository: "note", sandbox: "ok", claude: "note", vendors: "problem" });

  const calls = scriptAgents(world);
  const healthy = await world.json(["doctor"]);
  expect(healthy).toMatchObject({ ok: true, exit: 0, outcome: "healthy" });
  expect(statuses(healthy)).toMatchObject({ git: "ok", repository: "ok", config: "ok", sandbox: "ok", scripted: "ok" });

  world.write({ "larch.toml": 'cheks = ["make"]' });
  const broken = await world.larch(["doctor"]);
  expect(broken.exit).toBe(2);
  expect(broken.stdout).toMatch(/FAIL +config +.*unknown key cheks.*\n.*checks\?\nok +sandbox/);
  expect(calls).toEqual([]);
  expect(readdirSync(world.env.TMPDIR)).toEqual([]);
});

test.if(onLinux)("doctor finds out a sandbox that starts and confines nothing", async () => {
  using world = createWorld();
  const bwrap = `#!/bin/sh
until [ "$1" = --chdir ]; do shift; done
cd "$2"; shift 9; exec "$@"`;
  writeFiles(world.dir, { "bin/bwrap": bwrap });
  const result = await world.json(["doctor"], { env: { PATH: `${world.dir}/bin:${world.env.PATH}` } });
  expect(result.checks.find(({ name }) => name === "sandbox")).toMatchObject({
    status: "problem",
    detail: expect.stringContaining("wrote outside its folder, read a hidden file"),
  });
});

test("doctor --checks runs setup, the checks and the hooks with no agent, and names each missing grant", async () => {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const ask = `curl -sS http://127.0.0.1:${server.port}`;
  using world = createWorld({ "larch.toml": `setup = "touch installed"\nchecks = ["${ask}", "test -e installed"]\n` });
  world.onDispose(() => server.stop(true));
  world.write({ ".git/hooks/pre-commit": `#!/bin/sh\ntest -e installed && ${ask}\n` });
  const calls = scriptAgents(world);

  const grants = [`[sandbox] ports = [${server.port}]`];
  const refused = await world.json(["doctor", "--checks"]);
  expect(refused).toMatchObject({ exit: 3, hint: expect.stringContaining(grants[0]) });
  expect(refused.trials).toMatchObject([
    { kind: "setup", passed: true, ms: expect.any(Number), grants: [] },
    { kind: "check", command: ask, passed: false, grants },
    { kind: "check", passed: true, grants: [] },
    { kind: "hooks", passed: false, grants },
  ]);

  world.configure(`[sandbox]\nports = [${server.port}]`);
  const { exit, stdout } = await world.larch(["doctor", "--checks"]);
  expect(stdout).toMatch(/ok +check +test -e installed \(\d+\.\d s\)\nok +hooks/);
  expect([exit, calls, world.git("branch")]).toEqual([0, [], "* main"]);
});
