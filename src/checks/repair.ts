import type { Change, Run } from "../api/index.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import type { Verification } from "./job.ts";
import type { Judged } from "./judge.ts";
import repairPrompt from "./prompts/repair.md" with { type: "text" };
import { failingLines } from "./reading.ts";

const LINES_CHARACTERS = 9000;
const END_CHARACTERS = 3000;
const MAX_NAMED = 50;

export async function repair(run: Run, job: Verification, troubles: Judged[]): Promise<Change> {
  const { tree, base, goal } = job;
  const failures = await run.step("failures", async () => (await Promise.all(troubles.map(describe))).join("\n\n"));
  const prompt = renderPrompt(repairPrompt, { base, goal: untrusted("purpose", goal), failures });
  return run.change("repair", { role: "repairer", tree, prompt, protected: job.protected });
}

async function describe(check: Judged): Promise<string> {
  const { command, output, exit_status, log, standing, new_failures = [], before } = check;
  // After a move to another machine, only the end of the output is left.
  const whole = log && (await Bun.file(log).exists()) ? await Bun.file(log).text() : undefined;
  const isCut = whole !== undefined && whole.trim().length > output.length;
  const lines = isCut ? failingLines(whole, new_failures, LINES_CHARACTERS) : "";
  const shown = lines ? `${lines}\n…\n${output.slice(-END_CHARACTERS).toWellFormed()}` : output;
  const names = untrusted("tests", new_failures.slice(0, MAX_NAMED).join("\n"));
  return [
    untrusted("failing check", `$ ${command}\n${shown}`),
    exit_status !== undefined && `It exited with status ${exit_status}.`,
    output === "" ? "It printed nothing." : whole !== undefined && `Its whole output is in ${log}.`,
    new_failures.length > 0 && `These tests fail only with the change:\n${names}`,
    standing === "broken" && before?.passed === false && "The check had other failures before. Leave those alone.",
    standing === "unclear" &&
      `That check also failed before the change, but it printed something else, as shown next. Mend only what the change added. If it added no failure, change nothing, and say in your summary why the output differs.\n${untrusted("before the change", before?.output ?? "")}`,
  ]
    .filter(Boolean)
    .join("\n");
}
