// A journal of format 1 holds a panel's steps, but not its result. Read through this, it holds the result too, so that
// a finished panel stands however the panel's steps change.
import * as v from "valibot";
import { pointsFor } from "../panel/rules/tally.ts";
import { SEVERITIES } from "../panel/rules/types.ts";
import type { StepRecord } from "../store/types.ts";
import { markKey, resultKey } from "./parts.ts";

const Author = v.object({ reviewer: v.string(), vendor: v.string(), call: v.string() });

const Findings = v.object({
  candidates: v.array(v.object({ finding: v.looseObject({ id: v.string() }), by: v.array(Author) })),
  authors: v.array(Author),
  dropped: v.number(),
  degraded: v.array(v.string()),
});

const Tally = v.object({
  tallies: v.array(
    v.object({
      id: v.string(),
      verdict: v.picklist(["accepted", "neutral", "rejected"]),
      votes: v.array(v.looseObject({ severity: v.picklist(SEVERITIES) })),
    }),
  ),
  degraded: v.array(v.string()),
});

type Tally = v.InferOutput<typeof Tally>;

export function migrateFormat1(steps: Map<string, StepRecord>): Map<string, StepRecord> {
  const migrated = new Map<string, StepRecord>();
  /** By the prefix of their panel or vote. */
  const tallies = new Map<string, Tally[]>();
  const add = (prefix: string, value: unknown): void => {
    if (!steps.has(markKey(prefix))) migrated.set(resultKey(prefix), { value });
  };

  for (const [key, step] of steps) {
    migrated.set(key, step);
    const { value } = step;
    const [, prefix = "", name = ""] = /^(.*?\/)(?:ballot-\d+\/)?(tally|verdicts)(?:-\d+)?$/.exec(key) ?? [];
    const findings = steps.get(`${prefix}findings`)?.value;
    if (name === "tally" && v.is(Tally, value) && value.tallies.some(({ votes }) => votes.length > 0)) {
      tallies.getOrInsert(prefix, []).push(value);
      if (findings === undefined) add(prefix, value);
    }
    if (name === "verdicts" && v.is(Findings, findings)) add(prefix, panelResult(findings, tallies.get(prefix) ?? []));
  }
  return migrated;
}

function panelResult({ candidates, authors, dropped, degraded }: v.InferOutput<typeof Findings>, ballots: Tally[]) {
  const tallies = new Map(ballots.flatMap((ballot) => ballot.tallies).map((tally) => [tally.id, tally]));
  const judged = candidates.map(({ finding, by }) => {
    const { verdict = "rejected", votes = [] } = tallies.get(finding.id) ?? {};
    const named = new Map(by.map(({ reviewer, vendor }) => [`${reviewer}/${vendor}`, { reviewer, vendor }]));
    return { calls: by.map(({ call }) => call), finding: { ...finding, authors: [...named.values()], verdict, votes } };
  });
  const scoreOf = (call: string): number =>
    judged.reduce((sum, { calls, finding }) => sum + (calls.includes(call) ? pointsFor(finding) : 0), 0);
  return {
    findings: judged.map(({ finding }) => finding),
    dropped,
    degraded: [...degraded, ...ballots.flatMap((ballot) => ballot.degraded)],
    reviewers: authors.map((author) => ({ ...author, score: scoreOf(author.call) })),
  };
}
