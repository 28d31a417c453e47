import * as v from "valibot";
import type { TreeState } from "../git/types.ts";
import type { FindingState, JudgedFinding, PanelResult } from "../panel/rules/types.ts";
import type { RunRecord, StepRecord, StoredEvent } from "../store/types.ts";
import type { LedgerPanel, LedgerRun } from "./types.ts";

export interface PanelRound extends Omit<PanelResult, "findings"> {
  key: string;
  /** `state` is known once the review that the round belongs to has ended. */
  findings: (JudgedFinding & { state?: FindingState })[];
}

const Review = v.object({
  findings: v.array(
    v.object({ id: v.string(), title: v.string(), state: v.picklist(["open", "fixed", "deferred", "declined"]) }),
  ),
});

export function ledgerRunOf(record: RunRecord, events: StoredEvent[], rounds = panelRoundsOf(events)): LedgerRun {
  const calls = events
    .filter((event) => event.type === "call_end")
    .map(({ key, role, vendor, model, usage }) => ({ key, role, vendor, model, ...usage }));
  return { id: record.id, skill: record.command, startedAt: record.createdAt, calls, panels: rounds.map(panelOf) };
}

/** Each round of the panel. `results` are the run's step values and envelope, in order, where reviews say what they fixed. */
export function panelRoundsOf(events: StoredEvent[], results: unknown[] = []): PanelRound[] {
  const states = new Map<string, FindingState>();
  for (const { id, title, state } of results.flatMap((result) => (v.is(Review, result) ? result.findings : []))) {
    states.set(`${id} ${title}`, state);
  }
  // A crash between the event and its step records a round twice.
  const panels = events.filter((event) => event.type === "panel");
  return [...new Map(panels.map((event) => [event.key, event])).values()].map(({ key, result }) => ({
    ...result,
    key,
    findings: result.findings.map((finding) => ({ ...finding, state: states.get(`${finding.id} ${finding.title}`) })),
  }));
}

/** The last state of each of a run's trees, by name, and the commit that it began at. */
export function treesOf(steps: Map<string, StepRecord>): Map<string, TreeState & { base: string }> {
  const changes = [...steps.values()].flatMap(({ trees = {} }) => Object.entries(trees));
  const trees = new Map<string, TreeState & { base: string }>();
  for (const [name, { head, checkpoint }] of changes.sort(([, a], [, b]) => a.sequence - b.sequence)) {
    trees.set(name, { base: trees.get(name)?.base ?? head, head, checkpoint });
  }
  return trees;
}

function panelOf({ reviewers, findings }: PanelRound): LedgerPanel {
  return {
    reviewers: reviewers.map(({ reviewer, vendor, call }) => ({ reviewer, vendor, call })),
    findings: findings.map(({ id, authors, verdict, votes }) => ({
      id,
      authors,
      verdict,
      votes: votes.map(({ voter, vendor, vote, severity }) => ({ voter, vendor, vote, severity })),
    })),
  };
}
