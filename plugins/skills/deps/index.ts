import { defineSkill, plural } from "larch/plugin";
import { apply } from "./apply.ts";
import { type Proposal, propose } from "./propose.ts";
import { nameOf, renderGraph, renderProposal } from "./render.ts";
import { survey } from "./survey.ts";
import { type Rejected, vet } from "./vet.ts";

export default defineSkill({
  name: "deps",
  description: "Propose missing and stale dependencies among open issues, and issues to rewrite or close",
  // Its steps lead to what the user approved, or write it.
  keeps: ["*"],
  args: {
    label: { type: "string", multiple: true, valueHint: "NAME", description: "Take only issues with this label" },
    "dry-run": { type: "boolean", description: "Show the proposals, and write nothing" },
  },
  title: () => "Audit the open issues",

  async run(run, args) {
    const issues = await run.step("survey", async () => survey(await run.forge(), args.label));
    const { accepted: proposals, rejected } = vet(issues, issues.length > 0 ? await propose(run, issues) : []);
    const graph = renderGraph(issues, proposals);
    run.report({ graph, proposals, rejected });
    const detail = paragraphs(graph, proposals.map(renderProposal), rejected.map(withWhy("Not proposed")));

    if (proposals.length === 0) {
      const message = `Nothing to change among ${plural(issues.length, "open issue")}.`;
      return { outcome: "unchanged", message, display: paragraphs(detail, message) };
    }
    const changes = plural(proposals.length, "change");
    if (args["dry-run"]) {
      return { outcome: "planned", message: `Would make ${changes}.`, display: detail };
    }
    const choice = await run.gate("approve", {
      question: `Make ${changes}?`,
      choices: ["approve", "cancel"],
      meanings: {
        approve: "Make all of these changes to the issues.",
        cancel: "Change nothing.",
      },
      detail,
    });
    if (choice === "cancel") return { outcome: "cancelled", message: "Nothing was changed." };

    const applied: Proposal[] = [];
    const skipped: Rejected[] = [];
    for (const [at, proposal] of proposals.entries()) {
      const why = await run.step(`write-${at + 1}`, async () => apply(await run.forge(), proposal, issues, run.id));
      if (why) skipped.push({ ...proposal, why });
      else applied.push(proposal);
    }
    const message = `Made ${applied.length} of ${changes}.`;
    const display = paragraphs(applied.map(nameOf), skipped.map(withWhy("Skipped")), message);
    return { outcome: "applied", message, applied, skipped, display };
  },
});

function withWhy(lead: string): (proposal: Rejected) => string {
  return (proposal) => `${lead}: ${nameOf(proposal)} (${proposal.why})`;
}

function paragraphs(...parts: (string | string[])[]): string {
  return parts
    .map((part) => [part].flat().join("\n"))
    .filter(Boolean)
    .join("\n\n");
}
