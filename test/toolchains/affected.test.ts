import { expect, test } from "bun:test";
import fc from "fast-check";
import { affectedChecks, allChecks } from "../../src/toolchains/affected.ts";
import { isManifest, toolchainEnv } from "../../src/toolchains/catalog.ts";
import { setupOf } from "../../src/toolchains/detect.ts";
import { findProjects } from "../../src/toolchains/layout.ts";

const projectsOf = (files) => findProjects(Object.keys(files), async (path) => files[path]);
const pack = (name, needs = [], scripts = { test: "x" }) =>
  JSON.stringify({ name, scripts, dependencies: Object.fromEntries(needs.map((need) => [need, "*"])) });
const crate = (name, rest = "") => `[package]\nname = "${name}"\n${rest}`;
const pom = (name, rest = "") =>
  `<project><parent><artifactId>top</artifactId></parent><artifactId>${name}</artifactId>${rest}</project>`;

const PNPM = {
  "package.json": pack("top", [], { lint: "eslint .", test: "pnpm -r run test" }),
  "pnpm-workspace.yaml": "packages:\r\n  - './packages/*'\r\n  - '!packages/old'\r\n",
  "packages/core/package.json": pack("core"),
  "packages/ui/package.json": pack("ui", ["core"], {}),
  "packages/app/package.json": pack("app", ["ui"]),
  "packages/cli/package.json": pack("cli"),
  "packages/old/package.json": pack("old", ["core"]),
};
const locked = (...names) => `version = 4\n${names.map((name) => `\r\n[[package]]\r\nname = "${name}"\r\n`).join("")}`;
const CARGO = {
  "Cargo.lock": locked("a", "a-macros", "b", "c", "top"),
  "Cargo.toml": crate(
    "top",
    '[dependencies]\nshort.workspace = true\n[workspace]\nmembers = ["crates/*"]\n[workspace.dependencies]\nshort = { package = "a", path = "crates/a" }',
  ),
  "crates/a/Cargo.toml": crate("a"),
  "crates/b/Cargo.toml": crate("b", "[target.'cfg(unix)'.dev-dependencies]\nc = { path = '../c' }"),
  "crates/c/Cargo.toml": crate("c"),
};
const MAVEN = {
  "pom.xml":
    "<project><modules><module>a</module><module>b/</module><module>c</module><!-- <module>d</module> --></modules></project>",
  "a/pom.xml": pom("a"),
  "b/pom.xml": pom("b", "<dependency><artifactId>a</artifactId></dependency>"),
  "c/pom.xml": pom("c"),
  "d/pom.xml": pom("d", "<dependency><artifactId>a</artifactId></dependency>"),
};
const MIXED = {
  "lib/Cargo.toml": crate("lib"),
  "tool/Cargo.toml": crate("tool", '[dependencies]\nlib = { path = "../lib" }'),
  "web/package.json": pack("web"),
};
const inPackages = (...names) => ["pnpm run lint", ...names.map((name) => `cd packages/${name} && pnpm test`)];

