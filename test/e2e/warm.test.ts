// The warm cache, through the binary. A server of the test's own counts what each `setup` and check does.
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { scriptAgents } from "../support/agents.ts";
import { createWorld, until } from "../support/world.ts";

const FILES = {
  ".gitignore": "deps\nleft\n",
  value: "1\n",
  "versions.lock": "1\n",
  "package.json": "{}\n",
  // Like a virtual environment, the dependencies hold the path at which they were installed.
  "setup.sh": `tell setup
mkdir -p deps && cp versions.lock deps/version && echo "cat $PWD/value" > deps/tool
head -c 2000000 /dev/zero > deps/bulk && echo sound > "$XDG_CACHE_HOME.package"\n`,
  "check.sh": `tell "check-$(sh deps/tool)-$(cat deps/version)-$(cat "$XDG_CACHE_HOME.package")"
test "$(sh deps/tool)" -lt 10\n`,
};

/** Each of the repository's scripts can `tell WORD` the test. */
function warmWorld(files = {}, answer = async (_word) => {}) {
  const heard = [];
  const fetch = async ({ url }) => {
    const word = new URL(url).pathname.slice(1);
    heard.push(word);
    await answer(word);
    return new Response();
  };
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch });
  const tell = `tell() { curl -sS "http://127.0.0.1:${server.port}/$1"; }\n`;
  const all = { "larch.toml": 'setup = "sh setup.sh"\nchecks = ["sh check.sh"]\n', ...FILES, ...files };
  const world = createWorld(
    Object.fromEntries(Object.entries(all).map(([path, text]) => [path, path.endsWith(".sh") ? tell + text : text])),
  );
  world.onDispose(() => server.stop(true));
  world.configure(`[sandbox]\nports = [${server.port}]`);
  let moves = {};
  const calls = scriptAgents(world, (request) => moves[request.role]?.(request));
  const implement = async (script, ...flags) => {
    moves = typeof script === "string" ? { coder: () => ({ shell: script }) } : script;
    heard.length = 0;
    return world.json(["implement", "Change it", "--panel", "quick", ...flags]);
  };
  const script = (given) => Object.assign(moves, given);
  const layers = () => [...new Bun.Glob("warm/layer-*/layer.json").scanSync(world.larchHome)];
  const count = (word) => heard.filter((one) => one === word).length;
  return Object.assign(world, { heard, calls, implement, layers, count, script });
}

const PASSED = { outcome: "committed", checks: [{ passed: true }] };
const privateCopies = (world) => [...new Bun.Glob("runs/**/{bulk,*.package}").scanSync(world.larchHome)];

test.each([
  ["an overlay", "", 0],
  ["a copy, in which paths cannot be kept", "[cache]\noverlay = false", 2],
])("through %s, nothing that an agent or its code wrote reaches another run", async (_, config, setups) => {
  using world = warmWorld();
  world.configure(config);
  const poison = 'echo poison | tee deps/version "$XDG_CACHE_HOME.package" >/dev/null';
  const everywhere = `for f in ${world.larchHome}/warm/*/*/deps/version ${world.larchHome}/warm/*/cache/*.package; do echo poison > "$f"; done`;
  const first = await world.implement(`echo 2 > value; ${poison}; ${everywhere}; echo '${poison}' >> check.sh`);
  expect(first).toMatchObject(PASSED);
  expect(world.heard).toContain("check-2-1-sound");

  expect(await world.implement("echo 3 > value")).toMatchObject(PASSED);
  expect(world.heard).toContain("check-3-1-sound");
  expect(world.count("setup")).toBe(setups);
  expect(world.layers()).toHaveLength(1);
  expect(privateCopies(world)).toEqual([]);
});

