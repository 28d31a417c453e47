import * as v from "valibot";

export const MAX_LANES = 5;
export const MAX_CLAIMS = 20;
export const MAX_CITATIONS = 5;

const Citation = v.object({
  /** A path in the repository, or a URL. */
  source: v.string(),
  line: v.nullable(v.number()),
  quote: v.string(),
});

const Claim = v.object({ statement: v.string(), citations: v.array(Citation) });

export const PlannerReply = v.object({ lanes: v.array(v.object({ title: v.string(), question: v.string() })) });

/** Researchers and the synthesizer both reply with this. */
export const Conclusions = v.object({
  answer: v.string(),
  claims: v.array(Claim),
  open_questions: v.array(v.string()),
  security: v.boolean(),
});

export type Citation = v.InferOutput<typeof Citation>;
export type Lane = v.InferOutput<typeof PlannerReply>["lanes"][number];
export type Conclusions = v.InferOutput<typeof Conclusions>;

export function checkPlan({ lanes }: { lanes: Lane[] }): string[] {
  return lanes.length > MAX_LANES ? [`lanes: there are ${lanes.length}; merge them into ${MAX_LANES} at most.`] : [];
}

export function checkConclusions({ answer, claims }: Conclusions): string[] {
  const faults = {
    "answer: it is blank.": !answer.trim(),
    [`claims: keep the ${MAX_CLAIMS} that matter most.`]: claims.length > MAX_CLAIMS,
    [`citations: give a claim ${MAX_CITATIONS} at most.`]: claims.some(
      ({ citations }) => citations.length > MAX_CITATIONS,
    ),
  };
  return Object.entries(faults).flatMap(([fault, found]) => (found ? [fault] : []));
}
