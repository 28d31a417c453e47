import { fetchBase } from "larch/internal";
import { type BranchRules, type Check, type Pull, type Run, stalled } from "larch/plugin";
import { assess, type CiState, type Expectation, expectCi, NO_CI } from "./ci.ts";
import { awaitQueue, isHeldBack, isQueued, merge } from "./merge.ts";
import { nextLook } from "./pace.ts";
import { requireNotClosed } from "./push.ts";
import { needsRebase } from "./rebase.ts";
import { addedByUser, type Shipment } from "./shipment.ts";

/** On a busy base, a rebase for every new commit would never end. After so many, only those that GitHub demands. */
const VOLUNTARY_REBASES = 3;
/** GitHub takes a while to work out that a branch's rules are met. */
const LOOKS_AT_RULES = 4;

const UNSEEN: Check = {
  name: "a check that the token cannot read",
  state: "pending",
  kind: "check",
  id: 0,
  summary: "",
};

export interface Tally {
  rebases: number;
  repairs: number;
  /** The checks that were started again. */
  rerun: Pick<Check, "name" | "id">[];
  /** The commit on which CI was last found not to start, and whether the user chose to go on without it. */
  silent?: { commit: string; waived: boolean };
}

/** The next thing that needs a journaled step, or the end. */
export type Sight =
  | { next: "merged" | "moved" }
  | { next: "opened"; ci: "passed" | "none" | "red_on_base"; names: string[] }
  | { next: "adopt"; commit: string }
  | { next: "rebase"; onto: string }
  | { next: "red"; failed: Check[] }
  | { next: "absent"; names: string[] };

/** Waits for CI and, where asked, merges. It is all one step, so that a resumed run never trusts an old green. */
export async function watch(run: Run, shipment: Shipment, number: number, tally: Tally): Promise<Sight> {
  const { target, home, tree, settings, input, branch } = shipment;
  const rules = await target.rules(shipment.base);
  const began = Date.now();
  let expected: Expectation | undefined;
  let [lastSeen, repeats] = ["", 0];
  for (;;) {
    const pull = await target.pulls.get(number);
    if (pull.state === "merged") return { next: "merged" };
    requireNotClosed(pull);
    // GitHub's record of the head lags behind a push, so the branch itself has the last word.
    const isCurrent = pull.head.commit === tree.head;
    if (!isCurrent && (await home.remote.tip(`refs/heads/${branch}`)) !== tree.head) return { next: "moved" };
    if (!expected && input.merge && (await isQueued(shipment, number, rules))) return awaitQueue(run, shipment, number);
    const added = expected ? undefined : await addedByUser(shipment);
    if (added) return { next: "adopt", commit: added };
    // GitHub starts no workflow for a pull request with conflicts.
    if (!expected || (isCurrent && pull.mergeState === "dirty")) {
      const onto = await fetchBase(shipment);
      if (await needsRebase(shipment, pull, onto, tally.rebases < VOLUNTARY_REBASES)) return { next: "rebase", onto };
      const isWaived = tally.silent?.commit === tree.head && tally.silent.waived;
      expected ??= isWaived ? NO_CI : await expectCi(shipment, rules, onto);
    }

    const seconds = (Date.now() - began) / 1000;
    const checks = await readChecks(shipment, pull, seconds < settings.no_ci_seconds ? tally.rerun : []);
    const ci = assess(checks, expected, seconds, settings);
    if (ci.status === "absent") return { next: "absent", names: ci.names };
    if (ci.status === "held" || ci.status === "overdue") throw unfinished(ci.status, ci.names);

    // One check can end before the next has registered, so a result counts once a second look finds the same.
    const seen = [ci.status, ...checks.map(({ id, state }) => `${id} ${state}`).sort()].join();
    [lastSeen, repeats] = [seen, seen === lastSeen ? repeats + 1 : 0];
    const mayLag = input.merge && ci.status !== "red" && (!isCurrent || isHeldBack(shipment, pull, rules));
    if (ci.status === "waiting") {
      const names = ci.names.slice(0, 5).join(", ");
      await run.wait(nextLook(began, settings), `for CI on #${number}: ${names}`);
    } else if (repeats < (mayLag ? LOOKS_AT_RULES : 1)) {
      await run.wait(settings.settle_seconds * 1000, `for late checks on #${number}`);
    } else {
      return conclude(run, shipment, { pull, rules, ci, tally });
    }
  }
}

