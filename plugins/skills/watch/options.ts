import {
  checkShipFlags,
  PANEL_FLAGS,
  parseDollars,
  parseJobs,
  parseRounds,
  RUN_FLAGS,
  readRunFlags,
  SHIP_FLAGS,
  type WatchOptions,
} from "larch/internal";
import { type ArgumentDefinitions, type Arguments, usageError } from "larch/plugin";

export const args = {
  label: { type: "string", valueHint: "NAME", default: "larch", description: "Take the open issues with this label" },
  merge: { type: "boolean", description: "Merge each pull request once its approvals and the evidence allow" },
  jobs: { type: "string", valueHint: "N", default: "1", description: "How many runs are at work at once" },
  "daily-budget": { type: "string", valueHint: "USD", description: "Make no call once this much is spent in 24 hours" },
  once: { type: "boolean", description: "Work, and wait for CI, until only a person can help; then exit" },
  "skip-approve": { type: "boolean", alias: "s", description: "In a design, skip the outline gate and the final one" },
  force: {
    type: "boolean",
    alias: "f",
    description: "Design nothing, and start on an issue without a plan or its audit",
  },
  coder: { type: "string", valueHint: "VENDOR", description: "Only this vendor writes a change, with no fallback" },
  ...PANEL_FLAGS,
  draft: SHIP_FLAGS.draft,
  base: SHIP_FLAGS.base,
  budget: { ...RUN_FLAGS.budget, description: "Stall a run before its next call once it has spent this much" },
  "no-sandbox": RUN_FLAGS["no-sandbox"],
  install: {
    type: "boolean",
    description: "Write a systemd user unit or a launchd agent that watches with these flags",
  },
  uninstall: { type: "boolean", description: "Remove that unit or agent" },
} as const satisfies ArgumentDefinitions;

export type Given = Arguments<typeof args>;

const CLASHES = [
  ["install", "uninstall"],
  ["install", "once"],
  ["uninstall", "once"],
  ["force", "skip-approve"],
] as const;

export function readOptions(given: Given): WatchOptions {
  for (const [a, b] of CLASHES) {
    if (given[a] && given[b]) throw usageError(`--${a} and --${b} do not go together.`, "Drop one of them.");
  }
  const [label, coder] = [given.label.trim(), given.coder?.trim()];
  if (label === "") throw usageError("--label is empty.", "Name a label.");
  // The forges read a comma as "and".
  if (/[,\p{Cc}]/u.test(label)) throw usageError("--label holds a comma or a control character.", "Name one label.");
  if (coder === "") throw usageError("--coder is empty.", "Name a vendor.");
  const { base } = checkShipFlags({ ...given, admin: false, forked: false });
  const { budget, sandbox = true } = readRunFlags(given);
  const daily = given["daily-budget"];
  const { panel, prove, merge, draft } = given;
  return {
    label,
    jobs: parseJobs(given.jobs),
    once: given.once,
    dailyBudget: daily === undefined ? undefined : parseDollars(daily, "--daily-budget"),
    budget,
    sandbox,
    force: given.force,
    skipApprove: given["skip-approve"],
    base,
    flags: {
      implement: spell({ tend: true, merge, draft, base, coder, panel, prove, rounds: parseRounds(given.rounds) }),
      review: spell({ panel }),
    },
  };
}

/** As a command line. */
export function spell(flags: Record<string, unknown>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `--${name}` : `--${name}=${value}`;
  });
}
