import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { assertCanCommit } from "../../src/git/commit.ts";
import { globMatcher } from "../../src/git/commit-rules.ts";
import { createWorld, writeFiles } from "../support/world.ts";
import { FAKE_TOKEN, open, openTree, shell } from "./support.ts";

const gatesOf = (result) => result.problems?.map(({ gate }) => gate) ?? result.status;

describe("gates", () => {
  test.each([
    [".github/**", ".github/workflows/ci.yml", true],
    [".github/**", ".github", true],
    [".github/**", ".GitHub/x", true],
    [".github/**", ".github-old/x", false],
    [".github", ".github/.hidden/x", true],
    ["./docs/", "docs/a\nb", true],
    ["./docs/", "src/docs/a", false],
    ["*.lock", "deep/er/.a.lock", true],
    ["src/*.ts", "src/a/b.js", false],
    ["/Makefile", "sub/Makefile", false],
    ["app/[id]/**", "app/[id]/page.tsx", true],
    ["{a,b}/x", "b/x", true],
    ["!a/b", "c", false],
  ])("%j over %j is %p", (glob, path, covered) => {
    expect(globMatcher(glob)(path)).toBe(covered);
  });

  test("a folder's glob covers whatever is named below it", () => {
    const name = fc.string({ unit: "grapheme", minLength: 1 }).filter((text) => !text.includes("/"));
    const property = fc.property(fc.array(name, { minLength: 1 }), (names) =>
      globMatcher("ci/**")(`ci/${names.join("/")}`),
    );
    fc.assert(property, { seed: 1 });
  });

  test("a protected file can be neither edited, deleted, renamed away nor made executable", async () => {
    using world = createWorld({ "ci/run": "steps\n" });
    const tree = await openTree(world);
    for (const edit of ["echo x >> ci/run", "rm ci/run", "mv ci/run run", "chmod +x ci/run", "echo x > ci/new"]) {
      await tree.workspace.restore({ head: tree.head, checkpoint: tree.head });
      tree.shell(edit);
      expect(gatesOf(await tree.commit({ protected: ["ci/**"] }))).toEqual(["protected"]);
    }
    expect(gatesOf(await tree.commit())).toBe("committed");
  });

  test("an added secret is refused without being repeated, however the file is marked", async () => {
    using world = createWorld({ old: `${FAKE_TOKEN}\nrest\n`, "old.bin": `\0${FAKE_TOKEN}\n` });
    const tree = await openTree(world);
    tree.write({ old: `${FAKE_TOKEN}\nedited\n`, "old.bin": `\0${FAKE_TOKEN}\nmore` });
    expect(gatesOf(await tree.commit())).toBe("committed");
    tree.write({ ".gitattributes": "* -diff\n", a: `++ ${FAKE_TOKEN}`, "yarn.lock": FAKE_TOKEN, b: `\0${FAKE_TOKEN}` });
    const result = await tree.commit({ private: true });
    expect(gatesOf(result)).toEqual(["secret", "secret", "secret"]);
    expect(JSON.stringify(result)).not.toContain(FAKE_TOKEN);
  });

  test("an unconfined agent's own commit is refused, and its work is kept", async () => {
    using world = createWorld();
    const tree = await openTree(world);
    tree.shell("echo 1 > a; git add a; git commit -qm Mine");
    expect(gatesOf(await tree.commit())).toEqual(["history"]);
    const { commit } = await tree.commit();
    expect(world.git("log", "--format=%s", "--name-only", `HEAD..${commit}`)).toBe("Add a thing\n\na");
  });

  test("a nested repository never becomes a submodule", async () => {
    using world = createWorld({ file: "old\n" });
    const tree = await openTree(world);
    const nest = (name) => tree.shell(`git init -q ${name}; cd ${name}; echo 1 > a; git add a; git commit -qm A`);
    nest("nested");
    expect(gatesOf(await tree.commit())).toEqual(["submodule"]);
    expect(await tree.changes()).toEqual(["added nested/a"]);
    tree.shell("rm file");
    nest("file");
    expect(gatesOf(await tree.commit())).toEqual(["submodule"]);
    expect(await tree.changes()).toEqual(["deleted file", "added file/a", "added nested/a"]);
  });

  test("LFS pointers stay pointers, and content that needs a filter is refused", async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;
    using world = createWorld({ ".gitattributes": "*.psd filter=lfs diff=lfs -text\n", "a.psd": pointer });
    shell(world, "git config filter.lfs.process false; git config filter.lfs.required true");
    const tree = await openTree(world);
    expect(tree.read("a.psd")).toBe(pointer);
    tree.shell("cp a.psd b.psd");
    const { commit } = await tree.commit();
    expect(await tree.repository.diff(tree.head, commit)).toMatchObject([{ path: "b.psd", kind: "binary" }]);
    tree.write({ "a.psd": "real content" });
    expect((await tree.commit()).problems[0].message).toContain('filter "lfs"');
  });
});

