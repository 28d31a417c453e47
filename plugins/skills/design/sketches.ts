import { attend, describeLosses, requireQuorum } from "larch/internal";
import type { Run } from "larch/plugin";
import * as v from "valibot";
import { type Choice, debate } from "./debate.ts";
import { type Job, promptFor } from "./job.ts";
import moderatePrompt from "./prompts/moderate.md" with { type: "text" };
import sketchPrompt from "./prompts/sketch.md" with { type: "text" };

export interface Approach {
  /** What the sketches agree on. */
  agreed: string;
  choices: Choice[];
  degraded: string[];
}

const MAX_DISPUTES = 5;

const ANGLES = {
  smallest: "Look for the smallest change that does the whole task, and for code here that does part of it already.",
  structure: "Look for the design that fits this codebase best, and will be easiest to change a year from now.",
  failure: "Start from what can go wrong: bad input, concurrency, partial failure, old data, existing callers.",
  contrary: "Question the obvious approach. Look for one that removes the problem, and say so if there is none.",
};

export const SketchReply = v.object({ sketch: v.string() });
export const ModeratorReply = v.object({
  agreed: v.string(),
  disputes: v.array(v.object({ question: v.string(), first: v.string(), second: v.string() })),
});

/** Four independent sketches, and a debate on each point where they disagree. */
export async function chooseApproach(run: Run, job: Job): Promise<Approach> {
  // The step fixes who was lost, so that a resume goes on from the same sketches.
  const { sketches, lost } = await run.step("sketches", () => sketch(run.scope("sketch"), job));
  if (sketches.length === 1) return { agreed: sketches.join(""), choices: [], degraded: lost };
  const shown = sketches.map((text, index) => `# Sketch ${index + 1}\n\n${text}`).join("\n\n");
  const { agreed, disputes } = await run.agent("compare", {
    role: "moderator",
    tree: job.tree,
    prompt: promptFor(job, moderatePrompt, { sketches: shown }, { most: MAX_DISPUTES }),
    reply: ModeratorReply,
  });
  const { choices, degraded } = await debate(run.scope("debate"), job, disputes.slice(0, MAX_DISPUTES));
  return { agreed, choices, degraded: [...lost, ...degraded] };
}

async function sketch(run: Run, job: Job): Promise<{ sketches: string[]; lost: string[] }> {
  const attendance = await attend(
    Object.entries(ANGLES).map(([name, angle], spread) => ({
      who: `The "${name}" sketch`,
      call: () => {
        const prompt = promptFor(job, sketchPrompt, {}, { angle });
        return run.agent(name, { role: "sketcher", tree: job.tree, prompt, reply: SketchReply, spread });
      },
    })),
  );
  requireQuorum(attendance);
  return { sketches: attendance.present.map((reply) => reply.sketch), lost: describeLosses(attendance) };
}
