// A run takes an issue in three writes: a claim comment, the title's prefix, then the claim edited into its status
// comment. Of two claims the older wins, which both runs can tell from GitHub's own order of comments.

import { AWAITS_REVIEW, splitTitle } from "larch/internal";
import { type Comment, type Forge, LarchError, messageOf, type Prefix, type Run, redact, refusal } from "larch/plugin";

const HOLDER = /^(claim|status) v1 run=(\S+)$/;
/** A claim that has not become a status comment by then belongs to a run that died. */
const CLAIM_MS = 10 * 60_000;

export interface Tracker {
  /** Gives the run that got there first, if any. `lapsed` names the comments that count no more. */
  claim(lapsed: number[]): Promise<string | undefined>;
  /** Refuses where another run has taken over. */
  requireHeld(): Promise<void>;
  show(status: string, prefix?: Prefix): Promise<void>;
  /** Says that the run has parked or failed, and never throws. */
  showStop(error: unknown): Promise<void>;
  release(prefix: Prefix): Promise<void>;
}

/** For a run that is to write nothing on the issue. */
export const SILENT: Tracker = {
  claim: async () => undefined,
  requireHeld: async () => {},
  show: async () => {},
  showStop: async () => {},
  release: async () => {},
};

/** On an issue whose title says that it is free: the comments of runs that have let go of it. */
export function lapsedClaims(comments: Comment[], now = Date.now()): number[] {
  const hasLapsed = ({ marker = "", updatedAt }: Comment): boolean => {
    const kind = HOLDER.exec(marker)?.[1];
    return kind === "status" || (kind === "claim" && now - Date.parse(updatedAt) > CLAIM_MS);
  };
  return comments.filter(hasLapsed).map(({ id }) => id);
}

export function takenBy(rival: string, number: number): LarchError {
  return refusal("ISSUE_TAKEN", `The run ${rival} has taken #${number}.`, "Leave it to that run.");
}

export function createTracker(run: Run, { comments, issues }: Forge, number: number, tends = false): Tracker {
  const [claimMarker, statusMarker] = [`claim v1 run=${run.id}`, `status v1 run=${run.id}`];
  const render = (status: string) => redact(`**larch** run \`${run.id}\`: ${status}`);
  const holderOf = ({ marker = "" }: Comment): string | undefined => HOLDER.exec(marker)?.[2];
  const holders = async (): Promise<Comment[]> => (await comments.list(number)).filter(holderOf);
  let isReleased = false;

  const tracker: Tracker = {
    async claim(lapsed) {
      const own = (await holders()).find((comment) => holderOf(comment) === run.id);
      const mine = own ?? (await comments.once(number, claimMarker, render("starting.")));
      const others = (await holders()).filter((comment) => holderOf(comment) !== run.id);
      const rival = others.find(({ id }) => id < mine.id && !lapsed.includes(id));
      if (rival) {
        await comments.remove(mine.id);
        return holderOf(rival);
      }
      await issues.setPrefix(number, "IMPLEMENTING");
      for (const { id } of others) if (lapsed.includes(id)) await comments.remove(id);
      await comments.edit(mine.id, statusMarker, render("writing the change."));
    },
    async requireHeld() {
      const rival = (await holders()).find(
        (comment) => comment.marker?.startsWith("status") && holderOf(comment) !== run.id,
      );
      if (rival) throw takenBy(holderOf(rival) ?? "", number);
    },
    async show(status, prefix) {
      await tracker.requireHeld();
      if (prefix) await issues.setPrefix(number, prefix);
      await comments.upsert(number, statusMarker, render(status));
    },
    async showStop(error) {
      if (run.signal.aborted || isReleased) return;
      // Only the code is shown: a cause can quote an agent, and so a security finding.
      const { code, outcome } = error instanceof LarchError ? error : { code: "INTERNAL_ERROR", outcome: "failed" };
      try {
        if (code === "ISSUE_TAKEN" || splitTitle((await issues.get(number)).title).prefix === "DONE") return;
        // A watcher says no more of a security finding than that a question waits, and neither may this.
        const isQuestion = outcome === "waiting" || (tends && code === "OPEN_SECURITY_FINDING");
        if (tends && AWAITS_REVIEW.includes(code)) await tracker.show("its pull request waits for a review.");
        else if (isQuestion) await tracker.show("waiting for its user.");
        else await tracker.show(`${outcome === "stalled" ? "stalled" : "stopped"} with \`${code}\`.`, "STALLED");
      } catch (failure) {
        run.warn(`Could not show on #${number} that the run has stopped. ${messageOf(failure)}`);
      }
    },
    async release(prefix) {
      await issues.setPrefix(number, prefix);
      for (const comment of await holders()) if (holderOf(comment) === run.id) await comments.remove(comment.id);
      isReleased = true;
    },
  };
  return tracker;
}
