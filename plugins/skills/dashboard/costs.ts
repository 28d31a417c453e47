import {
  type LedgerRun,
  measureReviewers,
  readLedger,
  renderCost,
  type Spending,
  spendingBy,
  sumUsage,
} from "larch/internal";
import type { Host } from "larch/plugin";
import { maskAll } from "./mask.ts";
import type { Bar, Costs } from "./types.ts";

const DAY_MS = 86_400_000;
const MAX_DAYS_SHOWN = 92;
const MAX_BARS = 12;
const MEASURES: ((row: Spending) => number)[] = [
  (row) => row.known_usd,
  (row) => row.input_tokens + row.output_tokens,
  (row) => row.calls,
];

/** Of the runs that began in the last `days`, in UTC. */
export async function readCosts(host: Host, days: number): Promise<Costs> {
  const first = Date.now() - (days - 1) * DAY_MS;
  const runs = (await readLedger(host, { all: true, since: dayOf(first) })).filter(({ calls }) => calls.length > 0);
  const usage = sumUsage(runs.flatMap(({ calls }) => calls));
  const vendors = spendingBy(runs, "vendor");
  const reviewers = measureReviewers(runs.filter(({ skill }) => skill !== "eval")).filter(({ findings }) => findings);
  const period = days > MAX_DAYS_SHOWN ? "week" : "day";
  const names = vendors.map(({ name }) => name);
  return maskAll({
    figures: [
      ["Cost", renderCost(usage)],
      ["Runs", runs.length.toLocaleString("en-US")],
      ["Agent calls", usage.calls.toLocaleString("en-US")],
      ["Input from a cache", `${Math.round((100 * usage.cached_input_tokens) / (usage.input_tokens || 1))}%`],
    ],
    vendors: names,
    period,
    periods: periodsOf(runs, names, { first, days, step: period === "week" ? 7 : 1 }),
    by: {
      skill: barsOf(spendingBy(runs, "skill")),
      step: barsOf(spendingBy(runs, "step").slice(0, MAX_BARS)),
      vendor: barsOf(vendors),
    },
    reviewers: reviewers.map(({ reviewer, vendor, accepted, neutral, rejected, usd_per_accepted: usd }) => ({
      ...{ name: reviewer, vendor, accepted, neutral, rejected },
      each: usd === null ? undefined : renderCost({ usd, known_usd: usd }),
    })),
  });
}

/** By cost or, where nothing has one, by the next measure that is known. */
export function barsOf(rows: Spending[]): Bar[] {
  const size = MEASURES.find((measure) => rows.some((row) => measure(row) > 0)) ?? (() => 0);
  const largest = rows.reduce((most, row) => Math.max(most, size(row)), 0) || 1;
  return rows.map((row) => ({
    name: row.name,
    share: size(row) / largest,
    calls: row.calls,
    input: row.input_tokens.toLocaleString("en-US"),
    output: row.output_tokens.toLocaleString("en-US"),
    cost: renderCost(row),
  }));
}

function periodsOf(
  runs: LedgerRun[],
  vendors: string[],
  { first, days, step }: { first: number; days: number; step: number },
): Costs["periods"] {
  const start = Date.parse(dayOf(first));
  const groups = Map.groupBy(runs, ({ startedAt }) => Math.floor((startedAt - start) / (step * DAY_MS)));
  return Array.from({ length: Math.ceil(days / step) }, (_, at) => {
    const calls = (groups.get(at) ?? []).flatMap((run) => run.calls);
    return {
      name: dayOf(start + at * step * DAY_MS),
      usd: vendors.map((name) => sumUsage(calls.filter(({ vendor }) => vendor === name)).known_usd),
      cost: renderCost(sumUsage(calls)),
    };
  });
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
