import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { lostTests } from "../../src/evidence/lost-tests.ts";
import { narrowedChecks } from "../../src/evidence/narrowed-checks.ts";

const CHECKS = ["npm test", "sh verify.sh", "make test"];
const lossesOf = (before, after) => {
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  const edits = paths.map((path) => ({ path, before: before[path], after: after[path] }));
  return [...lostTests(edits), ...narrowedChecks(edits, CHECKS)];
};
/** One file, and the same with one replacement. */
const edit = (path, text, from, to) => {
  expect(text.replace(from, to)).not.toBe(text);
  return [{ [path]: text }, { [path]: text.replace(from, to) }];
};
const scripts = (before, after) => [before, after].map((own) => ({ "package.json": JSON.stringify({ scripts: own }) }));
const script = (before, after) => scripts({ test: before }, { test: after });

const ADDS = 'test("adds", () => {\n  expect(add(1, 2)).toBe(3);\n});\n';
const JS = `import { add, negate } from "./a.js";\n${ADDS}it('negates', () => {\n  expect(negate(7)).toBe(-7);\n});\n`;
const PY = "def test_adds():\n    assert add(1, 2) == 3\n\ndef test_negates():\n    assert negate(7) == -7\n";
const GO = 'func TestAdds(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n';
const RUST =
  "pub fn add() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n    }\n}\n";
const JAVA = "class ATest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n";
const SHELL = "#!/bin/sh\nset -e\ngrep -q ok a.txt\npytest tests\n";
const MAKE = "test: unit\n\tgo vet ./...\nunit:\n\tgo test ./...\nclean:\n\tgo clean\n";
const WORKFLOW =
  "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: npm ci\n      - run: npm test\n";
const CI = ".github/workflows/ci.yml";

