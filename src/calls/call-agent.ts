import { missingWork } from "../agent/checkout-paths.ts";
import { backOffMs, describeLoss, type Loss, mayTryAgain, nextReset, stallFor } from "../agent/fallback.ts";
import type { Member } from "../agent/roster.ts";
import type { AgentCall, Answer } from "../api/index.ts";
import { stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { changedPaths } from "../git/ancestry.ts";
import type { Entry } from "../journal/journal.ts";
import { tailOf } from "../outcome/parking.ts";
import { renderPrompt, untrusted } from "../safety/prompt.ts";
import { redact } from "../safety/redact.ts";
import { describeRefusal } from "../store/describe-event.ts";
import type { RunEvent } from "../store/types.ts";
import { endWriting } from "../trees/tree-folder.ts";
import type { CallContext } from "./context.ts";
import inheritedPrompt from "./prompts/inherited.md" with { type: "text" };
import invalidPrompt from "./prompts/invalid.md" with { type: "text" };
import notePrompt from "./prompts/note.md" with { type: "text" };
import strayedPrompt from "./prompts/strayed.md" with { type: "text" };
import { type Tried, tryVendor } from "./try-vendor.ts";

/** Where a call has got to. It is journaled after each attempt, so that a crash repeats none that had ended. */
interface Progress<Reply> {
  /** Where the tree was when the call began. */
  start?: string;
  /** The vendors that are done with. */
  lost: Loss[];
  /** Those of the vendor whose turn it is. */
  failures: Loss[];
  /** Whether files were kept from an attempt without a usable reply. */
  keptWork?: boolean;
  sentBack?: { paths: string[]; answer: Answer<Reply> };
  /** A valid reply, before the look for work that went astray. */
  answered?: { answer: Answer<Reply>; refusals: Tried<Reply>["refusals"]; note?: string };
}

const QUOTA_POLL_SECONDS = 15 * 60;

/** Gets one valid reply: asks again, falls back, waits for a quota, or stalls. */
export async function callAgent<Reply>(
  context: CallContext,
  key: string,
  call: AgentCall<Reply>,
  entry: Entry,
): Promise<Answer<Reply>> {
  const { session, trees, pool } = context;
  const folder = call.tree && call.access === "write" ? trees.folderOf(call.tree) : undefined;
  const afresh = (): Progress<Reply> => ({ start: call.tree?.checkpoint, lost: [], failures: [] });
  let progress = (entry.earlier?.progress as Progress<Reply> | undefined) ?? afresh();

  const save = async (filesChanged: boolean, events?: RunEvent[]): Promise<void> => {
    await entry.save({ progress, uncaptured: filesChanged ? folder?.tree.name : undefined }, events);
    if (!filesChanged || !folder) return;
    await folder.capture();
    await entry.save({ progress });
    endWriting(folder);
  };
  const changed = async (): Promise<string[]> =>
    call.tree && progress.start
      ? changedPaths(await session.host.repository(), progress.start, call.tree.checkpoint)
      : [];

  if (entry.earlier?.uncaptured) {
    if (await folder?.holdsWork()) await save(true);
    else progress = afresh();
  }

  for (;;) {
    if (progress.answered) {
      const { answer, refusals, note } = progress.answered;
      if (note !== undefined && note === session.record.note) await session.update({ note: undefined });
      const mayHaveStrayed = folder && !progress.sentBack && refusals.some(({ strayed }) => strayed);
      const paths = mayHaveStrayed ? missingWork(refusals, await trees.checkouts(), await changed()) : [];
      if (paths.length === 0) return answer;
      session.warn(`The ${call.role} tried to write in your checkout. Calling it again, with its worktree named.`);
      progress = { ...progress, answered: undefined, failures: [], sentBack: { paths, answer } };
    }

    const lineUp = await pool.lineUp(call);
    const losses = lineUp.map(({ name }) => progress.lost.find(({ vendor }) => vendor === name) ?? pool.benched(name));
    const member = lineUp[losses.indexOf(undefined)];
    if (!member) {
      if (progress.sentBack) return progress.sentBack.answer;
      const all = losses.filter((loss) => loss !== undefined);
      const salvaged = progress.keptWork && call.salvage !== undefined && (await changed()).length > 0;
      if (salvaged) {
        session.warn(`The ${call.role} gave no usable reply, but it changed files. Going on with its work.`);
        return { reply: call.salvage as Reply, vendor: all[0]?.vendor ?? "", key, facts: {} };
      }
      progress = { ...progress, lost: [], failures: [] };
      await save(false);
      await waitOrStall(context, call.role, all);
      continue;
    }
    const last = progress.lost.at(-1);
    if (last && progress.failures.length === 0) {
      session.warn(`${describeLoss(last)}. ${member.name} takes over as the ${call.role}.`);
    }

    const { note } = session.record;
    await using tried = await tryVendor(context, key, { ...call, prompt: promptFor(call, progress, note) }, member);
    const { outcome, refusals, facts, events } = tried;
    if ("reply" in outcome) {
      progress = {
        ...progress,
        answered: { answer: { reply: outcome.reply, vendor: member.name, key, facts }, refusals, note },
      };
      await save(true, events);
      continue;
    }

    const loss = lossOf(member, tried);
    const keepsWork = loss.kind === "invalid" || loss.kind === "empty";
    const failures = [...progress.failures.filter(({ vendor }) => vendor === member.name), loss];
    const times = failures.filter(({ kind }) => kind === loss.kind).length;
    const again = mayTryAgain(loss.kind, times);
    if (keepsWork || !session.signal.aborted) {
      const turn = again ? { failures } : { failures: [], lost: [...progress.lost, loss] };
      progress = { ...progress, ...turn, keptWork: progress.keptWork || (keepsWork && folder !== undefined) };
    }
    await save(keepsWork, events);
    if (!keepsWork) await folder?.setAside();
    await session.giveWay();
    pool.bench(loss);
    if (again) {
      const ms = backOffMs(loss.kind, times, (await session.host.config()).limits.retry_seconds);
      await session.wait(ms, `to ask again, as ${describeLoss(loss)}`);
    }
  }
}

function promptFor<Reply>({ prompt, tree }: AgentCall<Reply>, progress: Progress<Reply>, note?: string): string {
  const { failures, keptWork, sentBack, start } = progress;
  const invalid = failures.findLast(({ kind }) => kind === "invalid");
  return [
    prompt,
    note && renderPrompt(notePrompt, { note: untrusted("note", note) }),
    sentBack &&
      renderPrompt(strayedPrompt, { paths: untrusted("paths", sentBack.paths.join("\n")), tree: tree?.path ?? "" }),
    !invalid && keptWork && start !== tree?.checkpoint && inheritedPrompt,
    invalid && renderPrompt(invalidPrompt, { problems: untrusted("faults", invalid.tail ?? "") }),
  ]
    .filter(Boolean)
    .join("\n\n");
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
