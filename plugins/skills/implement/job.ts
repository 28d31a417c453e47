import { changedPaths, type Dossier, settle } from "larch/internal";
import type { Change, CheckReport, ReviewFinding, Run, Tree } from "larch/plugin";
import type { Task } from "./types.ts";

export interface Job {
  tree: Tree;
  task: Task;
  dossier: Dossier;
}

export async function check(run: Run, { tree, task, dossier }: Job): Promise<CheckReport[]> {
  const reports = await run.verify("verify", tree, task.text, { base: dossier.base });
  dossier.checks = { commit: tree.head, reports };
  return reports;
}

/** Enters what a writer's work since that commit does for these findings. */
export async function answer(
  run: Run,
  { tree, dossier }: Job,
  findings: ReviewFinding[],
  change: Change,
  since: string,
) {
  if (findings.length === 0) return;
  const changed = await changedPaths(await run.repository(), since, tree.head);
  dossier.findings = dossier.findings.map((one) =>
    findings.includes(one) ? settle(one, { ...change, changed }) : one,
  );
}
