import { html, renderCost, renderPage, type Spending, type SpendingGroup, spendingChart } from "larch/internal";
import { renderTable } from "larch/plugin";

interface Section {
  group: SpendingGroup;
  rows: Spending[];
}

const BAR_WIDTH = 20;
const COLUMNS = [
  "runs",
  "calls",
  "input_tokens",
  "cached_input_tokens",
  "output_tokens",
  "usd",
  "known_usd",
  "unpriced_calls",
] as const;

/** One table, so that the columns of all groupings line up. */
export function renderTables(sections: Section[]): string {
  const hasSavings = sections.some(({ rows }) => rows.some(({ saved_usd }) => saved_usd));
  const lines = sections.flatMap(({ group, rows }) => {
    if (rows.length === 0) return [];
    const dearest = rows.reduce((most, row) => Math.max(most, row.known_usd), 0) || 1;
    return [
      [group.toUpperCase(), "RUNS", "CALLS", "INPUT", "CACHED", "OUTPUT", "COST", ...(hasSavings ? ["SAVED"] : [])],
      ...rows.map((row) => [
        row.name,
        ...[row.runs, row.calls, row.input_tokens, row.cached_input_tokens, row.output_tokens].map((count) =>
          count.toLocaleString("en-US"),
        ),
        renderCost(row),
        ...(hasSavings ? [renderSaving(row)] : []),
        "█".repeat(Math.round((BAR_WIDTH * row.known_usd) / dearest)),
      ]),
      [],
    ];
  });
  return renderTable(lines).trimEnd();
}

export function renderCsv(sections: Section[]): string {
  const lines = sections.flatMap(({ group, rows }) =>
    rows.map((row) => [group, textCell(row.name), ...COLUMNS.map((column) => row[column] ?? "")]),
  );
  return [["by", "name", ...COLUMNS], ...lines].map((cells) => cells.join(",")).join("\n");
}

export function renderPlots(summary: string, sections: Section[]): string {
  const charts = sections.map(({ group, rows }) => html`<h2>By ${group}</h2>${spendingChart(group, rows)}`);
  return renderPage("larch: tokens and cost", html`<h1>Tokens and cost</h1><p>${summary}</p>${charts}`);
}

function renderSaving({ saved_usd = 0 }: Spending): string {
  const usd = Math.abs(saved_usd);
  return `${saved_usd < 0 ? "-" : ""}${renderCost({ usd, known_usd: usd })}`;
}

/** A spreadsheet runs a cell that starts like a formula, also after a semicolon where that is its separator. */
function textCell(text: string): string {
  const inert = text.replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
