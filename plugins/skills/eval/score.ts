import { PANEL_SIZES } from "larch/internal";
import type { RunEvent } from "larch/plugin";
import type { Replay, Scored } from "./replay.ts";
import { type Estimate, mean, proportion, sum } from "./statistics.ts";

export type Call = Extract<RunEvent, { type: "call_end" }>;

export interface Trial extends Replay {
  /** How many faults the case is known to have. */
  faults: number;
  /** Its calls, with keys that begin at the panel's size. */
  calls: Call[];
}

type Kind = "reviewer" | "no_vote" | "panel" | "plain";

export interface Row {
  kind: Kind;
  name: string;
  cases: number;
  findings: number;
  true_findings: number;
  faults: number;
  faults_found: number;
  /** The findings that say again what another of this row says. */
  repeats: number;
  repeat_share: Estimate;
  precision: Estimate;
  recall: Estimate;
  /** For one case. */
  usd: Estimate;
  seconds: Estimate;
}

/** What one way to review did on one case. */
interface Sample {
  kind: Kind;
  name: string;
  faults: number;
  findings: Scored[];
  calls: Call[];
}

export function scoreTrials(trials: Trial[]): Row[] {
  const kinds: Kind[] = ["reviewer", "no_vote", "panel", "plain"];
  const groups = Map.groupBy(trials.flatMap(samplesOf), ({ kind, name }) => `${kind} ${name}`);
  return [...groups.values()].map(rowOf).sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
}

/** The deep panel seats every reviewer, so its findings before the vote give each one's own result at no further cost. */
function samplesOf({ faults, findings, calls }: Trial): Sample[] {
  const callsOf = (size: string): Call[] => calls.filter(({ key }) => key.startsWith(`${size}/`));
  const { deep = [], plain = [] } = findings;
  const finding = callsOf("deep").filter(({ role }) => role !== "voter");
  const seats = Map.groupBy(finding, ({ key }) =>
    seatOf(key.slice(key.lastIndexOf("/") + 1).replace(/(\.\d+)?(~\w+)*$/, "")),
  );
  const alone = [...seats]
    .sort(([a], [b]) => a.localeCompare(b, "en"))
    .map(([name, own]): Sample => {
      const raised = deep.filter(({ reviewers }) => reviewers.map(seatOf).includes(name));
      return { kind: "reviewer", name, faults, findings: raised, calls: own };
    });
  const panels = PANEL_SIZES.filter((name) => findings[name]).map((name): Sample => {
    const accepted = (findings[name] ?? []).filter(({ verdict }) => verdict === "accepted");
    return { kind: "panel", name, faults, findings: accepted, calls: callsOf(name) };
  });
  const unvoted: Sample[] = findings.deep
    ? [{ kind: "no_vote", name: "all", faults, findings: deep, calls: finding }]
    : [];
  return [
    ...alone,
    ...unvoted,
    ...panels,
    { kind: "plain", name: "plain", faults, findings: plain, calls: callsOf("plain") },
  ];
}

/** Those whom the scout names differ from case to case, and count as the scout. */
function seatOf(reviewer: string): string {
  return reviewer.startsWith("scout-") ? "scout" : reviewer;
}

function rowOf(samples: Sample[]): Row {
  const { kind, name } = samples[0] as Sample;
  const total = (count: (sample: Sample) => number): number => sum(samples.map(count));
  const counts = {
    findings: total(({ findings }) => findings.length),
    true_findings: total(({ findings }) => findings.filter(({ faults }) => faults.length > 0).length),
    faults: total(({ faults }) => faults),
    faults_found: total(({ findings }) => new Set(findings.flatMap(({ faults }) => faults)).size),
    repeats: total(({ findings }) => findings.length - new Set(findings.map(({ group }) => group)).size),
  };
  return {
    kind,
    name,
    cases: samples.length,
    ...counts,
    precision: proportion(counts.true_findings, counts.findings),
    recall: proportion(counts.faults_found, counts.faults),
    repeat_share: proportion(counts.repeats, counts.findings),
    usd: mean(samples.map(({ calls }) => costOf(calls))),
    seconds: mean(samples.map(({ calls }) => criticalPath(calls) / 1000)),
  };
}

function costOf(calls: Call[]): number | null {
  return calls.some(({ usage }) => usage.usd === null) ? null : sum(calls.map(({ usage }) => usage.usd ?? 0));
}

/** How long the calls take where none waits for a free slot, so that a pause or a busy vendor changes nothing. */
function criticalPath(calls: Call[]): number {
  const longest = (belongs: (call: Call) => boolean): number => {
    const attempts = Map.groupBy(calls.filter(belongs), ({ key }) => key.replace(/(~\w+|-again)+$/, ""));
    return Math.max(0, ...attempts.values().map((own) => sum(own.map(({ ms }) => ms))));
  };
  const isScouted = ({ key }: Call): boolean => key.includes("/reviewer/scout-");
  const scouting = longest(({ role }) => role === "scout") + longest(isScouted);
  const reviewing = longest((call) => call.role === "reviewer" && !isScouted(call));
  // Further opinions are asked one after another.
  const turnOf = ({ key }: Call): string | undefined => /\w+-opinion/.exec(key)?.[0];
  const turns = new Set(calls.map(turnOf));
  const voting = [...turns].map((turn) => longest((call) => call.role === "voter" && turnOf(call) === turn));
  return Math.max(scouting, reviewing) + sum(voting);
}
