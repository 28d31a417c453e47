import * as v from "valibot";
import { type Project, readManifest, shellWord, Table, type Toolchain } from "./project.ts";
import { tox } from "./tox.ts";

const PyProject = v.object({
  project: v.optional(v.object({ "optional-dependencies": Table })),
  "build-system": v.optional(v.unknown()),
  "dependency-groups": Table,
  tool: v.fallback(v.object({ uv: Table }), { uv: {} }),
});
const Included = v.object({ "include-group": v.string() });

/** The usual names of the extras, groups and requirements files that hold what tests need. */
const FOR_TESTS = ["dev", "test", "tests", "testing"];
const REQUIREMENTS = [
  "requirements",
  ...FOR_TESTS.flatMap((name) => [`requirements-${name}`, `requirements_${name}`, `${name}-requirements`]),
].map((name) => `${name}.txt`);
const SETTINGS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];

export const python: Toolchain = {
  markers: [...SETTINGS, ...REQUIREMENTS],
  inputs: ["uv.lock", "uv.toml", "poetry.lock", "poetry.toml", "*requirements*.txt", ".python-version"],
  programs: ["python3", "uv", "poetry"],
  yieldsTo: [tox],
  standsAlone: ({ has }) => has("uv.lock") || has("poetry.lock"),
  env: () => ({
    // Poetry would name the environment after the tree's path, which differs between runs.
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    // Otherwise each tree compiles the packages for itself.
    UV_COMPILE_BYTECODE: "1",
  }),

  async detect({ has, read }) {
    const requirements = [...REQUIREMENTS, ...FOR_TESTS.map((name) => `requirements/${name}.txt`)].filter(has);
    const manifest = (await Promise.all([...SETTINGS, ...requirements].map(read))).join("\n");
    const usesPytest =
      has("pytest.ini") || has("conftest.py") || has("tests/conftest.py") || /\bpytest\b/.test(manifest);
    const folder = ["tests", "test"].find(has);
    const runner = usesPytest ? "pytest" : folder && `unittest discover -s ${folder}`;
    const using = (interpreter: string, setup?: string[]): Project => ({
      setup: setup?.join(" "),
      checks: runner ? [{ command: `${interpreter} -m ${runner}`, cost: "test" }] : [],
      manifest,
    });

    const pyproject = readManifest(PyProject, Bun.TOML.parse, await read("pyproject.toml"));
    const allGroups = pyproject?.["dependency-groups"] ?? {};
    const extras = FOR_TESTS.filter((name) => name in (pyproject?.project?.["optional-dependencies"] ?? {}));
    const groups = FOR_TESTS.filter((name) => name in allGroups);
    const flags = (flag: string, names: string[]): string[] => names.map((name) => `${flag} ${name}`);
    if (has("uv.lock")) {
      const sync = `uv sync --frozen${pyproject?.tool.uv.workspace ? " --all-packages" : ""}`;
      const project = using("uv run python", [sync, ...flags("--extra", extras), ...flags("--group", groups)]);
      // In a new tree, `uv run` would build the project again and ask the index for its build tools.
      return { ...project, checkEnv: { UV_NO_SYNC: "1" } };
    }
    if (has("poetry.lock")) return using("poetry run python", ["poetry install", ...flags("--extras", extras)]);
    const isPackage = pyproject?.project || pyproject?.["build-system"] || has("setup.py");
    const itself = extras.length > 0 ? `'.[${extras.join(",")}]'` : ".";
    // Only a new pip knows groups. One for tests spares the linters and documentation tools of `dev`.
    const grouped = expandGroups(allGroups, groups.length > 1 ? groups.filter((name) => name !== "dev") : groups);
    const wanted = [...flags("-r", requirements), ...flags("-e", isPackage ? [itself] : []), ...grouped.map(shellWord)];
    if (wanted.length === 0) return using("python3");
    const install = ["python3 -m venv .venv && .venv/bin/pip install", ...wanted, ...(usesPytest ? ["pytest"] : [])];
    return using(".venv/bin/python", install);
  },
};

function expandGroups(groups: Record<string, unknown>, wanted: string[]): string[] {
  const names = new Set(wanted);
  const requirements = new Set<string>();
  for (const name of names) {
    for (const entry of [groups[name]].flat()) {
      if (v.is(Included, entry)) names.add(entry["include-group"]);
      else if (typeof entry === "string" && /^\w/.test(entry)) requirements.add(entry);
    }
  }
  return [...requirements];
}
