import { defineSkill, hasCode, type LarchError, type Run, type Tree } from "larch/plugin";

/** One run of `setup`, a check or the commit hooks. */
export interface Trial {
  kind: "setup" | "check" | "hooks";
  command: string;
  passed: boolean;
  ms: number;
  /** Whether it came from the warm cache. */
  warm?: boolean;
  /** The end of its output, where it failed. */
  output?: string;
  /** The settings that would allow what the sandbox refused it. */
  grants: string[];
}

export default defineSkill({
  name: "try-checks",
  description: "Run `setup`, the checks and the commit hooks on HEAD, with no agent. `doctor --checks` calls it",
  keeps: [],
  background: true,

  async run(run) {
    const tree = await run.snapshot("head", "HEAD");
    try {
      const setup = await trySetup(run, tree);
      if (setup.some(({ passed }) => !passed)) return { outcome: "tried", trials: setup };
      const checks = await tryChecks(run, tree);
      const hooks = await run.step("hooks", () => tryHooks(run, tree));
      return { outcome: "tried", trials: [...setup, ...checks, ...hooks] };
    } finally {
      await run.discard(tree);
    }
  },
});

async function trySetup(run: Run, tree: Tree): Promise<Trial[]> {
  const failure = await run.setUp(tree).catch((error: LarchError) => {
    if (!hasCode(error, "SETUP_FAILED")) throw error;
    return error;
  });
  // A step ends only when the events before it are stored.
  await run.step("set-up", () => null);
  const last = (await ended(run)).findLast(({ kind }) => kind === "setup");
  return last ? [{ ...last, output: failure?.stall?.tail }] : [];
}

async function tryChecks(run: Run, tree: Tree): Promise<Trial[]> {
  const results = await run.checks("checks", tree);
  const trials = (await ended(run)).filter(({ kind }) => kind === "check").slice(-results.length);
  return results.flatMap(({ passed, output }, at) => {
    const trial = trials[at];
    return trial ? { ...trial, output: passed ? undefined : output } : [];
  });
}

async function tryHooks(run: Run, tree: Tree): Promise<Trial[]> {
  const began = Date.now();
  const result = await run.tryHooks(tree);
  if (!result) return [];
  const { failure: output, grants } = result;
  return [
    { kind: "hooks", command: "git commit", passed: output === undefined, ms: Date.now() - began, output, grants },
  ];
}

/** The programs that have ended so far, each with what it was refused. */
async function ended(run: Run): Promise<Trial[]> {
  const events = await (await run.store()).events(run.id, { types: ["program_end", "refusal"] });
  const trials: Trial[] = [];
  let grants: string[] = [];
  for (const event of events) {
    if (event.type === "refusal" && event.refusal.remedy) grants.push(event.refusal.remedy);
    if (event.type !== "program_end") continue;
    const { kind, command, passed, ms, warm } = event;
    trials.push({ kind, command, passed, ms, warm, grants: [...new Set(grants)] });
    grants = [];
  }
  return trials;
}
