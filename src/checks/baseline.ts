import type { CheckResult } from "../api/index.ts";
import { hasCode, type LarchError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import { notSetUp } from "./bench.ts";
import type { Verification } from "./job.ts";

/** What a check gives on the job's base. It is found once for the run, in a fresh tree. */
export function baseline({ context, root, base }: Verification, command: string): Promise<CheckResult | undefined> {
  const name = `on-base/${sha256(`${base} ${command}`).slice(0, 8)}`;
  const find = async (): Promise<CheckResult | undefined> => {
    root.info(`\`${command}\` fails. Trying it without the change.`);
    const before = await root.snapshot(`${name}/before`, base);
    try {
      await root.setUp(before);
      return (await root.checks(`${name}/checks`, before, [command]))[0];
    } catch (error) {
      if (hasCode(error, "SETUP_FAILED")) return notSetUp(command, error as LarchError);
      throw error;
    } finally {
      await root.discard(before);
    }
  };
  return context.baselines.getOrInsertComputed(name, () => root.step(name, find));
}
