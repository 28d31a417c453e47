import { type ForgeFault, isForgeFault } from "../forge/faults.ts";
// One worker's turn at one run: from the claim until the run is in its next place.

import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallUsage } from "../agent/usage.ts";
import type { Host } from "../api/index.ts";
import { LarchError, messageOf } from "../base/errors.ts";
import { lock } from "../base/lock.ts";
import { requireKnownFormat } from "../journal/incompatible.ts";
import { RUN_FORMAT } from "../journal/routines.ts";
import { type Envelope, endingOfError } from "../outcome/envelope.ts";
import { claimLost } from "../outcome/parking.ts";
import { type Packer, unpackRun } from "./commit-packs.ts";
import type { Fleet } from "./connect.ts";
import { patiently } from "./database.ts";
import { holdLease } from "./lease.ts";
import { blamesMachine, blamesRun, nextPlace } from "./next-place.ts";
import { readRow } from "./reading.ts";
import { formatOf, recordOf } from "./rows.ts";
import { lockRow, type RunRow } from "./schema.ts";
import { folderLock, tidyRun } from "./tidy.ts";
import { storeForRun } from "./worker-store.ts";

export interface WorkDone {
  envelope: Envelope;
  calls: CallUsage[];
  /** Whether this machine would fail the next run too. */
  isUnfit: boolean;
}

const MAX_DEATHS = 10;
const OUTAGES: ForgeFault[] = ["unavailable", "rate_limited"];
const POLLS_BETWEEN_PROBES = 60;
const WAKE_BLOCKED =
  "UPDATE larch.runs SET look_at = now() WHERE repository = $1 AND place = 'blocked' AND $2 = ANY (blockers)";

export async function workOn(worker: Host, fleet: Fleet, row: RunRow, sandbox: boolean): Promise<WorkDone> {
  const { id } = row;
  const database = patiently(fleet.database);
  let packer: Packer | undefined;
  const lease = holdLease(database, row, fleet.settings.lease_seconds, {
    send: (step, store) => packer?.send(step, store) ?? store(),
  });
  const { calls } = lease;
  const { store, isOverBudget } = storeForRun(database, row, lease, fleet.settings);
  // A stop signal is for the worker alone: its runs go on to their end.
  const host = worker.derive({ store, signal: lease.lost, interactive: false });
  const failure = (error: unknown): Envelope => endingOfError({ command: "implement" }, error).envelope;
  await using stack = new AsyncDisposableStack();
  stack.defer(() => lease.release().catch(() => {}));

  const goOn = async (): Promise<Envelope> => {
    requireKnownFormat(id, formatOf(row));
    stack.use(await lock([folderLock(host, id)], lease.lost));
    stack.defer(() => tidyRun(host, id).catch((error) => host.warn(`Could not tidy run ${id}: ${messageOf(error)}`)));
    await requireCoder(host, row);
    if (row.started) await tidyRun(host, id);
    packer = await unpackRun(host, database.query, row);
    // The sandbox is this machine's own choice, whatever the database says.
    const ending = row.started
      ? await host.resume(id, { here: true, wait: true, sandbox })
      : await host.invoke(commandLine(row, sandbox), { id });
    return ending.envelope;
  };
  const known = (formatOf(row) ?? 1) > RUN_FORMAT ? undefined : endingOf(row);
  const envelope = { ...(known ?? (await goOn().catch(failure))), run: id };
  const metOutage = isForgeFault(envelope.error_code, ...OUTAGES) && (await outwaitForge(worker, fleet, row));

  const now = await readRow(database.query, id);
  if (now?.epoch !== row.epoch) return { envelope: { ...failure(claimLost(id)), run: id }, calls, isUnfit: false };
  const cannotFetch = !packer && envelope.error_code === "REMOTE_FAILED";
  const isUnfit =
    !known && !metOutage && !blamesRun(envelope) && (!now.started || cannotFetch || blamesMachine(envelope));
  const handBack = isUnfit || metOutage || isOverBudget();
  try {
    // It stopped before its session could say so.
    if (!handBack && (now.state === "running" || now.state === "queued")) {
      await lease.update({ state: envelope.outcome === "stalled" ? "stalled" : "failed", envelope });
    }
    await lease.release();
  } catch (error) {
    if (!lease.lost.aborted) throw error;
  }

  const jobs = await fleet.jobs();
  await database.transaction(async (query) => {
    const last = await lockRow(query, id);
    if (last?.epoch !== row.epoch) return;
    await jobs.move(query, last, nextPlace(recordOf(last), last.stop, handBack));
    await query(WAKE_BLOCKED, [row.repository, `#${row.issue}`]);
  });
  return { envelope, calls, isUnfit };
}

/** Where the run is not to go on. */
function endingOf(row: RunRow): Envelope | undefined {
  const { id, command, state, envelope } = recordOf(row);
  // Its worker died just after it had parked. A resume would pass a stall that no user has seen.
  if (envelope && state !== "running" && state !== "queued") return envelope;
  const { deaths } = row;
  if (deaths < MAX_DEATHS) return undefined;
  const hint = `Look for the cause, such as a check that uses up the memory. Go on with: larch resume ${id}`;
  const error = new LarchError("WORKERS_DIED", `${deaths} workers have died at one step of this run.`, hint, {
    outcome: "stalled",
  });
  return endingOfError({ command }, error).envelope;
}

/** The machine that queued the run could not know the workers' vendors. */
async function requireCoder(host: Host, { id, flags }: RunRow): Promise<void> {
  const coder = flags.find((flag) => flag.startsWith("--coder="))?.slice("--coder=".length);
  if (coder === undefined) return;
  await host.vendorsFor("coder", coder).catch((error) => {
    const cause = `The worker on ${hostname()} cannot use the run's --coder. ${messageOf(error)}`;
    const hint = `Set it up on each worker, or cancel the run and add its issue again. Go on with: larch resume ${id}`;
    throw new LarchError("CODER_UNAVAILABLE", cause, hint, { outcome: "stalled" });
  });
}

function commandLine(row: RunRow, sandbox: boolean): string[] {
  const { budget } = recordOf(row).options;
  return [
    ...["implement", String(row.issue), "--wait"],
    ...row.flags,
    ...(sandbox ? [] : ["--no-sandbox"]),
    ...(budget === undefined ? [] : [`--budget=${budget}`]),
  ];
}

/**
 * Keeps the worker's slot while the forge is down or its rate limit is used up, or the whole queue would stall run by run.
 * False where the forge answers at once, so that the fault may be this run's own.
 */
async function outwaitForge(worker: Host, { settings }: Fleet, { id, issue }: RunRow): Promise<boolean> {
  const isDown = async (): Promise<boolean> => {
    try {
      await (await worker.forge()).issues.get(issue);
      return false;
    } catch (error) {
      return worker.signal.aborted || isForgeFault(error, ...OUTAGES);
    }
  };
  if (!(await isDown())) return false;
  worker.warn(`${(await worker.forge()).title} does not answer. Run ${id} goes on when it does.`);
  const ms = settings.poll_seconds * POLLS_BETWEEN_PROBES * 1000;
  do await sleep(ms, undefined, { signal: worker.signal }).catch(() => {});
  while (!worker.signal.aborted && (await isDown()));
  return true;
}
