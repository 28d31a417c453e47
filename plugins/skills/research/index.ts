import { join } from "node:path";
import { runDir, tooLarge, writeAtomically } from "larch/internal";
import { defineSkill, excerpt, usageError } from "larch/plugin";
import { type Filing, fileReport } from "./filing.ts";
import { beginStudy, explore, plan, synthesize } from "./lanes.ts";
import { renderReport } from "./report.ts";
import { judge } from "./verdicts.ts";

const MAX_QUESTION_BYTES = 20_000;

export default defineSkill({
  name: "research",
  description: "Have several read-only agents research a question, check their claims, and write a report",
  keeps: ["revision", "github", "issue"],
  args: {
    question: { type: "positional", multiple: true, description: "The question" },
    issue: {
      type: "boolean",
      default: true,
      description: "File the report as an issue",
      negativeDescription: "Do not file the report as an issue",
    },
    web: { type: "boolean", description: "Let agents search the web, and fetch the URLs that they cite" },
  },

  async prepare(host, args) {
    const question = args.question.join(" ").trim();
    if (!question) throw usageError("There is no question.", 'Try: larch research "How are retries bounded?"');
    if (Buffer.byteLength(question) > MAX_QUESTION_BYTES) throw tooLarge("The question", MAX_QUESTION_BYTES);
    await host.repository();
    return { question, issue: args.issue, web: args.web || (await host.config()).research.web };
  },
  title: ({ question }) => excerpt(question, 80),

  async run(run, { question, issue, web }) {
    const tree = await run.snapshot("research");
    const study = await beginStudy(run, { question, tree, web });
    const { lanes, lost } = await explore(run, study, await plan(run, study));
    const synthesis = await judge(run, study, await synthesize(run, study, lanes));
    await run.discard(tree);

    const degraded = [...lost, ...synthesis.degraded];
    const report = renderReport({ question, revision: study.revision, lanes, synthesis, degraded });
    const path = join(runDir(run.dirs, run.id), "report.md");
    await writeAtomically(path, report);
    run.report({
      answer: synthesis.answer,
      claims: synthesis.claims,
      degraded,
      report,
      report_file: path,
      issue: null,
    });
    run.info(`The report is in ${path}.`);

    let filing: Filing = { issue: null, note: "" };
    const isSensitive = synthesis.security || lanes.some(({ account }) => account.security);
    if (issue && isSensitive) filing.note = "It was not filed, as it describes a security weakness.";
    else if (issue) filing = await fileReport(run, question, report);
    if (filing.note) run.info(filing.note);

    const message = `The report is in ${path}. ${filing.note}`.trim();
    return { outcome: "reported", message, issue: filing.issue, display: report.trimEnd() };
  },
});
