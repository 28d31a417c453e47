import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { branchName, CommitSection } from "../../src/config/sections/commit.ts";
import { openWorkspace } from "../../src/git/workspace.ts";
import { createWorld, writeFiles } from "../support/world.ts";
import { openTree, shell } from "./support.ts";

test("git in the tree has a folder, the tags and the base branch, and no other branch", async () => {
  using world = createWorld();
  shell(
    world,
    `git tag -a v1.0 -m One; git branch secret; git clone -q . ../clone; cd ../clone
    git switch -qc topic; echo 1 > new; git add new; git commit -qm Two`,
  );
  const tree = await openTree(world, join(world.home, "clone"));
  expect(tree.shell("test -d .git -a -f .git/COMMIT_EDITMSG; git describe")).toStartWith("v1.0-1-g");
  expect(tree.shell("git diff --name-only main; git diff --name-only origin/HEAD...")).toBe("new\nnew");
  expect(tree.shell("git branch -a")).not.toContain("secret");
  expect(await tree.workspace.holdsOnly(tree.head)).toBe(true);
  tree.shell("git branch mine");
  expect(await tree.workspace.holdsOnly(tree.head)).toBe(false);
});

test("nothing that a program leaves in a lent git directory lasts, or turns larch's writes aside", async () => {
  using world = createWorld();
  const { workspace, head, shell: inTree } = await openTree(world);
  const elsewhere = join(world.dir, "elsewhere");
  writeFiles(elsewhere, { kept: "" });
  for (const plant of [`rm -r .git/info; ln -s ${elsewhere} .git/info`, `rm -r .git; ln -s ${elsewhere} .git`]) {
    await workspace.lendGitDir(head, { branch: "work", settings: [] });
    inTree(`git config core.fsmonitor planted; echo ${head} | tee .git/HEAD > .git/LARCH_HEAD; ${plant}`);
    await workspace.ignoreUntracked(["x"]);
    expect(await workspace.capture(head)).toBe(head);
    await workspace.restore({ head, checkpoint: head });
    expect(inTree("git status --short; cat .git/config")).not.toContain("planted");
    expect(readdirSync(elsewhere)).toEqual(["kept"]);
  }
});

test("a tree whose .git is a file, as the first release made them, is still judged and restored", async () => {
  using world = createWorld();
  const { repository, dir, head, shell: inTree } = await openTree(world);
  renameSync(join(dir, "tree/.git"), join(dir, "view"));
  writeFiles(dir, { "tree/.git": `gitdir: ${dir}/view\n` });
  const workspace = await openWorkspace(repository, dir);
  expect(await workspace.holdsOnly(head)).toBe(true);
  inTree("git commit -q --allow-empty -m Mine");
  expect(await workspace.holdsOnly(head)).toBe(false);
  await workspace.restore({ head, checkpoint: head });
  expect([inTree("git rev-parse --git-dir HEAD"), existsSync(join(dir, "view"))]).toEqual([`.git\n${head}`, false]);
});

test.skipIf(!Bun.which("git-lfs"))(
  "LFS content that the checkout has is filled in, and is never committed",
  async () => {
    using world = createWorld();
    shell(
      world,
      `git lfs install --local --skip-repo; git lfs track '*.bin'; echo one > a.bin; echo two > b.bin
    echo absent > c.bin; git add .; git commit -qm Large; rm $(grep -rl absent .git/lfs/objects)`,
    );
    const tree = await openTree(world);
    const { workspace, head } = tree;
    expect(tree.shell("cat a.bin b.bin; head -c 7 c.bin; git status --short")).toBe("one\ntwo\nversion");
    tree.shell("touch a.bin");
    expect(await tree.commit()).toEqual({ status: "empty" });

    tree.shell("mv a.bin moved.bin");
    const { commit } = await tree.commit();
    expect(world.git("diff", "--name-status", head, commit)).toBe("R100\ta.bin\tmoved.bin");
    expect(tree.read("moved.bin")).toBe("one\n");
    tree.write({ "b.bin": "new\n" });
    expect((await tree.commit()).problems[0].message).toContain('"b.bin" is stored through the git filter "lfs"');
    await workspace.restore({ head, checkpoint: head });
    expect(tree.shell("ls *.bin; cat a.bin b.bin; git status --short")).toBe("a.bin\nb.bin\nc.bin\none\ntwo");
  },
);

test("a hook that names a program in the checkout runs the tree's", async () => {
  using world = createWorld({ ".gitignore": ".venv\n" });
  world.write({
    ".git/hooks/commit-msg": `#!/bin/sh\nPYTHON='${world.repo}/.venv/bin/python'\n"$PYTHON" >> .git/COMMIT_EDITMSG; tidy >> "$1"`,
    ".venv/bin/python": "#!/bin/sh\necho checkout",
  });
  const tree = await openTree(world);
  tree.write({ a: "1\n", ".venv/bin/python": "#!/bin/sh\necho tree", ".venv/bin/tidy": "#!/bin/sh\necho tidy" });
  expect(world.git("log", "-1", "--format=%B", (await tree.commit()).commit)).toBe("Add a thing\ntree\ntidy");
});

test.each([
  ["pre-commit", "echo broken; exit 1", "stalls"],
  ["commit-msg", "no-such-program", "stalls"],
  ["pre-commit", "! test -e a", "goes back"],
  ["pre-commit", "! test -e a || cat missing", "goes back"],
  ["commit-msg", 'grep ^TICKET "$1"', "goes back"],
])("a %s of `%s` %s", async (hook, body, ending) => {
  using world = createWorld();
  world.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\n${body}` });
  const tree = await openTree(world);
  tree.write({ a: "1\n" });
  const result = await tree.commit().catch((error) => error);
  expect(result).toMatchObject(
    ending === "stalls"
      ? { code: "COMMIT_REFUSED", hint: expect.stringContaining("skip_hooks") }
      : { status: "refused" },
  );
  expect(tree.shell("git status --short")).toBe("?? a");
});

test.each([".git/hooks", ".githooks"])(
  "named hooks in %s are skipped, and the others see the sign-off",
  async (folder) => {
    using world = createWorld();
    world.write({
      [`${folder}/pre-commit`]: "#!/bin/sh\nexit 1",
      [`${folder}/commit-msg`]: '#!/bin/sh\ngrep -q ^Signed-off-by "$1" && echo "Skipped: $SKIP" >> "$1"',
    });
    shell(world, `git add .; git commit -qnm Hooks --allow-empty; git config core.hooksPath ${folder}`);
    const tree = await openTree(world);
    tree.write({ a: "1\n" });
    const { commit } = await tree.commit({ skipHooks: ["Pre-Commit", "mypy"], signOff: true });
    expect(world.git("log", "-1", "--format=%B", commit)).toBe(
      "Add a thing\n\nSigned-off-by: Test User <test@example.com>\nSkipped: mypy",
    );
  },
);

test.each([
  [undefined, "larch/7-fix", "larch/fix"],
  ["feature/{slug}-{issue}", "feature/fix-7", "feature/fix"],
  ["me/#{issue}/{slug}", "me/#7/fix", "me/fix"],
])("the branch pattern %p", (pattern, withIssue, without) => {
  const { branch } = v.parse(CommitSection, { branch: pattern });
  expect([branchName(branch, "fix", 7), branchName(branch, "fix")]).toEqual([withIssue, without]);
});

test.each(["main", "a b/{slug}", "-{slug}", "{slug}.lock", "{user}/{slug}", "a//{slug}"])(
  "%j is no branch pattern",
  (branch) => expect(v.safeParse(CommitSection, { branch }).success).toBe(false),
);
