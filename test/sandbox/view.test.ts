import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { viewSystem } from "../../src/sandbox/closed-view.ts";
import { readHelpers } from "../../src/sandbox/filter.ts";
import { pathWords } from "../../src/sandbox/path-words.ts";
import { createWorld, until, writeFiles } from "../support/world.ts";
import { attempts, js, onLinux, openShell, succeeded } from "./fixture.ts";

const reading = (paths) => attempts(Object.fromEntries(paths.map((path) => [path, `grep . '${path}'`])));
const connect = (path) => js(`require("net").connect("${path}", () => process.exit())`);

test("other projects, the checkout and the rest of the home are not there, unless all reads are granted", async () => {
  using world = createWorld();
  const { home, dir, repo } = world;
  const paths = [`${home}/shop/.env`, `${home}/Documents/letter`, `${dir}/elsewhere/.env`, `${repo}/src/app.js`];
  writeFiles("/", Object.fromEntries(paths.map((path) => [path, "made-up"])));
  const { sh } = await openShell(world);
  expect((await sh(reading(paths))).stdout).toBe("");
  expect(succeeded((await sh(reading(paths), { reads: "all" })).stdout)).toEqual(paths);
});

test.if(onLinux)("each call has a /tmp of its own", async () => {
  using world = createWorld();
  const { sh } = await openShell(world);
  const name = `larch-test-${crypto.randomUUID()}`;
  const script = `cat /tmp/${name}; echo one > /tmp/${name}; echo two > /var/tmp/${name}; cat $TMPDIR/${name} /var/tmp/${name}`;
  for (const access of ["read", "write"]) {
    expect(await sh(script, { access })).toMatchObject({ stdout: "one\ntwo\n", refusals: [] });
  }
  expect([`/tmp/${name}`, `/var/tmp/${name}`].filter(existsSync)).toEqual([]);
});

test("a call may have Unix sockets of its own, unless it may read all", async () => {
  using world = createWorld();
  const { sh } = await openShell(world);
  const own = js(`const net = require("net"), path = process.env.TMPDIR + "/s";
net.createServer().listen(path, () => net.connect(path, () => process.exit()))`);
  expect((await sh(own)).status).toBe(0);
  expect((await sh(own, { reads: "all" })).status).not.toBe(0);
  for (const arch of ["x64", "arm64"]) {
    const { withSockets, withoutSockets } = await readHelpers(arch);
    expect(withSockets.filter((byte, at) => byte !== withoutSockets[at])).toHaveLength(1);
  }
});

test("no socket of the machine is reachable in a granted folder or a toolchain, however it was bound", async () => {
  using world = createWorld();
  const { home } = world;
  const [granted, writable, toolchain] = [`${home}/r`, `${home}/w`, `${home}/.nvm`];
  for (const folder of [`${granted}/deep`, writable, `${toolchain}/a`, `${toolchain}/b`])
    mkdirSync(folder, { recursive: true });
  for (const unix of [`${granted}/first`, `${writable}/s`, `${toolchain}/s`, `${toolchain}/a/first`]) {
    const server = Bun.listen({ unix, socket: { data() {} } });
    world.onDispose(() => server.stop(true));
  }
  renameSync(`${granted}/first`, `${granted}/deep/moved`);
  renameSync(`${toolchain}/a/first`, `${toolchain}/a/renamed`);
  const code = 'require("net").createServer().listen("relative"); process.stdin.on("end", process.exit).resume()';
  const child = Bun.spawn([process.execPath, "--eval", code], { cwd: `${toolchain}/b`, stdin: "pipe" });
  world.onDispose(() => child.kill());
  await until(() => existsSync(`${toolchain}/b/relative`));

  const all = [
    `${granted}/deep/moved`,
    `${writable}/s`,
    ...["s", "a/renamed", "b/relative"].map((name) => `${toolchain}/${name}`),
  ];
  const script = attempts(Object.fromEntries(all.map((path) => [path, connect(path)])));
  for (const enabled of [true, false]) {
    const { sh } = await openShell(world, { enabled });
    const { stdout } = await sh(`${script}\necho end`, { grants: { read: [granted], write: [writable] } });
    expect(succeeded(stdout)).toEqual([...(enabled ? [] : all), "end"]);
  }
});

