// The evidence among a run's facts, where its report, and a later run on the same branch, find it.
import * as v from "valibot";
import type { CheckReport, Run } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { isAncestor } from "../git/ancestry.ts";
import { isGrave } from "../panel/rules/states.ts";
import type { StoredEvent } from "../store/types.ts";
import { weigh } from "./policy.ts";
import { type EvidenceRow, evidenceRows } from "./table.ts";
import { type Dossier, type Evidence, emptyDossier } from "./types.ts";

export interface EvidenceRecord {
  version: 1;
  commit: string;
  evidence: Evidence;
  rows: EvidenceRow[];
  dossier: Dossier;
}

const FACT = "evidence";
const RECENT_RUNS = 200;
const Stored = v.object({ version: v.literal(1), commit: v.string(), dossier: v.object({ version: v.literal(1) }) });

/** For a run that parks before it has a commit. */
export const NO_EVIDENCE: Evidence = { verified: false, doubts: [], tests_without_change: "unknown" };

/** Gives the verdict on the commit, and has the envelope carry it however the run parks or ends. */
export function reportEvidence(run: Run, dossier: Dossier, commit: string): EvidenceRecord {
  const [evidence, rows] = [weigh(dossier, commit), evidenceRows(dossier, commit)];
  const record: EvidenceRecord = { version: 1, commit, evidence, rows, dossier: structuredClone(dossier) };
  run.report({ evidence });
  run.record({ type: "fact", name: FACT, value: record });
  return record;
}

/** Does the work, and reports the evidence as it stands where that parks or fails. */
export async function withEvidence<Value>(
  run: Run,
  dossier: Dossier,
  tree: { readonly head: string },
  work: () => Promise<Value>,
): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const red = error instanceof LarchError && error.code === "CHECKS_FAILED" && error.stall?.fields?.checks;
    if (red) dossier.checks = { commit: tree.head, reports: red as CheckReport[] };
    reportEvidence(run, dossier, tree.head);
    throw error;
  }
}

/** The latest that a run has reported. */
export function evidenceOf(events: StoredEvent[]): EvidenceRecord | undefined {
  const fact = events.filter((event) => event.type === "fact").findLast(({ name }) => name === FACT);
  return v.is(Stored, fact?.value) ? (fact.value as unknown as EvidenceRecord) : undefined;
}

/**
 * What the last run on this branch left in doubt, so that a second command cannot merge what the first would not.
 * Live state: call it inside a step.
 */
export async function inheritDossier(run: Run, branch: string, head: string): Promise<Dossier> {
  const [repository, store] = await Promise.all([run.repository(), run.store()]);
  const recent = await store.list({ repository: repository.commonDir, limit: RECENT_RUNS, local: !run.options.queued });
  const last = recent.find(({ id, envelope }) => id !== run.id && envelope?.branch === branch && envelope.evidence);
  if (!last || last.envelope?.outcome === "merged") return emptyDossier();
  const record = evidenceOf(await store.events(last.id, { types: ["fact"] }));
  if (!record) return emptyDossier();
  // An amended or rebased branch is still that work, and a new branch under the old name is not.
  const { stdout: held } = await repository.tryGit(["rev-list", "--walk-reflogs", `refs/heads/${branch}`, "--"]);
  if (!held.includes(record.commit) && !(await isAncestor(repository, record.commit, head))) return emptyDossier();

  const { findings, reviews, work, weakenings, checks, newTests, commit, base } = record.dossier;
  return {
    version: 1,
    commit,
    base: base && (await isAncestor(repository, base, head)) ? base : undefined,
    checks,
    newTests,
    weakenings,
    findings: findings.filter((finding) => finding.state === "open" && isGrave(finding)),
    reviews: reviews.map((review) => ({ ...review, inherited: true })),
    work: work.map((one) => ({ ...one, inherited: true })),
  };
}
