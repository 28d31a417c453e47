import {
  checkShipFlags,
  fetchBase,
  findRoute,
  objectionTo,
  openBlockersOf,
  openQueue,
  parseRounds,
  type QueuedIssue,
  type QueueEntry,
  readRunFlags,
  resolveIssueNumber,
  type ShipFlags,
  splitTitle,
} from "larch/internal";
import {
  excerpt,
  type Forge,
  type Host,
  type Issue,
  type LarchError,
  plural,
  type Result,
  refusal,
  usageError,
} from "larch/plugin";
import pLimit from "p-limit";
import { findCycle } from "./cycle.ts";

interface Given extends Omit<ShipFlags, "forked"> {
  items: string[];
  label: string[];
  budget?: string;
  coder?: string;
  panel?: string;
  rounds?: string;
  prove: boolean;
  design: boolean;
  "skip-approve": boolean;
  force: boolean;
}

const MAX_ISSUES = 2000;
const REQUESTS_AT_ONCE = 4;

/** Adds all of the issues that are named, or none. Of those with a label, it passes over what no run would take. */
export async function add(host: Host, given: Given): Promise<Result> {
  const ship = checkShipFlags({ ...given, forked: false });
  const flags = flagsFor(given, ship);
  const { budget } = readRunFlags(given);
  if (given.items.length > 0 === given.label.length > 0) {
    throw usageError(
      "Give either issues or --label.",
      "As in: larch queue add 12 13, or larch queue add --label ready",
    );
  }
  const queue = await openQueue(host);
  const forge = await host.forge();
  const { target } = await findRoute(forge, ship);
  if (ship.base && (await host.findRepository())) await fetchBase({ target, base: ship.base });

  const before = await queue.list();
  const open = before.filter(isOpen);
  const found = await findIssues(forge, given);
  const skipped: { issue: number; reason: string }[] = [];
  const fresh = found.filter((issue) => {
    const isQueued = open.some((entry) => entry.issue === issue.number);
    const objection = isQueued ? undefined : (objectionTo(issue) ?? lackOfDesign(issue, given));
    if (objection && given.items.length > 0) throw objection;
    const reason = isQueued ? `#${issue.number} is in the queue already.` : objection?.message;
    if (reason) skipped.push({ issue: issue.number, reason });
    return !reason;
  });
  const issues = await pLimit(REQUESTS_AT_ONCE).map(
    fresh,
    async (issue): Promise<QueuedIssue> => ({
      number: issue.number,
      title: splitTitle(issue.title).text,
      blockers: await openBlockersOf(forge, issue),
    }),
  );
  const cycle = findCycle(
    new Map([
      ...issues.map(({ number, blockers }) => [`#${number}`, blockers] as const),
      ...open.map(({ issue, blocked_by }) => [`#${issue}`, blocked_by] as const),
    ]),
    issues.map(({ number }) => `#${number}`),
  );
  if (cycle) {
    throw refusal(
      "DEPENDENCY_CYCLE",
      `These wait for one another: ${cycle.join(" → ")}.`,
      "Remove one of the dependencies.",
    );
  }

  // First, so that no worker starts without it.
  if (budget !== undefined) await queue.setBudget(budget);
  const numbers = new Set(await queue.add(issues, flags, ship.base));
  const known = new Set(before.map(({ run }) => run));
  const added = (await queue.list()).filter(({ issue, run }) => numbers.has(issue) && !known.has(run));
  for (const { reason } of skipped) host.warn(reason);
  const blocked = issues.filter(({ blockers }) => blockers.length > 0).length;
  const waits = `A blocked issue starts once its blockers are closed${ship.merge ? "" : ", as by a merge"}.`;
  return {
    outcome: "queued",
    message: `Queued ${plural(added.length, "issue")}${blocked > 0 ? `, ${blocked} blocked. ${waits}` : "."}`,
    hint: added.length > 0 ? "Run `larch worker` in a clone on each machine." : undefined,
    issues: added,
    skipped,
  };
}

export function isOpen({ state }: QueueEntry): boolean {
  return !["done", "failed", "refused", "cancelled"].includes(state);
}

/** For `larch implement`. What it would refuse is refused here, once, and not on each worker. */
function flagsFor(given: Given, { base }: ShipFlags): string[] {
  if (given.design && given.force) throw usageError("--design and --force do not go together.", "Drop one of them.");
  if (given["skip-approve"] && !given.design)
    throw usageError("--skip-approve applies to the design.", "Add --design.");
  const rounds = given.rounds === undefined ? undefined : parseRounds(given.rounds);
  const coder = given.coder?.trim();
  if (coder === "") throw usageError("--coder is empty.", "Name a vendor.");
  const switches = (["merge", "admin", "draft", "prove", "design", "skip-approve", "force"] as const).filter(
    (name) => given[name],
  );
  const values = Object.entries({ coder, panel: given.panel, rounds, base }).filter(([, value]) => value !== undefined);
  return [...switches.map((name) => `--${name}`), ...values.map(([name, value]) => `--${name}=${value}`)];
}

async function findIssues(forge: Forge, { items, label }: Given): Promise<Issue[]> {
  const requireFew = ({ length }: unknown[]): void => {
    if (length <= MAX_ISSUES) return;
    throw refusal("TOO_LARGE", `That is ${length} issues, and one call takes ${MAX_ISSUES}.`, "Add them in parts.");
  };
  if (items.length === 0) {
    const labels = label.map((one) => one.trim());
    if (labels.includes("")) throw usageError("--label is empty.", "Name a label.");
    const issues = await forge.issues.list({ labels });
    requireFew(issues);
    if (issues.length > 0) return issues;
    throw refusal(
      "NO_ISSUE_READY",
      `No open issue has the label ${excerpt(labels.join(" and "), 100)}.`,
      "Check its spelling.",
    );
  }
  const named = items.flatMap((item) => item.split(",")).filter((item) => item.trim());
  requireFew(named);
  const numbers = await Promise.all(named.map((item) => resolveIssueNumber(forge, item)));
  return pLimit(REQUESTS_AT_ONCE).map(new Set(numbers), (number) => forge.issues.get(number));
}

function lackOfDesign({ number, title }: Issue, { design, force }: Given): LarchError | undefined {
  if (design || force || splitTitle(title).prefix === "DESIGNED") return undefined;
  return refusal(
    "NOT_DESIGNED",
    `#${number} has no [DESIGNED] prefix.`,
    "Add --design to have it designed first, or --force.",
  );
}
