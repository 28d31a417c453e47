import type { Toolchain } from "./project.ts";

/** The file, and the heading of the environment that all others inherit. */
const CONFIGS = {
  "tox.ini": /^\[testenv\]/m,
  "setup.cfg": /^\[testenv\]/m,
  "tox.toml": /^\[env_run_base\]/m,
  "pyproject.toml": /^\[(?:tool\.tox\.env_run_base|testenv)\]/m,
};

export const tox: Toolchain = {
  markers: Object.keys(CONFIGS),
  programs: ["python3"],

  async detect({ has, read }) {
    // A lockfile says more exactly what the tests need.
    if (has("uv.lock") || has("poetry.lock")) return undefined;
    for (const [file, heading] of Object.entries(CONFIGS)) {
      const manifest = await read(file);
      const section = manifest.split(heading)[1]?.split(/^\[[\w:.{]/m)[0] ?? "";
      if (!/^commands\s*=/m.test(section)) continue;
      return {
        // `py` is the Python at hand, where the project's list names many that few machines have.
        // Without `--develop` it would pack every source, and so run again for each change. The check packs them itself.
        setup: "python3 -m venv .venv && .venv/bin/pip install tox && .venv/bin/tox -e py --notest --develop",
        checks: [{ command: ".venv/bin/tox -e py", cost: "test" }],
        manifest,
      };
    }
    return undefined;
  },
};
