import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openWorkspace } from "../../src/git/workspace.ts";
import { createWorld, writeFiles } from "../support/world.ts";
import { openTree, shell } from "./support.ts";

test("agents can use git in the tree, and see no remote", async () => {
  using world = createWorld();
  world.git("remote", "add", "origin", "https://user:password@example.invalid/repo.git");
  const tree = await openTree(world);
  expect(tree.shell("git status --short; git log --format=%s; git remote -v")).toBe("Start");
  expect(await tree.workspace.capture(tree.head)).toBe(tree.head);

  tree.write({ "src/app.js": "export const a = 2;\n", "new.txt": "new\n" });
  const checkpoint = await tree.workspace.capture(tree.head);
  expect(await tree.workspace.capture(tree.head)).toBe(checkpoint);
  await tree.workspace.restore({ head: tree.head, checkpoint });
  expect(tree.shell("git status --short")).toBe(" M src/app.js\n?? new.txt");
  expect(world.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(world.git("status", "--short")).toBe("");
});

test("capture and restore carry odd names, modes, symlinks and files that became folders", async () => {
  using world = createWorld({ file: "1\n", "dir/a": "2\n", "linked/a": "3\n", "run.sh": "4\n" });
  const tree = await openTree(world);
  tree.write({ '-a "b"\nc é': "odd\n" });
  tree.shell(`rm -r file dir; mkdir file; echo 5 > file/b; echo 6 > dir; chmod +x run.sh
    mv linked ../../moved; ln -s ../../moved linked`);
  if (process.platform === "linux") tree.shell(`echo 7 > "$(printf 'latin\\351')"`);
  const listing = "find . -name .git -prune -o -print | LC_ALL=C sort; find . -type f -perm -100; find . -type l";
  const edited = tree.shell(listing);
  const checkpoint = await tree.workspace.capture(tree.head);

  await tree.workspace.restore({ head: tree.head, checkpoint: tree.head });
  expect(tree.shell(listing)).toBe(shell(world, listing.split(";")[0]));
  expect(readdirSync(join(world.dir, "moved"))).toEqual(["a"]);
  await tree.workspace.restore({ head: tree.head, checkpoint });
  expect(tree.shell(listing)).toBe(edited);
});

test("restore undoes a folder swapped for a symlink, and files hidden by a new .gitignore", async () => {
  using world = createWorld({ "lib/a": "1\n", ".gitignore": "cache/\n" });
  const tree = await openTree(world);
  tree.write({ "cache/kept": "x", "junk/.gitignore": "hidden\n", "junk/hidden": "x" });
  tree.shell("mv lib ../../moved; ln -s ../../moved lib");
  await tree.workspace.restore({ head: tree.head, checkpoint: tree.head });
  expect(tree.shell("find . -name .git -prune -o -type f -print | LC_ALL=C sort")).toBe(
    "./.gitignore\n./cache/kept\n./lib/a",
  );
});

test("no filter, hook or monitor runs, whether the user configured it or an agent planted it", async () => {
  using world = createWorld();
  const mark = join(world.dir, "ran");
  const program = join(world.dir, "program");
  writeFiles(world.dir, { program: `#!/bin/sh\ntouch '${mark}'\ncat\n` });
  const configure = ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "core.fsmonitor"]
    .map((key) => `git config ${key} '${program}'`)
    .join("\n");
  shell(world, configure.replaceAll("config", "config --global"));
  const tree = await openTree(world);
  tree.write({ ".gitattributes": "* filter=x diff=x\n", "src/app.js": "changed\n" });
  tree.shell(`rm -rf .git; git init -q; ${configure}; mkdir nested; cd nested; git init -q; ${configure}; echo 1 > a`);
  expect(await tree.changes()).toEqual(["added .gitattributes", "added nested/a", "modified src/app.js"]);
  const checkpoint = await tree.workspace.capture(tree.head);
  await tree.workspace.restore({ head: tree.head, checkpoint: tree.head });
  await tree.workspace.restore({ head: tree.head, checkpoint });
  expect(existsSync(mark)).toBe(false);

  tree.shell("git add src/app.js </dev/null");
  expect(existsSync(mark)).toBe(true);
});

test("the user's excludes and line endings apply", async () => {
  using world = createWorld({ "a.txt": "one\ntwo\n" });
  writeFiles(world.home, { ".config/git/ignore": "*.global\n" });
  world.write({ ".git/info/exclude": "*.local" });
  world.git("config", "core.autocrlf", "true");
  const tree = await openTree(world);
  expect(tree.read("a.txt")).toBe("one\r\ntwo\r\n");
  tree.write({ "x.global": "", "x.local": "", "a.txt": "one\r\nthree\r\n" });
  const checkpoint = await tree.workspace.capture(tree.head);
  expect(await tree.repository.listFiles(checkpoint)).toEqual(["a.txt"]);
  expect(await tree.repository.readFile(checkpoint, "a.txt")).toBe("one\nthree\n");
});

