import { type Run, refusal } from "larch/plugin";
import { timedOut } from "./ci-stalls.ts";
import { clear } from "./clearance.ts";
import { push } from "./push.ts";
import { rebaseOnto } from "./rebase.ts";
import { mend } from "./repair.ts";
import type { Shipment } from "./shipment.ts";
import { doChore } from "./tend.ts";
import { type Sight, type Tally, watch } from "./watch.ts";

const MAX_ROUNDS = 30;

export type Settled = Extract<Sight, { next: "opened" }> | { next: "merged"; unfinished?: string[] };

/** Looks, acts on what it sees and pushes, until the pull request is green or merged. */
export async function shepherd(run: Run, shipment: Shipment, number: number): Promise<Settled> {
  const tally: Tally = { rebases: 0, repairs: 0, rerun: [] };
  for (let count = 1; ; count++) {
    const round = run.scope(`round-${count}`);
    const { seen, ...sight } = await round.step("watch", async () => ({
      ...(await watch(round, shipment, number, tally)),
      seen: shipment.dossier.ci,
    }));
    shipment.dossier.ci = seen;
    if (sight.next === "merged") return { ...sight, next: "merged" };
    if (sight.next === "opened") return sight;
    if (sight.next === "judge" && !(await clear(round.scope("clearance"), shipment, number)))
      return { ...sight, next: "opened", names: [] };
    if (sight.next === "red") await mend(round, shipment, number, sight.failed, tally);
    if (sight.next === "absent") await missCi(round, shipment, sight.names, tally);
    if (sight.next === "overdue") await outlast(round, shipment, sight.names, tally);
    if (sight.next === "chore") {
      if (sight.request) tally.heard = [...(tally.heard ?? []), sight.request.id];
      await doChore(round.scope("chore"), shipment, number, sight, count);
    }
    if (sight.next === "adopt")
      await round.reset("adopt", shipment.tree, { head: sight.commit, checkpoint: sight.commit });
    if (sight.next === "rebase") {
      tally.rebases++;
      await rebaseOnto(round, shipment, sight.onto);
      if (shipment.tree.head === sight.onto) {
        const cause = `${shipment.base} has all of this change already, so #${number} is needed no longer.`;
        throw refusal("NO_LONGER_NEEDED", cause, "Close it.");
      }
    }
    await push(round, shipment);
    if (count % MAX_ROUNDS > 0) continue;
    const cause = `#${number} has not settled in ${MAX_ROUNDS} rounds: its branch or its base keeps moving.`;
    await round.stall("unsettled", {
      class: "conflict",
      code: "NOT_SETTLING",
      cause,
      hint: "Resume when it is quieter.",
    });
  }
}

/** larch can be wrong in expecting CI, so the second time the user may overrule it. */
async function missCi(run: Run, { tree, target }: Shipment, names: string[], tally: Tally): Promise<void> {
  const cause = `CI has not started on ${tree.head.slice(0, 8)}. Expected: ${names.join(", ")}.`;
  if (tally.silent?.commit === tree.head) {
    const choice = await run.gate("no-ci", {
      question: `${cause} Wait again, or skip CI?`,
      choices: ["wait", "skip"],
      meanings: { wait: "Give CI more time to start.", skip: "Go on although CI has not run on this commit." },
    });
    tally.silent.waived = choice === "skip";
    return;
  }
  const hint = `A push made with the token of ${target.title} Actions starts no workflow. Close and reopen the pull request to start one, and use another token.`;
  await run.stall("no-ci", { class: "checks", code: "CI_NOT_STARTED", cause, hint });
  tally.silent = { commit: tree.head, waived: false };
}

/** No rule requires these checks, so where a resume finds them unfinished still, the user may go on without them. */
async function outlast(run: Run, { tree }: Shipment, names: string[], tally: Tally): Promise<void> {
  const isAgain = tally.overdue?.commit === tree.head;
  tally.overdue = { commit: tree.head, names, isAnswered: isAgain };
  if (!isAgain) return run.stall("overdue", timedOut(names, { maySkip: true }));
  const choice = await run.gate("unfinished-ci", {
    question: `${names.join(", ")} has still not finished on ${tree.head.slice(0, 8)}. Wait again, or skip it?`,
    choices: ["wait", "skip"],
    meanings: {
      wait: "Wait for it as long again.",
      skip: "Go on without it. If it fails meanwhile, that still counts.",
    },
  });
  if (choice === "skip") tally.skipped = [...(tally.skipped ?? []), ...names];
}
