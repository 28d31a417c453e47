import type { CheckReport, CheckResult, Run, Tree, VerifyOptions } from "../api/index.ts";
import { hasCode } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import type { Session } from "../session/session.ts";
import type { Programs } from "./programs.ts";
import repairPrompt from "./prompts/repair.md" with { type: "text" };

/** What `verify` needs of its run. */
export interface CheckContext {
  session: Session;
  programs: Programs;
  /** What each check gave before the change, by commit and command. */
  baselines: Map<string, Promise<CheckResult | undefined>>;
}

interface Verification extends VerifyOptions {
  context: CheckContext;
  /** The run without a scope: what a check gave before the change is found once for all of it. */
  root: Run;
  tree: Tree;
  goal: string;
}

type Judged = CheckReport & { before?: string };

const MAX_REPAIRS = 3;

export async function verify(run: Run, job: Verification): Promise<CheckReport[]> {
  const { context, tree, goal, also = [] } = job;
  const own = await run.step("commands", async () => (await context.programs.commandsOf(tree)).checks);
  if (own.length === 0) context.session.once("warn", "No checks were found. Name them under `checks` in larch.toml.");
  let repairs = 0;

  for (let round = 1; ; round++) {
    const judged: Judged[] = [];
    for (const result of await run.checks(`checks-${round}`, tree, [...new Set([...own, ...also])])) {
      const before = result.passed || also.includes(result.command) ? undefined : await baseline(job, result.command);
      judged.push({ ...result, failed_before: before?.passed === false, before: before?.output });
    }
    const checks = judged.map(({ before: _, ...report }) => report);
    const broken = judged.filter(({ passed, failed_before }) => !passed && !failed_before);
    // A check that was red can hide a new failure, so other output than before earns it one look.
    const worse = judged.filter(
      ({ failed_before, output, before = "" }) => failed_before && round === 1 && !alike(output, before),
    );
    if (broken.length + worse.length === 0) return checks;

    if (repairs < MAX_REPAIRS) {
      const failures = [...broken, ...worse].map(renderFailure).join("\n\n");
      const prompt = renderPrompt(repairPrompt, { base: tree.base, goal: untrusted("purpose", goal), failures });
      const { commit, reply } = await run.change(`repair-${round}`, {
        role: "repairer",
        tree,
        prompt,
        protected: job.protected,
      });
      repairs = reply.status === "bailed" ? MAX_REPAIRS : repairs + 1;
      if (commit === undefined && broken.length === 0) return checks;
      continue;
    }
    await run.stall(`red-${round}`, {
      class: "checks",
      code: "CHECKS_FAILED",
      cause: `The repairer could not make ${broken.map(({ command }) => `\`${command}\``).join(" and ")} pass.`,
      hint: `Steer it with --note TEXT${tree.branch && !run.options.queued ? `, or commit a fix to ${tree.branch}` : ""}.`,
      tail: broken[0]?.output,
      fields: { checks },
    });
    repairs = 0;
  }
}

/** In a tree of its own, since an agent may have left anything among the ignored files of this one. */
function baseline({ context, root, tree }: Verification, command: string): Promise<CheckResult | undefined> {
  const name = `baseline/${sha256(`${tree.base} ${command}`).slice(0, 8)}`;
  const find = async (): Promise<CheckResult | undefined> => {
    root.info(`\`${command}\` fails. Trying it without the change.`);
    const before = await root.snapshot(`${name}/before`, tree.base);
    try {
      await root.setUp(before);
      return (await root.checks(`${name}/checks`, before, [command]))[0];
    } catch (error) {
      if (hasCode(error, "SETUP_FAILED")) return undefined;
      throw error;
    } finally {
      await root.discard(before);
    }
  };
  return context.baselines.getOrInsertComputed(name, () => root.step(name, find));
}

/** Apart from times and the order of lines. */
function alike(a: string, b: string): boolean {
  const shape = (output: string): string =>
    output
      .replace(/[\d.]+/g, "0")
      .split("\n")
      .sort()
      .join("\n");
  return shape(a) === shape(b);
}

function renderFailure({ command, output, failed_before, before = "" }: Judged): string {
  const now = untrusted("failing check", `$ ${command}\n${output}`);
  if (!failed_before) return now;
  const advice =
    "That check also failed before the change, as shown next. Mend only what the change added, if anything.";
  return `${now}\n${advice}\n${untrusted("before the change", before)}`;
}
