import { changedPaths, fetchBase, mergeBase, printable } from "larch/internal";
import { type Check, type Run, redact, renderPrompt, untrusted } from "larch/plugin";
import { shortWait } from "./ci.ts";
import { verifyShipment } from "./evidence.ts";
import { nextLook } from "./pace.ts";
import ciPrompt from "./prompts/ci.md" with { type: "text" };
import { goalOf, type Shipment } from "./shipment.ts";
import type { Tally } from "./watch.ts";
import { renderWording, reword, rewording, type Wording, wordingOf } from "./wording.ts";

const MAX_LOGS = 6;
const MAX_LOG_LENGTH = 12_000;
/** Redacted before the last cut, which could otherwise leave half a secret that no pattern knows. */
const REDACTED_LENGTH = 200_000;

/** A failed job first runs again, once, which tells a flaky one at no cost in tokens. Then it is the repairer's. */
export async function mend(run: Run, shipment: Shipment, number: number, failed: Check[], tally: Tally): Promise<void> {
  const { tree, settings } = shipment;
  if (!failed.some(({ name }) => tally.rerun.some((check) => check.name === name))) {
    const started = await run.step("rerun", () => rerun(run, shipment, failed, "in case it is flaky"));
    tally.rerun.push(...started);
    if (started.length > 0) return;
  }
  const { logs, guarded, wording } = await run.step("logs", () => gather(shipment, number, failed));
  const names = failed.map(({ name }) => name).join(", ");
  let cause = `CI is still red after ${tally.repairs} repairs: ${names}.`;
  if (tally.repairs < settings.ci_repairs) {
    tally.repairs++;
    const goal = goalOf(shipment);
    const failures = untrusted("the failed checks and their logs", logs);
    const pull = wording ? untrusted("the title and description of the pull request", renderWording(wording)) : "";
    const prompt = renderPrompt(ciPrompt, { goal: untrusted("what the branch is for", goal), failures, pull });
    await run.setUp(tree);
    const { commit, reply } = await run.change("repair", { role: "repairer", tree, prompt, protected: guarded });
    if (commit) {
      await verifyShipment(run, shipment, { protected: guarded });
      await run.skill("run-log", { tree });
      return;
    }
    const changes = wording && reply.status === "complete" && rewording(reply.commit_message, wording, logs);
    if (changes) {
      await run.step("reword", () => reword(shipment, number, wording, changes));
      await run.step("rerun-reworded", () => rerun(run, shipment, failed, "with the new wording"));
      tally.rerun.push(...failed.map(({ name, id }) => ({ name, id })));
      return;
    }
    cause = `CI is red (${names}), and the repairer changed nothing: ${reply.summary}`;
  }
  const hint = "Push a fix, or resume with --note to guide the repairer.";
  await run.stall("red", { class: "checks", code: "CI_FAILED", cause, hint, tail: logs.slice(-2000) });
  tally.repairs = 0;
}

function excerptLog(log: string): string {
  return redact(printable(log.slice(-REDACTED_LENGTH)))
    .slice(-MAX_LOG_LENGTH)
    .toWellFormed();
}

async function rerun(run: Run, shipment: Shipment, failed: Check[], why: string): Promise<Tally["rerun"]> {
  const { target, tree, settings } = shipment;
  const started: Tally["rerun"] = [];
  for (const began = Date.now(); target.can("rerun"); ) {
    const now = await target.checks.on(tree.head);
    for (const check of failed) {
      const isUntouched = now.some(({ id, state }) => id === check.id && state === "failed");
      if (!isUntouched || (await target.checks.rerun(check))) started.push({ name: check.name, id: check.id });
    }
    // A forge may refuse while the job's own workflow still runs. A short wait costs less than a needless repair.
    const isBusy = now.some((one) => one.state === "pending" && one.run && failed.some(({ run }) => run === one.run));
    if (started.length > 0 || !isBusy || Date.now() > began + shortWait(settings) * 1000) break;
    await run.wait(nextLook(began, settings), "for the failed job's workflow to end, to run the job again");
  }
  if (started.length > 0) run.info(`Running again, ${why}: ${started.map(({ name }) => name).join(", ")}`);
  return started;
}

async function gather(
  shipment: Shipment,
  number: number,
  failed: Check[],
): Promise<{ logs: string; guarded: string[]; wording?: Wording }> {
  const { target, repository, tree } = shipment;
  const parts: string[] = [];
  for (const [at, check] of failed.entries()) {
    parts.push(
      `=== ${check.name} ===\n${at < MAX_LOGS ? excerptLog(await target.checks.trimmedLog(check)) : "(log left out)"}`,
    );
  }
  // A repairer must not turn CI green by changing CI, unless that is what the branch is about.
  const paths = await changedPaths(
    repository,
    await mergeBase(repository, await fetchBase(shipment), tree.head),
    tree.head,
  );
  const isAboutCi = paths.some((path) => target.checks.paths.some((own) => path.startsWith(own)));
  const wording = wordingOf(await target.pulls.get(number));
  return { logs: parts.join("\n\n"), guarded: isAboutCi ? [] : target.checks.paths, wording };
}
