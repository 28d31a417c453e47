import { normaliseText, withPlanTrailers } from "larch/internal";
import type { Run } from "larch/plugin";
import * as v from "valibot";
import { type Choice, withChoices } from "./debate.ts";
import { type Entries, planFaults, readEntries } from "./faults.ts";
import { bulleted, type Job, promptFor } from "./job.ts";
import draftPrompt from "./prompts/draft.md" with { type: "text" };
import approachPrompt from "./prompts/draft-approach.md" with { type: "text" };
import choicesPrompt from "./prompts/draft-choices.md" with { type: "text" };
import formatPrompt from "./prompts/format.md" with { type: "text" };
import revisePrompt from "./prompts/revise.md" with { type: "text" };
import type { Approach } from "./sketches.ts";

export interface Revision {
  /** larch's own words on the changes. */
  why: string;
  changes: string;
  vendor?: string;
}

/** Writes and rewrites the plan. Each plan that it gives has passed `planFaults`. */
export interface Drafter {
  job: Job;
  entries: Entries;
  draft(): Promise<string>;
  revise(name: string, plan: string, revision: Revision): Promise<string>;
}

const KEEP_CHOICES = ' Keep the section "Debated choices", and correct it only where a change overturns a choice.';

export const DrafterReply = v.object({ plan: v.string() });

export async function createDrafter(run: Run, job: Job, approach?: Approach): Promise<Drafter> {
  const entries = await readEntries(run, job.commit);
  const choices = approach?.choices ?? [];

  async function write(name: string, prompt: string, vendor?: string): Promise<string> {
    const { plan } = await run.agent(name, {
      role: "drafter",
      tree: job.tree,
      vendor,
      prompt,
      reply: DrafterReply,
      check: (reply) => planFaults(reply.plan, entries),
    });
    // The review's trailers are larch's to write.
    const own = withPlanTrailers(normaliseText(plan), { review_status: undefined, rounds_completed: undefined });
    return withChoices(own, choices);
  }

  const revise: Drafter["revise"] = (name, plan, { why, changes, vendor }) => {
    const own = { why: why.trim(), choices: plan.includes("## Debated choices") ? KEEP_CHOICES : "" };
    return write(name, promptFor(job, `${formatPrompt}\n${revisePrompt}`, { plan, changes }, own), vendor);
  };

  function draft(): Promise<string> {
    const { request } = job;
    if (request?.plan)
      return revise("draft", request.plan, { why: "Settle each of these questions:", changes: request.text });
    const task = `${formatPrompt}\n${draftPrompt}`;
    if (!approach) return write("draft", promptFor(job, task));
    const decided = bulleted(choices.map(renderChoice));
    const template = [task, approachPrompt, decided && choicesPrompt].filter(Boolean).join("\n");
    return write("draft", promptFor(job, template, { agreed: approach.agreed, decided }));
  }

  return { job, entries, draft, revise };
}

function renderChoice({ question, chosen, rejected, reason }: Choice): string {
  return `${question}\n  Chosen: ${chosen}\n  Rejected: ${rejected} (${reason})`;
}
