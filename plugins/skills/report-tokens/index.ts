import { resolve } from "node:path";
import {
  codeBlock,
  LEDGER_ARGS,
  readLedger,
  renderCached,
  renderCost,
  savePage,
  spendingBy,
  sumUsage,
} from "larch/internal";
import { defineCommand, type ErrorOptions, type FiledIssue, type Host, LarchError, plural } from "larch/plugin";
import { renderCsv, renderPlots, renderTables } from "./render.ts";

const GROUPS = ["skill", "step", "vendor", "week"] as const;

export default defineCommand({
  name: "report-tokens",
  description: "Show the tokens and cost of runs, by skill, step, vendor and week",
  args: {
    ...LEDGER_ARGS,
    by: { type: "enum", options: [...GROUPS], description: "Only this grouping" },
    csv: { type: "boolean", description: "Print CSV in place of the tables" },
    plot: { type: "string", valueHint: "FILE", description: "Also write the plots, as one HTML page" },
    issue: { type: "boolean", description: "Also file the tables as an issue" },
  },

  async run(host, args) {
    const runs = (await readLedger(host, args)).filter(({ calls }) => calls.length > 0);
    const total = sumUsage(runs.flatMap(({ calls }) => calls));
    const sections = (args.by ? [args.by] : GROUPS).map((group) => ({ group, rows: spendingBy(runs, group) }));
    const unpriced = total.unpriced_calls > 0 ? ` No price is known for ${plural(total.unpriced_calls, "call")}.` : "";
    const cached = renderCached(total);
    const caching = cached ? ` From the cache: ${cached}.` : "";
    const message =
      runs.length === 0
        ? "No run has called an agent."
        : `${plural(runs.length, "run")}, ${plural(total.calls, "call")}, ${renderCost(total)}.${unpriced}${caching}`;
    const tables = renderTables(sections);

    const plot = args.plot === undefined ? null : resolve(host.cwd, args.plot);
    if (plot) {
      await savePage(plot, renderPlots(message, sections));
      host.info(`Wrote ${plot}`);
    }
    const issue = args.issue && runs.length > 0 ? await fileIssue(host, `${message}\n\n${codeBlock(tables)}`) : null;
    return {
      outcome: runs.length === 0 ? "none" : "reported",
      message,
      hint: runs.length === 0 && !args.all ? "--all counts the runs in other repositories too." : undefined,
      display: args.csv ? renderCsv(sections) : `${tables}\n\n${message}`.trim(),
      runs: runs.length,
      total,
      ...Object.fromEntries(sections.map(({ group, rows }) => [`by_${group}`, rows])),
      plot,
      issue,
    };
  },
});

async function fileIssue(host: Host, body: string): Promise<{ number: number; url: string }> {
  const title = `larch token report, ${new Date().toISOString().slice(0, 10)}`;
  const { envelope, exit } = await host.invoke(["issue", "--no-dedup", `${title}\n${body}`]);
  const [filed] = (envelope.issues ?? []) as FiledIssue[];
  if (filed) return { number: filed.number, url: filed.url };
  const { error_code, message, hint, outcome } = envelope;
  const options = { exit, outcome: outcome as ErrorOptions["outcome"] };
  throw new LarchError(error_code ?? "ISSUE_FAILED", `The report was not filed. ${message}`, hint ?? "", options);
}
