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
    ["npm run typecheck", "npm run lint", "npm test"],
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
    `${PIP} -e '.[test]' pytest`,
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
  ["a project in a subfolder", { "web/package.json": manifest()["package.json"] }, undefined, []],
])("setup and checks for %s", async (_, files, setup, checks) => {
  expect(await detectCommands(Object.keys(files), async (path) => files[path])).toEqual({ setup, checks });
});
