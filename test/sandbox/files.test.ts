import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createWorld, until, writeFiles } from "../support/world.ts";
import { attempts, openShell, succeeded } from "./fixture.ts";

test("with all reads, credentials are hidden wherever they were moved or linked to, and other files are not", async () => {
  using world = createWorld({ "src/app.js": "code", ".gitignore": ".env\n*.key\nnode_modules\n" });
  const { home, dir, repo } = world;
  const secrets = [
    ...[
      ".netrc",
      ".npmrc",
      ".cargo/credentials.toml",
      ".new-tool/token",
      "dotfiles/aws/config",
      "dotfiles/gh/hosts.yml",
    ].map((path) => join(home, path)),
    ...["xdg/gh/hosts.yml", "codex/auth.json", "aws-keys", "second-checkout/.env"].map((path) => join(dir, path)),
    ...["src/deep/a.key", "untracked/.env", "node_modules/x/index.js", "vendored/.env"].map((path) => join(repo, path)),
  ];
  world.git("worktree", "add", "-q", join(dir, "second-checkout"));
  world.write({ "untracked/notes.txt": "notes", ".gitmodules": '[submodule "v"]\npath = vendored\n' });
  world.git("init", "-q", "vendored");
  writeFiles("/", Object.fromEntries(secrets.map((path) => [path, "secret"])));
  writeFiles(home, { "projects/agent.sh": "code", ".cargo/bin/cargo": "code", ".config/x": "" });
  symlinkSync("dotfiles/aws", join(home, ".aws"));
  symlinkSync("../dotfiles/gh", join(home, ".config/gh"));
  symlinkSync("../.netrc", join(repo, "innocent"));
  Object.assign(world.env, {
    XDG_CONFIG_HOME: `${dir}/xdg`,
    CODEX_HOME: `${dir}/codex`,
    AWS_SHARED_CREDENTIALS_FILE: `${dir}/aws-keys`,
  });
  const open = [
    `${repo}/src/app.js`,
    `${repo}/untracked/notes.txt`,
    `${home}/projects/agent.sh`,
    `${home}/.cargo/bin/cargo`,
  ];
  const all = [...open, ...secrets, `${repo}/innocent`, `${repo}/.git/config`];
  const script = attempts(Object.fromEntries(all.map((path) => [path, `grep . '${path}'`])));
  const checkouts = [repo, join(dir, "second-checkout"), join(repo, ".git")];
  for (const enabled of [true, false]) {
    const { sh } = await openShell(world, { enabled });
    expect(succeeded((await sh(script, { checkouts, reads: "all" })).stdout)).toEqual(enabled ? open : all);
  }
});

test("a login that is replaced or created during a call stays hidden", async () => {
  using world = createWorld({ ".gitignore": ".env\n" });
  writeFiles(world.home, { ".login.json": "old" });
  const { sh, tree } = await openShell(world);
  const paths = [`${world.home}/.login.json`, `${world.home}/.later`, `${world.repo}/.env`];
  const call = sh(`touch started; until [ -e go ]; do sleep 0.02; done; cat ${paths.join(" ")}; echo end`, {
    reads: "all",
  });
  await until(() => existsSync(join(tree, "started")));
  writeFiles(world.home, { next: "new", ".later": "new", "repo/.env": "new" });
  renameSync(join(world.home, "next"), paths[0]);
  writeFiles(tree, { go: "" });
  expect((await call).stdout).toBe("end\n");
});

test("a checkout with more ignored files than can be mounted still hides them all", async () => {
  using world = createWorld({ "src/app.js": "code", "README.md": "read me", ".gitignore": "*.o\n" });
  world.write(Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`src/${index}.o`, "secret"])));
  const { sh } = await openShell(world);
  expect(
    (await sh(`cat ${world.repo}/src/*.o ${world.repo}/src/1.o ${world.repo}/README.md`, { reads: "all" })).stdout,
  ).toBe("read me");
});

test("a write into a hidden folder fails, and only real refusals are reported", async () => {
  using world = createWorld({ "src/app.js": "code", ".gitignore": "build\n" });
  const { repo, home, dir } = world;
  world.write({ "build/old": "" });
  const { sh, tree } = await openShell(world);
  const result = await sh(
    attempts({
      ignored: `echo x > ${repo}/build/new`,
      home: `echo x > ${home}/.profile`,
      temporary: `echo x > ${dir}/tmp/x`,
      removal: `rm ${repo}/src/app.js`,
      pointer: "rm .git",
      "own folders": `mkdir -p ${tree}/a/b && ln -s ${repo} link && rm link && touch "$HOME/.x" "$TMPDIR/x"`,
    }),
  );
  expect(succeeded(result.stdout)).toEqual(["own folders"]);
  expect(result.refusals).toEqual([
    { kind: "write", target: `${repo}/build/new`, strayed: true },
    { kind: "write", target: `${repo}/src/app.js`, strayed: true },
    { kind: "write", target: `${home}/.profile`, strayed: false },
    { kind: "write", target: `${dir}/tmp/x`, strayed: false, remedy: `[sandbox] write = ["${dir}/tmp"]` },
    { kind: "write", target: `${tree}/.git`, strayed: false },
  ]);
  expect(readdirSync(tree).sort()).toEqual([".git", "a"]);
  expect(readdirSync(join(tree, "..")).sort()).toEqual(["cache", "scratch", "tree"]);
});

