import {
  type Html,
  html,
  type LedgerRun,
  ledgerRunOf,
  panelRoundsOf,
  renderCached,
  renderCost,
  renderDuration,
  renderPage,
  spendingBy,
  spendingChart,
  sumUsage,
} from "larch/internal";
import type { RunRecord, StepRecord, StoredEvent } from "larch/plugin";
import { type Change, renderChange } from "./change.ts";
import { renderFindings } from "./findings.ts";
import { mask } from "./mask.ts";
import style from "./report.css" with { type: "text" };
import { renderTimeline } from "./timeline.ts";

interface Material {
  record: RunRecord;
  steps: Map<string, StepRecord>;
  events: StoredEvent[];
  change: Change;
}

export function renderReport({ record, steps, events, change }: Material): string {
  const rounds = panelRoundsOf(events, [...[...steps.values()].map(({ value }) => value), record.envelope]);
  const run = ledgerRunOf(record, events, rounds);
  const findings = rounds.flatMap(({ findings }) => findings);
  const accepted = findings.filter(({ verdict }) => verdict === "accepted");
  const usage = sumUsage(run.calls);
  const ending = record.state === "running" || record.state === "interrupted" ? undefined : record.envelope;
  const unconfined = events.some((event) => event.type === "session" && !event.sandbox);
  const plan =
    events.filter((event) => event.type === "fact").findLast(({ name }) => name === "plan")?.value ?? ending?.plan;
  const figures = {
    Outcome: ending?.outcome ?? record.state,
    Cost: renderCost(usage),
    "Agent calls": usage.calls,
    Tokens: (usage.input_tokens + usage.output_tokens).toLocaleString("en-US"),
    Elapsed: renderDuration(
      (record.state === "running" ? Date.now() : Math.max(record.updatedAt, events.at(-1)?.at ?? 0)) - record.createdAt,
    ),
    "Findings accepted": rounds.length > 0 ? `${accepted.length} of ${findings.length}` : "no review",
  };
  const sections: [id: string, heading: string, content: Html][] = [
    ["timeline", "Timeline", renderTimeline(record, events)],
    ["cost", "Cost", renderCosts(run)],
    ["findings", "Findings", renderFindings(rounds)],
    ["refusals", "Refused by the sandbox", renderRefusals(events)],
    ["diff", "Diff", renderChange(change)],
  ];
  if (typeof plan === "string")
    sections.push(["plan", "Task or plan", html`<div class="card prose">${mask(plan)}</div>`]);
  const body = html`
<p class="muted">larch ${record.command} · ${record.id} · ${new Date(record.createdAt).toISOString().slice(0, 16).replace("T", " ")} UTC</p>
<h1>${mask(record.title)}</h1>
<dl class="card figures">${Object.entries(figures).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
${ending && renderEnding(ending)}
${unconfined && html`<p class="card bad" role="alert">This run used --no-sandbox: its agents and checks were not confined.</p>`}
<nav>${sections.map(([id, heading]) => html`<a href="#${id}">${heading}</a>`)}</nav>
${sections.map(([id, heading, content]) => html`<section id="${id}"><h2>${heading}</h2>${content}</section>`)}`;
  return renderPage(`larch: ${mask(record.title)}`, body, style);
}

function renderEnding({ ok, message, hint }: NonNullable<RunRecord["envelope"]>): Html {
  if (ok) return html`<p class="prose">${mask(message)}</p>`;
  return html`<div class="card" id="ending"><p class="prose warn">${mask(message)}</p><p class="prose">${mask(hint ?? "")}</p></div>`;
}

function renderCosts(run: LedgerRun): Html {
  if (run.calls.length === 0) return html`<p class="muted">No call has ended.</p>`;
  const cached = renderCached(sumUsage(run.calls));
  return html`${cached && html`<p class="muted">From the vendors' caches: ${cached}.</p>`}<div class="pair">${spendingChart("Step", spendingBy([run], "step"))}${spendingChart("Vendor", spendingBy([run], "vendor"))}</div>`;
}

function renderRefusals(events: StoredEvent[]): Html {
  const rows = events
    .filter((event) => event.type === "refusal")
    .map(({ key, refusal: { kind, target, strayed, remedy = "" } }) => {
      const note = strayed ? "in your checkout" : remedy;
      return html`<tr><td class="bad">${kind}</td><td><code>${mask(target)}</code></td><td>${key}</td><td class="muted">${mask(note)}</td></tr>`;
    });
  if (rows.length === 0) return html`<p class="muted">larch saw no refused write or connection.</p>`;
  return html`<div class="card"><table class="refusals">${rows}</table></div>`;
}
