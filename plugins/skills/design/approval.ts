import { type JudgedFinding, plural, type Run } from "larch/plugin";
import * as v from "valibot";
import { type Job, promptFor } from "./job.ts";
import discussPrompt from "./prompts/discuss.md" with { type: "text" };

export const AdvisorReply = v.object({ answer: v.string() });

/** Lets the user choose which of a round's findings are applied. The drafter gets the discussion too. */
export async function pickFindings(
  run: Run,
  job: Job,
  plan: string,
  accepted: JudgedFinding[],
): Promise<{ picked: JudgedFinding[]; discussion: string }> {
  const findings = renderFindings(accepted);
  let discussion = "";
  for (let turn = 1; ; turn++) {
    const { choice, note } = await run.scope(`turn-${turn}`).consult("findings", {
      question: `The panel accepted ${plural(accepted.length, "finding")}. Apply all, go through each, or discuss?`,
      detail: `${findings}\n\n${discussion}`.trim(),
      choices: ["apply", "each", "discuss"],
      meanings: {
        apply: "Revise the plan for all of these findings.",
        each: "Decide on them one by one.",
        discuss: "Ask or object in your own words, and then choose again.",
      },
      withNote: ["discuss"],
    });
    if (choice !== "discuss") return { picked: choice === "apply" ? accepted : await each(run, accepted), discussion };
    discussion += `User: ${note}\n\n`;
    const prompt = promptFor(job, discussPrompt, { plan, findings, discussion });
    const call = { role: "advisor", tree: job.tree, prompt, reply: AdvisorReply };
    discussion += `Advisor: ${(await run.agent(`discuss-${turn}`, call)).answer}\n\n`;
  }
}

export function renderFindings(findings: JudgedFinding[]): string {
  const render = ({ id, title, severity, quote, body }: JudgedFinding): string =>
    `${id} ${title} (${severity})\n${quote.replace(/^/gm, "> ")}\n${body}`;
  return findings.map(render).join("\n\n");
}

async function each(run: Run, accepted: JudgedFinding[]): Promise<JudgedFinding[]> {
  const picked: JudgedFinding[] = [];
  for (const finding of accepted) {
    const choice = await run.scope(finding.id).gate("finding", {
      question: `Apply ${finding.id}?`,
      detail: renderFindings([finding]),
      choices: ["apply", "skip"],
      meanings: {
        apply: "Revise the plan for this finding.",
        skip: "Leave the plan as it is on this point.",
      },
    });
    if (choice === "apply") picked.push(finding);
  }
  return picked;
}
