import type { CheckReport, Run, Tree } from "../api/index.ts";
import { changedPaths } from "../git/ancestry.ts";
import { overlayFiles } from "../git/overlay.ts";
import type { Repository } from "../git/types.ts";
import { readEdits } from "./edits.ts";
import { countTests, holdsTests } from "./lost-tests.ts";
import { belongsToTests } from "./test-files.ts";
import type { Dossier, TestsWithoutChange } from "./types.ts";

type Plan = { result: TestsWithoutChange } | { trial: string; hasInline: boolean };

/**
 * Do the change's tests fail without the rest of it? Runs the checks with only those files on the base. It calls no
 * agent, and may run while the panel sits, but not while a writer works.
 */
export async function tryTests(run: Run, dossier: Dossier, tree: Tree, base: string): Promise<void> {
  const plan = await run.step("plan", async () => planTrial(await run.repository(), base, tree.head));
  if ("result" in plan) dossier.newTests = plan;
  else if (dossier.checks?.reports.length === 0) dossier.newTests = { result: "unknown" };
  else if (dossier.newTests?.trial !== plan.trial) {
    const reports = await run.verify("checks", tree, "", { base, commit: plan.trial, repair: false });
    const result = resultOfTrial(reports);
    dossier.newTests = { result: result === "pass" && plan.hasInline ? "unknown" : result, trial: plan.trial };
  }
}

export function resultOfTrial(reports: CheckReport[]): TestsWithoutChange {
  if (reports.some(({ standing, ended }) => standing === "broken" && ended !== "not_started")) return "fail";
  return reports.length > 0 && reports.every(({ passed }) => passed) ? "pass" : "unknown";
}

async function planTrial(repository: Repository, base: string, head: string): Promise<Plan> {
  const paths = await changedPaths(repository, base, head);
  const tests = paths.filter(belongsToTests);
  const present = new Set(tests.length > 0 ? await repository.listFiles(head) : []);
  // Tests that stand in a source file, as in Rust, cannot be had without it.
  const inline = await readEdits(repository, base, head, (path) => holdsTests(path) && !belongsToTests(path));
  const hasInline = inline.some(({ path, before, after }) => countTests(path, after) > countTests(path, before));
  if (!tests.some((path) => present.has(path))) return { result: hasInline ? "unknown" : "none" };
  if (tests.length === paths.length) return { result: "pass" };
  return { trial: await overlayFiles(repository, base, head, tests), hasInline };
}
