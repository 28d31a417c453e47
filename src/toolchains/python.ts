import * as v from "valibot";
import { type Commands, type Project, Table } from "./project.ts";

const PyProject = v.object({
  project: v.optional(v.object({ "optional-dependencies": Table })),
  "build-system": v.optional(v.unknown()),
  "dependency-groups": Table,
});

/** The usual names of the extras, groups and requirements files that hold what tests need. */
const FOR_TESTS = ["dev", "test", "tests", "testing"];

export async function python({ has, read }: Project): Promise<Commands[]> {
  const forTests = FOR_TESTS.flatMap((name) => [
    `requirements-${name}`,
    `requirements_${name}`,
    `${name}-requirements`,
  ]);
  const requirements = ["requirements", ...forTests].map((name) => `${name}.txt`).filter(has);
  const manifests = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", ...requirements].filter(has);
  if (manifests.length === 0) return [];
  const texts = await Promise.all(manifests.map(read));
  const usesPytest = has("pytest.ini") || has("conftest.py") || texts.some((text) => /\bpytest\b/.test(text));
  const folder = ["tests", "test"].find(has);
  const runner = usesPytest ? "pytest" : folder && `unittest discover -s ${folder}`;
  const using = (interpreter: string, setup?: string[]): Commands[] => [
    { setup: setup?.join(" "), checks: runner ? [`${interpreter} -m ${runner}`] : [] },
  ];

  const { isPackage, extras, groups } = readPyProject(await read("pyproject.toml"));
  const flags = (flag: string, names: string[]): string[] => names.map((name) => `${flag} ${name}`);
  if (has("uv.lock")) {
    return using("uv run python", ["uv sync --frozen", ...flags("--extra", extras), ...flags("--group", groups)]);
  }
  if (has("poetry.lock")) return using("poetry run python", ["poetry install", ...flags("--extras", extras)]);
  const itself = extras.length > 0 ? `'.[${extras.join(",")}]'` : ".";
  const wanted = [...flags("-r", requirements), ...flags("-e", isPackage || has("setup.py") ? [itself] : [])];
  if (wanted.length === 0) return using("python3");
  const install = ["python3 -m venv .venv && .venv/bin/pip install", ...wanted, ...(usesPytest ? ["pytest"] : [])];
  return using(".venv/bin/python", install);
}

function readPyProject(text: string): { isPackage: boolean; extras: string[]; groups: string[] } {
  try {
    const { project, ...tables } = v.parse(PyProject, Bun.TOML.parse(text));
    const forTests = (table = {}): string[] => FOR_TESTS.filter((name) => name in table);
    return {
      isPackage: project !== undefined || tables["build-system"] !== undefined,
      extras: forTests(project?.["optional-dependencies"]),
      groups: forTests(tables["dependency-groups"]),
    };
  } catch {
    // The project's own tools will say what is wrong with it.
    return { isPackage: false, extras: [], groups: [] };
  }
}
