import { parsePlan, planSections, settleAll, withPlanTrailers } from "larch/internal";
import { excerpt, type Run, type Vote } from "larch/plugin";
import * as v from "valibot";
import { bulleted, type Job, promptFor } from "./job.ts";
import arguePrompt from "./prompts/argue.md" with { type: "text" };
import judgePrompt from "./prompts/judge.md" with { type: "text" };

export interface Dispute {
  question: string;
  first: string;
  second: string;
}

export interface Choice {
  question: string;
  chosen: string;
  rejected: string;
  reason: string;
}

const CHOICES_HEADING = "Debated choices";
const REJECTED_HEADING = "Rejected alternatives";
export const ArgumentReply = v.object({ argument: v.string() });

const JUDGES = [
  { name: "soundness", brief: "Weigh most which side will work: check what each argument says of the code." },
  { name: "fidelity", brief: "Weigh most which side does what the task asks, all of it and no more." },
  { name: "upkeep", brief: "Weigh most what each side costs to build, to test, to live with and to undo." },
];

/** One agent argues each side. Each side is an entry on the ballot, which every judge reads in another order. */
export async function debate(
  run: Run,
  job: Job,
  disputes: Dispute[],
): Promise<{ choices: Choice[]; degraded: string[] }> {
  const sides = disputes.flatMap(({ question, first, second }) => [
    { question, yours: first, other: second },
    { question, yours: second, other: first },
  ]);
  const motions = await settleAll(
    sides.map(async (side, index) => {
      const dispute = Math.floor(index / 2);
      const { argument } = await run.agent(`argue-${dispute + 1}${"ab"[index % 2]}`, {
        role: "debater",
        tree: job.tree,
        prompt: promptFor(job, arguePrompt, side),
        reply: ArgumentReply,
        // The two sides get different vendors, and no vendor always has the first side.
        spread: dispute + (index % 2),
      });
      const text = `Question: ${side.question}\nIn place of: ${side.other}\nArgument:\n${argument}`;
      return { id: `F${index + 1}`, title: side.yours, text };
    }),
  );
  const briefing = promptFor(job, judgePrompt);
  const vote = await run.vote("vote", { role: "judge", tree: job.tree, briefing, lenses: JUDGES, motions });
  const votesOn = (side: number): Vote[] => vote.tallies[side]?.votes ?? [];
  const choices = disputes.map((dispute, index) => decide(dispute, votesOn(2 * index), votesOn(2 * index + 1)));
  return { choices, degraded: vote.degraded };
}

/** Puts the debate's results into a plan that lacks them, so that they do not depend on the drafter's care. */
export function withChoices(plan: string, choices: Choice[]): string {
  const { text, trailers } = parsePlan(plan);
  const sections = planSections(text);
  const titled = (heading: string) => sections.find((one) => one.heading.toLowerCase() === heading.toLowerCase());
  if (choices.length === 0 || titled(CHOICES_HEADING)) return plan;
  const own = titled(REJECTED_HEADING);
  const ownItems = own?.text.replace(/^.*\n*/, "").replace(/^(?:- )?none\.?$/im, "") ?? "";
  const others = sections.filter((section) => section !== own).map((section) => section.text);
  const chosen = bulleted(choices.map(({ question, chosen }) => `${question} **${chosen}**`));
  const rejected = bulleted(choices.map(({ rejected, reason }) => `${rejected.replaceAll("|", "/")} | ${reason}`));
  const added = `## ${CHOICES_HEADING}\n\n${chosen}\n\n## ${REJECTED_HEADING}\n\n${rejected}\n${ownItems}`;
  return withPlanTrailers(`${others.join("").trim()}\n\n${added}`, trailers);
}

/** A tie goes to the first side, which is the one that more sketches took. */
function decide({ question, first, second }: Dispute, onFirst: Vote[], onSecond: Vote[]): Choice {
  const yes = (votes: Vote[]): Vote[] => votes.filter(({ vote }) => vote === "yes");
  const margin = yes(onFirst).length - yes(onSecond).length;
  const [chosen, rejected, won, lost] =
    margin < 0 ? [second, first, onSecond, onFirst] : [first, second, onFirst, onSecond];
  const against = lost.find(({ vote }) => vote === "no") ?? yes(won)[0];
  const reason = margin === 0 ? "The judges were split, and the sketches leaned the other way." : against?.reason;
  const line = (text = ""): string => excerpt(text, 500);
  return { question: line(question), chosen: line(chosen), rejected: line(rejected), reason: line(reason) };
}
