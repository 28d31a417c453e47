import {
  openQueue,
  PANEL_FLAGS,
  printable,
  type Queue,
  type QueueEntry,
  readRunFlags,
  SHIP_FLAGS,
  sameSlug,
} from "larch/internal";
import {
  type ArgumentDefinitions,
  defineCommand,
  excerpt,
  type Host,
  LarchError,
  parseIssueReference,
  plural,
  type Result,
  refusal,
  renderTable,
  usageError,
} from "larch/plugin";
import { add, isOpen } from "./add.ts";

const { forked: _, ...shipFlags } = SHIP_FLAGS;
const ADD_FLAGS = {
  label: {
    type: "string",
    multiple: true,
    valueHint: "NAME",
    description: "add: the open issues that have each of these labels",
  },
  budget: { type: "string", valueHint: "USD", description: "add: what the whole queue may spend from now on" },
  coder: { type: "string", valueHint: "VENDOR", description: "Only this vendor writes the change, with no fallback" },
  // The defaults are left to the workers' `implement`.
  panel: { ...PANEL_FLAGS.panel, default: undefined },
  rounds: { ...PANEL_FLAGS.rounds, default: undefined },
  prove: PANEL_FLAGS.prove,
  design: { type: "boolean", description: "Design each issue first, in the same run" },
  "skip-approve": { type: "boolean", description: "With --design: skip the outline gate and the final one" },
  force: { type: "boolean", description: "Start on an issue without [DESIGNED], a plan or the plan's audit" },
  ...shipFlags,
} as const satisfies ArgumentDefinitions;

export default defineCommand({
  name: "queue",
  description: "Hand issues to a fleet of workers, see where each is, cancel some, or set the budget that they share",
  args: {
    action: { type: "positional", required: false, description: "add, list (the default), cancel or budget" },
    items: {
      type: "positional",
      multiple: true,
      required: false,
      description: "add: issues. cancel: issues or runs. budget: US dollars, or none",
    },
    ...ADD_FLAGS,
  },

  async run(host, args) {
    const { action: written = "list", items } = args;
    const action = written.trim().toLowerCase();
    if (action === "add") return add(host, args);
    if (!["list", "cancel", "budget"].includes(action)) {
      throw usageError(`"${excerpt(written, 40)}" is nothing that a queue does.`, "Give add, list, cancel or budget.");
    }
    const stray = Object.entries(args).find(([name, value]) => name in ADD_FLAGS && [value].flat().some(Boolean));
    if (stray) throw usageError(`--${stray[0]} applies to \`queue add\`.`, "Drop it.");
    if (items.length > (action === "cancel" ? Infinity : action === "budget" ? 1 : 0)) {
      throw usageError(`Unexpected argument "${excerpt(items.at(-1) ?? "", 60)}".`, "See `larch queue --help`.");
    }
    if (action === "cancel") return cancel(host, items);
    return action === "budget" ? budget(host, items[0]) : list(await openQueue(host));
  },
});

async function list(queue: Queue): Promise<Result> {
  const [issues, shared] = await Promise.all([queue.list(), queue.budget()]);
  const rows = issues.map((entry) => [`#${entry.issue}`, entry.run, entry.state, dollars(entry.usd), detailOf(entry)]);
  const table = rows.length > 0 ? renderTable([["ISSUE", "RUN", "STATE", "COST", ""], ...rows]) : "The queue is empty.";
  const display = shared ? `${table}\n\n${describeBudget(shared)}` : table;
  return { outcome: "listed", message: `${issues.length} listed.`, display, issues, budget: shared };
}

function detailOf({ worker, blocked_by, result }: QueueEntry): string {
  if (blocked_by.length > 0) return `by ${blocked_by.join(", ")}`;
  const said =
    typeof result?.pull_request === "string" && result.ok
      ? `${result.outcome} ${result.pull_request}`
      : result?.message;
  return excerpt(printable(worker ?? said ?? ""), 100);
}

async function cancel(host: Host, items: string[]): Promise<Result> {
  if (items.length === 0) throw usageError("There is nothing to cancel.", "Name issues or runs: larch queue cancel 12");
  const queue = await openQueue(host);
  const open = (await queue.list()).filter(isOpen);
  const wanted = new Set<QueueEntry>();
  for (const item of items) wanted.add(await findEntry(host, open, item));
  const cancelled = [];
  for (const { issue, run } of wanted) if (await queue.cancel(run)) cancelled.push({ issue, run });
  const isUnderWay = [...wanted].some(({ state }) => state === "running");
  return {
    outcome: "cancelled",
    message: `Cancelled ${plural(cancelled.length, "issue")}.${isUnderWay ? " A run under way stops after its current step." : ""}`,
    hint: "`larch resume RUN` puts one back.",
    issues: cancelled,
  };
}

/** Digits alone are an issue: no number of one is as long as the id of a run. */
async function findEntry(host: Host, open: QueueEntry[], item: string): Promise<QueueEntry> {
  const reference = parseIssueReference(item);
  const isOurs = !reference?.slug || sameSlug(reference.slug, (await host.forge()).slug);
  const prefix = item.trim().toLowerCase();
  const [entry, other] = open.filter(({ issue, run }) =>
    reference ? isOurs && issue === reference.number : prefix !== "" && run.startsWith(prefix),
  );
  if (other) throw new LarchError("AMBIGUOUS_RUN", `"${prefix}" is the start of several runs.`, "Give more of the id.");
  if (entry) return entry;
  throw refusal("NOT_QUEUED", `"${excerpt(item, 60)}" is not in the queue, or has ended.`, "See `larch queue list`.");
}

async function budget(host: Host, written?: string): Promise<Result> {
  const usd = written?.trim().toLowerCase() === "none" ? null : readRunFlags({ budget: written }).budget;
  const queue = await openQueue(host);
  if (usd !== undefined) await queue.setBudget(usd);
  const shared = await queue.budget();
  const message = shared ? describeBudget(shared) : "The queue has no budget.";
  return { outcome: usd === undefined ? "shown" : "set", message, budget: shared };
}

function describeBudget({ usd, spent }: { usd: number; spent: number }): string {
  return `The queue has used ${dollars(spent)} of its budget of ${dollars(usd)}.`;
}

function dollars(usd: number): string {
  return `$${usd.toFixed(2)}`;
}
