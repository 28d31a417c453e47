import * as v from "valibot";
import { gained } from "../agent/gained.ts";
import { FOCUSES } from "../panel/rules/types.ts";

const Decision = v.object({
  intent: v.string(),
  files: v.array(v.string()),
  constraints: v.array(v.string()),
  rejected: v.array(v.object({ alternative: v.string(), reason: v.string() })),
  confidence: v.picklist(["low", "medium", "high"]),
  supersedes: v.array(v.string()),
});

/** The reply of a coder, a fixer and a repairer. */
export const WriterReply = v.object({
  status: v.picklist(["complete", "needs_answers", "bailed"]),
  summary: v.string(),
  commit_message: v.string(),
  questions: v.array(v.string()),
  out_of_scope: v.array(v.object({ title: v.string(), body: v.string(), focus: v.picklist(FOCUSES) })),
  decisions: v.array(Decision),
});

export type WriterReply = v.InferOutput<typeof WriterReply>;

const Fix = v.object({
  id: v.string(),
  status: v.picklist(["fixed", "not_fixed"]),
  reason: v.string(),
  files: v.array(v.string()),
});

/** The reply of a writer that was given findings. */
export const FixerReply = v.object({ ...WriterReply.entries, fixes: gained(v.array(Fix), []) });

export type FixerReply = v.InferOutput<typeof FixerReply>;
