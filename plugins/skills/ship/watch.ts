import { fetchBase, renderDuration } from "larch/internal";
import { type BranchRules, type Check, type Pull, type Run, stalled } from "larch/plugin";
import { assess, type CiState, type Expectation, NO_CI, namesOf, shortWait } from "./ci.ts";
import { timedOut, waitsForPerson } from "./ci-stalls.ts";
import { isCleared } from "./clearance.ts";
import { showEvidence } from "./description.ts";
import { ciResultOf } from "./evidence.ts";
import { expectCi } from "./expect-ci.ts";
import { awaitQueue, isQueued, mayYetAllow, merge } from "./merge.ts";
import { nextLook } from "./pace.ts";
import { requireNotClosed } from "./push.ts";
import { needsRebase } from "./rebase.ts";
import { addedByUser, type Shipment } from "./shipment.ts";
import { awaitPeople, type Chore, findChore } from "./tend.ts";

/** On a busy base, a rebase for every new commit would never end. After so many, only those that the forge demands. */
const VOLUNTARY_REBASES = 3;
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
  /** The checks that last outlasted the wait, on which commit, and whether the user has been asked about them. */
  overdue?: { commit: string; names: string[]; isAnswered: boolean };
  /** Those that the user chose not to wait for. */
  skipped?: string[];
  /** The requests for a change that the fixer has had. */
  heard?: string[];
}

/** The next thing that needs a journaled step, or the end. */
export type Sight =
  | { next: "merged" | "moved"; unfinished?: string[] }
  | { next: "opened"; ci: "passed" | "none" | "red_on_base"; names: string[]; unfinished?: string[] }
  | { next: "judge"; ci: "passed" | "none"; unfinished: string[] }
  | { next: "adopt"; commit: string }
  | { next: "rebase"; onto: string }
  | { next: "red"; failed: Check[] }
  | { next: "absent" | "overdue"; names: string[] }
  | Chore;

/** Waits for CI and, where asked, merges. It is all one step, so that a resumed run never trusts an old green. */
export async function watch(run: Run, shipment: Shipment, number: number, tally: Tally): Promise<Sight> {
  const { target, home, tree, settings, input, branch } = shipment;
  const rules = await target.rules(shipment.base);
  const began = Date.now();
  let expected: Expectation | undefined;
  let decidedAt: number | undefined;
  let [lastSeen, repeats] = ["", 0];
  for (;;) {
    const pull = await target.pulls.get(number);
    if (pull.state === "merged") return { next: "merged" };
    requireNotClosed(pull);
    // The forge's record of the head lags behind a push, so the branch itself has the last word.
    const isCurrent = pull.head.commit === tree.head;
    if (!isCurrent && (await home.remote.tip(`refs/heads/${branch}`)) !== tree.head) return { next: "moved" };
    if (!expected && input.merge && (await isQueued(shipment, number, rules))) return awaitQueue(run, shipment, number);
    const added = expected ? undefined : await addedByUser(shipment);
    if (added) return { next: "adopt", commit: added };
    // No workflow may start for a pull request with conflicts.
    if (!expected || (isCurrent && ["conflicts", "unknown"].includes(pull.readiness))) {
      const onto = await fetchBase(shipment);
      const isWanted = tally.rebases < VOLUNTARY_REBASES && !isUnderReview(shipment, pull);
      if (await needsRebase(shipment, pull, onto, isWanted)) return { next: "rebase", onto };
      const chore = expected ? undefined : await findChore(shipment, number, tally.heard);
      if (chore) return chore;
      const isWaived = tally.silent?.commit === tree.head && tally.silent.waived;
      expected ??= { ...(isWaived ? NO_CI : await expectCi(shipment, rules, onto)), skipped: tally.skipped };
    }

    const seconds = (Date.now() - began) / 1000;
    const checks = await readChecks(shipment, pull, seconds < settings.no_ci_seconds ? tally.rerun : []);
    const ci = assess(checks, expected, seconds, settings);
    if (ci.status === "absent") return { next: "absent", names: ci.names };
    if (ci.status === "overdue" && !ci.maySkip) throw stalled(timedOut(ci.names));
    if (ci.status === "overdue" || (ci.status === "waiting" && isStillOverdue(ci.names, tally, tree.head))) {
      return { next: "overdue", names: ci.names };
    }
    if (ci.status === "red" && (await setAsideInherited(run, shipment, checks, expected))) continue;

    const running = "others" in ci ? namesOf(ci.others.filter(({ state }) => state === "pending")) : [];
    const wasWaitedOut = tally.overdue?.commit === tree.head && running.every((name) => tally.skipped?.includes(name));
    if (running.length > 0 && !wasWaitedOut) {
      const [names, ms] = [running.slice(0, 5).join(", "), shortWait(settings) * 1000];
      if (!decidedAt) run.info(`Waiting up to ${renderDuration(ms)} more for ${names}.`);
      decidedAt ??= Date.now();
      const left = decidedAt + ms - Date.now();
      if (left > 0) {
        await run.wait(Math.min(left, nextLook(began, settings)), `a little longer for ${names} on #${number}`);
        continue;
      }
    }
    if (ci.status === "held") throw waitsForPerson(ci.held, target.title);

    // One check can end before the next has registered, so a result counts once a second look finds the same.
    const telling = ci.status === "red" ? ci.failed : checks.filter(({ state }) => state !== "pending");
    const seen = [ci.status, ...telling.map(({ id, state }) => `${id} ${state}`).sort()].join();
    [lastSeen, repeats] = [seen, seen === lastSeen ? repeats + 1 : 0];
    const mayLag = input.merge && ci.status !== "red" && (!isCurrent || mayYetAllow(shipment, pull, rules));
    if (ci.status === "waiting") {
      decidedAt = undefined;
      const names = ci.names.slice(0, 5).join(", ");
      await run.wait(nextLook(began, settings), `for CI on #${number}: ${names}`);
    } else if (repeats < (mayLag ? LOOKS_AT_RULES : 1)) {
      await run.wait(settings.settle_seconds * 1000, `for late checks on #${number}`);
    } else {
      shipment.dossier.ci = ciResultOf(tree.head, checks, rules);
      return conclude(run, shipment, { pull, rules, ci, tally });
    }
  }
}

