import { attend, describeLosses } from "larch/internal";
import type { Run } from "larch/plugin";
import type { Drafter } from "./draft.ts";
import { bulleted, Cancelled } from "./job.ts";
import { findDefects } from "./probe.ts";
import repairPrompt from "./prompts/repair.md" with { type: "text" };

export interface Validator {
  /** Gives a plan whose commands have no defect but those that the user has overridden. */
  mend(plan: string): Promise<string>;
  /** Those not overridden. */
  defects(plan: string): Promise<string[]>;
  overridden: string[];
}

export function createValidator(run: Run, drafter: Drafter): Validator {
  const overridden: string[] = [];
  const known = new Map<string, string[]>();
  let passes = 0;

  async function defects(plan: string): Promise<string[]> {
    const found = known.get(plan) ?? (await findDefects(run, `try-commands-${known.size + 1}`, drafter, plan));
    known.set(plan, found);
    return found.filter((defect) => !overridden.includes(defect));
  }

  async function repair(name: string, plan: string, vendor: string): Promise<string> {
    const changes = bulleted(await defects(plan));
    // The step fixes whether the vendor was lost, so that a resume goes on from the same plan.
    return run.step(name, async () => {
      const call = () => drafter.revise(`${name}-draft`, plan, { why: repairPrompt, changes, vendor });
      const attendance = await attend([{ who: `The repair by ${vendor}`, call }]);
      for (const loss of describeLosses(attendance)) run.warn(loss);
      return attendance.present[0] ?? plan;
    });
  }

  async function mend(start: string): Promise<string> {
    let plan = start;
    while ((await defects(plan)).length > 0) {
      const pass = ++passes;
      for (const vendor of await run.step(`repairers-${pass}`, () => run.vendorsFor("drafter"))) {
        plan = await repair(`repair-${pass}-${vendor}`, plan, vendor);
        if ((await defects(plan)).length === 0) return plan;
      }
      const left = await defects(plan);
      const choice = await run.scope(`pass-${pass}`).gate("commands", {
        question: "Commands in the plan still have defects. Try the repairs again, or keep the plan as it is?",
        detail: bulleted(left),
        choices: ["retry", "override", "cancel"],
        meanings: {
          retry: "Check the commands again, and have what is left repaired.",
          override: "Keep the plan with these defects.",
          cancel: "End the run, and publish no plan.",
        },
      });
      if (choice === "cancel") throw new Cancelled("over the plan's commands", plan);
      if (choice === "override") overridden.push(...left);
      // The user may have mended something outside the plan, such as a missing interpreter.
      else known.set(plan, await findDefects(run, `retry-commands-${pass}`, drafter, plan));
    }
    return plan;
  }

  return { mend, defects, overridden };
}