test("a program on the PATH has what it needs from anywhere, and shows no project's secrets", async () => {
  using world = createWorld();
  const { home } = world;
  writeFiles(home, {
    "sdk/jdk/bin/one": '#!/bin/sh\ncat "$(dirname "$0")/../conf/one" "$(dirname "$0")/../release"',
    "sdk/jdk/conf/one": "1",
    "sdk/jdk/release": "2",
    "sdk/jdk/jmods/x": "",
    "code/tool/cli.sh": '#!/bin/sh\ncat "$(dirname "$(readlink "$0")")/data/three"',
    "code/tool/package.json": "{}",
    "code/tool/data/three": "3",
    "code/tool/.gitignore": "local.json",
    "code/tool/data/local.json": "made-up",
    "code/tool/.env": "made-up",
    "bin/three": `#!/bin/sh\nexec ${home}/apps/four`,
    "apps/four": "#!/bin/sh\necho 4",
    "apps/notes": "made-up",
  });
  symlinkSync(`${home}/code/tool/cli.sh`, `${home}/bin/two`);
  world.env.PATH = `${home}/sdk/jdk/bin:${home}/bin:${world.env.PATH}`;
  const { sh } = await openShell(world);
  const secrets = ["code/tool/data/local.json", "code/tool/.env", "apps/notes"].map((path) => join(home, path));
  expect((await sh(`one; two; three\n${reading(secrets)}`)).stdout).toBe("1234\n");
});

test("a program that the caller names is there, and the user's default package manager is in the cache", async () => {
  using world = createWorld();
  writeFiles(world.home, { "plugin/check.sh": 'cat "$COREPACK_HOME/lastKnownGood.json"', "plugin/notes": "made-up" });
  const { sh, tree } = await openShell(world);
  const [script, notes] = [join(world.home, "plugin/check.sh"), join(world.home, "plugin/notes")];
  const pins = { above: {}, home: {}, env: {}, cache: { "corepack/lastKnownGood.json": "pnpm 9" } };
  const argv = ["sh", "-c", 'sh "$0"; cat "$1"', script, notes, "/proc/self/exe"];
  expect((await sh("", { pins }, { argv })).stdout).toBe("pnpm 9");
  expect((await sh(`sh ${script}`, { pins })).stdout).toBe("");
  expect((await sh("", { pins }, { argv, untrustedArgv: true })).stdout).toBe("");
  writeFiles(tree, { planted: `#!/bin/sh\ncat ${script}` });
  expect((await sh("", {}, { argv: [join(tree, "planted")] })).stdout).toBe("");
  symlinkSync(world.home, `${tree}.link`);
  await expect(sh("true", { cache: `${tree}.link` })).rejects.toThrow("replaced by a symlink");
});

test("a project on the PATH or among the system's programs keeps its secrets", async () => {
  using world = createWorld();
  const [project, opt] = [join(world.home, "project"), join(world.dir, "opt")];
  writeFiles(project, {
    ".gitignore": "/bin\n*.key",
    "bin/built": `#!/bin/sh\ncat ${project}/lib/*`,
    "lib/code": "code",
    "lib/a.key": "made-up",
  });
  world.git("init", "-q", project);
  world.env.PATH += `:${project}/bin`;
  expect((await (await openShell(world)).sh("built")).stdout).toBe("code");

  writeFiles(opt, { "acme/api/.env": "", "app/.env": "", "app/bin/tool": "", "browser/run": "" });
  const { hidden } = viewSystem([opt], world.home, { PATH: `${opt}/app/bin` }, [opt]);
  expect(hidden.filter((path) => path.startsWith(opt) && existsSync(path)).sort()).toEqual([
    `${opt}/acme/api`,
    `${opt}/app/.env`,
  ]);
});

