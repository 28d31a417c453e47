import { type Html, html, renderCost, renderDuration, sumUsage } from "larch/internal";
import type { RunRecord, StoredEvent } from "larch/plugin";

interface Span {
  key: string;
  vendor: string;
  start: number;
  end: number;
  outcome: string;
  cost?: string;
}

/** A longer time with no agent at work is drawn short, or a night at a gate would squeeze every bar to nothing. */
const LONG_GAP_MS = 5 * 60_000;
const SHORTENED_GAP_SHARE = 0.04;
const VENDOR_COLOURS = 5;

export function renderTimeline(record: RunRecord, events: StoredEvent[]): Html {
  const spans = spansOf(record, events);
  if (spans.length === 0) return html`<p class="muted">This run called no agent.</p>`;
  const vendors = [...new Set(spans.map(({ vendor }) => vendor))];
  const rows = layOut(spans).map(({ span, left, width, gap }) => {
    const { key, vendor, start, end, outcome, cost } = span;
    const look =
      outcome === "ok" ? `vendor-${vendors.indexOf(vendor) % VENDOR_COLOURS}` : outcome === "running" ? "" : "lost";
    return html`${gap > 0 && html`<tr class="muted"><td></td><td></td><td colspan="3">${renderDuration(gap)} with no agent at work</td></tr>`}
<tr><th scope="row">${key}</th><td>${vendor}${outcome !== "ok" && html` <span class="warn">${outcome.replaceAll("_", " ")}</span>`}</td>
<td class="plot"><i class="${look}" style="margin-left:${left.toFixed(2)}%;width:${width.toFixed(2)}%" title="${new Date(start).toISOString()}"></i></td>
<td>${end - start < 1000 ? `${Math.round(end - start)}ms` : renderDuration(end - start)}</td><td>${cost}</td></tr>`;
  });
  return html`<div class="card"><table class="chart timeline">
<thead><tr><th>Call</th><th>Vendor</th><th></th><th>Time</th><th>Cost</th></tr></thead><tbody>${rows}</tbody></table></div>`;
}

/** In order of start. A call with no end is still at work, or its process died. */
function spansOf(record: RunRecord, events: StoredEvent[]): Span[] {
  const spans: Span[] = [];
  const open = new Map<string, Span>();
  for (const event of events) {
    if (event.type === "session") open.clear();
    if (event.type === "call_start") {
      const span = { key: event.key, vendor: event.vendor, start: event.at, end: event.at, outcome: "cut short" };
      open.set(event.key, span);
      spans.push(span);
    }
    if (event.type === "call_end") {
      const { key, vendor, at, ms, outcome, usage } = event;
      const ended = { key, vendor, start: at - ms, end: at, outcome, cost: renderCost(sumUsage([usage])) };
      const span = open.get(key);
      if (span) Object.assign(span, ended);
      else spans.push(ended);
      open.delete(key);
    }
  }
  if (record.state === "running")
    for (const span of open.values()) Object.assign(span, { end: Date.now(), outcome: "running" });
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