test.each([
  ["a member, and those that need it through another", PNPM, "packages/core/a.js", inPackages("core", "app")],
  ["a member that none needs", PNPM, "packages/cli/a.js", inPackages("cli")],
  ["a file that a workspace shares", PNPM, "tsconfig.json", inPackages("core", "app", "cli")],
  ["a crate that is needed under another name", CARGO, "crates/a/src/lib.rs", ["cargo test -p top -p a"]],
  ["a crate that another's tests need", CARGO, "crates/c/src/lib.rs", ["cargo test -p b -p c"]],
  ["the crate at the top", CARGO, "src/main.rs", ["cargo test -p top"]],
  ["the build script of the crate at the top", CARGO, "build.rs", ["cargo test -p top"]],
  ["Cargo's settings beside the crate at the top", CARGO, ".cargo/config.toml", ["cargo test --workspace"]],
  ["data that any crate may read", CARGO, "testdata/a.toml", ["cargo test --workspace"]],
  [
    "a crate whose name a dependency has too",
    { ...CARGO, "Cargo.lock": locked("a", "a", "b", "c", "top") },
    "crates/a/src/lib.rs",
    ["cargo test --workspace --exclude b --exclude c"],
  ],
  [
    "a crate in a workspace with no lockfile",
    { ...CARGO, "Cargo.lock": "" },
    "crates/c/src/lib.rs",
    ["cargo test --workspace --exclude top --exclude a"],
  ],
  ["a workspace's lockfile", CARGO, "Cargo.lock", ["cargo test --workspace"]],
  ["a Maven module", MAVEN, "a/src/A.java", ["mvn -B -ntp test -pl a,b -am"]],
  [
    "a project that another names by its path",
    MIXED,
    "lib/src/lib.rs",
    ["cd lib && cargo test", "cd tool && cargo test"],
  ],
  ["a project by itself", MIXED, "web/a.js", ["cd web && npm test"]],
  [
    "a folder whose name starts as a project's",
    MIXED,
    "website.md",
    ["cd web && npm test", "cd lib && cargo test", "cd tool && cargo test"],
  ],
  ["a project inside another", { ...MIXED, "pom.xml": "" }, "web/a.js", ["cd web && npm test", "mvn -B -ntp test"]],
])("a change to %s", async (_, files, changed, checks) => {
  expect(affectedChecks(await projectsOf(files), [changed])).toEqual(checks);
});

test("a change checks exactly the members that it can reach", async () => {
  const index = fc.nat(5);
  const property = fc.asyncProperty(
    fc.array(fc.tuple(index, index)),
    fc.array(index, { minLength: 1 }),
    async (edges, touched) => {
      const files = { "package.json": JSON.stringify({ workspaces: ["p/*"] }) };
      const all = [0, 1, 2, 3, 4, 5];
      for (const at of all)
        files[`p/${at}/package.json`] = pack(
          `n${at}`,
          edges.filter(([from]) => from === at).map(([, to]) => `n${to}`),
        );
      const reaches = (at, steps) =>
        touched.includes(at) ||
        (steps > 0 && all.some((to) => edges.some(([a, b]) => a === at && b === to) && reaches(to, steps - 1)));
      const projects = await projectsOf(files);
      const changed = touched.map((at) => `p/${at}/a.js`);
      expect(affectedChecks(projects, changed)).toEqual(
        all.filter((at) => reaches(at, 5)).map((at) => `cd p/${at} && npm test`),
      );
      expect(affectedChecks(projects, [...changed, "README.md"])).toEqual(allChecks(projects));
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 60 });
});

test("one of several projects is not set up where its toolchain is missing", async () => {
  const lacksCargo = (program) => program !== "cargo";
  expect(setupOf(await projectsOf({ ...MIXED, "web/bun.lock": "" }), lacksCargo)).toBe(
    "(cd web && bun install --frozen-lockfile)",
  );
  expect(setupOf(await projectsOf({ "Cargo.toml": "" }), lacksCargo)).toBe("cargo fetch");
});

test("manifests and lockfiles are known in any folder", () => {
  const manifests = [
    "a/package.json",
    "uv.lock",
    "requirements/ci.txt",
    "x.gemspec",
    "src/A/A.csproj",
    ".tool-versions",
  ];
  expect([...manifests, "src/package.ts", "notes.txt"].filter(isManifest)).toEqual(manifests);
});

test("the JVM gets the proxy with its login, and a path with a space stays whole", () => {
  const places = { home: "/h", tmp: "/t", cache: "/c", proxy: "http://me:word@127.0.0.1:99", direct: ["localhost"] };
  const { MAVEN_OPTS, JAVA_TOOL_OPTIONS } = toolchainEnv(places);
  expect(MAVEN_OPTS.split(" ")).toEqual(
    expect.arrayContaining([
      "-Dhttps.proxyPort=99",
      "-Dhttps.proxyPassword=word",
      "-Dmaven.repo.local=/c/maven/repository",
    ]),
  );
  expect(JAVA_TOOL_OPTIONS).toBeUndefined();
  expect(toolchainEnv({ ...places, cache: "/my c" }).JAVA_TOOL_OPTIONS).toContain(
    '"-Dmaven.repo.local=/my c/maven/repository"',
  );
});
