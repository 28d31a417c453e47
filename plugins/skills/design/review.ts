import type { JudgedFinding, PanelResult, Reviewer, Run } from "larch/plugin";
import * as v from "valibot";
import { pickFindings, renderFindings } from "./approval.ts";
import type { Drafter } from "./draft.ts";
import { planGaps } from "./faults.ts";
import type { Input } from "./input.ts";
import { Cancelled, contextOf, type Job, promptFor } from "./job.ts";
import applyPrompt from "./prompts/apply.md" with { type: "text" };
import assessPrompt from "./prompts/assess.md" with { type: "text" };
import reviewPrompt from "./prompts/review.md" with { type: "text" };
import reviewAgainPrompt from "./prompts/review-again.md" with { type: "text" };
import feasibility from "./prompts/reviewer-feasibility.md" with { type: "text" };
import requirements from "./prompts/reviewer-requirements.md" with { type: "text" };
import risk from "./prompts/reviewer-risk.md" with { type: "text" };
import simplicity from "./prompts/reviewer-simplicity.md" with { type: "text" };
import type { Validator } from "./validate.ts";

export interface Review {
  plan: string;
  /** `cap-hit`: the last round's changes were not reviewed. `degraded`: the panel lost a member, a vote or a grave finding. */
  status: "complete" | "degraded" | "cap-hit" | "reverted";
  rounds: number;
  findings: JudgedFinding[];
  degraded: string[];
}

const REVIEWERS: Reviewer[] = [
  { name: "requirements", brief: requirements },
  { name: "feasibility", brief: feasibility },
  { name: "risk", brief: risk },
  { name: "simplicity", brief: simplicity },
];

const DISCUSSED = "A discussion follows them, and the user's words in it come before the findings.";
/** A longer plan gets two reviewers even from one model. */
const SHORT_LINES = 50;

export const AssessorReply = v.object({ verdict: v.picklist(["better", "same", "worse"]), reason: v.string() });

/** Has the panel review the plan and the drafter apply what it accepts, until it settles or the rounds are used up. */
export async function reviewPlan(
  run: Run,
  input: Input,
  { drafter, validator }: { drafter: Drafter; validator: Validator },
  draft: string,
): Promise<Review> {
  const { job } = drafter;
  const review: Review = { plan: draft, status: "cap-hit", rounds: 0, findings: [], degraded: [] };
  const settled = (): Review => ({ ...review, status: review.degraded.length > 0 ? "degraded" : "complete" });
  let before: string | undefined;
  while (review.rounds < Number(input.rounds)) {
    const name = `round-${++review.rounds}`;
    const round = run.scope(name);
    const { findings, degraded, undecided = [], unplaced = [] } = await convene(round, job, input, review, before);
    review.degraded.push(
      ...degraded,
      ...undecided.map((id) => `The vote left ${id} undecided.`),
      ...unplaced.map(({ severity }) => `A ${severity} finding was lost, as its quote is not in the plan.`),
    );

    const accepted = findings.filter(({ verdict, scope }) => verdict === "accepted" && scope === "in");
    const isGated = input["per-round-approval"] && accepted.length > 0;
    const { picked, discussion } = isGated
      ? await pickFindings(round, job, review.plan, accepted)
      : { picked: accepted, discussion: "" };
    review.findings.push(
      ...findings.map((one) => (accepted.includes(one) && !picked.includes(one) ? overruled(one) : one)),
    );
    if (picked.length === 0) return settled();

    before = review.plan;
    const changes = `${renderFindings(picked)}\n\n${discussion}`.trim();
    const why = discussion ? `${applyPrompt.trim()} ${DISCUSSED}` : applyPrompt;
    review.plan = await validator.mend(await drafter.revise(`${name}/apply`, before, { why, changes }));
    if (job.hard && (await assess(round, job, before, review.plan)) === "revert") {
      return { ...review, plan: before, status: "reverted" };
    }
    if (picked.every(({ severity }) => severity === "nit")) return settled();
  }
  return review;
}

function convene(run: Run, job: Job, input: Input, review: Review, before?: string): Promise<PanelResult> {
  const previous = { heading: "The plan before the last round", guidance: reviewAgainPrompt, text: before ?? "" };
  const gaps = {
    heading: "What a program found",
    guidance: "Each of these is a fault, unless the plan holds it under other words.",
    text: planGaps(review.plan).join("\n"),
  };
  return run.panel("panel", {
    kind: "plan",
    instructions: `${reviewPrompt}\n${job.memory}`,
    documents: [{ name: "plan.md", text: review.plan }],
    context: [...contextOf(job), previous, gaps],
    tree: job.tree,
    playground: true,
    reviewers: job.hard || input.panel !== "standard" ? REVIEWERS : REVIEWERS.slice(0, 2),
    fewest: job.hard || review.plan.split("\n").length > SHORT_LINES ? 2 : 1,
    size: input.panel,
    earlier: review.findings,
  });
}

/** Applying findings can bloat a plan or pull it from its task, and the panel does not look for that. */
async function assess(run: Run, job: Job, before: string, after: string): Promise<"continue" | "revert"> {
  const prompt = promptFor(job, assessPrompt, { before, after });
  const call = { role: "assessor", tree: job.tree, prompt, reply: AssessorReply, spread: 1 };
  const { verdict, reason } = await run.agent("assess", call);
  if (verdict !== "worse") return "continue";
  const choice = await run.gate("worse", {
    question: "This round made the plan worse. Continue with it, revert to the one before, or stop without a plan?",
    detail: reason,
    choices: ["continue", "revert", "stop"],
    meanings: {
      continue: "Keep this round's changes.",
      revert: "Go back to the plan before this round, whose findings stay open.",
      stop: "End the run, and publish no plan.",
    },
  });
  if (choice === "stop") throw new Cancelled("after a round that made the plan worse", before);
  return choice;
}

/** With a vote against it, later rounds treat the finding as settled. */
function overruled(finding: JudgedFinding): JudgedFinding {
  const { severity } = finding;
  const vote = { voter: "user", vendor: "", vote: "no", severity, reason: "The user chose to skip it." } as const;
  return { ...finding, verdict: "rejected", votes: [vote, ...finding.votes] };
}
