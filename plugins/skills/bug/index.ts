import { RUN_ARGUMENT } from "larch/internal";
import {
  defineSkill,
  type Forge,
  type Host,
  type Result,
  type RunRecord,
  redact,
  refusal,
  usageError,
} from "larch/plugin";
import { buildReport, occurrenceLine, type Report, renderReport, signatureLine } from "./report.ts";

export default defineSkill({
  name: "bug",
  description: "Report a stalled or failed run to a repository, with none of your code or text",
  keeps: ["*"],
  args: {
    run: { ...RUN_ARGUMENT, description: `${RUN_ARGUMENT.description} that stalled or failed` },
    repo: { type: "string", valueHint: "OWNER/NAME", description: "The repository to report to" },
    "dry-run": { type: "boolean", description: "Show the report, and send nothing" },
  },

  async prepare(host, args) {
    const report = await buildReport(host, await findFaultyRun(host, args.run));
    if (args["dry-run"]) return { report, repo: null };
    if (!args.repo) {
      const hint = "Name it with --repo OWNER/NAME, or only read the report with --dry-run.";
      throw usageError("No repository is named to report to.", hint);
    }
    return { report, repo: args.repo };
  },
  title: ({ report }) => renderReport(report).title,

  async run(run, { report, repo }) {
    const { title, body } = renderReport(report);
    const detail = `${title}\n\n${body}`;
    run.report({ report: { title, body }, signature: report.signature });
    if (repo === null) return { outcome: "planned", message: "Nothing was sent.", display: detail };

    const url = await run.step("repository", async () => (await (await run.forge(repo)).info()).url);
    const choice = await run.gate("send", {
      question: `Send this to ${url}?`,
      choices: ["send", "cancel"],
      meanings: {
        send: "Post this text there, for all who can read that repository.",
        cancel: "Send nothing.",
      },
      detail,
    });
    if (choice === "cancel") return { outcome: "cancelled", message: "Nothing was sent." };
    return run.step("file", async () => send(await run.forge(repo), report));
  },
});

async function findFaultyRun(host: Host, prefix: string | undefined): Promise<RunRecord> {
  const isFaulty = ({ state }: RunRecord): boolean => state === "stalled" || state === "failed";
  if (prefix !== undefined) {
    const named = await host.findRun(prefix);
    if (isFaulty(named)) return named;
    throw refusal("NOTHING_TO_REPORT", `Run ${named.id} is ${named.state}.`, "Name one that stalled or failed.");
  }
  const runs = await (await host.store()).list({ repository: (await host.findRepository())?.commonDir });
  const newest = runs.find((record) => isFaulty(record) && record.command !== "bug");
  if (newest) return newest;
  throw refusal("NOTHING_TO_REPORT", "No run here has stalled or failed.", "`larch runs` lists them.");
}

async function send(forge: Forge, report: Report): Promise<Result> {
  const { title, body } = renderReport(report);
  const known = (await forge.issues.list()).find((issue) => issue.body.includes(signatureLine(report.signature)));
  const { number, url, ...issue } =
    known ?? (await forge.issues.create({ key: report.occurrence, title: redact(title), body: redact(body) }));
  if (!known && issue.state === "open")
    return { outcome: "reported", message: `Reported as ${url}`, issue: { number, url } };
  if (!issue.body.includes(occurrenceLine(report.occurrence))) {
    await forge.comments.once(number, `occurrence v1 ${report.occurrence}`, redact(body));
  }
  return { outcome: "repeated", message: `A known fault: this run is counted in ${url}`, issue: { number, url } };
}
