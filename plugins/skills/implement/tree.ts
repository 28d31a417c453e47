import { fetchBase, type Route } from "larch/internal";
import type { Run, Tree } from "larch/plugin";
import type { Task } from "./types.ts";

/** Work that is bound for GitHub starts from the base as GitHub has it, so that none of the user's own commits go along. */
export async function openTree(run: Run, task: Task, route?: Route): Promise<Tree> {
  const existing = task.earlier !== undefined;
  const start = route && !existing ? await run.step("base", () => findStart(run, task, route)) : undefined;
  const tree = await run.worktree(start?.branch ?? task.branch, {
    existing,
    from: start?.from,
    fromBranch: namedBase(task),
  });
  run.report({ branch: tree.branch, base: tree.base, commit: null, pull_request: null });
  return tree;
}

async function findStart(run: Run, task: Task, { home, target }: Route): Promise<{ branch: string; from: string }> {
  const [repository, config] = await Promise.all([run.repository(), run.config()]);
  const base = namedBase(task) ?? (await target.info()).defaultBranch;
  const from = await fetchBase({ target, base });
  if (config.memory.share_notes) await (await run.memory()).fetchNotes(...(await target.remote.access()));
  for (let number = 1; ; number++) {
    const branch = number === 1 ? task.branch : `${task.branch}-${number}`;
    const ref = `refs/heads/${branch}`;
    if (!(await repository.resolve(ref)) && !(await home.remote.tip(ref))) return { branch, from };
  }
}

function namedBase({ ship, issue }: Task): string | undefined {
  return (ship ?? issue?.flags)?.base;
}