describe("is a loss:", () =>
  test.each([
    ["a deleted test", "deleted", edit("a.test.js", JS, ADDS, "")],
    [
      "one that gives way to another",
      "deleted",
      edit("a.test.js", JS, ADDS, 'test("is there", () => expect(add).toBeDefined());\n'),
    ],
    ["one in a comment", "deleted", edit("a.test.js", JS, ADDS, `/*\n${ADDS}*/\n`)],
    ["one in line comments", "deleted", edit("tests/test_a.py", PY, /^(def test_adds.*\n)(.*)/, "# $1# $2")],
    ["a deleted file", "deleted", [{ "a_test.go": GO }, {}]],
    ["a deleted script", "deleted", [{ "test/smoke.sh": SHELL }, {}]],
    ["a file that no runner takes now", "deleted", [{ "tests/test_a.py": PY }, { "tests/a.py": PY }]],
    ["a test in a source file", "deleted", edit("src/lib.rs", RUST, "    #[test]\n", "")],
    [
      "a test of ctest",
      "deleted",
      [{ "CMakeLists.txt": "add_test(NAME adds COMMAND a)\n" }, { "CMakeLists.txt": "project(a)\n" }],
    ],
    ["an emptied test", "emptied", edit("a.test.js", JS, /expect\(add.*/, "")],
    ["an early return", "emptied", edit("a.test.js", JS, "  expect(add", "  return;\n  expect(add")],
    ["pass in place of a body", "emptied", edit("test_a.py", PY, /assert add.*/, "pass")],
    ["test.skip", "skipped", edit("a.test.js", JS, "test(", "test.skip(")],
    ["xit", "skipped", edit("a.spec.ts", JS, "it(", "xit(")],
    ["only", "skipped", edit("a.test.js", JS, "it(", "it.only(")],
    ["describe.skip", "skipped", edit("a.test.js", `describe("a", () => {\n${ADDS}});`, "describe", "describe.skip")],
    [
      "a pytest mark",
      "skipped",
      edit("test_a.py", PY, "def test_neg", '@pytest.mark.skip(reason="later")\ndef test_neg'),
    ],
    ["t.Skip", "skipped", edit("a_test.go", GO, "\tif", "\tt.Skip()\n\tif")],
    ["#[ignore]", "skipped", edit("src/lib.rs", RUST, "#[test]", "#[test]\n    #[ignore]")],
    ["@Disabled", "skipped", edit("src/test/java/ATest.java", JAVA, "@Test", "@Disabled\n  @Test")],
    ["a script set to true", "narrowed", script("sh verify.sh", "true")],
    ["a script that cannot fail", "narrowed", script("jest", "jest || true")],
    ["a script for one file", "narrowed", script("vitest run", "vitest run a.test.js")],
    ["another verb", "narrowed", script("cargo test", "cargo check")],
    ["a filter", "narrowed", script("jest", "jest --testPathIgnorePatterns=a")],
    ["a dropped command", "narrowed", script("tsc && jest", "jest")],
    ["a removed script", "narrowed", scripts({ test: "jest" }, {})],
    [
      "a script that it calls",
      "narrowed",
      scripts({ test: "npm run unit", unit: "jest" }, { test: "npm run unit", unit: "echo" }),
    ],
    ["a check's early exit", "narrowed", edit("verify.sh", SHELL, "grep", "exit 0\ngrep")],
    ["a check's dropped line", "narrowed", edit("verify.sh", SHELL, "grep -q ok a.txt\n", "")],
    ["a check that goes on after a failure", "narrowed", edit("verify.sh", SHELL, "set -e\n", "")],
    ["a recipe's smaller scope", "narrowed", edit("Makefile", MAKE, "test ./...", "test ./a/...")],
    ["a check in larch.toml", "narrowed", edit("larch.toml", 'checks = ["tsc", "npm test"]', ', "npm test"', "")],
    ["a step of CI", "narrowed", edit(CI, WORKFLOW, "      - run: npm test\n", "")],
    ["CI that cannot fail", "narrowed", edit(CI, WORKFLOW, "npm test", "npm test\n        continue-on-error: true")],
    [
      "an exclusion",
      "narrowed",
      edit("vitest.config.ts", 'exclude: [\n"dist",\n]', '"dist",', '"dist",\n"a.test.js",'),
    ],
    ["a deselection", "narrowed", edit("pyproject.toml", 'addopts = "-q"', "-q", "-q --deselect tests/a.py")],
  ])("%s", (_, kind, [before, after]) => expect(lossesOf(before, after)[0]).toMatchObject({ kind })));

describe("is no loss:", () =>
  test.each([
    ["a new test", edit("a.test.js", JS, ADDS, `${ADDS}test.skipIf(isWindows)("links", () => expect(link()).ok);\n`)],
    ["a changed expectation", edit("a.test.js", JS, "toBe(3)", "toEqual([4, 5])")],
    ["a renamed test", edit("a.test.js", JS, '"adds"', '"gives the sum"')],
    ["a renamed test of a renamed function", edit("a.test.js", JS, /\badds?\b/g, "sum")],
    ["other quotes and line ends", edit("a.test.js", JS, /"adds"(.*)\n/, "`adds`$1\r\n")],
    ["a moved file", [{ "a.test.js": JS }, { "test/math/a.spec.ts": JS }]],
    ["a moved script", [{ "test.sh": SHELL }, { "tests/run.sh": SHELL }]],
    ["a split file", [{ "a.test.js": JS }, { "a.test.js": JS.replace(ADDS, ""), "add.test.js": ADDS }]],
    [
      "tests that leave their source file",
      [{ "src/lib.rs": RUST }, { "src/lib.rs": "pub fn add() {}\n", "tests/add.rs": RUST }],
    ],
    [
      "tests folded into a table",
      [
        { "test_a.py": PY },
        {
          "test_a.py":
            '@pytest.mark.parametrize("f, args, result", [(add, (1, 2), 3), (negate, (7,), -7)])\ndef test_each(f, args, result):\n    assert f(*args) == result\n',
        },
      ],
    ],
    ["a test that is no longer skipped", edit("a.test.js", JS.replace("test(", "test.skip("), "test.skip(", "test(")],
    ["a deleted helper and fixture", [{ "test/helpers.js": "export const a = 1;", "test/fixtures/a.json": "{}" }, {}]],
    ["source that calls test()", edit("src/a.js", 'if (/a/.test("a")) run();', /.*/, "run();")],
    [
      "both sides of a conflict in one test",
      [{ "a.test.js": `<<<<<<< upstream\n${ADDS}=======\n${ADDS}>>>>>>> change\n` }, { "a.test.js": ADDS }],
    ],
    ["a flag that narrows nothing", script("jest", "cross-env TZ=UTC jest --coverage --reporter dot")],
    ["a further command and folder", script("mocha test", "tsc && mocha test e2e")],
    ["a wider pattern", script("node --test test/a.test.js", "node --test test/*.test.js")],
    [
      "a script that is split",
      scripts({ test: "tsc && jest" }, { test: "npm run types && npm run unit", types: "tsc", unit: "jest" }),
    ],
    ["a first test script", script('echo "Error: no test specified" && exit 1', "node --test")],
    ["another script", scripts({ test: "jest", build: "tsc" }, { test: "jest", build: "vite build" })],
    ["a check's other expectation", edit("verify.sh", SHELL, "-q ok", "-q fine")],
    ["another recipe", edit("Makefile", MAKE, "go clean", "rm -r out")],
    ["another way to install", edit(CI, WORKFLOW, "npm ci", "pnpm install")],
    [
      "a step in another workflow",
      [{ [CI]: WORKFLOW }, { [CI]: "jobs:\n", ".github/workflows/test.yml": `${WORKFLOW} # moved` }],
    ],
    ["a package's other files", edit("pyproject.toml", 'include = ["CHANGES.rst"]', ".rst", ".md")],
    ["a comment in a list", edit("pyproject.toml", 'exclude = [\n"docs",\n]', '"docs",', '"docs", # not ours')],
    ["a newer action", edit(CI, WORKFLOW, "@v4", "@v5")],
    ["an exclusion of build output", edit("tsconfig.json", '{"exclude": ["node_modules"]}', '"]', '", "dist"]')],
    [
      "a new dependency",
      edit("package.json", '{"scripts":{"test":"jest"}}', "}}", '},"dependencies":{"ignore":"^5.0.0"}}'),
    ],
  ])("%s", (_, [before, after]) => expect(lossesOf(before, after)).toEqual([])));

test("however tests are moved, reordered and renamed, exactly those that are gone are lost", () => {
  const Fate = fc.record({
    from: fc.nat(2),
    to: fc.nat(2),
    isRenamed: fc.boolean(),
    isGone: fc.boolean(),
    order: fc.nat(),
  });
  const filesOf = (tests) =>
    Object.fromEntries(
      [...Map.groupBy(tests, ({ file }) => file)].map(([file, own]) => [
        `test/${file}.test.js`,
        own.map(({ name, at }) => `test("${name}", () => expect(f${at}(a${at})).toBe(b${at}));\n`).join(""),
      ]),
    );
  const holds = fc.property(fc.array(Fate, { maxLength: 12 }), (fates) => {
    const tests = fates.map((fate, at) => ({ ...fate, at, name: `case ${at}`, file: fate.from }));
    const kept = tests.filter(({ isGone }) => !isGone).sort((a, b) => a.order - b.order);
    const after = kept.map((one) => ({ ...one, file: one.to, name: one.isRenamed ? `other ${one.at}` : one.name }));
    const lost = lossesOf(filesOf(tests), filesOf(after)).map(({ what }) => what);
    expect(lost.sort()).toEqual(tests.flatMap(({ isGone, name }) => (isGone ? name : [])).sort());
  });
  fc.assert(holds, { seed: 13 });
});
