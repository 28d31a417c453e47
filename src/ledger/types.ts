import type { CallUsage, Usage } from "../agent/usage.ts";
import type { JudgedFinding, PanelResult, Vote } from "../panel/rules/types.ts";

/** One attempt of one vendor. Retries and fallbacks share a key. */
export interface LedgerCall extends CallUsage {
  key: string;
  role: string;
  vendor: string;
  model?: string;
}

/** One round of the panel, with no word of what was found. */
export interface LedgerPanel {
  reviewers: Omit<PanelResult["reviewers"][number], "score">[];
  findings: (Pick<JudgedFinding, "id" | "authors" | "verdict"> & { votes: Omit<Vote, "reason">[] })[];
}

/** What a run spent and how its panels voted, from the run store or from a run log. */
export interface LedgerRun {
  id: string;
  skill: string;
  startedAt: number;
  calls: LedgerCall[];
  panels: LedgerPanel[];
}

export interface Spending extends Usage {
  name: string;
  runs: number;
}
