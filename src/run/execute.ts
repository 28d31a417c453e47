import * as v from "valibot";
import { sumUsage } from "../agent/usage.ts";
import type { Skill } from "../api/index.ts";
import { type LarchError, messageOf, stalledBy } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import {
  asLarchError,
  type Ending,
  type Envelope,
  endingOfError,
  endingOfResult,
  type Origin,
  type Result,
} from "../outcome/envelope.ts";
import { interrupted, Parked, presentStall } from "../outcome/parking.ts";
import { runProcess } from "../sandbox/process.ts";
import type { InnerHost } from "../session/inner-host.ts";
import { openSession, type Session } from "../session/session.ts";
import { Commit } from "../store/stored-trees.ts";
import type { Lease, RunRecord, RunState } from "../store/types.ts";
import { confirmBranch } from "../trees/branch.ts";
import { createContext } from "./context.ts";
import { createRun } from "./create-run.ts";
import { partOfSkill } from "./parts.ts";

const NOTIFY_MS = 30_000;
const MAX_REFUSALS_SHOWN = 100;

/** Runs a skill until it parks or ends, stores how, and lets go of the lease. */
export async function execute(host: InnerHost, skill: Skill, record: RunRecord, lease: Lease): Promise<Ending> {
  const ending = await runSession(host, skill, record, lease).finally(() => lease.release());
  if (record.state === "paused" && skill.paused) {
    const told = await skill.paused(host, record).catch((error) => void host.warn(messageOf(error)));
    if (told) ending.envelope.message += ` ${told}`;
  }
  if (record.background || ending.envelope.error_code === "CLAIM_LOST") return ending;
  await notify(host, ending.envelope).catch((error) => host.warn(`The notify command failed: ${messageOf(error)}`));
  return ending;
}

async function runSession(host: InnerHost, skill: Skill, record: RunRecord, lease: Lease): Promise<Ending> {
  const session = await openSession(host, record, lease);
  const context = createContext(session);
  const currentOrigin = (): Origin => ({ command: record.command, run: record.id, usage: sumUsage(session.calls) });
  using _ = host.screen.attend(record.id, currentOrigin);
  session.log({ type: "session", sandbox: record.options.sandbox });
  session.info(`Run ${record.id}${record.title ? `: ${record.title}` : ""}`);

  const entered = session.journal.enter("", partOfSkill(skill, record.input));
  const running = entered.then(() => skill.run(createRun(context, skill), record.input));
  const [settled] = await Promise.allSettled([running.then((result) => confirmed(session, result))]);
  // Calls that are still under way were paid for, so they are journaled first.
  await session.journal.close();
  await context.programs.close(settled.status === "fulfilled");

  const origin = currentOrigin();
  const error = settled.status === "rejected" ? explain(session, settled.reason) : undefined;
  const ending = settled.status === "fulfilled" ? endingOfResult(origin, settled.value) : endingOfError(origin, error);
  const refusals = [...new Map(session.refusals.map((refusal) => [refusal.target, refusal])).values()];
  const common = {
    ...session.reported,
    sandbox: record.options.sandbox,
    refusals: refusals.slice(0, MAX_REFUSALS_SHOWN),
  };
  for (const [name, value] of Object.entries(common))
    if (ending.envelope[name] === undefined) ending.envelope[name] = value;

  const parkedAt = settled.status === "rejected" && settled.reason instanceof Parked ? settled.reason.key : undefined;
  try {
    await session.flush();
    await session.update({ state: stateAfter(error), envelope: ending.envelope, parkedAt });
    return ending;
  } catch (lost) {
    return endingOfError(origin, lost);
  }
}

/** A branch can be deleted or reset while its review goes on. */
async function confirmed({ host, warn, reported }: Session, result: Result): Promise<Result> {
  const { outcome, branch = reported.branch, commit } = result;
  if (outcome !== "committed" || typeof branch !== "string" || !v.is(Commit, commit)) return result;
  if (await confirmBranch(await host.repository(), branch, commit)) warn(`${branch} was gone, so larch made it anew.`);
  return result;
}

function explain({ host, record, calls }: Session, thrown: unknown): LarchError {
  if (host.signal.aborted) return interrupted(record.id);
  let error = asLarchError(thrown, record.id);
  if (error.code.startsWith("SANDBOX") && calls.length > 0) {
    error = stalledBy("sandbox", error);
  }
  return error.stall ? presentStall(record.id, error.stall) : error;
}

function stateAfter(error?: LarchError): RunState {
  if (!error) return "done";
  if (error.code === "PAUSED") return "paused";
  return error.code === "INTERRUPTED" ? "interrupted" : error.outcome;
}

async function notify(host: InnerHost, envelope: Envelope): Promise<void> {
  const { notify: command } = await host.config();
  if (command === undefined) return;
  const argv = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  // Not in the repository, where a relative name would find the repository's program.
  const spec = {
    argv,
    cwd: host.dirs.config,
    env: host.env,
    stdin: `${JSON.stringify(envelope)}\n`,
    timeoutMs: NOTIFY_MS,
  };
  const { status, stderr, ended } = await runProcess(spec);
  if (status !== 0)
    throw new Error(excerpt(stderr, 200) || (ended === "timeout" ? "it timed out" : `status ${status}`));
}
