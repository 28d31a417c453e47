import { posix } from "node:path";
import type { Run } from "larch/plugin";
import type { Input } from "./input.ts";
import { fetchPull } from "./pull-request.ts";
import type { Subject } from "./types.ts";

/** Live state: call it inside a step. */
export async function findSubject(run: Run, { tree, task, base, pull, commits, described }: Input): Promise<Subject> {
  if (tree) return { base: base ?? tree.base, head: tree.head, task };
  if (commits) return { ...commits, task };
  if (pull !== undefined) return fetchPull(run, pull);
  const repository = await run.repository();
  if (described === undefined || base !== undefined) {
    const [from, head] = await Promise.all([repository.forkPoint(base), repository.snapshot()]);
    return { base: from, head, task };
  }
  const [from, head] = await Promise.all([repository.head(), repository.snapshot()]);
  const places = [described, ...(described.match(/[^\s,;:"'`()]+/g) ?? [])].flatMap((word) => {
    const path = word.replace(/(?<=[^./])[.!?]$/, "");
    return [repository.root, run.cwd].map((folder) => posix.relative(repository.root, posix.resolve(folder, path)));
  });
  return { base: from, head, named: filesAt(new Set(places), await repository.listFiles(head)) };
}

/** The files that are, or are inside, one of the places. */
function filesAt(places: Set<string>, files: string[]): string[] {
  const isNamed = (path: string): boolean => path !== "." && (places.has(path) || isNamed(posix.dirname(path)));
  return files.filter(isNamed);
}
