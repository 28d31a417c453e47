import { join, posix } from "node:path";
import { type PlanSection, planSections } from "larch/internal";
import { excerpt, hasCode, type Run, redact } from "larch/plugin";
import { flagsOf, isLiteral, listsFlag, type PlanCommand, planCommands, renderCommand } from "./commands.ts";
import type { Drafter } from "./draft.ts";
import { findPackageDefects } from "./package-scripts.ts";

const TIMEOUT_SECONDS = 10;
const MAX_COMMANDS = 50;

type Attempt = (command: PlanCommand, args: string[]) => Promise<{ output: string; failure?: string }>;

/** What is wrong with the commands that a plan names. Scripts run in the sandbox, and never through a shell. */
export async function findDefects(run: Run, name: string, drafter: Drafter, plan: string): Promise<string[]> {
  const { job, entries } = drafter;
  const commands = planCommands(plan);
  if (commands.length > MAX_COMMANDS) return [`The plan has more than ${MAX_COMMANDS} commands, too many to try.`];
  const sections = new Map(planSections(plan).map((section) => [section.file?.path, section]));
  const registered = Object.entries((await run.config()).repository.dry_run);
  const dryRuns = new Map(registered.map(([script, args]) => [posix.normalize(script), args]));
  const willRun = (command: PlanCommand): boolean =>
    entries.has(command.script) && (flagsOf(command).length > 0 || dryRuns.has(command.script));
  if (commands.some(willRun)) await run.setUp(job.tree);

  const attempt = createAttempt(run, drafter);
  async function defectsOf(command: PlanCommand): Promise<string[]> {
    const { script, interpreter } = command;
    const section = sections.get(script);
    if (script.startsWith("../")) return ["the script is outside the repository"];
    if (section?.file?.action === "NEW" || section?.file?.action === "REWRITTEN") return [];
    const mode = entries.get(script);
    if (!mode)
      return (await isBuilt(run, script)) ? [] : ["the script does not exist, and the plan does not create it"];
    if (!interpreter && mode === "100644") return section ? [] : ["the script is not executable"];

    const unlisted = await unlistedFlags(command, attempt);
    const unknown = unlisted.flags.filter((flag) => !addsFlag(section, flag));
    if (unknown.length > 0) return unknown.map((flag) => `${flag} is not in the script's --help${unlisted.remark}`);
    const dryRun = dryRuns.get(script);
    if (!dryRun) return [];
    const usable = unlisted.flags.length === 0 && command.args.every(isLiteral);
    // The registered arguments come first, where no word of the plan's can swallow them.
    const { failure } = await attempt(command, [...dryRun, ...(usable ? command.args : [])]);
    return failure ? [`its dry run (${dryRun.join(" ")}) ${failure}`] : [];
  }

  return run.step(name, async () => {
    const defects = await findPackageDefects(run, drafter, plan);
    for (const command of commands) {
      const shown = excerpt(renderCommand(command), 200);
      for (const defect of await defectsOf(command)) defects.push(`\`${shown}\`: ${defect}`);
    }
    return defects;
  });
}

/** Each distinct call is made once. */
function createAttempt(run: Run, { job: { tree }, entries }: Drafter): Attempt {
  const made = new Map<string, ReturnType<Attempt>>();
  async function start(argv: string[], cwd: string): ReturnType<Attempt> {
    try {
      const spec = { argv, cwd, timeoutMs: TIMEOUT_SECONDS * 1000, untrustedArgv: true };
      const { stdout, stderr, status, ended } = await run.exec(tree, spec);
      const output = Bun.stripANSI(`${stdout}\n${stderr}`);
      if (ended === "timeout") return { output, failure: `took more than ${TIMEOUT_SECONDS} s` };
      const tail = excerpt(redact(output.replaceAll(tree.path, ".")).slice(-300), 300);
      return { output, failure: status === 0 ? undefined : `failed with status ${status}: ${tail}` };
    } catch (error) {
      if (!hasCode(error, "CANNOT_START")) throw error;
      return { output: "", failure: "could not be started" };
    }
  }
  return ({ interpreter, script, folder }, args) => {
    const argv = [interpreter ?? [], join(tree.path, script), args].flat();
    const key = JSON.stringify([folder, argv]);
    const cwd = join(tree.path, entries.get(folder) === "folder" ? folder : "");
    return made.getOrInsertComputed(key, () => start(argv, cwd));
  };
}

/** A flag may also be in the help of the subcommand that the plan names. */
async function unlistedFlags(command: PlanCommand, attempt: Attempt): Promise<{ flags: string[]; remark: string }> {
  let flags = flagsOf(command).filter((flag) => flag !== "--help");
  let remark = "";
  const firstOther = command.args.findIndex((arg) => !/^[a-z][\w:-]*$/i.test(arg));
  const subcommands = command.args.slice(0, Math.min(firstOther, 2));
  for (let depth = 0; depth <= subcommands.length && flags.length > 0; depth++) {
    const { output, failure } = await attempt(command, [...subcommands.slice(0, depth), "--help"]);
    flags = flags.filter((flag) => !listsFlag(output, flag));
    if (depth === 0 && failure) remark = `, which ${failure}`;
  }
  return { flags, remark };
}

/** Whether the script's own section of the plan speaks of the flag, apart from calling the script with it. */
function addsFlag(section: PlanSection | undefined, flag: string): boolean {
  if (!section?.file) return false;
  const call = new RegExp(`${RegExp.escape(posix.basename(section.file.path))} +[^\`\\n]*`, "g");
  return listsFlag(section.text.replace(call, ""), flag);
}

/** What git ignores, such as `node_modules/.bin/tsc`, is made by a build or an install. */
async function isBuilt(run: Run, script: string): Promise<boolean> {
  return (await (await run.repository()).tryGit(["check-ignore", "-q", "--", `./${script}`])).status === 0;
}
