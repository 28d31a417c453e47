import {
  evidenceOf,
  ledgerRunOf,
  panelRoundsOf,
  renderCached,
  renderCost,
  renderDuration,
  spendingBy,
  sumUsage,
} from "larch/internal";
import { type Dismissal, type Host, LarchError, type RunRecord, type StepRecord, type StoredEvent } from "larch/plugin";
import * as v from "valibot";
import { barsOf } from "./costs.ts";
import { findingsOf, lossesOf } from "./findings.ts";
import { maskAll } from "./mask.ts";
import { endingOf, needOf, subjectInRecord, subjectInSteps, summaryOf } from "./summary.ts";
import { renderTime, timelineOf } from "./timeline.ts";
import type { CheckView, Diff, RunView } from "./types.ts";

export interface Material {
  record: RunRecord;
  steps: Map<string, StepRecord>;
  events: StoredEvent[];
  diff: Diff;
  dismissals: Dismissal[];
}

const Check = v.object({
  command: v.string(),
  passed: v.boolean(),
  output: v.string(),
  commit: v.optional(v.string()),
  on: v.optional(v.string()),
  ms: v.optional(v.number()),
});
const CoderAnswer = v.object({ reply: v.object({ summary: v.string() }) });

/** All that the dashboard and the report show of one run, but for the diff itself. */
export function viewOf({ record, steps, events, diff, dismissals }: Material): RunView {
  const ending = endingOf(record);
  const summary = summaryOf(record, { ...subjectInSteps(steps), ...subjectInRecord(record) }, events);
  const rounds = panelRoundsOf(events, [...[...steps.values()].map(({ value }) => value), ending]);
  const ledger = ledgerRunOf(record, events, rounds);
  const usage = sumUsage(ledger.calls);
  const findings = findingsOf(rounds, diff, dismissals);
  const accepted = findings.filter(({ verdict }) => verdict === "accepted");
  const isRunning = record.state === "running";
  const plan = factsOf(events, "plan").at(-1) ?? ending?.plan;
  return maskAll({
    ...summary,
    figures: [
      ["Outcome", ending?.outcome ?? record.state],
      ["Cost", renderCost(usage)],
      ["Agent calls", String(usage.calls)],
      ["Tokens", (usage.input_tokens + usage.output_tokens).toLocaleString("en-US")],
      ["Elapsed", renderDuration((isRunning ? Date.now() : summary.updatedAt) - record.createdAt)],
      ["Findings accepted", rounds.length > 0 ? `${accepted.length} of ${findings.length}` : "no review"],
    ],
    need: needOf(record),
    hint: ending?.hint ?? undefined,
    isUnconfined: events.some((event) => event.type === "session" && !event.sandbox),
    summary: typeof ending?.summary === "string" ? ending.summary : coderSummary(steps),
    plan: typeof plan === "string" ? plan : undefined,
    evidence: evidenceOf(events)?.rows ?? [],
    timeline: timelineOf(events, isRunning),
    checks: checksOf(events, ending?.checks),
    findings,
    losses: lossesOf(rounds),
    hasReview: rounds.length > 0,
    refusals: events
      .filter((event) => event.type === "refusal")
      .map(({ key, refusal: { kind, target, strayed, remedy = "" } }) => ({
        kind,
        target,
        step: key,
        note: strayed ? "in your checkout" : remedy,
      })),
    spending: {
      step: barsOf(spendingBy([ledger], "step")),
      vendor: barsOf(spendingBy([ledger], "vendor")),
      cached: renderCached(usage),
    },
    diffKey: diff.range ?? "",
  });
}

/** None where the run's repository is not on this machine. */
export async function readDismissals(host: Host, record: RunRecord, events: StoredEvent[]): Promise<Dismissal[]> {
  const files = new Set(panelRoundsOf(events).flatMap(({ findings }) => findings.map(({ file }) => file)));
  if (files.size === 0) return [];
  try {
    return await (await host.derive({ cwd: record.folder }).memory()).dismissals([...files]);
  } catch (error) {
    if (!(error instanceof LarchError)) throw error;
    return [];
  }
}

function factsOf(events: StoredEvent[], name: string): unknown[] {
  return events.flatMap((event) => (event.type === "fact" && event.name === name ? [event.value] : []));
}

function coderSummary(steps: Map<string, StepRecord>): string | undefined {
  const answer = [...steps].findLast(([key]) => /\/coder(?:-\d+)?$/.test(key))?.[1].value;
  return v.is(CoderAnswer, answer) ? answer.reply.summary : undefined;
}

/** The latest first. A run of 0.1.0 has only those in its envelope. */
function checksOf(events: StoredEvent[], stated: unknown): CheckView[] {
  const facts = factsOf(events, "check");
  const checks = facts.length === 0 && Array.isArray(stated) ? stated : facts.toReversed();
  return checks
    .filter((check) => v.is(Check, check))
    .map(({ command, passed, output, commit, on, ms }) => {
      const place = on === "base_with_tests" ? "only the new tests, on the base" : commit?.slice(0, 8);
      return {
        command,
        passed,
        output,
        about: [place, ms !== undefined && renderTime(ms)].filter(Boolean).join(" · "),
      };
    });
}
