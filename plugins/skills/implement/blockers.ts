import { dismissalOf, NEEDS_PERSON } from "larch/internal";
import { plural, type ReviewFinding, type Run, renderPrompt, untrusted } from "larch/plugin";
import { answer, check, type Job } from "./job.ts";
import blockersPrompt from "./prompts/blockers.md" with { type: "text" };

/**
 * Stalls. Each resume gives the fixer those that the user has not dismissed, and the panel judges any change anew.
 * Gives what the fixer saw and left alone.
 */
export async function clearBlockers(run: Run, job: Job, blockers: ReviewFinding[], summary: string) {
  const { tree, task, dossier } = job;
  const reviewed = tree.head;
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
    summary: untrusted("summary", summary),
    findings: untrusted("findings", listed(open)),
  });
  const request = { role: "fixer", tree, prompt, findings: idsOf(open) };
  const fixed = open.length > 0 ? await run.change("fix", request) : undefined;
  const dismissed = blockers.filter((blocker) => !open.includes(blocker));
  dossier.findings = dossier.findings.map((one) => (dismissed.includes(one) ? { ...one, state: "declined" } : one));
  await check(run, job);
  if (!fixed) return [];
  const repository = await run.repository();
  // A fix that was awaiting its round stays so, and the user's own commits may mend a finding in any file.
  const isUsers = (fixed.commit ? await repository.resolve(`${fixed.commit}^`) : tree.head) !== reviewed;
  const awaited = open.filter(({ unconfirmed }) => unconfirmed || isUsers);
  dossier.findings = dossier.findings.map((one) => (awaited.includes(one) ? { ...one, unconfirmed: true } : one));
  await answer(run, job, open, fixed, reviewed);
  return fixed.reply.out_of_scope;
}

function listed(findings: ReviewFinding[]): string {
  return findings
    .map(({ id, title, file, line, body, note = "" }) => `${id} ${title} (${file}:${line})\n${body}\n${note}`.trim())
    .join("\n\n");
}

function idsOf(findings: ReviewFinding[]): string[] {
  return findings.map(({ id }) => id);
}
