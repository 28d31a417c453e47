import * as v from "valibot";
import { Count, Positive, Texts } from "../values.ts";

const MergeMethod = v.picklist(["squash", "merge", "rebase"], 'must be "squash", "merge" or "rebase"');

/** These hold on every forge. */
export const GitHubSection = v.strictObject({
  trusted_bots: Texts,
  merge_method: v.optional(MergeMethod),
  ci_repairs: v.optional(Count, 3),
  poll_seconds: v.optional(Positive, 30),
  settle_seconds: v.optional(Positive, 5),
  no_ci_seconds: v.optional(Positive, 30),
  ci_start_seconds: v.optional(Positive, 300),
  ci_finish_seconds: v.optional(Positive, 7200),
  other_checks_seconds: v.optional(Positive, 120),
  retry_seconds: v.optional(Positive, 1),
  rate_limit_seconds: v.optional(Positive, 3700),
});
