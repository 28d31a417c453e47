import { closedIssue, mergeBase, NEEDS_PERSON } from "larch/internal";
import { type BranchRules, type MergeMethod, type Pull, type Run, redact, stalled } from "larch/plugin";
import { summariseCommits } from "./description.ts";
import { messagesOf } from "./history.ts";
import { nextLook } from "./pace.ts";
import { requireNotClosed } from "./push.ts";
import { needsRebase } from "./rebase.ts";
import type { Shipment } from "./shipment.ts";

type Outcome = { next: "merged" | "moved" } | { next: "rebase"; onto: string };

/** Merges the tree's head, which CI has just passed, and no other commit. */
export async function merge(
  run: Run,
  shipment: Shipment,
  { pull, rules, baseTip }: { pull: Pull; rules: BranchRules; baseTip: string },
): Promise<Outcome> {
  const { target, home, repository, tree, input, branch } = shipment;
  const { number } = pull;
  if (pull.draft) throw parked("PULL_REQUEST_DRAFT", `#${number} is a draft.`, "Mark it as ready for review.");
  if (isHeldBack(shipment, pull, rules)) throw unapproved(pull);
  await requireWanted(shipment, closedIssue(pull));

  const method = chooseMethod(shipment, rules);
  const summary = summariseCommits(await messagesOf(repository, baseTip, tree.head), input.account);
  const fork = await mergeBase(repository, baseTip, tree.head);
  const message =
    method === "squash" ? await (await run.memory()).squashMessage(summary, fork, tree.head) : redact(summary);
  const title = redact(`${pull.title} (#${number})`);
  const before = (await target.pulls.queueEvents(number)).length;
  const answer = await target.pulls.merge(pull, {
    commit: tree.head,
    method,
    title,
    message,
    rules,
    bypass: input.admin,
  });
  if (answer.status === "merged") return { next: "merged" };
  if (answer.status === "queued") return awaitQueue(run, shipment, number, before);

  // The refusal may be of a repeat, after a lost reply to the request that did merge.
  const now = await target.pulls.get(number);
  if (now.state === "merged") return { next: "merged" };
  if (await isQueued(shipment, number, rules)) return awaitQueue(run, shipment, number);
  const hasMoved =
    (await home.remote.tip(`refs/heads/${branch}`)) !== tree.head ||
    (await target.remote.tip(`refs/heads/${shipment.base}`)) !== baseTip;
  if (hasMoved) return { next: "moved" };
  const refusal = answer.status === "refused" ? answer : { reason: "it takes another commit for the head." };
  const readiness = ("readiness" in refusal && refusal.readiness) || now.readiness;
  // What the forge says of conflicts can be older than the base's last commit.
  const suspected: Pull = { ...now, readiness: readiness === "behind" ? readiness : "unknown" };
  if (await needsRebase(shipment, suspected, baseTip, false)) return { next: "rebase", onto: baseTip };
  if (readiness === "blocked" && !input.admin) throw unapproved(now, refusal.reason);
  throw parked("MERGE_REFUSED", `${target.title} did not merge #${number}: ${refusal.reason}`, `See ${pull.url}.`);
}

/** A merge queue applies the rules by itself. */
function isHeldBack({ input }: Shipment, { readiness }: Pull, rules: BranchRules): boolean {
  return readiness === "blocked" && !input.admin && !rules.mergeQueue;
}

/** A forge takes a while to work out that a branch's rules are met. */
export function mayYetAllow(shipment: Shipment, pull: Pull, rules: BranchRules): boolean {
  const isUnsettled = rules.protected && pull.readiness !== "ready" && pull.readiness !== "unstable";
  return isHeldBack(shipment, isUnsettled ? { ...pull, readiness: "blocked" } : pull, rules);
}

export async function isQueued({ target }: Shipment, number: number, rules: BranchRules): Promise<boolean> {
  const last = (await target.pulls.queueEvents(number)).at(-1);
  return last ? last === "added" : rules.mergeQueue && (await target.pulls.isInQueue(number)) === true;
}

/** `before` counts the queue's events from earlier tries. */
export async function awaitQueue(run: Run, shipment: Shipment, number: number, before = 0): Promise<Outcome> {
  const { target, tree, settings } = shipment;
  const began = Date.now();
  const deadline = began + settings.ci_finish_seconds * 1000;
  // A merge leaves the queue too, a moment before it shows, so only the second look can tell a drop.
  for (let hasLeft = false; Date.now() < deadline; ) {
    const pull = await target.pulls.get(number);
    if (pull.state === "merged") return { next: "merged" };
    requireNotClosed(pull);
    if (pull.head.commit !== tree.head) return { next: "moved" };
    const wasOut: boolean = hasLeft;
    const last = (await target.pulls.queueEvents(number)).slice(before).at(-1);
    hasLeft = last ? last === "removed" : (await target.pulls.isInQueue(number)) === false;
    if (wasOut && hasLeft) {
      const hint = `See why at ${pull.url}. Resuming checks it on the newest base, and queues it again.`;
      throw parked("MERGE_QUEUE_DROPPED", `#${number} was dropped from the merge queue.`, hint);
    }
    await run.wait(
      hasLeft ? settings.settle_seconds * 1000 : nextLook(began, settings),
      `for #${number} to pass the merge queue`,
    );
  }
  throw parked("MERGE_QUEUE_TIMED_OUT", `#${number} is still in the merge queue.`, "Resume to wait again.");
}

export function chooseMethod({ settings, base }: Shipment, { mergeMethods }: BranchRules): MergeMethod {
  const method = mergeMethods.find((allowed) => allowed === settings.merge_method) ?? mergeMethods[0];
  if (method) return method;
  throw parked(
    "MERGE_REFUSED",
    `The rules of ${base} allow no merge method.`,
    "Allow one in the repository's settings.",
  );
}

async function requireWanted({ target }: Shipment, number: number | undefined): Promise<void> {
  if (number === undefined || (await target.issues.get(number)).state === "open") return;
  throw parked("ISSUE_CLOSED", `Not merged: issue #${number} has been closed.`, "To go on, reopen it.");
}

function unapproved({ number, url }: Pull, reason = ""): Error {
  const cause =
    `#${number} has passed its checks, and waits for an approval or another rule of its base. ${reason}`.trim();
  return stalled({ class: NEEDS_PERSON, code: "APPROVAL_REQUIRED", cause, hint: `Have ${url} approved.` });
}

function parked(code: string, cause: string, hint: string): Error {
  return stalled({ class: "forge", code, cause, hint });
}
