import { statSync } from "node:fs";
import { resolve } from "node:path";
import { normaliseText, PANEL_FLAGS, parseRounds, resolveIssueNumber } from "larch/internal";
import {
  type ArgumentDefinitions,
  type Arguments,
  type Host,
  LarchError,
  parseIssueReference,
  refusal,
  usageError,
} from "larch/plugin";
import { slipInIdea } from "./slip.ts";

const MAX_IDEA = 30_000;

export const args = {
  task: {
    type: "positional",
    multiple: true,
    required: false,
    description: "An issue's number or URL, or an idea in words",
    slip: slipInIdea,
  },
  out: { type: "string", valueHint: "FILE", description: "Write the plan to this file, and nothing to the forge" },
  brainstorm: { type: "boolean", description: "Explore other directions with you before the outline" },
  "skip-approve": { type: "boolean", alias: "s", description: "Skip the outline gate and the final gate" },
  "per-round-approval": { type: "boolean", description: "Ask before each review round's findings are applied" },
  partition: { type: "boolean", description: "Offer to split the work into issues, whatever its size" },
  dedup: {
    type: "boolean",
    default: true,
    description: "Look for an issue that has the idea already",
    negativeDescription: "File the idea without looking for duplicates",
  },
  panel: PANEL_FLAGS.panel,
  rounds: PANEL_FLAGS.rounds,
} as const satisfies ArgumentDefinitions;

/** Has either `issue` or `idea`. `out` is absolute. */
export type Input = Omit<Arguments<typeof args>, "task"> & { issue?: number; idea?: string };

export async function readInput(host: Host, { task, ...options }: Arguments<typeof args>): Promise<Input> {
  const text = normaliseText(task.join(" ")).trim();
  const namesIssues = task.every((word) => parseIssueReference(word));
  if (!text) throw usageError("There is nothing to design.", 'Run `larch design 123` or `larch design "IDEA"`.');
  if (namesIssues && task.length > 1) throw usageError("design takes one issue at a time.", "Run it once for each.");
  if (text.length > MAX_IDEA) {
    throw refusal("TOO_LARGE", `The idea is longer than ${MAX_IDEA} characters.`, "Shorten it, or split it.");
  }
  parseRounds(options.rounds);
  const out = options.out === undefined ? undefined : resolve(host.cwd, options.out);
  if (out && statSync(out, { throwIfNoEntry: false })?.isDirectory()) {
    throw usageError(`--out names the folder ${out}.`, "Name a file, such as plan.md.");
  }
  await (await host.repository()).head();
  if (!namesIssues) {
    if (!out) await host.forge().catch(suggestOut);
    // No idea is filed that could not then be designed.
    await Promise.all([host.sandbox(), host.vendorsFor("drafter")]);
    return { ...options, out, idea: text };
  }
  return { ...options, out, issue: await resolveIssueNumber(await host.forge(), text) };
}

function suggestOut(error: unknown): never {
  if (!(error instanceof LarchError)) throw error;
  throw new LarchError(error.code, error.message, `To work without a forge, add --out FILE. ${error.hint}`);
}
