// Checks judge the commit. They run in a tree that no agent ever gets, so nothing that one left among the ignored
// files of its own tree can make them pass.
import type { CheckResult } from "../api/index.ts";
import { hasCode, type LarchError } from "../base/errors.ts";
import { digestOf } from "./compare.ts";
import type { Verification } from "./job.ts";

/** Runs one check on the job's commit. Call it inside a step. */
export async function checkOnBench(job: Verification, command: string): Promise<CheckResult> {
  const { context, tree, commit } = job;
  const { programs, trees } = context;
  const bench = await trees.benchOf(tree);
  await trees.folderOf(bench).moveTo({ head: commit ?? tree.head, checkpoint: commit ?? tree.checkpoint });
  programs.needSetup(bench);
  try {
    await programs.prepare(`checks/${tree.name}`, bench);
  } catch (error) {
    if (!hasCode(error, "SETUP_FAILED")) throw error;
    return notSetUp(command, error as LarchError);
  }
  return programs.check(`checks/${tree.name}`, bench, command);
}

/** A change can break `setup` as it can break a check, and the repairer can mend that too. */
export function notSetUp(command: string, { message, stall }: LarchError): CheckResult {
  const output = `${stall?.tail ?? ""}\n${message}`.trim();
  return { command, passed: false, output, ended: "not_started", digest: digestOf(message, null) };
}