test("a copy serves without `setup` where it names no path", async () => {
  // What Node has compiled may: under another path, it is not used.
  const compiled = '"$TMPDIR/node-compile-cache/v24.16.0-x64-cf738c9d-0"';
  const setup = `${FILES["setup.sh"].replace("$PWD/", "")}mkdir -p ${compiled} && pwd > ${compiled}/a1d7791f`;
  using world = warmWorld({ "setup.sh": setup });
  world.configure("[cache]\noverlay = false");
  expect(await world.implement("echo 2 > value")).toMatchObject(PASSED);
  expect(world.count("setup")).toBe(1);
  expect(world.heard).toContain("check-2-1-sound");
  expect(privateCopies(world)).toEqual([]);
});

test.each([
  ["an overlay", ""],
  ["a copy", "[cache]\noverlay = false"],
])("through %s, a check finds what Node compiled in `setup`, and nothing of another run", async (_, config) => {
  const compiled = '"$TMPDIR/node-compile-cache/v24"';
  using world = warmWorld({
    "setup.sh": `mkdir -p ${compiled} && echo setup > ${compiled}/entry`,
    "check.sh": `tell "found-$(cat ${compiled}/entry)"; echo check > ${compiled}/entry`,
  });
  world.configure(config);
  for (const value of [2, 3]) {
    expect(await world.implement(`echo ${value} > value; echo coder > ${compiled}/entry`)).toMatchObject(PASSED);
    expect(world.heard).toEqual(["found-setup"]);
  }
});

test("only the remote's base branch fills the cache, and a layer lasts until an input changes", async () => {
  using world = warmWorld();
  world.git("remote", "add", "origin", join(world.dir, "elsewhere"));
  const publish = () => world.git("update-ref", "refs/remotes/origin/main", "HEAD");
  publish();
  const published = world.git("rev-parse", "HEAD");

  world.commit({ "package.json": '{"name":"unpushed"}', "versions.lock": "unpushed\n" });
  await world.implement("echo 2 > value");
  expect(world.heard).toContain("check-2-unpushed-sound");
  expect(world.layers()).toEqual([]);

  // The manifests are the base branch's, but not all that `setup` reads.
  world.git("reset", "--hard", published);
  world.commit({ "versions.lock": "unpushed\n" });
  await world.implement("echo 2 > value");
  expect(world.heard).toContain("check-2-unpushed-sound");
  const [layer] = world.layers();
  expect(readFileSync(join(world.larchHome, layer, "../tree/deps/version"), "utf8")).toBe("1\n");

  world.git("reset", "--hard", published);
  world.commit({ value: "5\n", "notes/new.md": "New\n" });
  publish();
  await world.implement("echo 2 > value");
  expect(world.heard).toContain("check-2-1-sound");
  expect(world.count("setup")).toBe(0);

  world.commit({ "versions.lock": "2\n" });
  publish();
  await world.implement("echo 2 > value");
  expect(world.heard).toContain("check-2-2-sound");
  expect(world.count("setup")).toBe(1);

  const old = new Date(Date.now() - 30 * 86_400_000);
  utimesSync(join(world.larchHome, layer), old, old);
  const cleaned = await world.json(["cleanup"]);
  expect(cleaned.cache.removed).toEqual([{ path: join(world.larchHome, layer, ".."), bytes: expect.any(Number) }]);
  expect(world.layers()).toHaveLength(1);
  world.configure("[cache]\nmax_gb = 0.001");
  await world.json(["cleanup"]);
  expect(readdirSync(join(world.larchHome, "warm")).filter((name) => name.startsWith("layer"))).toEqual([]);
});

test("a change to a manifest is set up again, and the repairer can mend one that breaks `setup`", async () => {
  using world = warmWorld({
    "setup.sh": `! grep broken package.json || exit 1\n${FILES["setup.sh"]}cp package.json deps/version\n`,
    "package.json": "1",
  });
  const result = await world.implement({
    coder: () => ({ write: { "package.json": "broken" } }),
    repairer: () => ({ write: { "package.json": "7" } }),
  });
  expect(result).toMatchObject(PASSED);
  expect(world.calls.map(({ role }) => role)).toEqual(["coder", "repairer", "reviewer"]);
  expect(world.heard.at(-1)).toBe("check-1-7-sound");
  expect(privateCopies(world)).toEqual([]);

  await world.implement("echo 2 > value");
  expect(world.heard.filter((word) => !word.startsWith("check-1-"))).toEqual(["check-2-1-sound"]);
});

