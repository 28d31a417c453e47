import { expect, test } from "bun:test";
import { detectCommands } from "../../src/toolchains/detect.ts";

const manifest = (fields = {}) => ({
  "package.json": JSON.stringify({ scripts: { test: "x" }, dependencies: { a: "1" }, ...fields }),
});
const PIP = "python3 -m venv .venv && .venv/bin/pip install";
const PYPROJECT = `[project]
name = "a"
[project.optional-dependencies]
docs = ["sphinx"]
test = ["pytest"]
[dependency-groups]
dev = ["ruff", { include-group = "other" }]
`;

test.each([
  ["nothing", { "README.md": "" }, undefined, []],
  ["npm", { ...manifest(), "package-lock.json": "" }, "npm ci", ["npm test"]],
  ["npm without a lockfile", manifest(), "npm install", ["npm test"]],
  ["npm without dependencies", manifest({ dependencies: {} }), undefined, ["npm test"]],
  ["npm's stub", manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), "npm install", []],
  [
    "several scripts",
    manifest({ scripts: { test: "x", deploy: "x", lint: "x", typecheck: "x" } }),
    "npm install",
    ["npm run lint", "npm run typecheck", "npm test"],
  ],
  ["a BOM", { "package.json": '\uFEFF{\r\n"scripts": {"test": "x"}}' }, undefined, ["npm test"]],
  ["a broken package.json", { "package.json": "{" }, undefined, []],
  ["Bun", { ...manifest(), "bun.lock": "" }, "bun install --frozen-lockfile", ["bun run test"]],
  ["pnpm", { ...manifest(), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", ["pnpm test"]],
  ["Yarn 1", { ...manifest(), "yarn.lock": "" }, "yarn install --frozen-lockfile", ["yarn test"]],
  [
    "Yarn 4 beside a stale lockfile",
    { ...manifest({ packageManager: "yarn@4.1.0" }), "yarn.lock": "", "pnpm-lock.yaml": "" },
    "yarn install --immutable",
    ["yarn test"],
  ],
  ["Cargo", { "Cargo.toml": "" }, "cargo fetch", ["cargo test"]],
  ["Go", { "go.mod": "" }, "go mod download", ["go vet ./...", "go test ./..."]],
  [
    "uv",
    { "pyproject.toml": PYPROJECT, "uv.lock": "" },
    "uv sync --frozen --extra test --group dev",
    ["uv run python -m pytest"],
  ],
  [
    "Poetry",
    { "pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '*'", "poetry.lock": "" },
    "poetry install",
    ["poetry run python -m pytest"],
  ],
  [
    "a Python package with CRLF",
    { "pyproject.toml": PYPROJECT.replaceAll("\n", "\r\n") },
    `${PIP} -e '.[test]' ruff pytest`,
    [".venv/bin/python -m pytest"],
  ],
  [
    "requirements files",
    { "requirements.txt": "", "test-requirements.txt": "", "tests/a.py": "" },
    `${PIP} -r requirements.txt -r test-requirements.txt`,
    [".venv/bin/python -m unittest discover -s tests"],
  ],
  ["Python with only settings", { "pyproject.toml": "[tool.pytest.ini_options]" }, undefined, ["python3 -m pytest"]],
  ["a broken pyproject.toml", { "pyproject.toml": "[project" }, undefined, []],
  ["Make", { Makefile: ".PHONY: test\r\ncheck:\r\nall test: build\r\n" }, undefined, ["make test"]],
  ["Make with a variable named test", { GNUmakefile: "test := 1\ntest ::= 2\ncheck::\n" }, undefined, ["make check"]],
  ["Make beside a project's own checks", { Makefile: "test:", "Cargo.toml": "" }, "cargo fetch", ["cargo test"]],
  ["two languages", { ...manifest(), "Cargo.toml": "" }, "npm install && cargo fetch", ["npm test", "cargo test"]],
  [
    "a project in a subfolder",
    { "my web/package.json": manifest()["package.json"] },
    "(cd 'my web' && npm install)",
    ["cd 'my web' && npm test"],
  ],
  [
    "samples, test data and others' code",
    { "examples/a/go.mod": "", "test/fixtures/Cargo.toml": "", "third_party/x/pom.xml": "", ".github/x/go.mod": "" },
    undefined,
    [],
  ],
  [
    "a package inside a package, with a lockfile or without",
    {
      ...manifest(),
      "a/package.json": manifest()["package.json"],
      "b/package.json": manifest()["package.json"],
      "b/yarn.lock": "",
    },
    "npm install && (cd b && yarn install --frozen-lockfile)",
    ["npm test", "cd b && yarn test"],
  ],
  [
    "two languages, cheapest check first",
    { "Cargo.toml": "", "api/go.mod": "", "web/package.json": JSON.stringify({ scripts: { lint: "x" } }) },
    "cargo fetch && (cd api && go mod download)",
    ["cd web && npm run lint", "cd api && go vet ./...", "cd api && go test ./...", "cargo test"],
  ],
  ["Maven", { "pom.xml": "", "build.gradle": "" }, undefined, ["mvn -B -ntp test"]],
  ["Maven's wrapper", { "pom.xml": "", mvnw: "", ".mvn/wrapper/x": "" }, undefined, ["./mvnw -B -ntp test"]],
  [
    "Gradle",
    { "settings.gradle.kts": "", gradlew: "", "app/build.gradle.kts": "" },
    undefined,
    ["./gradlew --build-cache --console=plain test"],
  ],
  [
    "CMake beside a Makefile, with its tests off by default",
    {
      Makefile: "test:",
      "CMakeLists.txt": 'PROJECT(a C)\r\noption(A_BUILD_TESTS "Tests" OFF)\r\n  ENABLE_TESTING()\r\n',
    },
    undefined,
    [
      "cmake -S . -B cmake-build -DA_BUILD_TESTS=ON && cmake --build cmake-build && ctest --test-dir cmake-build --output-on-failure --no-tests=error",
    ],
  ],
  [
    "CMake without tests",
    { Makefile: "test:", "CMakeLists.txt": "project(a)\n# enable_testing()" },
    undefined,
    ["make test"],
  ],
  [
    "Meson",
    { "meson.build": "project('a', 'c')", "tests/meson.build": "test('a', exe)" },
    undefined,
    ["meson setup meson-build && meson test -C meson-build --print-errorlogs"],
  ],
  ["RSpec", { Gemfile: "", "spec/a/b_spec.rb": "" }, "bundle install", ["bundle exec rspec"]],
  ["Rake", { Gemfile: "", Rakefile: "Rake::TestTask.new" }, "bundle install", ["bundle exec rake test"]],
  ["a Gemfile for a web site", { ...manifest(), Gemfile: "gem 'jekyll'" }, "npm install", ["npm test"]],
  [
    "Composer",
    { "composer.json": "{}", "phpunit.xml.dist": "" },
    "composer install --no-interaction --no-progress",
    ["composer exec phpunit"],
  ],
  [
    ".NET",
    { "A.sln": "", "A.Samples.sln": "", "src/A/A.csproj": "", "tests/T/T.csproj": "Microsoft.NET.Test.Sdk" },
    "dotnet restore ./A.sln",
    ["dotnet test ./A.sln"],
  ],
  ["Deno", { "deno.jsonc": '{ // why\n "tasks": { "test": "x" } }' }, "deno install", ["deno task test"]],
  ["Deno without tasks", { "deno.json": "{}", "mod_test.ts": "" }, "deno install", ["deno test -A"]],
  [
    "a Node package that is also on JSR",
    { ...manifest(), "deno.json": "{}", "a.test.ts": "" },
    "npm install",
    ["npm test"],
  ],
  ["Mix", { "mix.exs": '# {:dep, "~> 0.3"}' }, undefined, ["mix test"]],
  [
    "tox, whose setup packs no sources",
    { "tox.ini": "[tox]\n[testenv]\ndeps = pytest\ncommands = pytest\n", "setup.py": "" },
    `${PIP} tox && .venv/bin/tox -e py --notest --develop`,
    [".venv/bin/tox -e py"],
  ],
  [
    "a tox.ini with only settings",
    { "tox.ini": "[pytest]\n[testenv:docs]\ncommands = x" },
    undefined,
    ["python3 -m pytest"],
  ],
])("setup and checks for %s", async (_, files, setup, checks) => {
  expect(await detectCommands(Object.keys(files), async (path) => files[path])).toEqual({ setup, checks });
});
