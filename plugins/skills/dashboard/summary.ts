// A run in one line, and what it needs of a person.
import { basename, dirname } from "node:path";
import { isResumable, renderCost, sumUsage } from "larch/internal";
import { excerpt, type RunRecord, type StepRecord, type StoredEvent } from "larch/plugin";
import * as v from "valibot";
import { spansOf } from "./timeline.ts";
import type { Need, RunSummary, Tone } from "./types.ts";

/** What a run's record does not always say of it. */
export interface Subject {
  issue?: number;
  title?: string;
  pullRequest?: string;
}

const Issue = v.object({ number: v.number(), title: v.string() });
const Designed = v.object({ anchor: v.string(), issue: v.object({ number: v.number() }) });
const Pushed = v.object({ url: v.string(), delivered: v.boolean() });

export function subjectInSteps(steps: Map<string, StepRecord>): Subject {
  const subject: Subject = {};
  for (const [key, { value }] of steps) {
    const issue =
      key === "issue" && v.is(Designed, value)
        ? { ...value.issue, title: value.anchor.split("\n")[0] }
        : /(?:^|\/)admit$/.test(key) && value;
    if (v.is(Issue, issue)) Object.assign(subject, { issue: issue.number, title: issue.title });
    if (v.is(Pushed, value)) subject.pullRequest = value.url;
  }
  return subject;
}

export function subjectInRecord({ envelope }: RunRecord): Subject {
  const { issue, issue_title: title, pull_request: pullRequest }: Record<string, unknown> = envelope ?? {};
  return {
    ...(typeof issue === "number" && { issue }),
    ...(typeof title === "string" && { title }),
    ...(typeof pullRequest === "string" && { pullRequest }),
  };
}

/** `events` are needed only where the run has no envelope, as while it goes on. */
export function summaryOf(record: RunRecord, subject: Subject, events: StoredEvent[]): RunSummary {
  const { id, command, state, createdAt } = record;
  const ending = endingOf(record);
  const usage = ending?.usage ?? sumUsage(events.flatMap((event) => (event.type === "call_end" ? [event.usage] : [])));
  const { issue, title = record.title || command, pullRequest } = subject;
  return {
    id,
    command,
    state,
    outcome: state === "done" ? (ending?.outcome ?? state) : state,
    tone: toneOf(record),
    title: excerpt(title, 200),
    issue,
    // It becomes a link, and a plugin or a fleet's database may have put anything there.
    pullRequest: pullRequest && /^https?:\/\//i.test(pullRequest) ? pullRequest : undefined,
    repository: repositoryOf(record),
    startedAt: createdAt,
    updatedAt: Math.max(record.updatedAt, events.at(-1)?.at ?? 0),
    cost: renderCost(usage),
    line: ending?.message ?? doingOf(record, events),
  };
}

export function needOf(record: RunRecord): Need | undefined {
  if (!isResumable(record.state)) return undefined;
  const ending = endingOf(record);
  const gate = record.state === "waiting" ? ending?.gate : undefined;
  return {
    asked: askedOf(record),
    message: ending?.message ?? "Its process ended before the run did. No finished call is repeated.",
    // The page has buttons in place of the command.
    hint: gate ? undefined : ending?.hint?.replace(/ ?Go on with: .*/, "") || undefined,
    detail: gate?.detail || ending?.stall?.tail || undefined,
    choices: (gate?.choices ?? []).map((name) => ({
      name,
      meaning: gate?.meanings?.[name],
      needsNote: gate?.with_note.includes(name) ?? false,
      needsTerminal: gate?.name === "plan" && name === "edit",
    })),
    budget: record.options.budget,
    suggested: /--budget ([\d.]+)/.exec(ending?.stall?.resume ?? "")?.[1],
  };
}

export function askedOf({ parkedAt = "", updatedAt }: RunRecord): string {
  return `${updatedAt} ${parkedAt}`;
}

export function endingOf({ state, envelope }: RunRecord): RunRecord["envelope"] {
  return state === "running" || state === "queued" ? undefined : envelope;
}

/** All checkouts of one clone go by the name of its main folder. */
export function repositoryOf({ repository, folder, options }: RunRecord): string {
  if (!repository) return options.queued || !folder ? "the fleet" : basename(folder);
  return basename(basename(repository) === ".git" ? dirname(repository) : repository);
}

function toneOf({ state, envelope }: RunRecord): Tone {
  if (state === "running") return "live";
  if (state === "failed") return "bad";
  if (state !== "done") return isResumable(state) ? "warn" : "muted";
  const isDoubted = Object(envelope?.evidence).verified === false || envelope?.outcome === "findings";
  return isDoubted || !envelope?.ok ? "warn" : "good";
}

function doingOf({ state }: RunRecord, events: StoredEvent[]): string {
  if (state === "queued") return "Waiting for a worker, or for its blockers.";
  if (state !== "running") return "";
  const going = spansOf(events, true).filter(({ outcome }) => outcome === "running");
  return [...new Set(going.map(({ label }) => label))].join(" · ") || "Working";
}
