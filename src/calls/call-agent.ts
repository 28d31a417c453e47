import { missingWork } from "../agent/checkout-paths.ts";
import { backOffMs, describeLoss, type Loss, mayTryAgain, nextReset, stallFor } from "../agent/fallback.ts";
import type { Member } from "../agent/roster.ts";
import type { AgentCall, Answer } from "../api/index.ts";
import { stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { changedPaths } from "../git/ancestry.ts";
import type { Entry } from "../journal/journal.ts";
import { tailOf } from "../outcome/parking.ts";
import { redact } from "../safety/redact.ts";
import { describeRefusal } from "../store/describe-event.ts";
import type { RunEvent } from "../store/types.ts";
import { endWriting, type TreeFolder } from "../trees/tree-folder.ts";
import { attemptPrompt } from "./attempt-prompt.ts";
import {
  type Answered,
  answered,
  begun,
  type CallState,
  failed,
  forgiven,
  sentBack,
  timesOf,
  type Unanswered,
} from "./call-state.ts";
import type { CallContext } from "./context.ts";
import { progressOf, readProgress } from "./stored-progress.ts";
import { type Tried, tryVendor } from "./try-vendor.ts";

/** What stays the same through all attempts of one call. */
interface Job<Reply> extends CallContext {
  key: string;
  call: AgentCall<Reply>;
  entry: Entry;
  /** Of the tree that the agent writes to, if it does. */
  folder: TreeFolder | undefined;
}

type Next<Reply> = CallState<Reply> | { phase: "done"; answer: Answer<Reply> };

const QUOTA_POLL_SECONDS = 15 * 60;

/**
 * Gets one valid reply: asks again, falls back, waits for a quota, or stalls. The state is journaled after each
 * attempt, so that a crash repeats none that had ended.
 */
export async function callAgent<Reply>(
  context: CallContext,
  key: string,
  call: AgentCall<Reply>,
  entry: Entry,
): Promise<Answer<Reply>> {
  const folder = call.tree && call.access === "write" ? context.trees.folderOf(call.tree) : undefined;
  const job = { ...context, key, call, entry, folder };
  let state: Next<Reply> = await restore(job);
  using _ = call.role === "coder" && call.tree ? context.programs.base.besideCoder(call.tree) : undefined;
  while (state.phase !== "done") {
    state = state.phase === "answered" ? await acceptOrSendBack(job, state) : await askNextVendor(job, state);
  }
  return state.answer;
}

async function restore<Reply>(job: Job<Reply>): Promise<CallState<Reply>> {
  const { progress, uncaptured } = job.entry.earlier ?? {};
  const afresh = begun<Reply>(job.call.tree?.checkpoint);
  const state = progress === undefined ? afresh : readProgress<Reply>(job.key, progress);
  if (!uncaptured) return state;
  // An attempt is worth nothing without the files that it wrote.
  if (!(await job.folder?.holdsWork())) return afresh;
  await saveWithFiles(job, state);
  return state;
}

async function askNextVendor<Reply>(job: Job<Reply>, state: Unanswered<Reply>): Promise<Next<Reply>> {
  const { session, pool, call } = job;
  const lineUp = await pool.lineUp(call);
  const losses = lineUp.map(({ name }) => state.lost.find(({ vendor }) => vendor === name) ?? pool.benched(name));
  const member = lineUp[losses.indexOf(undefined)];
  if (!member)
    return withoutVendor(
      job,
      state,
      losses.filter((loss) => loss !== undefined),
    );
  const last = state.lost.at(-1);
  if (last && state.failures.length === 0) {
    session.warn(`${describeLoss(last)}. ${member.name} takes over as the ${call.role}.`);
  }
  return ask(job, state, member);
}

async function ask<Reply>(job: Job<Reply>, state: Unanswered<Reply>, member: Member): Promise<CallState<Reply>> {
  const { session, key, call } = job;
  const turn = await job.pacing.admit(call.role);
  const { note } = session.record;
  const prompt = attemptPrompt(call, state, note);
  await using tried = await tryVendor(job, key, { ...call, prompt }, member).finally(turn[Symbol.dispose]);
  const { outcome, refusals, facts, events } = tried;
  if (!("reply" in outcome)) return await recover(job, state, lossOf(member, tried), events);
  const next = answered(state, { answer: { reply: outcome.reply, vendor: member.name, key, facts }, refusals, note });
  await saveWithFiles(job, next, events);
  return next;
}

/** Stores a failed attempt, and backs off where the same vendor is to be asked again. */
async function recover<Reply>(
  job: Job<Reply>,
  state: Unanswered<Reply>,
  loss: Loss,
  events: RunEvent[],
): Promise<Unanswered<Reply>> {
  const { session, pool, entry, folder } = job;
  const keepsWork = loss.kind === "invalid" || loss.kind === "empty";
  const wasInterrupted = !keepsWork && session.signal.aborted;
  const next = wasInterrupted ? state : failed(state, loss, keepsWork && folder !== undefined);
  if (keepsWork) await saveWithFiles(job, next, events);
  else {
    await entry.save({ progress: progressOf(next) }, events);
    await folder?.setAside();
  }
  await session.giveWay();
  pool.bench(loss);
  const times = timesOf(state, loss);
  if (mayTryAgain(loss.kind, times)) {
    const ms = backOffMs(loss.kind, times, (await session.host.config()).limits.retry_seconds);
    await session.wait(ms, `to ask again, as ${describeLoss(loss)}`);
  }
  return next;
}

/** Every vendor is lost. It makes do with what it has, or else waits or stalls. */
async function withoutVendor<Reply>(job: Job<Reply>, state: Unanswered<Reply>, losses: Loss[]): Promise<Next<Reply>> {
  const { session, key, call, entry } = job;
  if (state.phase === "sentBack") return { phase: "done", answer: state.firstAnswer };
  if (state.keptWork && call.salvage !== undefined && (await changedSince(job, state.start)).length > 0) {
    session.warn(`The ${call.role} gave no usable reply, but it changed files. Going on with its work.`);
    return { phase: "done", answer: { reply: call.salvage as Reply, vendor: losses[0]?.vendor ?? "", key, facts: {} } };
  }
  const next = forgiven<Reply>(state);
  await entry.save({ progress: progressOf(next) });
  await waitOrStall(job, call.role, losses);
  return next;
}

async function acceptOrSendBack<Reply>(job: Job<Reply>, state: Answered<Reply>): Promise<Next<Reply>> {
  const { session, trees, call, folder } = job;
  const { answer, refusals, note, start } = state;
  if (note !== undefined && note === session.record.note) await session.update({ note: undefined });
  const mayHaveStrayed = folder && refusals.some(({ strayed }) => strayed);
  const paths = mayHaveStrayed ? missingWork(refusals, await trees.checkouts(), await changedSince(job, start)) : [];
  if (paths.length === 0) return { phase: "done", answer };
  session.warn(`The ${call.role} tried to write in your checkout. Calling it again, with its worktree named.`);
  return sentBack(state, paths);
}

/** The state and the cost go first, since capturing a writer's files takes time. */
async function saveWithFiles<Reply>(
  { entry, folder }: Job<Reply>,
  state: CallState<Reply>,
  events?: RunEvent[],
): Promise<void> {
  const progress = progressOf(state);
  await entry.save({ progress, uncaptured: folder?.tree.name }, events);
  if (!folder) return;
  await folder.capture();
  await entry.save({ progress });
  endWriting(folder);
}

async function changedSince<Reply>(
  { session, call: { tree } }: Job<Reply>,
  start: string | undefined,
): Promise<string[]> {
  return tree && start ? changedPaths(await session.host.repository(), start, tree.checkpoint) : [];
}

function lossOf<Reply>({ name: vendor }: Member, { outcome, refusals }: Tried<Reply>): Loss {
  if ("failure" in outcome) {
    const { message, tail = "" } = outcome.failure;
    const refused = refusals
      .filter(({ remedy }) => remedy)
      .slice(0, 5)
      .map(describeRefusal);
    return { ...outcome.failure, vendor, message: redact(message), tail: tailOf([tail, ...refused].join("\n")) };
  }
  const problems = "problems" in outcome ? outcome.problems : [];
  return { vendor, kind: "invalid", message: excerpt(redact(problems[0] ?? ""), 200), tail: problems.join("\n") };
}

async function waitOrStall({ session, pool }: CallContext, role: string, losses: Loss[]): Promise<void> {
  const stall = stallFor(role, losses);
  if (stall.class !== "quota" || !session.record.options.wait) throw stalled(stall);
  const second = (await session.host.config()).limits.retry_seconds * 1000;
  const ms = quotaWaitMs(nextReset(losses), second);
  await session.wait(ms, `for the ${role}'s quota, until ${new Date(Date.now() + ms).toISOString()}`);
  pool.recall();
}

function quotaWaitMs(reset: number | undefined, second: number): number {
  if (reset === undefined) return QUOTA_POLL_SECONDS * second;
  // A reset that is past and has changed nothing must not make a tight loop.
  return reset > Date.now() ? reset - Date.now() + second : 60 * second;
}
