import type { JSX } from "preact";
import type { TimelineRow } from "../types.ts";
import { colour, Output, percent } from "./parts.tsx";

const KINDS = { agent: "", setup: "Setup", check: "Check", ci: "CI", wait: "Wait" };

export function Timeline({ rows }: { rows: TimelineRow[] }): JSX.Element {
  if (rows.length === 0) return <p class="muted">Nothing has run yet.</p>;
  const vendors = [...new Set(rows.filter(({ kind }) => kind === "agent").map(({ by }) => by))];
  return (
    <ol class="card timeline">
      {rows.map((row, at) => {
        const look = row.kind === "agent" ? colour(vendors.indexOf(row.by)) : row.kind;
        const line = <Line row={row} look={look} />;
        return (
          <li key={at}>
            {row.gap && <p class="gap muted">{row.gap} with nothing going on</p>}
            {row.activity ? (
              <details>
                <summary>{line}</summary>
                <Output label={`What it did: ${row.label}`}>{row.activity.join("\n")}</Output>
              </details>
            ) : (
              line
            )}
            {row.outcome === "running" && row.activity && <p class="doing muted">{row.activity.at(-1)}</p>}
          </li>
        );
      })}
    </ol>
  );
}

function Line({ row, look }: { row: TimelineRow; look: string }): JSX.Element {
  const { kind, label, by, outcome, left, width, time, cost } = row;
  const isRunning = outcome === "running";
  const isLost = outcome !== undefined && !isRunning && outcome !== "stopped";
  return (
    <span class="span">
      <span class="label" title={label}>
        {KINDS[kind] && <span class="kind">{KINDS[kind]} </span>}
        {kind === "setup" || kind === "check" ? <code>{label}</code> : label}
      </span>
      <span class="by muted">
        {by} {outcome && <span class={isRunning ? "live" : "warn"}>{outcome}</span>}
      </span>
      <span class="plot">
        <i
          class={`${isLost ? "lost" : look}${isRunning ? " running" : ""}`}
          style={{ marginLeft: percent(left / 100), width: percent(width / 100) }}
        />
      </span>
      <span class="number">{time}</span>
      <span class="number">{cost}</span>
    </span>
  );
}
