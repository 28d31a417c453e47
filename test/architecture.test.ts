import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT } from "./support/world.ts";

const sources = [...new Bun.Glob("{src,plugins}/**/*.ts").scanSync(PROJECT)];
const holding = (pattern) => sources.filter((file) => pattern.test(readFileSync(`${PROJECT}/${file}`, "utf8"))).sort();

test("one file starts programs", () => {
  expect(holding(/Bun\.spawn|child_process|Bun\.\$`/)).toEqual(["src/sandbox/process.ts"]);
});

test("only the redactor, and what makes its output safe for GitHub, can brand a text as public", () => {
  expect(holding(/as PublicText/).filter((file) => !file.startsWith("src/safety/"))).toEqual(["src/forge/outgoing.ts"]);
});

/** From the bottom up. docs/architecture.md gives each its job. */
const FOLDERS = `base config safety toolchains sandbox git forge plan agent panel/rules memory outcome store journal
  arguments api ledger session trees checks calls writers panel evidence bundle fleet watch run host plugin cli`.split(
  /\s+/,
);

test("a folder imports only from those below it, and the manual names each", () => {
  const folderOf = (file) => FOLDERS.find((folder) => file.startsWith(`src/${folder}/`));
  // The lists of what plugins may use reach wherever they must.
  const core = sources.filter((file) => /^src\/.*\//.test(file) && !/\/(public|internal)\.ts$/.test(file));
  const upward = core.flatMap((file) =>
    [...readFileSync(join(PROJECT, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]*\.ts)"/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((target) => FOLDERS.indexOf(folderOf(target)) > FOLDERS.indexOf(folderOf(file)))
      .map((target) => `${file} → ${target}`),
  );
  expect(core.filter((file) => !folderOf(file))).toEqual([]);
  expect(upward).toEqual([]);
  const manual = readFileSync(join(PROJECT, "docs/architecture.md"), "utf8");
  expect(FOLDERS.filter((folder) => !manual.includes(`\`${folder}\``))).toEqual([]);
});

test("each built-in skill says what it keeps over an upgrade", () => {
  const skills = holding(/^export default defineSkill/m);
  expect(skills.length).toBeGreaterThan(10);
  expect(holding(/^ {2}keeps: /m)).toEqual(skills);
});
