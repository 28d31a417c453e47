import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { findPins } from "../../src/trees/versions.ts";
import { attempts, editConfig, onLinux, succeeded } from "../sandbox/fixture.ts";
import { scriptAgents } from "../support/agents.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const IMPLEMENT = ["implement", "Raise the value", "--panel", "quick"];
const EDIT = { "src/app.js": "export const a = 2;\n" };
const reading = (paths) => attempts(Object.fromEntries(paths.map((path) => [path, `grep . ${path}`])));

test.if(onLinux)(
  "programs and packages that the checkout names are shown without their secrets, and nothing else",
  async () => {
    using world = createWorld();
    const { home } = world;
    writeFiles(home, {
      "lib/package.json": '{ "dependencies": { "deep": "file:../deep" } }',
      "lib/index.js": "code",
      "lib/.gitignore": "*.local.js",
      "lib/src/keys.local.js": "made-up",
      "lib/.env": "made-up",
      "lib/nested/notes": "made-up",
      "deep/package.json": "{}",
      "tools/lint": '#!/bin/sh\n. "$(dirname "$0")/common.sh"',
      "tools/common.sh": "echo linted",
      "tools/.env": "made-up",
      "shop/.gitignore": "settings.py",
      "shop/settings.py": "made-up",
      "shop/.env": "made-up",
      "later/package.json": "{}",
      ".hidden/package.json": "{}",
    });
    for (const folder of ["lib", "lib/nested", "shop"]) world.git("init", "-q", join(home, folder));
    const open = ["../lib/index.js", "../deep/package.json", `${home}/lib/index.js`];
    const closed = [
      "lib/.env",
      "lib/src/keys.local.js",
      "lib/nested/notes",
      "lib/.git/config",
      "tools/.env",
      "shop/.env",
    ]
      .concat("shop/settings.py", ".hidden/package.json", "later/package.json")
      .map((path) => join(home, path));
    const check = `${home}/tools/lint\n${reading([...open, ...closed])}`;
    const manifest = (...names) =>
      JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, `file:../${name}`])) });
    world.commit({
      "larch.toml": `setup = ""\nchecks = [${JSON.stringify(check)}]`,
      "package.json": manifest("lib", ".hidden", "shop"),
    });
    let coded = 0;
    scriptAgents(world, ({ role }) => {
      if (role !== "coder") return undefined;
      return coded++ === 0
        ? {
            reply: {
              status: "bailed",
              summary: "Later.",
              commit_message: "",
              questions: [],
              out_of_scope: [],
              decisions: [],
            },
          }
        : { write: { "package.json": manifest("lib", "later") } };
    });

    const first = await world.json(IMPLEMENT);
    expect(first.stderr).toMatch(/also shows what this repository names.*tools\/lint.*\/lib.*\/deep\n/);
    // Neither the agent's manifest counts, nor one that reaches the checkout after the run began.
    world.write({ "package.json": manifest("later") });
    const { checks } = await world.json(["resume"]);
    expect(succeeded(checks[0].output)).toEqual(["linted", ...open.map((path) => path.replace(home, "~"))]);
  },
);

test("a command vendor reads all until its view is closed, and checks only once theirs is opened", async () => {
  using world = createWorld();
  const secret = join(world.home, "shop/.env");
  writeFiles("/", { [secret]: "made-up" });
  world.commit({ "larch.toml": `checks = ["cat ${secret}"]` });
  const statuses = [];
  scriptAgents(world, ({ role, results }) => {
    if (role !== "coder") return undefined;
    if (results.length === 0) return { shell: `cat ${secret}`, again: true };
    statuses.push(results[0].status);
    return { write: EDIT };
  });
  const closed = await world.json(IMPLEMENT);
  expect(closed.checks).toMatchObject([
    { passed: false, output: expect.stringContaining('[sandbox] read = ["~/shop/.env"]') },
  ]);

  editConfig(world, "hosts = [", 'reads = "granted"\nhosts = [');
  const config = await Bun.file(join(world.larchHome, "config.toml")).text();
  writeFiles(world.larchHome, { "config.toml": `${config}\n[repos."${world.repo}".sandbox]\nreads = "All"` });
  expect((await world.json(IMPLEMENT)).checks).toMatchObject([{ passed: true }]);
  expect(statuses).toEqual([0, 1]);
});

test("agents and checks find the version files that hold in the checkout", async () => {
  const find =
    'for f in .python-version .tool-versions; do (until [ -f $f -o "$PWD" = / ]; do cd ..; done; cat $f); done';
  const script = `${find}; echo $ASDF_GOLANG_VERSION`;
  using world = createWorld({
    "src/app.js": "",
    ".gitignore": ".python-version\n",
    "larch.toml": `checks = ['${script}']`,
  });
  writeFiles(world.home, {
    ".python-version": "3.9\n",
    "repo/.python-version": "3.12\n",
    ".tool-versions": "nodejs 22\n",
  });
  world.env.ASDF_GOLANG_VERSION = "1.24";
  const seen = [];
  scriptAgents(world, ({ results }) => {
    if (results.length === 0) return { shell: script, again: true };
    seen.push(results[0].output.trim());
    return seen.length === 1 ? { write: EDIT } : undefined;
  });
  const { checks } = await world.json(IMPLEMENT);
  expect([...seen, checks[0].output.trim()]).toEqual(Array(3).fill("3.12\nnodejs 22\n1.24"));
});

test("of a version manager's settings only the versions are taken, and no symlink of the repository's is followed", () => {
  using world = createWorld();
  const { home, repo } = world;
  writeFiles(home, {
    ".config/mise/config.toml":
      '[env]\nTOKEN = "made-up"\n[tools]\nnode = "22"\n"npm:x" = { version = "1", key = "made-up" }',
    ".rustup/settings.toml": `[overrides]\n"${repo}" = "nightly"`,
    ".tool-versions": "nodejs 20\r\nruby 3 # made-up\r\n",
    "repo/.tool-versions": "nodejs 24",
    "repo/mise.local.toml": '[tools]\nruby = "4"',
    secret: "made-up",
  });
  symlinkSync("../secret", join(repo, ".nvmrc"));
  expect(findPins(repo, home, {})).toEqual({
    above: {
      ".tool-versions": "nodejs 24\nruby 3\n",
      "mise.toml": '[tools]\n"node" = ["24"]\n"ruby" = ["4"]\n"npm:x" = ["1"]\n',
    },
    home: { ".config/mise/config.toml": '[tools]\n"node" = ["22"]\n"npm:x" = ["1"]\n' },
    cache: {},
    env: { RUSTUP_TOOLCHAIN: "nightly", MISE_RUBY_VERSION: "4" },
  });
  // Behind a mirror, Corepack needs its keys in order to fetch the version that a project names.
  const corepack = { COREPACK_INTEGRITY_KEYS: "", COREPACK_NPM_TOKEN: "made-up" };
  expect(Object.keys(findPins(repo, home, corepack).env).filter((name) => name in corepack)).toEqual([
    "COREPACK_INTEGRITY_KEYS",
  ]);
  expect(findPins(repo, home, { MISE_TRUSTED_CONFIG_PATHS: home }).env.MISE_TRUSTED_CONFIG_PATHS).toBe("/");
});
