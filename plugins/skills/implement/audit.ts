import { CLARIFY_LABEL, clarification, clarifyMarker } from "larch/internal";
import { type Forge, type LarchError, type Run, redact, refusal, renderPrompt, type Tree } from "larch/plugin";
import * as v from "valibot";
import auditPrompt from "./prompts/audit.md" with { type: "text" };

export const Audit = v.object({
  verdict: v.picklist(["ready", "unclear", "obsolete"]),
  reason: v.string(),
  questions: v.array(v.string()),
});

export type Audit = v.InferOutput<typeof Audit>;

/** `task` is the issue and its plan, wrapped for a prompt. */
export function auditPlan(run: Run, tree: Tree, task: string): Promise<Audit> {
  return run.agent("audit", {
    role: "auditor",
    tree,
    prompt: renderPrompt(auditPrompt, { task }),
    reply: Audit,
    check: ({ verdict, questions }) =>
      verdict === "unclear" && questions.length === 0 ? ["The verdict `unclear` needs at least one question."] : [],
  });
}

/** Says on the issue why the run ends here. */
export async function explainAudit(run: Run, forge: Forge, number: number, audit: Audit): Promise<void> {
  if (audit.verdict === "obsolete") {
    const notice = `larch stopped before writing any code: this work seems to be needed no longer.\n\n${audit.reason}`;
    await forge.comments.once(number, `obsolete v1 run=${run.id}`, redact(notice));
    return;
  }
  const questions = audit.questions.map((question, at) => `${at + 1}. ${question}`).join("\n");
  const text = `The plan cannot be carried out as it stands. ${audit.reason}\n\n${questions}\n\nAnswer with \`larch design ${number}\`.`;
  // A request that is open is brought up to date, since two open ones would be ambiguous.
  const state = clarification(await forge.comments.list(number));
  await forge.comments.upsert(
    number,
    clarifyMarker("request", state.status === "open" ? state.id : state.nextId),
    redact(text),
  );
  await forge.issues.addLabels(number, [CLARIFY_LABEL]);
}

export function auditRefusal(number: number, { verdict, reason, questions }: Audit): LarchError {
  if (verdict === "obsolete") {
    const hint = `Close it. If it is needed, mark it [DESIGNED] and run \`larch implement ${number} --force\`.`;
    return refusal("NO_LONGER_NEEDED", `#${number} seems to be needed no longer: ${reason}`, hint);
  }
  const cause = `The plan of #${number} leaves questions open: ${questions.join(" ")}`;
  return refusal("NEEDS_CLARIFICATION", cause, `Answer them with \`larch design ${number}\`.`, { questions });
}