test.each([
  ["made", "ln -s $REPO out"],
  ["moved", "mv link out"],
])("a stray write is reported through a symlink that was %s where a folder had been", async (_, replace) => {
  using world = createWorld();
  const { sh } = await openShell(world);
  const folder = "mkdir out && touch out/a && rm -r out && sleep 0.2";
  const { refusals } = await sh(`REPO=${world.repo}; ln -s $REPO link && ${folder} && ${replace} && touch out/b`);
  expect(refusals).toContainEqual({ kind: "write", target: `${world.repo}/b`, strayed: true });
});

test("grants show through hidden folders and symlinks, but open no checkout for writing", async () => {
  using world = createWorld({ ".gitignore": "node_modules\n" });
  const { repo, home } = world;
  world.write({ "node_modules/agent/cli.js": "code" });
  writeFiles(home, { ".tool/versions/1/run": "code", ".tool/token": "secret", ".npmrc": "x", ".gradle/a": "" });
  symlinkSync("versions/1", join(home, ".tool/current"));
  const { sh, tree } = await openShell(world);
  writeFiles(tree, { ".cursor/mcp.json": "x" });
  const grants = {
    read: [`${repo}/node_modules`, `${home}/.tool/current/run`, `${home}/.npmrc`, `${home}/.missing`],
    write: [`${home}/.gradle`, repo],
  };
  const allowed = {
    vendor: `grep . ${repo}/node_modules/agent/cli.js`,
    link: `grep . ${home}/.tool/current/run`,
    "by tilde": "grep . ~/.npmrc",
    write: "echo x > ~/.gradle/b",
  };
  const refused = { neighbour: `cat ${home}/.tool/token`, checkout: `touch ${repo}/x`, hidden: "cat .cursor/mcp.json" };
  const result = await sh(attempts({ ...allowed, ...refused }), { grants, hide: [`${tree}/.cursor`, `${tree}/.none`] });
  expect(succeeded(result.stdout)).toEqual(Object.keys(allowed));
  expect(readFileSync(`${home}/.gradle/b`, "utf8")).toBe("x\n");
});

test("paths with spaces, accents, glob characters and symlinks work, with larch's folders in their usual place", async () => {
  using world = createWorld({ "a.txt": "code", ".gitignore": "*.env\n" });
  const real = join(world.dir, `hé [a]* "q" ${"long".repeat(30)}`);
  renameSync(world.home, real);
  symlinkSync(real, world.home);
  world.env.LARCH_HOME = undefined;
  writeFiles(real, {
    "repo/[x] *.env": "secret",
    ".local/state/larch/runs/other/tree/a": "secret",
    ".config/larch/config.toml": "secret",
  });
  const { sh } = await openShell(world);
  const { home, repo } = world;
  const result = await sh(
    `cat ${repo}/*.env ${home}/.local/state/larch/runs/other/tree/a ${home}/.config/larch/* ${repo}/a.txt > copy; cat copy; touch ${repo}/b`,
    { reads: "all" },
  );
  expect(result.stdout).toBe("code");
  expect(result.refusals).toContainEqual({ kind: "write", target: `${real}/repo/b`, strayed: true });
  expect((await sh(`cat ${repo}/a.txt`, { grants: { read: [`${repo}/a.txt`] } })).stdout).toBe("code");
});

test("toolchains under home run and cannot be changed, and package caches are the run's own", async () => {
  using world = createWorld();
  const { home } = world;
  writeFiles(home, {
    ".nvm/versions/node/v1/bin/tool": '#!/bin/sh\ncat "$(dirname "$0")/../share/data"',
    ".nvm/versions/node/v1/share/data": "nvm ",
    ".cargo/bin/proxy": '#!/bin/sh\ncat "$HOME/.rustup/data" "$RUSTUP_HOME/data"',
    ".rustup/data": "rustup ",
    ".unknown/bin/other": '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"',
    ".unknown/lib/data": "other",
    ".npm/_cacache/entry": "mine",
  });
  mkdirSync(`${home}/.cache`);
  const folders = [".nvm/versions/node/v1/bin", ".cargo/bin", ".unknown/bin"].map((folder) => join(home, folder));
  world.env.PATH = [...folders, world.env.PATH].join(":");
  const { sh, cache } = await openShell(world);
  expect((await sh("tool && proxy && other")).stdout).toBe("nvm rustup rustup other");
  const poison = [".npm/_cacache/entry", ".cargo/bin/proxy", ".rustup/data", ".cache/x"];
  const script = attempts(Object.fromEntries(poison.map((path) => [path, `echo x > ${home}/${path}`])));
  expect((await sh(script)).stdout).toBe("");
  const caches = "npm_config_cache BUN_INSTALL_CACHE_DIR CARGO_HOME GOPATH GOCACHE PIP_CACHE_DIR UV_CACHE_DIR".split(
    " ",
  );
  await sh(caches.map((name) => `mkdir -p "$${name}"`).join(";"));
  expect(readdirSync(cache)).toHaveLength(caches.length);
  expect((await sh(`touch ${cache}/x`, { access: "read" })).status).not.toBe(0);
});
