import { renderTable } from "larch/plugin";
import type { Row } from "./score.ts";
import type { Estimate } from "./statistics.ts";

const LEGEND = `In brackets: 95% intervals. Where two overlap widely, the cases do not tell the two apart.
A finding is true only where it is a known fault, so precision is a lower bound.`;

export function renderRows(rows: Row[]): string {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const lines = rows.map((row) => [
    labelOf(row),
    `${row.true_findings}/${row.findings} ${renderEstimate(row.precision, percent, "")}`,
    `${row.faults_found}/${row.faults} ${renderEstimate(row.recall, percent, "")}`,
    renderEstimate(row.usd, (usd) => `$${usd.toFixed(3)}`, "unknown"),
    renderEstimate(row.seconds, (seconds) => `${seconds.toFixed(1)}s`, "unknown"),
    `${row.repeats}/${row.findings} ${renderEstimate(row.repeat_share, percent, "")}`,
  ]);
  return `${renderTable([["", "precision", "recall", "cost a case", "time a case", "repeats"], ...lines])}\n\n${LEGEND}`;
}

function labelOf({ kind, name }: Row): string {
  return {
    reviewer: `${name} alone`,
    no_vote: "all, without a vote",
    panel: `--panel ${name}`,
    plain: "one plain review",
  }[kind];
}

function renderEstimate({ value, low, high }: Estimate, show: (value: number) => string, absent: string): string {
  if (value === null) return absent;
  return low === null || high === null ? show(value) : `${show(value)} [${show(low)}, ${show(high)}]`;
}
