// What ship adds to the dossier of its branch: the agents' commits, the checks and CI.
import {
  type CiResult,
  type EvidenceRecord,
  evidenceRows,
  fetchBase,
  hasCiPassed,
  hasPassedCi,
  mergeBase,
  renderEvidenceMarkdown,
  reportEvidence,
} from "larch/internal";
import type { BranchRules, Check, Run, VerifyOptions } from "larch/plugin";
import { goalOf, type Shipment } from "./shipment.ts";

export function ciResultOf(commit: string, checks: Check[], rules: BranchRules): CiResult {
  const names = (state: Check["state"]): string[] => [
    ...new Set(checks.filter((check) => check.state === state).map(({ name }) => name)),
  ];
  if (names("failed").length > 0) return { commit, state: "failed", names: names("failed") };
  return hasPassedCi(checks, rules)
    ? { commit, state: "passed", names: names("passed") }
    : { commit, state: "none", names: [] };
}

/** The repository's checks on the tree's head, after an agent or a rebase has changed it. */
export async function verifyShipment(run: Run, shipment: Shipment, options: VerifyOptions = {}): Promise<void> {
  const { tree, dossier } = shipment;
  const reports = await run.verify("verify", tree, goalOf(shipment), { base: dossier.base, ...options });
  dossier.checks = { commit: tree.head, reports };
}

/** Whether neither CI nor a check has had its say on this very commit. */
export function isUnchecked({ dossier, tree }: Shipment): boolean {
  return dossier.checks?.commit !== tree.head && !hasCiPassed(dossier, tree.head);
}

export function forkPoint(run: Run, shipment: Shipment): Promise<string> {
  return run.step("fork", async () => mergeBase(shipment.repository, await fetchBase(shipment), shipment.tree.head));
}

/** The table for the pull request. */
export function evidenceSection({ dossier, tree }: Shipment): string {
  return renderEvidenceMarkdown(evidenceRows(dossier, tree.head));
}

/** The verdict on what was merged. Where larch did not see the merge happen, it reads what CI said of that commit. */
export async function judgeMerged(
  run: Run,
  shipment: Shipment,
  number: number,
  isOwn: boolean,
): Promise<EvidenceRecord> {
  const { target, base, dossier, tree } = shipment;
  if (isOwn) return reportEvidence(run, dossier, tree.head);
  const ci = await run.step("merged-ci", async () => {
    const { commit } = (await target.pulls.get(number)).head;
    return ciResultOf(commit, await target.checks.on(commit), await target.rules(base));
  });
  dossier.ci = ci;
  return reportEvidence(run, dossier, ci.commit);
}