describe("hooks", () => {
  test("all four run in order, and larch takes over what they staged, reformatted and wrote in the message", async () => {
    using world = createWorld();
    const log = join(world.dir, "log");
    const hook = (body) => `#!/bin/sh -e\nbasename "$0" >> '${log}'\n${body}\n`;
    writeFiles(join(world.repo, ".git/hooks"), {
      "pre-commit": hook(`unset GIT_DIR GIT_INDEX_FILE; git stash -q; git stash pop -q --index
        for file in $(git diff --cached --name-only); do echo formatted > $file; git add $file; done
        echo made > generated; git add generated; echo junk > .cache`),
      "prepare-commit-msg": hook('echo "\n# On $(git branch --show-current)" >> "$1"'),
      "commit-msg": hook(`echo "Token: ${FAKE_TOKEN}" >> "$1"`),
      "post-commit": hook("exit 1"),
    });
    const tree = await openTree(world);
    tree.write({ "src/app.js": "messy\n" });
    const { commit } = await tree.commit({ branch: "larch/thing" });
    expect(shell(world, `cat '${log}'`)).toBe("pre-commit\nprepare-commit-msg\ncommit-msg\npost-commit");
    expect(world.git("diff", "--name-only", "HEAD", commit)).toBe("generated\nsrc/app.js");
    expect(world.git("show", `${commit}:src/app.js`)).toBe("formatted");
    expect(world.git("log", "-1", "--format=%B", commit)).toMatch(
      /^Add a thing\n\n# On larch\/thing\nToken: \[REDACTED/,
    );
    expect(world.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  test("a failing hook's output goes to the agent, and work that it stashed comes back", async () => {
    using world = createWorld();
    world.write({
      ".git/hooks/pre-commit": `#!/bin/sh\ntest -e a || exit 0\ngit stash -q\necho lint says no ${FAKE_TOKEN}\nexit 1\n`,
    });
    const tree = await openTree(world);
    tree.write({ a: "work\n" });
    const { problems } = await tree.commit();
    expect(problems).toEqual([{ gate: "hook", message: expect.stringContaining("lint says no [REDACTED") }]);
    expect(tree.shell("git status --short")).toBe("?? a");
    expect(gatesOf(await tree.commit({ private: true }))).toBe("committed");
  });

  test("a formatter that mends files and fails is run again, and the gates judge what it did", async () => {
    const formatter = "#!/bin/sh\ngrep -q tidy a && exit 0\necho tidy | tee a > b\nexit 1\n";
    using world = createWorld({ ".githooks/pre-commit": formatter, b: "" });
    world.git("config", "core.hooksPath", ".githooks");
    const tree = await openTree(world);
    tree.write({ a: "messy\n" });
    expect(gatesOf(await tree.commit({ protected: ["b"] }))).toEqual(["protected"]);
    expect(world.git("show", `${(await tree.commit()).commit}:a`)).toBe("tidy");
  });

  test("husky's ignored runner is brought along, and no other ignored file", async () => {
    using world = createWorld({ ".husky/commit-msg": 'ls -A .husky >> "$1"\n', ".gitignore": ".env\n" });
    world.write({
      ".husky/.env": "private",
      ".husky/_/.gitignore": "*",
      ".husky/_/h": 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"\n',
      ".husky/_/commit-msg": '#!/usr/bin/env sh\n. "$(dirname "$0")/h"\n',
    });
    world.git("config", "core.hooksPath", ".husky/_");
    const tree = await openTree(world);
    tree.write({ a: "1\n" });
    const { commit } = await tree.commit();
    expect(world.git("log", "-1", "--format=%B", "--name-only", commit)).toBe("Add a thing\n_\ncommit-msg\n\n\na");
  });

  test("hooks are found in the user's home, and behind a symlink into the repository", async () => {
    using world = createWorld({
      "tools/hook": '#!/bin/sh\ncat "$(dirname "$(readlink "$0")")/word"; exit 1',
      "tools/word": "linked",
    });
    shell(world, "ln -s ../../tools/hook .git/hooks/pre-commit");
    const refusal = async () => {
      const tree = await openTree(world);
      tree.write({ a: "1\n" });
      return (await tree.commit().catch((error) => error)).stall.tail;
    };
    expect(await refusal()).toEndWith("linked");
    writeFiles(world.home, { "hooks/pre-commit": "#!/bin/sh\necho global; exit 1" });
    world.git("config", "--global", "core.hooksPath", "~/hooks");
    expect(await refusal()).toEndWith("global");
  });
});

describe("identity and signing", () => {
  async function commitIn(world) {
    const tree = await openTree(world);
    tree.write({ a: "1\n" });
    return (await tree.commit()).commit;
  }

  test("without a user.name larch warns and uses its own, unless git's config forbids a guess", async () => {
    using world = createWorld();
    writeFiles(world.home, { ".gitconfig": "[user]\nname =\n" });
    expect(await assertCanCommit(await open(world))).toContain("larch <larch@localhost>");
    expect(world.git("log", "-1", "--format=%an %cn", await commitIn(world))).toBe("larch larch");
    world.git("config", "user.useConfigOnly", "true");
    await expect(assertCanCommit(await open(world))).rejects.toMatchObject({ code: "NO_GIT_IDENTITY", exit: 2 });
  });

  test("commits are signed with ssh, and a missing key is found beforehand", async () => {
    using world = createWorld();
    shell(world, "git config commit.gpgSign yes; git config gpg.format ssh; git config user.signingKey ~/key");
    await expect(assertCanCommit(await open(world))).rejects.toMatchObject({ code: "CANNOT_SIGN" });
    shell(world, 'ssh-keygen -q -t ed25519 -N "" -f ~/key; echo "test@example.com $(cat ~/key.pub)" > ~/signers');
    world.git("config", "gpg.ssh.allowedSignersFile", join(world.home, "signers"));
    world.write({ ".git/hooks/pre-commit": "#!/bin/sh\n" });
    expect(await assertCanCommit(await open(world))).toBeUndefined();
    expect(world.git("log", "-1", "--format=%G? %an", await commitIn(world))).toBe("G Test User");
  });

  test.skipIf(!Bun.which("gpg"))("commits are signed with gpg", async () => {
    using world = createWorld();
    world.onDispose(() => shell(world, "gpgconf --kill gpg-agent"));
    shell(world, 'gpg -q --batch --passphrase "" --quick-generate-key "Test User <test@example.com>" ed25519');
    expect(existsSync(join(world.home, ".gnupg"))).toBe(true);
    world.git("config", "commit.gpgSign", "true");
    expect(world.git("log", "-1", "--format=%G?", await commitIn(world))).toBe("G");
  });
});