async function readChecks({ target, tree }: Shipment, pull: Pull, restarted: Tally["rerun"]): Promise<Check[]> {
  const checks = await target.checks.on(tree.head);
  // A pull request is unstable while any check has not passed, also one that larch cannot see.
  const hidesOne = target.checks.isPartial(tree.head) && pull.readiness === "unstable";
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
  const isAboutToMerge = input.merge && !rules.mergeQueue && !isUnderReview(shipment, pull);
  const isWanted = tally.rebases < VOLUNTARY_REBASES && (ci.status === "red" || isAboutToMerge);
  if (await needsRebase(shipment, pull, baseTip, isWanted)) return { next: "rebase", onto: baseTip };
  if (ci.status !== "red") {
    const chore = await findChore(shipment, pull.number, tally.heard);
    if (chore) return chore;
    if (target.checks.isPartial(tree.head))
      run.warn(`${target.title} does not show this token the checks of other apps.`);
    const unfinished = "others" in ci ? namesOf(ci.others) : [];
    if (unfinished.length > 0)
      run.warn(`Going on without ${unfinished.join(", ")}: unfinished, and required by no rule.`);
    else if (ci.status === "none") run.warn("No CI has reported on this change.");
    const words = ci.status === "none" ? "none" : "passed";
    if (input.merge && !(await isCleared(run, shipment))) return { next: "judge", ci: words, unfinished };
    if (input.merge) {
      await showEvidence(run, shipment, pull.number);
      const outcome = await merge(run, shipment, { pull, rules, baseTip });
      return outcome.next === "merged" ? { next: "merged", unfinished } : outcome;
    }
    if (input.tend) return awaitPeople(run, shipment, pull);
    return { next: "opened", ci: words, names: [], unfinished };
  }
  const failed = await ownFailures(run, shipment, ci.failed, baseTip);
  if (failed.length > 0) return { next: "red", failed };
  const names = ci.failed.map(({ name }) => name);
  shipment.dossier.ci = { commit: tree.head, state: "red_on_base", names };
  if (!input.merge && !input.tend) return { next: "opened", ci: "red_on_base", names };
  const cause = `Not merged: ${names.join(", ")} failed on #${pull.number}, and on ${shipment.base} too.`;
  throw stalled({ class: "checks", code: "CI_RED_ON_BASE", cause, hint: `Mend ${shipment.base} first.` });
}

/** A needless rebase would then move the code under its reviewers, and may cost their approvals. */
function isUnderReview({ input }: Shipment, { readiness }: Pull): boolean {
  return input.tend === true && (!input.merge || readiness === "blocked");
}

/** After a stall over these very checks, the user is asked without a second long wait. */
function isStillOverdue(names: string[], { overdue }: Tally, commit: string): boolean {
  return overdue?.commit === commit && !overdue.isAnswered && names.every((name) => overdue.names.includes(name));
}

/** A failure that the base shares must not end the wait for the other checks, which may show one of the change's own. */
async function setAsideInherited(run: Run, shipment: Shipment, checks: Check[], expected: Expectation) {
  const failed = checks.filter(({ state, name }) => state === "failed" && !expected.inherited?.includes(name));
  if (failed.length === 0 || (await ownFailures(run, shipment, failed, await fetchBase(shipment))).length > 0)
    return false;
  expected.inherited = [...(expected.inherited ?? []), ...namesOf(failed)];
  return true;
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
