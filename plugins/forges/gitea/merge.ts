import { setTimeout as sleep } from "node:timers/promises";
import { statusOf } from "larch/internal";
import { isForgeFault, type MergeAnswer, messageOf, type Pull, type RawMerge } from "larch/plugin";
import type { Place } from "./replies.ts";
import { styleOf } from "./repository.ts";

/** After a push to either branch Gitea looks for conflicts anew, and says this until it has done so. */
const STILL_LOOKING = /try again later/i;
const LOOKING_MS = 30_000;
const BETWEEN_LOOKS_MS = 500;
const RETRIES = 3;
/** Gitea gives each refusal the same status, so only its words tell a rule from another cause. */
const BEHIND = /behind the base branch/i;
const BLOCKED = /approvals|requested changes|review requests|protected files|required status checks/i;

/** Gitea keeps to the branch's rules, for an administrator too, unless it is told to force the merge. */
export async function merge(place: Place, { number }: Pull, request: RawMerge): Promise<MergeAnswer> {
  const fields = {
    number,
    Do: styleOf(request.method, await place.repository()) ?? request.method,
    MergeTitleField: request.title,
    MergeMessageField: request.message,
    head_commit_id: request.commit,
    force_merge: request.bypass,
    delete_branch_after_merge: false,
  };
  const { pause, signal } = place.context;
  for (let [retries, began] = [0, Date.now()]; ; ) {
    try {
      await place.repo.send("POST /pulls/{number}/merge", fields);
      return { status: "merged" };
    } catch (error) {
      const reason = messageOf(error);
      if (STILL_LOOKING.test(reason) && Date.now() < began + LOOKING_MS) {
        await sleep(BETWEEN_LOOKS_MS, undefined, { signal });
        continue;
      }
      // The head guards a repeat. If the lost request did merge, the repeat is refused, and the caller looks again.
      if (isForgeFault(error, "unavailable") && ++retries <= RETRIES) {
        await pause(retries ** 2);
        continue;
      }
      if (statusOf(error) === 409 && /out of date/.test(reason)) return { status: "moved" };
      if (!isForgeFault(error, "rejected", "not_found")) throw error;
      const readiness = BEHIND.test(reason) ? "behind" : BLOCKED.test(reason) ? "blocked" : undefined;
      return { status: "refused", reason, readiness };
    }
  }
}
