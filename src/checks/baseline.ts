import type { CheckResult } from "../api/index.ts";
import { sha256 } from "../base/text.ts";
import type { Verification } from "./job.ts";

/** What a check gives on the job's base. It is found once for the run, unless the warm cache remembers it. */
export function baseline({ context, root, base }: Verification, command: string): Promise<CheckResult | undefined> {
  const name = `on-base/${sha256(`${base} ${command}`).slice(0, 8)}`;
  return context.baselines.getOrInsertComputed(name, () =>
    root.step(name, () => context.programs.base.resultOf(base, command)),
  );
}
