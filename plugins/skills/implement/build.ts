import { dismissalOf, NEEDS_PERSON, readMarkdown, rejectedInPlan } from "larch/internal";
import {
  plural,
  type ReviewFinding,
  type ReviewOutcome,
  type Run,
  renderPrompt,
  type Tree,
  untrusted,
  type WriterReply,
} from "larch/plugin";
import { leftOut } from "./plan-files.ts";
import blockersPrompt from "./prompts/blockers.md" with { type: "text" };
import coderPrompt from "./prompts/coder.md" with { type: "text" };
import earlierPrompt from "./prompts/earlier.md" with { type: "text" };
import flowPrompt from "./prompts/flow.md" with { type: "text" };
import leftOutPrompt from "./prompts/left-out.md" with { type: "text" };
import { withholdSecurity } from "./security.ts";
import type { Built, Task } from "./types.ts";

/** Code, check, review and fix, until no blocker is open. */
export async function build(run: Run, tree: Tree, task: Task): Promise<Built> {
  await run.step("plan", () => run.record({ type: "fact", name: "plan", value: task.text }));
  await run.setUp(tree);
  const reply = await code(run, tree, task);
  const { out_of_scope } = reply;
  const { summary, diagram } = task.drawFlow
    ? splitDiagram(reply.summary)
    : { summary: reply.summary, diagram: undefined };
  run.report({ commit: tree.head });
  const checks = await run.verify("verify", tree, task.text);
  let built: Built = { summary, diagram, checks, out_of_scope, findings: [], degraded: [], dropped: 0, rounds: 0 };

  for (let pass = 1; ; pass++) {
    const suffix = pass === 1 ? "" : `-${pass}`;
    const { panel, rounds, prove, text } = task;
    const input = { tree, task: text, fix: true, rounds, panel, prove, earlier: built.findings };
    built = withReview(built, await run.skill<ReviewOutcome>("review", input, { as: `review${suffix}` }));
    run.report({ commit: tree.head, ...built });
    await withholdSecurity(run, `withhold${suffix}`, built);
    const blockers = built.findings.filter(({ state, severity }) => state === "open" && severity === "blocker");
    if (blockers.length === 0) break;
    const reviewed = tree.head;
    built = await clearBlockers(run.scope(`blockers${suffix}`), tree, task, built, blockers);
    const isOverruled = built.findings.every(({ id, state }) => state === "declined" || !idsOf(blockers).includes(id));
    if (isOverruled && tree.head === reviewed) break;
  }
  await run.skill("run-log", { tree });
  return built;
}

async function code(run: Run, tree: Tree, task: Task): Promise<WriterReply> {
  const rejected = rejectedInPlan(task.plan ?? task.text);
  const earlier =
    task.earlier === undefined ? "" : renderPrompt(earlierPrompt, { earlier: untrusted("earlier task", task.earlier) });
  const { reply } = await run.change("code", {
    role: "coder",
    tree,
    vendor: task.coder,
    required: true,
    prompt:
      renderPrompt(coderPrompt, { task: untrusted("task", task.text) }) + earlier + (task.drawFlow ? flowPrompt : ""),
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

function withReview(built: Built, review: ReviewOutcome): Built {
  return {
    ...built,
    checks: review.checks ?? built.checks,
    findings: review.findings,
    degraded: [...built.degraded, ...review.degraded],
    dropped: built.dropped + review.dropped,
    rounds: built.rounds + review.rounds,
    out_of_scope: [...built.out_of_scope, ...review.out_of_scope],
  };
}

/** Stalls. Each resume gives the fixer those that the user has not dismissed, and the panel judges any change anew. */
async function clearBlockers(
  run: Run,
  tree: Tree,
  task: Task,
  built: Built,
  blockers: ReviewFinding[],
): Promise<Built> {
  await run.stall("open", {
    class: NEEDS_PERSON,
    code: "OPEN_BLOCKER",
    cause: `The last round of review left ${plural(blockers.length, "blocker")} open: ${idsOf(blockers).join(", ")}.`,
    hint: run.options.queued
      ? "Steer the fixer with --note TEXT."
      : `Steer the fixer with --note TEXT, commit a fix to ${tree.branch}, or overrule the panel: larch dismiss ${run.id} ID "REASON".`,
    tail: listed(blockers),
  });
  const dismissals = await run.step("dismissals", async () =>
    (await run.memory()).dismissals(blockers.map(({ file }) => file)),
  );
  const open = blockers.filter((blocker) => !dismissalOf(blocker, dismissals));
  const prompt = renderPrompt(blockersPrompt, {
    task: untrusted("task", task.text),
    findings: untrusted("findings", listed(open)),
  });
  const fixed = open.length > 0 ? await run.change("fix", { role: "fixer", tree, prompt }) : undefined;
  // One that is still there is raised again in the next review, and its repeat takes its place.
  const settled = (finding: ReviewFinding): ReviewFinding =>
    blockers.includes(finding) ? { ...finding, state: open.includes(finding) ? "fixed" : "declined" } : finding;
  return {
    ...built,
    checks: await run.verify("verify", tree, task.text),
    findings: built.findings.map(settled),
    out_of_scope: [...built.out_of_scope, ...(fixed?.reply.out_of_scope ?? [])],
  };
}

function listed(findings: ReviewFinding[]): string {
  return findings.map(({ id, title, file, line, body }) => `${id} ${title} (${file}:${line})\n${body}`).join("\n\n");
}

function idsOf(findings: ReviewFinding[]): string[] {
  return findings.map(({ id }) => id);
}
