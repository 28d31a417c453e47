// What a run has learnt of its failing checks, so that it runs no failure again that came twice, and pays no repairer
// for one that a repairer has explained. It is kept among the run's facts, as it outlives one use of `verify`.
import * as v from "valibot";
import type { CheckResult, Run } from "../api/index.ts";
import { sha256 } from "../base/text.ts";

/** By signature: the repairer's explanation, or an empty text. */
export type KnownFailures = Record<string, string>;

const FACT = "check_failure";
const Known = v.object({ signature: v.string(), explanation: v.string() });

export function signatureOf({ command, ended, failed_tests = [], digest, output }: CheckResult): string {
  const failure = failed_tests.length > 0 ? failed_tests.toSorted() : (digest ?? output);
  return sha256(JSON.stringify([command, ended, failure])).slice(0, 16);
}

/** Call it inside a step. */
export function noteFailure(run: Run, result: CheckResult, explanation = ""): void {
  run.record({ type: "fact", name: FACT, value: { signature: signatureOf(result), explanation } });
}

/** Call it inside a step. */
export async function readKnownFailures(run: Run): Promise<KnownFailures> {
  const known: KnownFailures = {};
  for (const event of await (await run.store()).events(run.id, { types: ["fact"] })) {
    if (event.type === "fact" && event.name === FACT && v.is(Known, event.value))
      known[event.value.signature] = event.value.explanation || (known[event.value.signature] ?? "");
  }
  return known;
}