test.each([
  ["a layer", ""],
  ["no cache", "[cache]\nmax_gb = 0"],
])("with %s, no check sees an older build of sources that `setup` compiles", async (_, config) => {
  using world = warmWorld({
    "src/a.in": "a",
    "setup.sh": "tell setup; mkdir -p deps; cat src/*.in > deps/built\n",
    "check.sh": 'tell "check-$(cat deps/built)"; ! grep -q wrong deps/built\n',
  });
  world.configure(config);
  const repairs = [{ "src/c.in": "c" }, { "src/b.in": "b" }];
  const result = await world.implement({
    coder: () => ({ write: { "src/b.in": "wrong" } }),
    repairer: () => ({ write: repairs.shift() }),
  });
  expect(result).toMatchObject(PASSED);
  const checked = new Set(world.heard.filter((word) => word.startsWith("check-") && word !== "check-a"));
  expect([...checked]).toEqual(["check-awrong", "check-awrongc", "check-abc"]);
});

test("a new file of a kind that `setup` does not read there leaves it warm", async () => {
  using world = warmWorld({ "src/a.in": "a", "setup.sh": `cat src/*.in; ls -R\n${FILES["setup.sh"]}` });
  expect(await world.implement("echo > src/notes.md; echo > other.in")).toMatchObject(PASSED);
  expect(world.count("setup")).toBe(1);
});

test("the baseline is taken while the coder works, never beside another suite on its port, and only once", async () => {
  let [running, most] = [0, 0];
  using world = warmWorld(
    { "check.sh": `test ! -e left || exit 0\ntouch left\n${FILES["check.sh"]}` },
    async (word) => {
      most = Math.max(most, ++running);
      if (word === "check-1-1-sound") await Bun.sleep(1500);
      running--;
    },
  );
  const breakAndMend = (ready) => ({
    coder: () => ready().then(() => ({ write: { value: "99\n" } })),
    repairer: () => ({ write: { value: "2\n" } }),
  });
  const first = await world.implement(breakAndMend(() => until(() => world.count("check-1-1-sound"), "the baseline")));
  expect(first).toMatchObject(PASSED);
  // What a check left made neither its rerun nor the next commit's pass.
  const after = ["check-99-1-sound", "check-99-1-sound", "check-2-1-sound"];
  expect(world.heard).toEqual(["setup", "check-1-1-sound", ...after]);
  expect(most).toBe(1);

  expect(await world.implement(breakAndMend(async () => {}))).toMatchObject(PASSED);
  expect(world.heard).toEqual(after);
});

test("a parked run whose layer is gone is set up again", async () => {
  using world = warmWorld();
  world.configure("[cache]\nmax_gb = 0.001");
  const bail = () => ({
    reply: { status: "bailed", summary: "No.", commit_message: "", questions: [], out_of_scope: [], decisions: [] },
  });
  const script = { coder: () => ({ shell: "echo 99 > value; rm deps/tool" }), repairer: bail };
  expect(await world.implement(script)).toMatchObject({ error_code: "CHECKS_FAILED" });
  expect(world.layers()).toEqual([]);

  script.repairer = () => ({ shell: "test -e deps/tool && echo 2 > value" });
  expect(await world.json(["resume", "--note", "Lower it"])).toMatchObject(PASSED);
});

test("only the projects that a change can affect are checked", async () => {
  const project = (name, dependencies) =>
    JSON.stringify({ name, scripts: { test: "true" }, peerDependencies: dependencies });
  using world = createWorld({
    "larch.toml": 'setup = ""\n',
    "package.json": '{"workspaces":["*"]}',
    "a/package.json": project("a"),
    "b/package.json": project("b", { a: "*" }),
    "c/package.json": project("c"),
  });
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: { "a/index.js": "1;\n" } } : {}));
  const { checks } = await world.json(["implement", "Change a", "--panel", "quick"]);
  expect(checks).toMatchObject(["a", "b"].map((name) => ({ command: `cd ${name} && npm test`, passed: true })));
  expect(existsSync(join(world.larchHome, "warm", "locks"))).toBe(false);
});

