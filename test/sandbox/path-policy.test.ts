import { expect, test } from "bun:test";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import * as v from "valibot";
import { LarchError } from "../../src/base/errors.ts";
import { AskSection } from "../../src/config/sections/ask.ts";
import * as paths from "../../src/sandbox/path-policy/internal.ts";
import { realPath } from "../../src/sandbox/paths.ts";
import { writeFiles } from "../support/world.ts";

const LINKS = {
  "project/corpus/out.md": "../../secret.md",
  "project/corpus/out": "../..",
  "project/corpus/up": "..",
  "project/corpus/alias.md": "notes.md",
  "project/corpus/to-hidden.md": ".hidden.md",
  "project/corpus/to-key.md": "key.pem",
  "project/corpus/dangling.md": "../../created.md",
  "project/corpus/loop": "loop",
  "project/away": "../elsewhere",
};

function createFolder() {
  const dir = realPath(mkdtempSync(join(tmpdir(), "larch-paths-")));
  const open = ["corpus/notes.md", "corpus/sub/same.md", "corpus/same.md", "corpus/LOUD.MD", "corpus/cafe\u0301.md"];
  const closed = ["secret.md", "corpus/.hidden.md", "corpus/.dot/a.md", "corpus/key.pem", "corpus-2/a.md"];
  writeFiles(dir, { "secret.md": "closed", "elsewhere/far.md": "closed" });
  writeFiles(join(dir, "project"), Object.fromEntries(open.map((path) => [path, "open"])));
  writeFiles(join(dir, "project"), Object.fromEntries(closed.map((path) => [path, "closed"])));
  for (const [path, target] of Object.entries(LINKS)) symlinkSync(target, join(dir, path));
  const policy = (table = {}, owner = "repository") => {
    const ask = v.parse(AskSection, { allowed_roots: "corpus", allowed_exts: ["md"], ...table });
    const config = {
      folder: join(dir, "project"),
      ...(owner === "user" ? { ask, repository: {} } : { repository: { ask } }),
    };
    return paths.resolveAskPolicy(config, { home: dir, config: join(dir, "larch"), state: join(dir, "larch") });
  };
  return { dir, policy, [Symbol.dispose]: () => rmSync(dir, { recursive: true }) };
}

function outcome(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof LarchError) return error.code;
    throw error;
  }
}

test.each([
  ["notes.md", "corpus/notes.md"],
  ["./corpus//notes.md", "corpus/notes.md"],
  ["alias.md", "corpus/notes.md"],
  ["LOUD.MD", "corpus/LOUD.MD"],
  ["caf\u00e9.md", "corpus/cafe\u0301.md"],
  ["same.md", "AMBIGUOUS_PATH"],
  ["missing.md", "FILE_NOT_FOUND"],
  ["secret.md", "FILE_NOT_FOUND"],
  ["corpus/notes.md/x.md", "FILE_NOT_FOUND"],
  ["sub/same.md", "PATH_DENIED"],
  ["corpus-2/a.md", "PATH_DENIED"],
  ["corpus/sub/../notes.md", "PATH_DENIED"],
  ["..", "PATH_DENIED"],
  ["out.md", "PATH_DENIED"],
  ["corpus/out/missing.md", "PATH_DENIED"],
  ["corpus/dangling.md", "PATH_DENIED"],
  [".hidden.md", "PATH_DENIED"],
  ["corpus/.dot/a.md", "PATH_DENIED"],
  ["to-hidden.md", "PATH_DENIED"],
  ["key.pem", "PATH_DENIED"],
  ["missing.pem", "PATH_DENIED"],
  ["to-key.md", "PATH_DENIED"],
  ["corpus/a\0.md", "PATH_DENIED"],
  ["corpus", "PATH_IS_DIRECTORY"],
  ["sub", "PATH_IS_DIRECTORY"],
  ["corpus/sub/", "PATH_IS_DIRECTORY"],
])("%j gives %j", (path, expected) => {
  using folder = createFolder();
  expect(outcome(() => paths.locateFile(folder.policy(), path).path)).toBe(expected);
});

