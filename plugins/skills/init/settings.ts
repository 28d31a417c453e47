import { existsSync, lstatSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { detectCommands } from "larch/internal";
import { type Repository, readUserFile } from "larch/plugin";
import { type Touched, touched } from "./touched.ts";

const MAX_MANIFEST_BYTES = 8 * 1024 * 1024;

export async function writeSettings(repository: Repository): Promise<Touched> {
  const { root } = repository;
  const path = join(root, "larch.toml");
  if (lstatSync(path, { throwIfNoEntry: false })) return touched(repository, path, "Kept", "it exists already.");

  const listed = await repository.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const read = async (name: string): Promise<string | undefined> =>
    existsSync(join(root, name)) ? readUserFile(join(root, name), "file", MAX_MANIFEST_BYTES) : undefined;
  const { setup, checks } = await detectCommands(listed.split("\0").slice(0, -1), read);
  await writeFile(path, render(setup, checks), { flag: "wx" });
  const found = checks.length > 0 ? `the checks are ${checks.join(", ")}.` : "found no checks, so name yours in it.";
  return touched(repository, path, "Wrote", found);
}

/** What was not detected stays a comment, so that larch goes on looking for it. */
function render(setup: string | undefined, checks: string[]): string {
  const list = checks.map((check) => JSON.stringify(check)).join(", ");
  return `# How larch works in this repository. Commit this file; vendors and the sandbox are set in your own config.toml.
version = 1

# Runs once in each new worktree, in the sandbox.
${setup ? `setup = ${JSON.stringify(setup)}` : '# setup = "make deps"'}

# Each must pass before a change is done. They run in the sandbox.
${list ? `checks = [${list}]` : '# checks = ["make test"]'}

# No agent's change may touch these.
# protected = [".github/**"]

# How \`larch design\` may try a script that a plan names.
# [dry_run]
# "scripts/deploy.sh" = ["--dry-run"]
`;
}
