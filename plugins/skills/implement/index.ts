import { findRoute, keepResumable, NO_EVIDENCE, PANEL_FLAGS, SHIP_FLAGS } from "larch/internal";
import { defineSkill, type Result, type Run } from "larch/plugin";
import { build } from "./build.ts";
import { implementIssue } from "./issue.ts";
import { ship } from "./shipping.ts";
import { slipInTasks } from "./slip.ts";
import { summarise } from "./summary.ts";
import { readTasks } from "./task.ts";
import { openTree } from "./tree.ts";
import type { Task } from "./types.ts";

export default defineSkill({
  name: "implement",
  description:
    "Have a task or an issue written, checked, reviewed and fixed on a new branch. An issue ends in a pull request",
  revision: 2,
  keeps: ["admit*", "design", "claim", "try-*", "base", "audit", "explain", "plan", "edits", "issue", "diagram"],
  args: {
    tasks: {
      type: "positional",
      multiple: true,
      required: false,
      description: "What to do, in quotes, or an issue; each is a run",
      slip: slipInTasks,
    },
    plan: { type: "string", valueHint: "FILE", description: "Read the task from a plan file" },
    continue: { type: "string", valueHint: "RUN", description: "Add to the branch of a finished run" },
    coder: { type: "string", valueHint: "VENDOR", description: "Only this vendor writes the change, with no fallback" },
    ...PANEL_FLAGS,
    jobs: { type: "string", valueHint: "N", default: "1", description: "How many tasks go on at once" },
    next: { type: "boolean", description: "Take the oldest designed issue that nothing blocks" },
    design: { type: "boolean", description: "Design the issue first, in the same run" },
    "skip-approve": {
      type: "boolean",
      alias: "s",
      description: "With --design: skip the outline gate and the final one",
    },
    force: {
      type: "boolean",
      alias: "f",
      description: "Start on an issue without [DESIGNED], a plan or the plan's audit",
    },
    emergency: { type: "boolean", description: "The same as --force" },
    local: { type: "boolean", description: "For an issue: stop at the branch, and write nothing on the forge" },
    ship: { type: "boolean", description: "For a task in words: push the branch and open a pull request" },
    ...SHIP_FLAGS,
    tend: {
      type: "boolean",
      description: "Park while the pull request is open, and on each resume see to its comments, CI and conflicts",
    },
  },
  prepare: readTasks,
  title: (task: Task) => task.title,

  run: (run, task) =>
    implement(run, task).catch((error) => {
      throw keepResumable(error, run.usage());
    }),
});

async function implement(run: Run, task: Task): Promise<Result> {
  run.report({ evidence: NO_EVIDENCE });
  if (task.issue !== undefined) return implementIssue(run, task, task.issue);
  const route = task.ship && (await findRoute(await run.forge(), task.ship));
  const tree = await openTree(run, task, route);
  const built = await build(run, tree, task);
  return task.ship ? ship(run, tree, { task, built }) : summarise(run, tree, built);
}