async function readChecks({ target, tree }: Shipment, pull: Pull, restarted: Tally["rerun"]): Promise<Check[]> {
  const checks = await target.checks.on(tree.head);
  // GitHub calls a pull request unstable while any check has not passed, also one that larch cannot see.
  const hidesOne = target.checks.isPartial(tree.head) && pull.mergeState === "unstable";
  if (hidesOne && checks.every(({ state }) => state === "passed")) return [...checks, UNSEEN];
  // A check that was started again shows its old result for a moment.
  const isStale = ({ id, state }: Check): boolean => state === "failed" && restarted.some((old) => old.id === id);
  return checks.map((check) => (isStale(check) ? { ...check, state: "pending" } : check));
}

async function conclude(
  run: Run,
  shipment: Shipment,
  { pull, rules, ci, tally }: { pull: Pull; rules: BranchRules; ci: CiState; tally: Tally },
): Promise<Sight> {
  const { input, target, tree } = shipment;
  const baseTip = await fetchBase(shipment);
  // A merge queue tests the change on the newest base by itself.
  const isWanted = tally.rebases < VOLUNTARY_REBASES && (ci.status === "red" || (input.merge && !rules.mergeQueue));
  if (await needsRebase(shipment, pull, baseTip, isWanted)) return { next: "rebase", onto: baseTip };
  if (ci.status !== "red") {
    if (target.checks.isPartial(tree.head)) run.warn("GitHub does not show this token the checks of other apps.");
    if (ci.status === "none") run.warn("No CI has reported on this change.");
    if (input.merge) return merge(run, shipment, { pull, rules, baseTip });
    return { next: "opened", ci: ci.status === "none" ? "none" : "passed", names: [] };
  }
  const failed = await ownFailures(run, shipment, ci.failed, baseTip);
  if (failed.length > 0) return { next: "red", failed };
  const names = ci.failed.map(({ name }) => name);
  if (!input.merge) return { next: "opened", ci: "red_on_base", names };
  const cause = `Not merged: ${names.join(", ")} failed on #${pull.number}, and on ${shipment.base} too.`;
  throw stalled({ class: "checks", code: "CI_RED_ON_BASE", cause, hint: `Mend ${shipment.base} first.` });
}

/** Those that do not fail on the base too. Just after a rebase, the base's own run may have yet to finish. */
async function ownFailures(
  run: Run,
  { target, settings, base }: Shipment,
  failed: Check[],
  baseTip: string,
): Promise<Check[]> {
  const began = Date.now();
  for (const deadline = began + settings.ci_finish_seconds * 1000; ; ) {
    const onBase = new Map((await target.checks.on(baseTip)).map(({ name, state }) => [name, state]));
    if (Date.now() > deadline || failed.every(({ name }) => onBase.get(name) !== "pending")) {
      return failed.filter(({ name }) => onBase.get(name) !== "failed");
    }
    await run.wait(nextLook(began, settings), `for CI on ${base}, to see whether it fails there too`);
  }
}

function unfinished(status: "held" | "overdue", names: string[]): Error {
  const [code, cause, hint] =
    status === "held"
      ? ["CI_NEEDS_APPROVAL", "CI waits for a maintainer's approval", "Have it approved on GitHub."]
      : ["CI_TIMED_OUT", "CI has not finished in time", "Resume to wait again, or raise `[github] ci_finish_seconds`."];
  return stalled({ class: "checks", code, cause: `${cause}: ${names.join(", ")}.`, hint });
}
