import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createWorld, PROJECT, writeFiles } from "../support/world.ts";

const command = (name, outcome) => `import { defineCommand } from "larch/plugin";
export default defineCommand({ name: "${name}", description: "Mine", run: () => ({ outcome: "${outcome}" }) });`;
const VENDOR = `import { defineVendor } from "larch/plugin";
export default defineVendor({ name: "newer", probe: () => ({ status: "ready", payer: "my plugin" }), run() {} });`;

async function later(world, ...args) {
  const argv = [process.execPath, join(PROJECT, "test/support/later-release.ts"), ...args, "--json"];
  const child = Bun.spawn(argv, { cwd: world.repo, env: world.env, stderr: "pipe" });
  const [envelope, stderr] = await Promise.all([child.stdout.json(), child.stderr.text()]);
  return { ...envelope, stderr };
}

const details = ({ checks }, wanted) => checks.filter(({ name }) => name === wanted).map(({ detail }) => detail);

test("a plugin keeps its name against a later built-in, which stays within reach", async () => {
  using world = createWorld();
  expect(await later(world, "later")).toMatchObject({ outcome: "built-in" });
  // Neither folder has its plugin's name.
  writeFiles(world.larchHome, { "plugins/a/index.ts": command("later", "mine"), "plugins/b/index.ts": VENDOR });
  world.configure('[aliases]\nlater = "runs"\n[vendors.theirs]\ntype = "builtin:newer"');
  expect(await later(world, "later")).toMatchObject({ outcome: "mine" });
  expect((await later(world, "--help")).message.match(/^ +later .*/gm)).toEqual([expect.stringContaining("Mine")]);

  expect(await later(world, "builtin:later", "--ask")).toMatchObject({ outcome: "waiting" });
  expect(await later(world, "resume", "--answer", "yes")).toMatchObject({ outcome: "built-in" });

  const doctor = await later(world, "doctor");
  expect(details(doctor, "names")).toEqual([
    "later is your plugin, and hides the built-in command of that name.",
    "newer is your plugin, and hides the built-in vendor of that name.",
  ]);
  expect([...details(doctor, "newer"), ...details(doctor, "theirs")]).toEqual([
    "paid by my plugin",
    "paid by the built-in",
  ]);
});

test("an alias and a vendor's table keep their names too, but not against a released command", async () => {
  using world = createWorld();
  world.configure('[aliases]\nlater = "runs"\nruns = "doctor"\n[vendors.Newer]\ntype = "command"\nargv = ["/bin/sh"]');
  expect(await later(world, "later")).toMatchObject({ command: "runs" });
  expect(await later(world, "runs")).toMatchObject({ command: "runs" });
  const doctor = await later(world, "doctor");
  expect(details(doctor, "names")).toEqual([
    expect.stringContaining("your alias"),
    expect.stringContaining("your [vendors.newer]"),
  ]);
  expect(details(doctor, "Newer")).toEqual([expect.stringMatching(/^paid by the account that .*sh uses/)]);
});

test("no built-in runs in place of a broken plugin, and a repository takes a name only once it is trusted", async () => {
  using world = createWorld();
  world.write({ ".larch/plugins/later/index.ts": command("later", "theirs") });
  expect(await later(world, "later")).toMatchObject({
    outcome: "built-in",
    stderr: expect.stringContaining("not trusted"),
  });
  await later(world, "trust");
  expect(await later(world, "later")).toMatchObject({ outcome: "theirs" });
  await later(world, "trust", "--revoke");
  writeFiles(world.larchHome, { "plugins/later/index.ts": "export default {{" });
  expect(await later(world, "later")).toMatchObject({ error_code: "PLUGIN_BROKEN" });
});

test("a released command runs no plugin's code", async () => {
  using world = createWorld();
  const ran = join(world.dir, "ran");
  writeFiles(world.larchHome, { "plugins/runs/index.ts": `await Bun.write(${JSON.stringify(ran)}, "");` });
  expect(await world.json(["runs"])).toMatchObject({ ok: true });
  expect(existsSync(ran)).toBe(false);
  await world.json(["plugins"]);
  expect(existsSync(ran)).toBe(true);
});