test("no path reads, lists or writes outside the roots", () => {
  using folder = createFolder();
  const policy = folder.policy();
  const names = [..."corpus corpus corpus corpus-2 project elsewhere sub out up away loop .dot . ..".split(" "), ""];
  const ends = "notes.md same.md secret.md far.md a.md out.md dangling.md .hidden.md to-key.md key.pem out up".split(
    " ",
  );
  const path = fc
    .tuple(
      fc.constantFrom("", "corpus/", "corpus/", "./", `${folder.dir}/`, `${folder.dir}/project/corpus/`),
      fc.array(fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...names) }, fc.string({ unit: "binary" })), {
        maxLength: 3,
      }),
      fc.constantFrom(...ends),
    )
    .map(([start, middle, end]) => start + [...middle, end].join("/"));
  let read = 0;
  fc.assert(
    fc.property(path, (asked) => {
      const text = outcome(() => paths.readAllowed(paths.locateFile(policy, asked)).toString());
      expect(text).not.toBe("closed");
      read += Number(text === "open");
      const listed = outcome(() => paths.listAllowed(policy, asked));
      for (const { real } of Array.isArray(listed) ? listed : []) expect(readFileSync(real, "utf8")).toBe("open");
      const target = outcome(() => paths.locateTarget(policy, asked));
      if (target.real) expect(realPath(target.real)).toStartWith(`${folder.dir}/project/corpus/`);
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(read).toBeGreaterThan(30);
});

test("a file or a folder that becomes a symlink after the check is neither read nor written", () => {
  using folder = createFolder();
  const corpus = join(folder.dir, "project/corpus");
  const checked = ["corpus/notes.md", "corpus/sub/same.md"].map((path) => paths.locateFile(folder.policy(), path));
  writeFiles(folder.dir, { "elsewhere/same.md": "closed" });
  rmSync(join(corpus, "notes.md"));
  symlinkSync(join(folder.dir, "secret.md"), join(corpus, "notes.md"));
  renameSync(join(corpus, "sub"), join(corpus, "moved"));
  symlinkSync(join(folder.dir, "elsewhere"), join(corpus, "sub"));
  for (const file of checked) {
    expect(outcome(() => paths.readAllowed(file))).toBe("PATH_DENIED");
    expect(outcome(() => paths.writeAllowed(file, "changed"))).toBe("PATH_DENIED");
    expect(readFileSync(file.real, "utf8")).toBe("closed");
  }
});

test("a chain of more symlinks than the system follows lists nothing outside", () => {
  using folder = createFolder();
  for (let link = 0; link <= 45; link++) {
    symlinkSync(link === 45 ? folder.dir : `chain${link + 1}`, join(folder.dir, `project/corpus/chain${link}`));
  }
  expect(outcome(() => paths.listAllowed(folder.policy(), "corpus/chain0/elsewhere"))).toBe("PATH_DENIED");
});

test("larch.toml cannot point outside its folder or into a hidden one, and config.toml can", () => {
  using folder = createFolder();
  const loose = { roots_must_be_within_security_root: false, auto_create_allowed_roots: true };
  for (const table of [
    { security_root: "..", allowed_roots: "elsewhere" },
    { security_root: "~", allowed_roots: "elsewhere" },
    { allowed_roots: "away" },
    { allowed_roots: ["corpus", join(folder.dir, "elsewhere")] },
    { allowed_roots: "corpus/.dot" },
  ]) {
    expect(outcome(() => folder.policy({ ...loose, ...table }))).toBe("CONFIG_ERROR");
    expect(paths.listAllowed(folder.policy({ ...loose, ...table }, "user")).at(0).path).toMatch(/far\.md|a\.md/);
  }
  expect(outcome(() => folder.policy({ ...loose, allowed_roots: "../new" }))).toBe("CONFIG_ERROR");
  expect(existsSync(join(folder.dir, "new"))).toBe(false);
});

test("a root outside security_root is neither used nor created, unless that is allowed", () => {
  using folder = createFolder();
  const table = { allowed_roots: ["corpus", "away", "../new"], auto_create_allowed_roots: true };
  expect(folder.policy(table, "user").roots).toEqual([join(folder.dir, "project/corpus")]);
  expect(existsSync(join(folder.dir, "new"))).toBe(false);
  const loose = folder.policy({ ...table, roots_must_be_within_security_root: false }, "user");
  expect(paths.locateFile(loose, "away/far.md").path).toBe(join(folder.dir, "elsewhere/far.md"));
});

test("larch's own folder stays closed under a root that holds it", () => {
  using folder = createFolder();
  writeFiles(folder.dir, { "larch/runs/report.md": "closed" });
  const policy = folder.policy({ security_root: "~", allowed_roots: "." }, "user");
  expect(outcome(() => paths.locateFile(policy, "larch/runs/report.md"))).toBe("PATH_DENIED");
  expect(outcome(() => paths.locateFile(policy, "report.md"))).toBe("FILE_NOT_FOUND");
});

test("in a workspace dotfiles are open, .git is closed, and a bare name is the file at the top", () => {
  using folder = createFolder();
  mkdirSync(join(folder.dir, "project/corpus/.git"));
  const policy = paths.workspacePolicy(join(folder.dir, "project/corpus"));
  expect(paths.locateFile(policy, "same.md").path).toBe("same.md");
  expect(paths.locateFile(policy, ".dot/a.md").path).toBe(".dot/a.md");
  for (const path of [".git/hooks/pre-commit", "sub/.GIT/config", "dangling.md", "up/new.md"]) {
    expect(outcome(() => paths.locateTarget(policy, path))).toBe("PATH_DENIED");
  }
});
