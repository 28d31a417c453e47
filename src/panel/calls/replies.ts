import * as v from "valibot";
import { FOCUSES, SEVERITIES } from "../rules/types.ts";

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
      scope: v.picklist(["in", "out"]),
    }),
  ),
});

export const VoterReply = v.object({
  votes: v.array(
    v.object({ id: v.string(), vote: v.picklist(["yes", "no"]), severity: v.picklist(SEVERITIES), reason: v.string() }),
  ),
});

export const ScoutReply = v.object({ reviewers: v.array(v.object({ name: v.string(), brief: v.string() })) });