test("a failure that names a hidden path names its grant, but never one for a login", async () => {
  using world = createWorld();
  const { home } = world;
  writeFiles(home, { "data/rows.csv": "1", "my data/x": "2", ".ssh/key": "made-up" });
  const { sh } = await openShell(world);
  const script = `cat ~/data/rows.csv '${home}/my data/x' ${home}/.ssh/key ${home}/missing /usr/bin/env/x >/dev/null`;
  const refusal = (path) => ({ kind: "read", target: join(home, path), strayed: false });
  const { refusals } = await sh(script);
  expect(refusals.toSorted((a, b) => (a.target < b.target ? -1 : 1))).toEqual([
    refusal(".ssh/key"),
    { ...refusal("data/rows.csv"), remedy: `[sandbox] read = ["${home}/data/rows.csv"]` },
    { ...refusal("my data/x"), remedy: `[sandbox] read = ["${home}/my data/x"]` },
  ]);
  expect((await sh(`${script}; true`)).refusals).toEqual([]);
  expect((await sh("cat ~/data/rows.csv", { grants: { read: [`${home}/data/rows.csv`] } })).stdout).toBe("1");
});

test.each([
  ['lib = { path = "../lib" }', ["../lib"]],
  ['"lib": "file:../../my lib"', ["../../my", "../../my lib"]],
  ["replace a.test/x => /code/x", ["/code/x"]],
  ["x @ file:///code/x", ["/code/x"]],
  ["$HOME/a && ~/b --config=/c -I/d", ["/h/a", "/h/b", "/c", "/d"]],
  ["Cannot open /a/b.txt.", ["/a/b.txt"]],
  ["https://a.test/b src/c ./d 1/2", []],
])("the paths in %j", (text, paths) => expect(pathWords(text, "/h")).toEqual(paths));

test.if(onLinux)(
  "an overlay takes writes at each of its places, keeps the tree's rules and spares its layers",
  async () => {
    using world = createWorld();
    const { sh, sandbox, tree, scratch } = await openShell(world);
    const [alias, layer, upper] = ["alias", "a,b:c", "upper"].map((name) => join(scratch, "..", name));
    writeFiles(layer, { "deps/file": "base " });
    writeFiles(tree, { "hidden/file": "made-up" });
    for (const folder of [alias, upper]) mkdirSync(folder);
    expect(await sandbox.canOverlay()).toBe(true);
    const add = async (word, access, overlay) => {
      const script = `cd ${alias}; echo >> .git; printf '${word} ' >> deps/file; cat hidden/file deps/file ${tree}/deps/file`;
      return (await sh(script, { access, hide: [join(tree, "hidden")], overlays: [overlay] })).stdout;
    };
    expect(await add("dropped", "read", { at: [alias], lower: [tree, layer], upper })).toBe("base dropped ");
    expect(await add("refused", "read", { at: [alias, tree], lower: [tree, layer] })).toBe("base base ");
    expect(await add("kept", "write", { at: [alias, tree], lower: [layer], upper: tree })).toBe("base kept base kept ");
    const read = (folder, name) => readFileSync(join(folder, name), "utf8");
    expect([read(layer, "deps/file"), read(tree, "deps/file"), read(tree, ".git")]).toEqual([
      "base ",
      "base kept ",
      "gitdir: elsewhere\n",
    ]);
    expect(readdirSync(join(scratch, "..")).filter((name) => name.includes("sandbox"))).toEqual([]);
    symlinkSync(world.home, join(tree, "link"));
    await expect(add("x", "write", { at: [join(tree, "link")], lower: [layer] })).rejects.toThrow("real folder");
  },
);

test("a program answers a stream of input before it ends", async () => {
  using world = createWorld();
  const { sh } = await openShell(world);
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const onLine = (line) => void (line.length < 3 ? writer.write(Buffer.from(`${line}\n`)) : writer.close());
  const call = sh('echo a; while read -r line; do echo "a$line"; done', {}, { stdin: readable, onLine });
  expect(await call).toMatchObject({ status: 0, stdout: "a\naa\naaa\n" });
});
