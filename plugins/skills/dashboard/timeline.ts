import { describeCall, renderCost, renderDuration, sumUsage } from "larch/internal";
import type { StoredEvent } from "larch/plugin";
import type { Span, TimelineRow } from "./types.ts";

/** A longer time with nothing going on is drawn short, or a night at a gate would squeeze every bar to nothing. */
const LONG_GAP_MS = 5 * 60_000;
const SHORTENED_GAP_SHARE = 0.04;
const MAX_ACTIVITY = 200;
/** A poll of CI is a wait of its own, and all that follow one another so closely make one bar. */
const POLL_GAP_MS = 60_000;
const CI_WAIT = /\bCI\b|\bchecks\b|\bworkflow\b|^a little longer/;

export function timelineOf(events: StoredEvent[], isRunning: boolean): TimelineRow[] {
  return layOut(spansOf(events, isRunning)).map(({ span, left, width, gap }) => ({
    ...span,
    activity: span.activity?.slice(-MAX_ACTIVITY),
    left,
    width,
    time: renderTime(span.end - span.start),
    gap: gap > 0 ? renderDuration(gap) : undefined,
  }));
}

export function renderTime(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)}ms` : renderDuration(ms);
}

/** In order of start. What has no end is still going on, or its process died. */
export function spansOf(events: StoredEvent[], isRunning: boolean): Span[] {
  const spans: Span[] = [];
  const open = new Map<string, Span>();
  const begin = (key: string, at: number, facts: Pick<Span, "kind" | "label" | "by">): Span => {
    const span = { ...facts, start: at, end: at, outcome: "cut short" };
    open.set(key, span);
    spans.push(span);
    return span;
  };
  const finish = (key: string, span: Span, ending: Partial<Span>): void => {
    Object.assign(span, ending);
    open.delete(key);
  };
  const beginWait = (at: number, reason: string): void => {
    const last = spans.at(-1);
    const kind = CI_WAIT.test(reason) ? "ci" : "wait";
    if (kind === "ci" && last?.kind === "ci" && at - last.end < POLL_GAP_MS) open.set("wait", last);
    else begin("wait", at, { kind, label: `Waiting ${reason}` });
  };

  for (const event of events) {
    const { at } = event;
    if (event.type === "session") open.clear();
    else if (event.type === "activity") {
      const span = open.get(event.key);
      if (span) span.activity ??= [];
      span?.activity?.push(event.text);
    } else if (event.type === "call_start" || event.type === "call_end") {
      const facts = { kind: "agent", label: describeCall(event), by: event.vendor } as const;
      const span = open.get(event.key) ?? begin(event.key, at, facts);
      if (event.type === "call_start") continue;
      const outcome = event.outcome === "ok" ? undefined : event.outcome.replaceAll("_", " ");
      finish(event.key, span, { start: at - event.ms, end: at, outcome, cost: renderCost(sumUsage([event.usage])) });
    } else if (event.type === "program_start" || event.type === "program_end") {
      const key = `${event.key} ${event.command}`;
      const by = event.base ? "on the base" : "warm" in event && event.warm ? "from the cache" : undefined;
      const span = open.get(key) ?? begin(key, at, { kind: event.kind, label: event.command, by });
      if (event.type === "program_start") continue;
      const outcome = event.stopped ? "stopped" : event.passed ? undefined : "failed";
      finish(key, span, { start: at - event.ms, end: at, outcome });
    } else if (event.type === "wait") {
      const span = open.get("wait");
      if (span) finish("wait", span, { end: at, outcome: undefined });
      // The user's own time is a gap, whether the run waits on a terminal or parks.
      if (event.reason !== null && !event.reason.startsWith("for an answer")) beginWait(at, event.reason);
    }
  }
  if (isRunning) for (const span of open.values()) Object.assign(span, { end: Date.now(), outcome: "running" });
  return spans.sort((a, b) => a.start - b.start);
}

/** `left` and `width` are percentages. `gap` is the shortened time before the span, if any. */
export function layOut<Item extends Pick<Span, "start" | "end">>(
  spans: Item[],
): { span: Item; left: number; width: number; gap: number }[] {
  const origin = spans[0]?.start ?? 0;
  let [reached, skipped, gaps] = [origin, 0, 0];
  const placed = spans.map((span) => {
    const gap = span.start - reached > LONG_GAP_MS ? span.start - reached : 0;
    skipped += gap;
    gaps += Math.sign(gap);
    reached = Math.max(reached, span.end);
    return { span, gap, gaps, offset: span.start - origin - skipped };
  });
  const worked = Math.max(reached - origin - skipped, 1);
  const scale = 100 / (worked * (1 + gaps * SHORTENED_GAP_SHARE));
  return placed.map(({ span, gap, gaps, offset }) => ({
    span,
    gap,
    left: (offset + gaps * SHORTENED_GAP_SHARE * worked) * scale,
    width: (span.end - span.start) * scale,
  }));
}
