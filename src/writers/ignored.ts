import { lstatSync } from "node:fs";
import { join, parse } from "node:path";
import type { Run, Tree } from "../api/index.ts";

const SOURCE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|cs|c|cc|cpp|h|hpp|swift|rb|php|exs?|sh|sql)$/;
/** What tools fill when an agent installs, builds or tests. */
const MADE_BY_TOOLS =
  /(?:^|\/)(?:\.[^/]+|node_modules|vendor|venv|target|dist|build[^/]*|_build|cmake-build[^/]*|out|obj|deps|coverage|htmlcov|__pycache__|[^/]+\.egg-info)\//;
/** More than these in one folder were written by a program. */
const MAX_BY_HAND = 20;

/** The source files that an agent has written since then, and that git ignores, so that no commit will hold them. */
export async function ignoredSources(run: Run, tree: Tree, since: number): Promise<string[]> {
  const argv = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const { stdout } = await run.exec(tree, { argv }, "read");
  const written = stdout
    .split("\0")
    .filter((entry) => entry !== "" && !MADE_BY_TOOLS.test(entry))
    .flatMap((entry) => (entry.endsWith("/") ? filesIn(tree, entry) : [entry]))
    .filter((path) => SOURCE.test(path) && !MADE_BY_TOOLS.test(path))
    .filter((path) => (lstatSync(join(tree.path, path), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since);
  if (written.length === 0) return [];
  // A compiler names its output after a source file in another language.
  const tracked = Map.groupBy(await (await run.repository()).listFiles(tree.checkpoint), stemOf);
  const isCompiled = (path: string): boolean =>
    (tracked.get(stemOf(path)) ?? []).some(
      (other) => /\.(?:[cm]?tsx?|jsx|proto|pyx|y|l)$/.test(other) && other !== path,
    );
  return written.filter((path) => !isCompiled(path)).slice(0, MAX_BY_HAND);
}

function filesIn(tree: Tree, folder: string): string[] {
  if (!lstatSync(join(tree.path, folder.slice(0, -1)), { throwIfNoEntry: false })?.isDirectory()) return [];
  const scan = new Bun.Glob("**").scanSync({ cwd: join(tree.path, folder) });
  const names = Iterator.from(scan)
    .take(MAX_BY_HAND + 1)
    .toArray();
  return names.length > MAX_BY_HAND ? [] : names.map((name) => folder + name);
}

function stemOf(path: string): string {
  return parse(path).base.split(".")[0] ?? "";
}
