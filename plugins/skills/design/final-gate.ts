import { join } from "node:path";
import { runDir, runOnTerminal, writeAtomically } from "larch/internal";
import { messageOf, type Run, readUserFile } from "larch/plugin";
import type { Drafter } from "./draft.ts";
import { planFaults, planGaps } from "./faults.ts";
import { bulleted, Cancelled } from "./job.ts";
import type { Review } from "./review.ts";
import type { Validator } from "./validate.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

const REMARKS: Record<Review["status"], string> = {
  complete: "The panel has nothing left to change.",
  degraded: "The panel was not complete.",
  "cap-hit": "The review reached its cap: the last round's changes were not reviewed.",
  reverted: "The last round was reverted, so its findings are still open.",
};

/** Shows the plan until the user approves it. A plan that their edit has broken cannot be approved. */
export async function approvePlan(
  run: Run,
  { drafter, validator }: { drafter: Drafter; validator: Validator },
  review: Review,
): Promise<string> {
  let { plan } = review;
  for (let turn = 1; ; turn++) {
    const faults = planFaults(plan, drafter.entries);
    const remarks = [
      plan === review.plan ? REMARKS[review.status] : "The panel has not seen your changes.",
      ...review.degraded,
      ...faults,
      ...planGaps(plan),
      ...validator.overridden.map((defect) => `Overridden: ${defect}`),
      ...(await validator.defects(plan)),
    ];
    const { choice, note = "" } = await run.scope(`final-${turn}`).consult("plan", {
      question: faults.length > 0 ? "The plan has faults that must be mended first." : "Publish this plan?",
      detail: `${plan}\n\n${bulleted(remarks)}`,
      choices: faults.length > 0 ? ["edit", "refine", "cancel"] : ["approve", "edit", "refine", "cancel"],
      meanings: {
        approve: "Publish the plan as it stands.",
        edit: "Open it in your editor, and then choose again.",
        refine: "Say what to change, and see the revised plan.",
        cancel: "End the run, and publish no plan.",
      },
      withNote: ["refine"],
    });
    if (choice === "approve") return plan;
    if (choice === "cancel") throw new Cancelled("at the final gate", plan);
    plan =
      choice === "edit"
        ? await run.step(`edit-${turn}`, () => edit(run, plan))
        : await validator.mend(await drafter.revise(`refine-${turn}`, plan, { why: "The user asks:", changes: note }));
  }
}

export async function savePlan(run: Run, plan: string): Promise<string> {
  const path = join(runDir(run.dirs, run.id), "plan.md");
  await writeAtomically(path, `${plan}\n`);
  return path;
}

async function edit(run: Run, plan: string): Promise<string> {
  const editor = run.env.EDITOR || run.env.VISUAL || (run.interactive ? "vi" : undefined);
  if (!editor) {
    run.warn("There is no editor to open the plan in. Set EDITOR, or resume on a terminal.");
    return plan;
  }
  const path = await savePlan(run, plan);
  // As git does: the variable may hold arguments, and the path stays one word.
  const status = await runOnTerminal({ argv: ["sh", "-c", `${editor} "$1"`, "sh", path], cwd: run.cwd, env: run.env });
  // The plan is paid for, so no mishap in the editor may end the run.
  const keep = (why: string): string => {
    run.warn(`${why} The plan stays as it was.`);
    return plan;
  };
  if (status !== 0) return keep(`The editor ended with status ${status}.`);
  return readUserFile(path, "plan", MAX_FILE_BYTES).then(
    (text) => text.trim() || keep("The edited file is empty."),
    (error) => keep(messageOf(error)),
  );
}
