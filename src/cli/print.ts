import { writeFileSync } from "node:fs";
import { printable } from "../base/text.ts";
import type { Ending } from "../outcome/envelope.ts";
import { renderChoices } from "../outcome/gate.ts";

interface Output {
  stdout?: string;
  stderr?: string;
}

const TAIL_LINES = 20;

/** Gives the exit status. */
export async function printEnding(ending: Ending, json: boolean): Promise<number> {
  const { stdout, stderr } = renderEnding(ending, json);
  const error = await write(process.stdout, stdout);
  await write(process.stderr, stderr);
  // A reader that has gone, as `head` does, is no failure. A full disk is one.
  if (!error || error.code === "EPIPE") return ending.exit;
  await write(process.stderr, `larch: Cannot write the result: ${error.message}. Send it elsewhere.`);
  return 2;
}

/** For a process that is already exiting, and so cannot wait for a stream. */
export function printEndingNow(ending: Ending, json: boolean): void {
  const { stdout, stderr } = renderEnding(ending, json);
  if (stdout) writeFileSync(1, asLines(stdout));
  if (stderr) writeFileSync(2, asLines(stderr));
}

/** Results go to stdout. Why there is none, and what to do next, go to stderr. */
function renderEnding({ envelope, display }: Ending, json: boolean): Output {
  if (json) return { stdout: JSON.stringify(envelope) };
  const { error_code, message, gate, stall } = envelope;
  const hint = printable(envelope.hint ?? "");
  if (error_code === null) return { stdout: printable(display ?? message), stderr: hint };
  if (display !== undefined) return display === "" ? { stderr: hint } : { stdout: printable(display) };

  if (gate) {
    const choices = gate.choices.length > 1 && renderChoices(gate);
    return { stderr: printable([gate.detail, `larch: ${message}`, choices, hint].filter(Boolean).join("\n")) };
  }
  const tail = stall?.tail?.split("\n").slice(-TAIL_LINES).join("\n");
  const line = `larch: ${message} ${hint}`.replace(/\s*\n\s*/g, " ").trim();
  return { stderr: printable([tail, line].filter(Boolean).join("\n")) };
}

function write(stream: NodeJS.WriteStream, text?: string): Promise<NodeJS.ErrnoException | null | undefined> {
  if (!text) return Promise.resolve(undefined);
  return new Promise((resolve) => stream.on("error", resolve).write(asLines(text), resolve));
}

function asLines(text: string): string {
  return text.endsWith("\n") ? text : `${text}\n`;
}