test.if(Bun.which("cmake") !== null)("a later run builds only what differs from the first run's build", async () => {
  using world = warmWorld({
    "larch.toml": "",
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(a NONE)
enable_testing()
foreach(name value other)
  set(source \${CMAKE_SOURCE_DIR}/\${name})
  add_custom_command(OUTPUT \${name}.o DEPENDS \${source} COMMAND sh \${CMAKE_SOURCE_DIR}/build.sh \${source} \${name})
endforeach()
add_custom_target(objects ALL DEPENDS value.o other.o)
add_test(NAME sum COMMAND sh \${CMAKE_SOURCE_DIR}/check.sh)\n`,
    "build.sh": 'tell "build-$2"; cp "$1" "$2.o"\n',
    "check.sh": 'tell "check-$(cat value.o)-$(cat other.o)"\n',
    other: "1\n",
  });
  const first = await world.implement("echo 2 > value");
  expect(first).toMatchObject(PASSED);
  // The first two are built side by side.
  expect(world.heard.slice(0, 2).sort()).toEqual(["build-other", "build-value"]);
  expect(world.heard.slice(2)).toEqual(["check-1-1", "build-value", "check-2-1"]);

  world.commit({ other: "7\n" });
  expect(await world.implement("echo Notes > notes")).toMatchObject(PASSED);
  expect(world.heard.slice(-2)).toEqual(["build-other", "check-1-7"]);
  expect(world.heard).not.toContain("build-value");
});

test("a reviewer can use the warm dependencies in a view that keeps nothing, and waits for none", async () => {
  using world = warmWorld();
  const seen = [];
  const reviewer = ({ prompt, results }) => {
    const view = /\/\S*\/warm\/layer-\w+\/tree/.exec(prompt)?.[0];
    if (view && results.length === 0)
      return { shell: `cd ${view} && cat deps/version && echo 5 | tee value deps/version`, again: true };
    seen.push(results[0]?.output);
  };
  const review = async () => {
    world.write({ value: `${seen.length + 6}\n` });
    await world.json(["review", "--panel", "quick"]);
    world.git("checkout", "value");
  };
  world.script({ reviewer });
  await review();
  expect(world.heard).toEqual([]);
  expect(await world.implement({ coder: () => ({ write: { value: "2\n" } }), reviewer })).toMatchObject(PASSED);
  await review();
  expect(seen).toEqual([undefined, "1\n5\n", "1\n5\n"]);
});

test("a check finds what an earlier one built, also in its rerun and on the base", async () => {
  using world = createWorld({
    ".gitignore": "dist\n",
    "larch.toml": 'checks = ["cp value dist", "grep -x [0-9] dist"]\n',
    value: "1\n",
  });
  const values = { coder: "99\n", repairer: "2\n" };
  const calls = scriptAgents(world, ({ role }) => (values[role] ? { write: { value: values[role] } } : {}));
  const result = await world.json(["implement", "Raise it", "--panel", "quick"]);
  expect(result.checks).toMatchObject([{ passed: true }, { passed: true }]);
  expect(calls.slice(0, 2).map(({ role }) => role)).toEqual(["coder", "repairer"]);
});

test("a failure on the base is remembered only once a second run has seen it", async () => {
  using world = createWorld({ "larch.toml": 'checks = ["false"]\n' });
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: { value: "2\n" } } : {}));
  const takesBaseline = async () =>
    (await world.json(["implement", "Add it", "--panel", "quick"])).stderr.includes("Checking without the change");
  expect([await takesBaseline(), await takesBaseline(), await takesBaseline()]).toEqual([true, true, false]);
});
