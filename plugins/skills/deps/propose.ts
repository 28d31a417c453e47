import { settleAll } from "larch/internal";
import { type Run, redact, renderPrompt, untrusted } from "larch/plugin";
import * as v from "valibot";
import auditPrompt from "./prompts/audit.md" with { type: "text" };
import type { Surveyed } from "./survey.ts";

const ISSUES_PER_CALL = 40;

const Reasoned = { issue: v.number(), reason: v.string() };
const Edges = v.array(v.object({ ...Reasoned, blocked_by: v.number() }));
export const Audit = v.object({
  add: Edges,
  remove: Edges,
  rewrite: v.array(v.object({ ...Reasoned, title: v.string(), body: v.string() })),
  close: v.array(v.object(Reasoned)),
});

export type Proposal = { issue: number; reason: string } & (
  | { action: "add" | "remove"; blocked_by: number }
  | { action: "rewrite"; title: string; body: string }
  | { action: "close" }
);

export async function propose(run: Run, issues: Surveyed[]): Promise<Proposal[]> {
  const head = await run.step("head", async () => (await (await run.findRepository())?.resolve("HEAD")) ?? null);
  const tree = head ? await run.snapshot("code", head) : undefined;
  const titles = untrusted("titles", issues.map(({ number, title }) => `#${number} ${title}`).join("\n"));

  const audits = await settleAll(
    Array.from({ length: Math.ceil(issues.length / ISSUES_PER_CALL) }, (_, at) => {
      const share = issues.slice(at * ISSUES_PER_CALL, (at + 1) * ISSUES_PER_CALL);
      const prompt = renderPrompt(auditPrompt, { titles, issues: share.map(renderIssue).join("\n\n") });
      return run.agent(`audit-${at + 1}`, { role: "triager", tree, spread: at, prompt, reply: Audit });
    }),
  );
  if (tree) await run.discard(tree);

  const stated = issues.flatMap(({ number: issue, named }) =>
    named.map((blocked_by): Proposal => ({ action: "add", issue, blocked_by, reason: "Its body says so." })),
  );
  const proposed = audits.flatMap(({ add, remove, rewrite, close }): Proposal[] => [
    ...add.map((edge) => ({ action: "add" as const, ...edge })),
    ...remove.map((edge) => ({ action: "remove" as const, ...edge })),
    ...rewrite.map((text) => ({
      action: "rewrite" as const,
      ...text,
      title: redact(text.title),
      body: redact(text.body),
    })),
    ...close.map((item) => ({ action: "close" as const, ...item })),
  ]);
  return [...stated, ...proposed.map((proposal) => ({ ...proposal, reason: redact(proposal.reason) }))];
}

function renderIssue({ number, title, body, blockers, isPartial, isTaken }: Surveyed): string {
  const notes = [
    `Blocked by: ${blockers.map((blocker) => `#${blocker}`).join(", ") || "nothing"}.`,
    isTaken ? "It is being worked on: do not rewrite or close it." : "",
    isPartial ? "You see only part of it: do not rewrite it." : "",
  ];
  return `### #${number}\n${notes.filter(Boolean).join(" ")}\n${untrusted("issue", `${title}\n\n${body}`)}`;
}
