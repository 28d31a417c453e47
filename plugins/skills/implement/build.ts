import {
  type Dossier,
  emptyDossier,
  inheritDossier,
  planFiles,
  readMarkdown,
  rejectedInPlan,
  reportEvidence,
  takeStock,
  withEvidence,
} from "larch/internal";
import { type ReviewOutcome, type Run, renderPrompt, type Tree, untrusted, type WriterReply } from "larch/plugin";
import { clearBlockers } from "./blockers.ts";
import { answer, check, type Job } from "./job.ts";
import { leftOut } from "./plan-files.ts";
import coderPrompt from "./prompts/coder.md" with { type: "text" };
import earlierPrompt from "./prompts/earlier.md" with { type: "text" };
import flowPrompt from "./prompts/flow.md" with { type: "text" };
import leftOutPrompt from "./prompts/left-out.md" with { type: "text" };
import planPrompt from "./prompts/plan.md" with { type: "text" };
import { withholdSecurity } from "./security.ts";
import type { Built, Task, WorkReport } from "./types.ts";

type Reviewed = ReviewOutcome & { dossier: Dossier };

/** Code, check, review and fix, until no blocker is open. */
export async function build(run: Run, tree: Tree, task: Task): Promise<Built> {
  await run.step("plan", () => run.record({ type: "fact", name: "plan", value: task.text }));
  const dossier =
    task.earlier === undefined
      ? emptyDossier()
      : await run.step("inherit", () => inheritDossier(run, tree.branch ?? "", tree.base));
  dossier.base ??= tree.base;
  const account = await withEvidence(run, dossier, tree, () => make(run, { tree, task, dossier }));
  return { ...account, verdict: reportEvidence(run, dossier, tree.head) };
}

async function make(run: Run, job: Job): Promise<WorkReport> {
  const { tree, task, dossier } = job;
  await run.setUp(tree);
  const reply = await code(run, tree, task);
  const { out_of_scope } = reply;
  const { summary, diagram } = task.drawFlow
    ? splitDiagram(reply.summary)
    : { summary: reply.summary, diagram: undefined };
  run.report({ commit: tree.head });
  const checks = await check(run, job);
  // The review below also says whether this change has mended what an earlier run left open.
  const inherited = dossier.findings.filter(({ unconfirmed }) => !unconfirmed);
  await answer(run, job, inherited, { reply }, tree.base);
  let account: WorkReport = {
    summary,
    diagram,
    checks,
    out_of_scope,
    findings: [],
    degraded: [],
    dropped: 0,
    rounds: 0,
  };

  for (let pass = 1; ; pass++) {
    const suffix = pass === 1 ? "" : `-${pass}`;
    const { panel, rounds, prove, text, earlier: earlierWork } = task;
    const told = { task: text, summary, checks: dossier.checks?.reports, earlierWork };
    const input = { ...told, tree, dossier, fix: true, rounds, panel, prove };
    const review = await run.skill<Reviewed>("review", input, { as: `review${suffix}` });
    Object.assign(dossier, review.dossier);
    account = withReview(account, review);
    run.report({ commit: tree.head, ...account });
    await withholdSecurity(run, `withhold${suffix}`, account);
    const blockers = dossier.findings.filter(({ state, severity }) => state === "open" && severity === "blocker");
    if (blockers.length === 0) break;
    const reviewed = tree.head;
    const noticed = await clearBlockers(run.scope(`blockers${suffix}`), job, blockers, summary);
    account = { ...account, findings: dossier.findings, out_of_scope: [...account.out_of_scope, ...noticed] };
    const isOverruled = dossier.findings.every(({ state, severity }) => state !== "open" || severity !== "blocker");
    if (isOverruled && tree.head === reviewed) break;
  }
  await run.skill("run-log", { tree });
  await takeStock(run, "stock", dossier, tree);
  return account;
}

async function code(run: Run, tree: Tree, task: Task): Promise<WriterReply> {
  const rejected = rejectedInPlan(task.plan ?? task.text);
  const isPlan = task.plan !== undefined || rejected.length > 0 || planFiles(task.text).length > 0;
  const job = renderPrompt(coderPrompt, { task: untrusted("task", task.text) });
  const earlier =
    task.earlier === undefined ? "" : renderPrompt(earlierPrompt, { earlier: untrusted("earlier task", task.earlier) });
  const { reply } = await run.change("code", {
    role: "coder",
    tree,
    vendor: task.coder,
    required: true,
    prompt: job + (isPlan ? planPrompt : "") + earlier + (task.drawFlow ? flowPrompt : ""),
    decisions: rejected.length > 0 ? [{ intent: task.title, rejected }] : [],
    incomplete(paths) {
      const missing = leftOut(task.plan ?? task.text, paths);
      return missing.length > 0
        ? renderPrompt(leftOutPrompt, { files: untrusted("files", missing.join("\n")) })
        : undefined;
    },
  });
  return reply;
}

function splitDiagram(text: string): Pick<Built, "summary" | "diagram"> {
  const fence = readMarkdown(text).fences.find(
    ({ language, closed, nested }) => language === "mermaid" && closed && !nested,
  );
  if (!fence) return { summary: text.trim() };
  return { summary: `${text.slice(0, fence.start)}\n${text.slice(fence.end)}`.trim(), diagram: fence.content };
}

function withReview(account: WorkReport, { dossier, degraded, dropped, rounds, out_of_scope }: Reviewed): WorkReport {
  return {
    ...account,
    checks: dossier.checks?.reports ?? account.checks,
    findings: dossier.findings,
    degraded: [...account.degraded, ...degraded],
    dropped: account.dropped + dropped,
    rounds: account.rounds + rounds,
    out_of_scope: [...account.out_of_scope, ...out_of_scope],
  };
}
