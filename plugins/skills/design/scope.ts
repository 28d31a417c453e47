import type { Run } from "larch/plugin";
import * as v from "valibot";
import type { Input } from "./input.ts";
import { Cancelled, type Job, promptFor } from "./job.ts";
import scopePrompt from "./prompts/scope.md" with { type: "text" };
import againPrompt from "./prompts/scope-again.md" with { type: "text" };
import askPrompt from "./prompts/scope-ask.md" with { type: "text" };
import brainstormPrompt from "./prompts/scope-brainstorm.md" with { type: "text" };
import questionedPrompt from "./prompts/scope-questioned.md" with { type: "text" };

export const ScopeReply = v.object({
  outline: v.string(),
  complexity: v.picklist(["simple", "hard"]),
  reason: v.string(),
  questions: v.array(v.string()),
});

const USUAL = { interviews: 1, questions: 4, prompt: askPrompt };
const BRAINSTORM = { interviews: 3, questions: 8, prompt: brainstormPrompt };
const NO_MORE_QUESTIONS = "Leave it empty: the time for questions is over. State what you assume in the outline.";

/** Has the code explored and the user asked, until there is an outline that the user approves. */
export async function settleScope(run: Run, start: Job, input: Input): Promise<Job> {
  const style = input.brainstorm ? BRAINSTORM : USUAL;
  let job = start;
  let interviews = style.interviews;
  for (let turn = 1; ; turn++) {
    const earlier = job.request?.plan ?? "";
    const template = [scopePrompt, job.outline && againPrompt, earlier && questionedPrompt].filter(Boolean).join("\n");
    const reply = await run.agent(`explore-${turn}`, {
      role: "explorer",
      tree: job.tree,
      prompt: promptFor(
        job,
        template,
        { earlier },
        { asking: interviews > 0 ? style.prompt.trim() : NO_MORE_QUESTIONS },
      ),
      reply: ScopeReply,
      check: ({ outline }) => (outline.trim() ? [] : ["The outline is empty."]),
    });
    job = { ...job, outline: reply.outline.trim(), hard: reply.complexity === "hard" };

    const questions = reply.questions.filter((question) => question.trim()).slice(0, style.questions);
    if (interviews-- > 0 && questions.length > 0) {
      const { exchange, isAnswered } = await ask(run.scope(`scope-${turn}`), questions);
      job = { ...job, conversation: [...job.conversation, exchange] };
      if (isAnswered) continue;
      interviews = 0;
    }
    if (input["skip-approve"]) return job;

    const { choice, note } = await run.scope(`scope-${turn}`).consult("outline", {
      question: "Design the plan from this outline?",
      detail: `${job.outline}\n\nThis is a ${reply.complexity} job: ${reply.reason}`,
      choices: ["approve", "refine", "cancel"],
      meanings: {
        approve: "Draft and review a plan from this outline.",
        refine: "Say what to change, and see a new outline.",
        cancel: "End the run, and publish no plan.",
      },
      withNote: ["refine"],
    });
    if (choice === "cancel") throw new Cancelled("at the outline");
    if (choice === "approve") return job;
    job = { ...job, conversation: [...job.conversation, `On the outline, the user said:\n${note}`] };
  }
}

/** Each question ends with a suggested answer, on which the outline is written already. */
async function ask(run: Run, questions: string[]): Promise<{ exchange: string; isAnswered: boolean }> {
  const list = questions.map((question, index) => `${index + 1}. ${question}`).join("\n");
  const { choice, note } = await run.consult("questions", {
    question: "Answer these questions, or go on with the suggested answers?",
    detail: list,
    choices: ["answer", "assume", "cancel"],
    meanings: {
      answer: "Answer in your own words.",
      assume: "Take the suggested answers.",
      cancel: "End the run, and publish no plan.",
    },
    withNote: ["answer"],
  });
  if (choice === "cancel") throw new Cancelled("at the questions");
  const isAnswered = choice === "answer";
  const reply = isAnswered ? `The user answered:\n${note}` : "The user took the suggested answer to each.";
  return { exchange: `Asked:\n${list}\n${reply}`, isAnswered };
}
