// One run as a page follows it. Its log is read by what is new, and its diff only when its commits change.
import { type Dismissal, type Host, LarchError, type StepRecord, type StoredEvent } from "larch/plugin";
import pLimit from "p-limit";
import { rangeOf, readDiff } from "./change.ts";
import { readDismissals, viewOf } from "./run-view.ts";
import type { Diff, RunView } from "./types.ts";

export interface LiveRun {
  read(): Promise<{ view: RunView; diff: Diff }>;
}

/** `larch dismiss` on a terminal leaves no trace in the run. */
const DISMISSALS_MS = 10_000;

export function followRun(host: Host, id: string): LiveRun {
  const inTurn = pLimit(1);
  const events: StoredEvent[] = [];
  let steps = new Map<string, StepRecord>();
  let diff: Diff = { files: [] };
  let dismissals: Dismissal[] = [];
  let view: RunView | undefined;
  const last = { record: "", range: "", dismissalsAt: 0, viewAt: 0 };

  const read = async () => {
    const store = await host.store();
    const record = await store.get(id);
    if (!record) throw new LarchError("UNKNOWN_RUN", "There is no such run.", "It may be in another state folder.");
    const news = await store.events(id, { after: events.at(-1)?.id });
    for (const event of news) events.push(event);
    const stamp = `${record.state} ${record.updatedAt}`;
    const isRunning = record.state === "running";
    const hasChanged = stamp !== last.record || news.some(({ type }) => type !== "activity");
    // A step is stored without an event, and the clock of a running one moves by itself.
    const isDue = isRunning && Date.now() - last.viewAt >= 1000;
    if (hasChanged || isDue) steps = await store.steps(id);
    const range = rangeOf(record, steps);
    if (JSON.stringify(range ?? null) !== last.range) diff = await readDiff(host, record, range);
    const areDismissalsDue = Date.now() - last.dismissalsAt > DISMISSALS_MS;
    if (areDismissalsDue) dismissals = await readDismissals(host, record, events);
    if (!view || hasChanged || isDue || areDismissalsDue || news.length > 0) {
      view = viewOf({ record, steps, events, diff, dismissals });
      last.viewAt = Date.now();
    }
    Object.assign(last, { record: stamp, range: JSON.stringify(range ?? null) });
    if (areDismissalsDue) last.dismissalsAt = Date.now();
    return { view, diff };
  };
  return { read: () => inTurn(read) };
}