test("what setup left is never committed or cleaned, even when a .gitignore asks for it", async () => {
  using world = createWorld();
  const tree = await openTree(world);
  tree.write({ "deps/a.js": "1", "odd [1]*.log": "2" });
  await tree.workspace.ignoreUntracked(["./.env.test"]);
  tree.write({ ".env.test": "KEY=1", "deps/b.js": "3" });
  expect(tree.shell("git status --short")).toBe("");
  tree.write({ ".gitignore": "!.env.test\n", "odd 1.log": "4" });
  expect(await tree.changes()).toEqual(["added .gitignore", "added odd 1.log"]);
  await tree.workspace.restore({ head: tree.head, checkpoint: tree.head });
  expect([".env.test", "deps/b.js", "odd 1.log"].map(tree.has)).toEqual([true, true, false]);
});

test("a workspace that a crash left half made is mended", async () => {
  using world = createWorld({ a: "1\n", b: "2\n" });
  const { repository, head } = await openTree(world);
  const dir = join(world.dir, "crashed");
  writeFiles(dir, {
    "control/index.lock": "",
    "control/index": "",
    "control/HEAD": "",
    "tree/a": "",
    "tree/stray": "",
    "view.next/HEAD": "",
  });
  const workspace = await openWorkspace(repository, dir);
  expect(workspace.isFilled()).toBe(false);
  await workspace.restore({ head, checkpoint: head });
  expect(shell(world, "cat *; git status --short", workspace.path)).toBe("1\n2");
  expect((await openWorkspace(repository, dir)).isFilled()).toBe(true);
});

test.each([
  ["a shallow clone", "git clone -q --depth 1 file://$PWD/repo clone"],
  ["a clone that borrows objects", "git clone -q --shared repo clone"],
  ["a sparse checkout", "git clone -q repo clone; git -C clone sparse-checkout set --sparse-index docs"],
  [
    "a sparse partial clone",
    "git -C repo config uploadpack.allowFilter true; git clone -q --sparse --filter=blob:none file://$PWD/repo clone",
  ],
  [
    "a treeless clone",
    "git -C repo config uploadpack.allowFilter true; git clone -q --sparse --filter=tree:0 file://$PWD/repo clone",
  ],
  ["a worktree of a bare repository", "git clone -q --bare repo bare.git; git -C bare.git worktree add -q ../clone"],
  ["a path with spaces and accents, behind a symlink", `git clone -q repo 'é "x" y:z'; ln -s 'é "x" y:z' clone`],
  ["a detached HEAD", "git clone -q repo clone; git -C clone switch -q --detach"],
  [
    "a SHA-256 repository",
    "git init -q --object-format=sha256 clone; cp -R repo/* clone; cd clone; git add .; git commit -qm Start",
  ],
])("work is committed in %s", async (_, setUp) => {
  using world = createWorld();
  world.commit({ "docs/a.md": "a\n" });
  shell(world, setUp, world.home);
  const clone = join(world.home, "clone");
  const tree = await openTree(world, clone);
  expect(await tree.repository.snapshot()).toBe(tree.head);
  expect(tree.shell("git log >/dev/null; git status --short; cat src/app.js")).toBe("export const a = 1;");
  tree.write({ "src/app.js": "changed\n" });
  const { commit } = await tree.commit();
  expect(shell(world, `git diff --name-only HEAD ${commit}; git status --short`, clone)).toBe("src/app.js");
  await tree.repository.applyToCheckout(tree.head, commit);
  expect(readFileSync(join(clone, "src/app.js"), "utf8")).toBe("changed\n");
});

test("submodules are filled from the user's, and a change inside one is refused and undone", async () => {
  using world = createWorld();
  shell(
    world,
    `git clone -q . ../library
    for name in vendor/full empty; do git -c protocol.file.allow=always submodule -q add "$HOME/library" $name; done
    git commit -qm Submodules; git submodule -q deinit empty`,
  );
  const tree = await openTree(world);
  expect(tree.read("vendor/full/src/app.js")).toBe("export const a = 1;\n");
  tree.shell("touch vendor/full/src/app.js");
  expect(await tree.commit()).toEqual({ status: "empty" });

  tree.write({ "vendor/full/src/app.js": "edited\n", "empty/new": "x", "own.txt": "x" });
  const { problems } = await tree.commit();
  expect(problems.map(({ gate, message }) => [gate, message.split('"')[1]])).toEqual([
    ["submodule", "empty"],
    ["submodule", "vendor/full"],
  ]);
  expect(tree.read("vendor/full/src/app.js")).toBe("export const a = 1;\n");
  const { commit } = await tree.commit();
  expect(world.git("diff", "--name-only", "HEAD", commit)).toBe("own.txt");

  tree.shell(`rm -r vendor; ln -s '${world.repo}/vendor' vendor`);
  expect((await tree.commit()).status).toBe("refused");
  expect(world.git("status", "--short")).toBe("");
});
