import { changedPaths, fetchBase, mergeBase, printable } from "larch/internal";
import { type Check, type Run, redact, renderPrompt, untrusted } from "larch/plugin";
import ciPrompt from "./prompts/ci.md" with { type: "text" };
import { goalOf, type Shipment } from "./shipment.ts";
import type { Tally } from "./watch.ts";

const MAX_LOGS = 6;
const MAX_LOG_LENGTH = 12_000;
/** Redacted before the last cut, which could otherwise leave half a secret that no pattern knows. */
const REDACTED_LENGTH = 200_000;
const WORKFLOWS = ".github/workflows/";

/** A failed job first runs again, once, which tells a flaky one at no cost in tokens. Then it is the repairer's. */
export async function mend(run: Run, shipment: Shipment, failed: Check[], tally: Tally): Promise<void> {
  const { tree, settings } = shipment;
  if (!failed.some(({ name }) => tally.rerun.some((check) => check.name === name))) {
    const started = await run.step("rerun", () => rerun(run, shipment, failed));
    tally.rerun.push(...started);
    if (started.length > 0) return;
  }
  const { logs, guarded } = await run.step("logs", () => gather(shipment, failed));
  const names = failed.map(({ name }) => name).join(", ");
  let cause = `CI is still red after ${tally.repairs} repairs: ${names}.`;
  if (tally.repairs < settings.ci_repairs) {
    tally.repairs++;
    const goal = goalOf(shipment);
    const failures = untrusted("the failed checks and their logs", logs);
    const prompt = renderPrompt(ciPrompt, { goal: untrusted("what the branch is for", goal), failures });
    await run.setUp(tree);
    const { commit, reply } = await run.change("repair", { role: "repairer", tree, prompt, protected: guarded });
    if (commit) {
      await run.verify("verify", tree, goal, { protected: guarded });
      await run.skill("run-log", { tree });
      return;
    }
    cause = `CI is red (${names}), and the repairer changed nothing: ${reply.summary}`;
  }
  const hint = "Push a fix, or resume with --note to guide the repairer.";
  await run.stall("red", { class: "checks", code: "CI_FAILED", cause, hint, tail: logs.slice(-2000) });
  tally.repairs = 0;
}

/** The end of a log, up to its last error: what follows that in GitHub Actions is only cleaning up. */
function excerptLog(log: string): string {
  const error = log.lastIndexOf("##[error]");
  const end = error === -1 ? -1 : log.indexOf("\n", error);
  const plain = printable((end === -1 ? log : log.slice(0, end)).slice(-REDACTED_LENGTH));
  return redact(plain.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, ""))
    .slice(-MAX_LOG_LENGTH)
    .toWellFormed();
}

async function rerun(run: Run, { target, tree }: Shipment, failed: Check[]): Promise<Tally["rerun"]> {
  const now = await target.checks.on(tree.head);
  const started: Tally["rerun"] = [];
  for (const check of failed) {
    const isUntouched = now.some(({ id, state }) => id === check.id && state === "failed");
    if (!isUntouched || (await target.checks.rerun(check))) started.push({ name: check.name, id: check.id });
  }
  if (started.length > 0) run.info(`Running again, in case it is flaky: ${started.map(({ name }) => name).join(", ")}`);
  return started;
}

async function gather(shipment: Shipment, failed: Check[]): Promise<{ logs: string; guarded: string[] }> {
  const { target, repository, tree } = shipment;
  const parts: string[] = [];
  for (const [at, check] of failed.entries()) {
    parts.push(
      `=== ${check.name} ===\n${at < MAX_LOGS ? excerptLog(await target.checks.log(check)) : "(log left out)"}`,
    );
  }
  // A repairer must not turn CI green by changing CI, unless that is what the branch is about.
  const paths = await changedPaths(
    repository,
    await mergeBase(repository, await fetchBase(shipment), tree.head),
    tree.head,
  );
  return { logs: parts.join("\n\n"), guarded: paths.some((path) => path.startsWith(WORKFLOWS)) ? [] : [WORKFLOWS] };
}
