import { isCancel, select, text } from "@clack/prompts";
import type { Gate } from "../api/index.ts";
import { printable } from "../base/text.ts";
import { type GateAnswer, meaningsOf } from "../outcome/gate.ts";

export async function promptGate(gate: Gate, signal: AbortSignal): Promise<GateAnswer | undefined> {
  const common = { output: process.stderr, signal };
  if (gate.detail) process.stderr.write(`\n${printable(gate.detail).trimEnd()}\n\n`);
  const meanings = new Map(Object.entries(meaningsOf(gate)));
  const width = Math.max(...gate.choices.map(({ length }) => length));
  // In the label, since a hint shows only under the cursor.
  const options = gate.choices.map((value) => ({
    value,
    label: printable(`${value.padEnd(width)}  ${meanings.get(value) ?? ""}`).trimEnd(),
  }));
  const choice = await select({ ...common, message: printable(gate.question), options });
  if (isCancel(choice)) return undefined;
  if (!gate.withNote?.includes(choice)) return { choice };
  const note = await text({
    ...common,
    message: "In your words:",
    validate: (words) => (words?.trim() ? undefined : "Say something."),
  });
  return isCancel(note) ? undefined : { choice, note };
}
