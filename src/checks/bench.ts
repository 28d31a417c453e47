// Checks judge the commit. They run in a tree that no agent ever gets, so nothing that one left among the ignored
// files of its own tree can make them pass.
import type { CheckResult } from "../api/index.ts";
import { hasCode, type LarchError } from "../base/errors.ts";
import { notSetUp } from "./base-checks.ts";
import type { Verification } from "./job.ts";

/** Runs one check on the job's commit. Call it inside a step. */
export async function checkOnBench(job: Verification, command: string): Promise<CheckResult> {
  const { context, tree, commit } = job;
  const { programs, trees } = context;
  const key = `checks/${tree.name}`;
  // Two first builds side by side would take longer than one after the other, where the second has little to do.
  const [bench] = await Promise.all([trees.benchOf(tree), programs.base.warmUp(tree.base)]);
  await trees.folderOf(bench).moveTo({ head: commit ?? tree.head, checkpoint: commit ?? tree.checkpoint });
  try {
    for (const earlier of await programs.prepareFor(key, bench, command)) await programs.check(key, bench, earlier);
  } catch (error) {
    if (!hasCode(error, "SETUP_FAILED")) throw error;
    return notSetUp(command, error as LarchError);
  }
  return programs.check(key, bench, command);
}
