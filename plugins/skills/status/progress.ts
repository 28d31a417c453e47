import {
  describeCall,
  describeStep,
  isResumable,
  renderChoices,
  renderCost,
  renderDuration,
  sumUsage,
} from "larch/internal";
import {
  type Envelope,
  excerpt,
  plural,
  type RunRecord,
  type RunState,
  type RunStore,
  renderTable,
  type Usage,
} from "larch/plugin";

export interface Progress {
  run: string;
  command: string;
  title: string;
  state: RunState;
  /** The step that it began last. */
  step: string | null;
  /** The agents at work now. */
  agents: { key: string; role: string; vendor: string; ms: number }[];
  waiting_for: string | null;
  usage: Usage;
  /** How it last parked or ended. */
  result: Envelope | null;
}

export async function progressOf(store: RunStore, record: RunRecord): Promise<Progress> {
  const events = await store.events(record.id, { types: ["session", "step", "wait", "call_start", "call_end"] });
  const agents = new Map<string, Progress["agents"][number]>();
  let wait: string | null = null;
  const lastStart = events.findLastIndex(({ type }) => type === "session");
  for (const event of events.slice(Math.max(0, lastStart))) {
    if (event.type === "wait") wait = event.reason;
    if (event.type === "call_end") agents.delete(event.key);
    if (event.type === "call_start") {
      agents.set(event.key, { key: event.key, role: event.role, vendor: event.vendor, ms: Date.now() - event.at });
    }
  }
  const { id: run, command, title, state, envelope = null } = record;
  const isRunning = state === "running";

  return {
    run,
    command,
    title,
    state,
    step: events.findLast((event) => event.type === "step")?.key ?? null,
    agents: isRunning ? [...agents.values()] : [],
    waiting_for: isRunning ? wait : awaitedBy(record),
    usage: sumUsage(events.flatMap((event) => (event.type === "call_end" ? [event.usage] : []))),
    result: envelope,
  };
}

export function renderProgress({
  run,
  command,
  title,
  state,
  step,
  agents,
  waiting_for,
  usage,
  result,
}: Progress): string {
  const stall = result?.stall;
  const rows = [
    ["run", `${run} (${command}) ${title}`],
    ["state", stall ? `${state} (${stall.class})` : state],
    ["step", state === "done" || agents.length > 0 || step === null ? null : describeStep(step)],
    ...agents.map((agent) => ["agent", `${describeCall(agent)}: ${agent.vendor}, ${renderDuration(agent.ms)}`]),
    ["waiting", state === "running" || state === "queued" ? waiting_for : null],
    ["cost", `${renderCost(usage)} in ${plural(usage.calls, "call")}`],
    ["result", result && excerpt(result.message, 1000)],
    ...choicesOf(state === "waiting" ? result?.gate : undefined),
    ["next", result?.hint ?? (state === "interrupted" ? `Go on with: larch resume ${run}` : null)],
  ];
  return renderTable(rows.filter((row): row is string[] => Boolean(row[1])));
}

function choicesOf(gate: Envelope["gate"]): string[][] {
  const lines = gate ? renderChoices(gate).split("\n") : [];
  return lines.map((line, at) => [at === 0 ? "choices" : "", line.trimStart()]);
}

/** Of a run that is not going on. */
function awaitedBy({ state, envelope }: RunRecord): string | null {
  if (state === "queued") return "for a worker, or for its blockers";
  if (state === "waiting") return `for an answer: ${envelope?.message}`;
  return isResumable(state) ? "to be resumed" : null;
}
