import type { CheckReport, Run } from "../api/index.ts";
import type { Stall } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { commandsFor } from "./commands.ts";
import type { Verification } from "./job.ts";
import { type Judged, judgeCheck } from "./judge.ts";
import { type KnownFailures, noteFailure, readKnownFailures, signatureOf } from "./known-failures.ts";
import { repair } from "./repair.ts";

interface Start {
  commands: string[];
  known: KnownFailures;
  /** Whether the user has left words for the next agent, which make an explained failure worth another try. */
  isSteered: boolean;
}

const MAX_REPAIRS = 3;

/** Runs the checks and has the repairer mend what the change broke, until none is broken. Stalls while one is. */
export async function verify(run: Run, job: Verification): Promise<CheckReport[]> {
  const looked = new Set<string>();
  let repairs = 0;

  for (let count = 1; ; count++) {
    const round = run.scope(`round-${count}`);
    const { commands, known, isSteered } = await round.step("start", () => start(round, job));
    const mayRepair = job.repair !== false && repairs < MAX_REPAIRS;
    // A red check that only prints something else gets one look.
    const needsRepairer = ({ standing, explanation, command }: Judged): boolean =>
      standing === "broken"
        ? !explanation || isSteered
        : standing === "unclear" && !explanation && !looked.has(command);

    const judged: Judged[] = [];
    for (const [at, command] of commands.entries()) {
      const check = await judgeCheck(round.scope(`check-${at + 1}`), job, command, known);
      if (!check.passed) check.explanation = known[signatureOf(check)] || undefined;
      judged.push(check);
      if (check.standing === "broken" && (job.commit !== undefined || (mayRepair && needsRepairer(check)))) break;
    }
    const broken = judged.filter(({ standing }) => standing === "broken");
    const troubles = mayRepair ? judged.filter(needsRepairer) : [];

    if (troubles.length > 0) {
      const { commit, reply } = await repair(round, job, troubles);
      const gaveUp = reply.status === "bailed";
      repairs = gaveUp ? MAX_REPAIRS : repairs + 1;
      for (const { command, standing } of troubles) if (standing === "unclear") looked.add(command);
      if (commit) continue;
      const explained = troubles.filter(({ standing }) => gaveUp || standing === "unclear");
      await explain(round, explained, reply.summary);
      if (broken.length > 0) continue;
    }
    if (broken.length === 0 || job.repair === false) return judged.map(reportOf);
    await round.stall("red", stallFor(run, job, broken, judged));
    repairs = 0;
  }
}

async function start(run: Run, job: Verification): Promise<Start> {
  const { context, tree, also = [] } = job;
  // This takes up what the user has committed to the branch meanwhile.
  await context.trees.folderOf(tree).sync();
  const own = await commandsFor(job);
  if (own.length === 0) context.session.once("warn", "No checks were found. Name them under `checks` in larch.toml.");
  return {
    commands: [...new Set([...own, ...also])],
    known: await readKnownFailures(run),
    isSteered: context.session.record.note !== undefined,
  };
}

async function explain(run: Run, checks: Judged[], summary: string): Promise<void> {
  if (checks.length === 0) return;
  const explanation = excerpt(summary, 1000) || "It gave no reason.";
  for (const check of checks) check.explanation = explanation;
  await run.step("explained", () => {
    for (const check of checks) noteFailure(run, check, explanation);
  });
}

function reportOf({ before: _, log: __, digest: ___, failure_count: ____, ...report }: Judged): CheckReport {
  return report;
}

function stallFor(run: Run, { tree }: Verification, broken: Judged[], judged: Judged[]): Stall {
  const commands = broken.map(({ command }) => `\`${command}\``).join(" and ");
  const names = broken.flatMap(({ new_failures = [] }) => new_failures).join(", ");
  const explanation = broken.find((check) => check.explanation)?.explanation;
  const cause = [
    `The repairer could not make ${commands} pass.`,
    names && `Failing only with the change: ${excerpt(names, 300)}.`,
    explanation && `It says: ${explanation}`,
  ];
  return {
    class: "checks",
    code: "CHECKS_FAILED",
    cause: cause.filter(Boolean).join(" "),
    hint: `Steer it with --note TEXT${tree.branch && !run.options.queued ? `, or commit a fix to ${tree.branch}` : ""}.`,
    tail: broken[0]?.output,
    fields: { checks: judged.map(reportOf) },
  };
}
