import { hostname } from "node:os";
import { type CallUsage, sumUsage } from "../agent/usage.ts";
import type { Host } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { IS_DUE, lookAtBlocked } from "./blockers.ts";
import { overBudget } from "./budget.ts";
import type { Fleet } from "./connect.ts";
import { isOutage } from "./database.ts";
import { type WorkDone, workOn } from "./held-run.ts";
import { countTroubles, type Next, type Slots, schedule } from "./scheduler.ts";
import { dropOldRuns, tidyLeftovers } from "./tidy.ts";
import type { Worked, WorkOptions } from "./types.ts";

const TIDY_EVERY_MS = 3_600_000;
const HAS_WORK = `SELECT FROM larch.runs WHERE repository = $1 AND (place IN ('queued', 'held') OR (${IS_DUE})) LIMIT 1`;

export async function work(user: Host, fleet: Fleet, repository: string, options: WorkOptions): Promise<Worked> {
  const { database, settings } = fleet;
  // No program that a run starts is given the way to the database.
  const { LARCH_QUEUE_URL: _url, PGPASSWORD: _password, ...env } = user.env;
  const host = user.derive({ env });
  const name = `${hostname()}:${process.pid}`;
  const jobs = await fleet.jobs();
  await jobs.prepare(repository);
  await database.query("UPDATE larch.runs SET look_at = now() WHERE repository = $1 AND place = 'blocked'", [
    repository,
  ]);

  const runs: Worked["runs"] = [];
  const paid: CallUsage[] = [];
  const troubles = countTroubles();
  let tidiedAt = -Infinity;
  let said = "";
  const sayOnce = (text: string): void => {
    if (text !== said) host.warn(text);
    said = text;
  };

  const finish = ({ envelope, calls, isUnfit }: WorkDone): void => {
    const { run, outcome, error_code, message } = envelope;
    runs.push({ run, outcome, error_code });
    paid.push(...calls);
    host.info(`Run ${run} ${outcome}: ${message}`);
    const inRow = troubles(envelope);
    if (!isUnfit && !inRow) return;
    const why = isUnfit ? `and left run ${run} to another` : `as ${inRow} runs in a row met the same trouble`;
    const hint = envelope.hint?.replace(/ ?Go on with: .*/, "") || "Mend that, then start the worker again.";
    throw new LarchError(error_code ?? "WORKER_UNFIT", `This worker has stopped, ${why}. ${message}`, hint);
  };

  /** Does the next thing that there is to do. */
  const step = async (slots: Slots): Promise<Next> => {
    for (const { id, worker } of await jobs.reap(repository, settings.lease_seconds)) {
      host.info(`The worker ${worker} has gone silent. Run ${id} is in the queue again.`);
    }
    if (performance.now() - tidiedAt > TIDY_EVERY_MS) {
      await tidyLeftovers(host, database.query, repository);
      await dropOldRuns(database.query, repository, settings.keep_days);
      tidiedAt = performance.now();
    }
    if (!slots.isFree()) return "wait";
    const stall = await overBudget(database.query, repository);
    const taken = stall ? undefined : await jobs.take(repository, name, settings.lease_seconds);
    if (taken) {
      slots.start(() => workOn(host, fleet, taken, options.sandbox).then(finish));
      return "again";
    }
    if (await lookAtBlocked(host, fleet, repository)) return "again";
    const mayEnd = options.untilEmpty && slots.underWay() === 0;
    if (mayEnd && (await database.query(HAS_WORK, [repository])).length === 0) return "empty";
    if (stall && mayEnd) throw stall;
    if (stall) sayOnce(`${stall.message} ${stall.hint}`);
    else said = "";
    return "wait";
  };

  host.info(`Worker ${name} is taking the issues of ${repository}, ${options.jobs} at a time.`);
  await schedule({
    jobs: options.jobs,
    pollMs: settings.poll_seconds * 1000,
    signal: host.signal,
    step: (slots) =>
      step(slots).catch((error) => {
        if (!isOutage(error)) throw error;
        sayOnce("The queue's database cannot be reached. Waiting for it.");
        return "wait";
      }),
    stopping: () => host.info("Finishing the runs under way, and taking no more. A second signal stops at once."),
  });
  return { runs, usage: sumUsage(paid) };
}
