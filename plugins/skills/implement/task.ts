import { resolve } from "node:path";
import { branchName, normaliseText, parseRounds, slugify, tooLarge } from "larch/internal";
import { excerpt, type Host, readUserFile, redact, refusal, usageError } from "larch/plugin";
import { type DestinationFlags, readDestinations } from "./destination.ts";
import { describeEarlierWork } from "./earlier-work.ts";
import type { Task } from "./types.ts";

interface Given extends Pick<Task, "coder" | "panel" | "prove">, DestinationFlags {
  tasks: string[];
  plan?: string;
  continue?: string;
  rounds: string;
}

const MAX_TASK_BYTES = 100_000;
const MAX_PLAN_BYTES = 256 * 1024;

/** Refuses all that it can before a run, a branch or a bill exists. */
export async function readTasks(host: Host, given: Given): Promise<Task[]> {
  const { coder, panel, prove } = given;
  const rounds = parseRounds(given.rounds);
  const texts = given.next ? [] : await readTexts(host, given);
  if (given.continue !== undefined && texts.length > 1)
    throw usageError("--continue takes one task.", "Join them into one.");
  await (await host.repository()).head();
  const destinations = await readDestinations(host, given, given.plan === undefined ? texts : [""]);
  const continued = given.continue === undefined ? undefined : await findBranch(host, given.continue);
  await host.vendorsFor("coder", coder);
  await Promise.all([host.vendorsFor("reviewer"), host.vendorsFor("voter"), host.sandbox()]);
  if (!continued && destinations.some(({ issue, ship }) => !issue && !ship)) await warnOfUncommitted(host, given.plan);
  const branchPattern = (await host.config()).commit.branch;
  return destinations.map((destination, at) => {
    const text = texts[at] ?? "the next issue";
    const title = destination.issue?.number
      ? `issue #${destination.issue.number}`
      : excerpt(redact(/^[#\s]*(.*)/.exec(text.replace(/^<!--.*-->$/gm, ""))?.[1] ?? ""), 100);
    return {
      title,
      text,
      branch: branchName(branchPattern, slugify(title, 40) || "task"),
      branchPattern,
      ...destination,
      ...continued,
      coder,
      panel,
      rounds,
      prove,
    };
  });
}

async function readTexts(host: Host, { tasks, plan }: Given): Promise<string[]> {
  const example = 'Say what to do, as in: larch implement "add a --dry-run flag"';
  if (plan !== undefined && tasks.length > 0)
    throw usageError("A task and --plan do not go together.", "Give one of them.");
  if (tasks.some((task) => Buffer.byteLength(task) > MAX_TASK_BYTES)) throw tooLarge("The task", MAX_TASK_BYTES);
  const written = plan === undefined ? tasks : [await readUserFile(resolve(host.cwd, plan), "plan", MAX_PLAN_BYTES)];
  const texts = written.map((text) => normaliseText(text).trim());
  if (texts.length === 0) throw usageError("There is no task.", example);
  if (texts.includes("")) throw usageError(`The ${plan === undefined ? "task" : "plan"} is empty.`, example);
  return texts;
}

async function warnOfUncommitted(host: Host, plan?: string): Promise<void> {
  const repository = await host.repository();
  const flags = ["--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
  const { stdout } = await repository.tryGit(["--no-optional-locks", "status", ...flags]);
  const paths = stdout.split("\0").flatMap((entry) => entry.slice(3) || []);
  const [first, ...rest] = paths.filter((path) => resolve(repository.root, path) !== resolve(host.cwd, plan ?? ""));
  if (first === undefined) return;
  const more = rest.length > 0 ? ` and ${rest.length} more` : "";
  host.warn(`The work starts from HEAD, without your uncommitted changes to ${excerpt(first, 100)}${more}.`);
}

async function findBranch(host: Host, run: string): Promise<Pick<Task, "branch" | "earlier">> {
  const [record, repository] = await Promise.all([host.findRun(run), host.repository()]);
  const { id, state, envelope, repository: home } = record;
  if (state !== "done")
    throw refusal("RUN_UNFINISHED", `Run ${id} is ${state}.`, `Steer it: larch resume ${id} --note TEXT`);
  const branch = envelope?.branch;
  if (
    typeof branch !== "string" ||
    home !== repository.commonDir ||
    !(await repository.resolve(`refs/heads/${branch}`))
  ) {
    throw refusal("NO_BRANCH", `Run ${id} has no branch in this repository.`, "Start anew, without --continue.");
  }
  const checkout = (await repository.git(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`])).trim();
  if (checkout) {
    const hint = "Switch to another branch there, or leave out --continue to build on it in a new branch.";
    throw refusal("BRANCH_CHECKED_OUT", `${branch} is checked out in ${checkout}, so larch will not change it.`, hint);
  }
  return { branch, earlier: await describeEarlierWork(host, record) };
}
