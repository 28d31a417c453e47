import * as v from "valibot";
import { gained } from "../../agent/gained.ts";
import { FOCUSES, SEVERITIES } from "../rules/types.ts";

const Scope = v.picklist(["in", "out"]);

export const ReviewerReply = v.object({
  findings: v.array(
    v.object({
      title: v.string(),
      body: v.string(),
      file: v.string(),
      line: v.pipe(v.number(), v.integer()),
      quote: v.string(),
      severity: v.picklist(SEVERITIES),
      focus: v.picklist(FOCUSES),
      scope: Scope,
    }),
  ),
});

const VOTE = { id: v.string(), vote: v.picklist(["yes", "no"]), severity: v.picklist(SEVERITIES), reason: v.string() };

export const VoterReply = v.object({ votes: v.array(v.object(VOTE)) });

export const FindingsVoterReply = v.object({
  votes: v.array(
    v.object({ ...VOTE, scope: gained(v.nullable(Scope), null), same_as: gained(v.nullable(v.string()), null) }),
  ),
});

export type Cast = v.InferOutput<typeof VoterReply>["votes"][number] &
  Partial<v.InferOutput<typeof FindingsVoterReply>["votes"][number]>;

export const ScoutReply = v.object({ reviewers: v.array(v.object({ name: v.string(), brief: v.string() })) });
