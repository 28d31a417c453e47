import { closedIssue, fetchBase, isAncestor, mergeBase } from "larch/internal";
import {
  type Forge,
  isForgeFault,
  LarchError,
  messageOf,
  type Pull,
  type Result,
  type Run,
  redact,
} from "larch/plugin";
import { chooseMethod } from "./merge.ts";
import { shareNotes } from "./push.ts";
import { removeBranch } from "./remove-branch.ts";
import type { Settled } from "./shepherd.ts";
import type { Shipment } from "./shipment.ts";

const CI_WORDS = { passed: "Its checks have passed.", none: "No CI runs for it." };

export async function finishOpen(
  run: Run,
  shipment: Shipment,
  url: string,
  { ci, names, unfinished }: Extract<Settled, { next: "opened" }>,
): Promise<Result> {
  const { tree, branch, base, input, repository, home } = shipment;
  if (input.source) await run.discard(tree, { branch: true });
  const usual =
    ci === "red_on_base" ? `${names.join(", ")} failed, as on ${base}; larch left that alone.` : CI_WORDS[ci];
  const state = unfinished?.length
    ? passedOver(unfinished) + (ci === "passed" ? " The other checks have passed." : "")
    : usual;
  const isAhead =
    input.source && input.source.commit !== tree.head && (await repository.resolve(`refs/heads/${branch}`));
  const hint = isAhead
    ? `${branch} on ${home.title} has moved on from yours. Catch up with \`git pull --rebase origin ${branch}\`.`
    : undefined;
  return {
    outcome: "opened",
    message: `${url} is open. ${state}`,
    hint,
    branch,
    commit: tree.head,
    pull_request: url,
    ci,
    unfinished_checks: unfinished ?? [],
  };
}

/** After the merge: the decisions' notes, the issue, then the branch. No commit is pushed to any branch from here on. */
export async function finishMerged(
  run: Run,
  shipment: Shipment,
  number: number,
  unfinished: string[] = [],
): Promise<Result> {
  const { target, repository, tree, branch, base, input } = shipment;
  const { url, head, commit, issue, isWhole } = await run.step("merged", async () => {
    const pull = await target.pulls.get(number);
    await fetchBase(shipment);
    if (!(await repository.resolve(pull.head.commit))) await target.pulls.fetchHead(pull);
    await carryNotes(run, shipment, pull);
    const local = (await repository.resolve(`refs/heads/${tree.branch}`)) ?? tree.head;
    const isWhole = await isAncestor(repository, local, pull.head.commit);
    const issue = input.account?.closes ?? closedIssue(pull);
    return { url: pull.url, head: pull.head.commit, commit: pull.mergeCommit, issue, isWhole };
  });
  await run.step("share-notes", () => shareNotes(run, shipment));
  await run.step("close-issue", async () => {
    if (issue === undefined || (await target.info()).canPush === false) return;
    if ((await target.issues.get(issue)).isPull) return;
    await target.issues.setPrefix(issue, "DONE");
    // A forge closes it only on a merge into the default branch, and Gitea never while it has an open blocker.
    await target.issues.close(issue).catch((error) => {
      if (!isForgeFault(error, "rejected")) throw error;
      run.warn(`#${issue} stays open. ${messageOf(error)}`);
    });
    if (input.account?.closes === undefined) await showMerged(run, target, issue, url);
  });
  await run.step("remove-branch", () => removeBranch(run, shipment, { url, head }));
  await run.discard(tree, { branch: isWhole });
  const hint = isWhole
    ? undefined
    : `It was merged without the last commits of ${tree.branch}, so that branch stays here.`;
  return {
    outcome: "merged",
    message: `Merged ${url} into ${base}. ${passedOver(unfinished)}`.trim(),
    hint,
    branch,
    commit: commit ?? head,
    pull_request: url,
    unfinished_checks: unfinished,
  };
}

function passedOver(names: string[]): string {
  return names.length > 0 ? `larch did not wait for ${names.join(", ")} to finish.` : "";
}

async function carryNotes(run: Run, shipment: Shipment, { head, mergeCommit }: Pull): Promise<void> {
  const { repository, target, base } = shipment;
  const isHere = mergeCommit && (await repository.resolve(mergeCommit)) && (await repository.resolve(head.commit));
  if (!isHere || (await isAncestor(repository, head.commit, mergeCommit))) return;
  const memory = await run.memory();
  if (chooseMethod(shipment, await target.rules(base)) === "rebase")
    return memory.carryRebase(head.commit, mergeCommit);
  await memory.carrySquash(await mergeBase(repository, head.commit, mergeCommit), head.commit, mergeCommit);
}

/** The run that opened the pull request is over, and its comment on the issue would say "opened" for ever. */
async function showMerged(run: Run, { comments }: Forge, issue: number, url: string): Promise<void> {
  try {
    for (const { id, marker, text } of await comments.list(issue)) {
      if (!marker?.startsWith("status v1 ")) continue;
      await comments.edit(id, marker, redact(`${text.split(": ")[0]}: merged ${url}`));
    }
  } catch (error) {
    if (!(error instanceof LarchError)) throw error;
    run.warn(`Could not show on #${issue} that it is merged. ${error.message}`);
  }
}
