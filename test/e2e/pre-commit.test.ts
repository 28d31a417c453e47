// The real pre-commit, with hooks from a host that only the user's own git can reach.
import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scriptAgents } from "../support/agents.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const HOST = "https://hooks.invalid/";
/** A build back end of its own, so that pip downloads nothing. */
const BACKEND = `import zipfile
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(folder + "/hook-1-py3-none-any.whl", "w") as wheel:
        wheel.write("hook.py")
        wheel.writestr("hook-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: hook\\nVersion: 1\\n")
        wheel.writestr("hook-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("hook-1.dist-info/entry_points.txt", "[console_scripts]\\nhook = hook:main\\n")
        wheel.writestr("hook-1.dist-info/RECORD", "")
    return "hook-1-py3-none-any.whl"
`;
const HOOK_REPO = {
  ".pre-commit-hooks.yaml": "- { id: stamp, name: stamp, entry: hook, language: python, files: txt$ }\n",
  "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
  "backend.py": BACKEND,
  "hook.py": 'import sys\ndef main():\n    open(sys.argv[1], "w").write("stamped by " + sys.prefix)\n',
};
const config = (name) => `repos:\n- repo: ${HOST}${name}\n  rev: v1\n  hooks:\n  - id: stamp\n`;

function preCommitWorld() {
  const world = createWorld({ ".pre-commit-config.yaml": config("stamp") });
  const env = { ...world.env, VIRTUALENV_NO_PERIODIC_UPDATE: "1" };
  const sh = (script, cwd = world.repo) => {
    const { success, stdout, stderr } = Bun.spawnSync(["sh", "-ec", script], { cwd, env });
    if (!success) throw new Error(`${script}: ${stdout}${stderr}`);
  };
  for (const name of ["stamp", "private"]) {
    writeFiles(join(world.dir, "hosted", name), HOOK_REPO);
    sh("git init -q; git add -A; git commit -qm Start; git tag v1", join(world.dir, "hosted", name));
  }
  sh(`git config --global url.${world.dir}/hosted/.insteadOf ${HOST}; pre-commit install`);
  const calls = scriptAgents(world, ({ role }) => (role === "coder" ? { write: { "a.txt": "1\n" } } : undefined));
  return Object.assign(world, { sh, calls, store: join(world.home, ".cache", "pre-commit") });
}

const IMPLEMENT = ["implement", "Add a", "--panel", "quick"];
const withPreCommit = test.skipIf(!Bun.which("pre-commit"));

withPreCommit("hooks use what the user installed for this config, and see nothing else of their store", async () => {
  using world = preCommitWorld();
  writeFiles(world.home, { "other.yaml": config("private") });
  world.sh("pre-commit install-hooks -c ../other.yaml");
  const [others] = readdirSync(world.store).filter((name) => name.startsWith("repo"));
  writeFiles(world.store, { "patch1-2": "another project's stashed change" });
  const unseen = [others, "patch1-2", "db.db"].map((name) => `test ! -e ${world.store}/${name}`);
  const unwritten = `for f in ${world.store}/*/py_env*/pyvenv.cfg; do test -r $f; test ! -w $f; done`;
  world.write({ ".git/hooks/commit-msg": `#!/bin/sh -e\n${[...unseen, unwritten].join("\n")}\n` });

  const stalled = await world.json(IMPLEMENT);
  expect(stalled).toMatchObject({ error_code: "COMMIT_REFUSED", hint: expect.stringContaining("hooks.invalid") });

  world.sh("pre-commit install-hooks");
  // What the checkout names once the run has begun does not count.
  world.write({ ".pre-commit-config.yaml": config("private") });
  const result = await world.json(["resume"]);
  expect(result).toMatchObject({ outcome: "committed", stderr: expect.stringContaining(`for you from: ${HOST}stamp`) });
  expect(world.git("show", `${result.branch}:a.txt`)).toStartWith(`stamped by ${world.store}/repo`);
  expect(world.calls.map(({ role }) => role)).toEqual(["coder", "reviewer"]);
});

withPreCommit("an environment that is broken is installed anew from the user's clone, and theirs stays", async () => {
  using world = preCommitWorld();
  world.sh("pre-commit install-hooks");
  const inStore = (glob) => [...new Bun.Glob(glob).scanSync({ cwd: world.store, absolute: true })];
  rmSync(inStore("*/py_env*/pyvenv.cfg")[0]);

  const result = await world.json(IMPLEMENT);
  expect(result).toMatchObject({ outcome: "committed" });
  expect(world.git("show", `${result.branch}:a.txt`)).toStartWith(`stamped by ${world.larchHome}/runs/`);
  expect([inStore("*/py_env*/pyvenv.cfg").length, inStore("*/py_env*/bin/hook").length]).toEqual([0, 1]);
});
