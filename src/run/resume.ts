import { existsSync } from "node:fs";
import type { ResumeOptions } from "../api/index.ts";
import { LarchError, refusal, usageError } from "../base/errors.ts";
import { tooLarge } from "../base/files.ts";
import { RUN_FORMAT } from "../journal/routines.ts";
import { type Ending, endingOfError, endingOfResult } from "../outcome/envelope.ts";
import type { GateAnswer } from "../outcome/gate.ts";
import type { InnerHost } from "../session/inner-host.ts";
import type { Lease, RunRecord } from "../store/types.ts";
import { requireCompatible } from "./compatibility.ts";
import { execute } from "./execute.ts";

const MAX_NOTE_BYTES = 64 * 1024;

export async function resume(outer: InnerHost, id: string, given: ResumeOptions): Promise<Ending> {
  let lease: Lease | undefined;
  let command = "resume";
  try {
    const store = await outer.store();
    lease = await store.claim(id);
    const record = (await store.get(id)) as RunRecord;
    command = record.command;
    if (given.at !== undefined && given.at !== (record.parkedAt ?? "")) {
      throw refusal("ALREADY_ANSWERED", `Run ${id} is at that question no longer.`, `See it: larch status ${id}`);
    }
    if (record.state === "done" && record.envelope) {
      if (given.answer ?? given.note)
        throw refusal("RUN_FINISHED", `Run ${id} has finished.`, "It needs no answer or note.");
      await lease.release();
      return { envelope: record.envelope, exit: record.envelope.ok ? 0 : 1 };
    }

    if (lease.enqueue) return await handBack(lease, record, given);

    const { answer: _, note: __, at: ___, here, ...flags } = given;
    const options = { ...record.options, ...flags };
    const host = await hostFor(outer, record, { here, confined: options.sandbox });
    const skill = await requireCompatible(host.registry, record, await store.steps(id));
    const patch = {
      ...(await unpark(lease, record, given)),
      state: "running",
      revision: skill.revision ?? 1,
      format: RUN_FORMAT,
      options,
      folder: (await host.config()).folder,
      repository: (await host.findRepository())?.commonDir,
    } as const;
    await lease.update(patch);
    return await execute(host, skill, { ...record, ...patch }, lease);
  } catch (error) {
    await lease?.release();
    return endingOfError({ command, run: id }, error);
  }
}

/** Stores the answer, and gives what that changes in the record. */
async function unpark(lease: Lease, record: RunRecord, given: ResumeOptions) {
  const { step, note } = readAnswer(record, given);
  if (step && record.parkedAt) await lease.writeStep(record.parkedAt, { value: step });
  return {
    note: [record.note, note].filter(Boolean).join("\n\n") || undefined,
    parkedAt: undefined,
    envelope: undefined,
  };
}

/** A queued run goes on wherever a worker is free, so the machine that answers it needs no clone or login. */
async function handBack(lease: Lease, record: RunRecord, given: ResumeOptions): Promise<Ending> {
  const { id, command, envelope } = record;
  if (given.here || given.sandbox === false) {
    const flag = given.here ? "--here" : "--no-sandbox";
    throw usageError(`${flag} does not apply to run ${id}, which a worker will go on with.`, "Drop it.");
  }
  const { step, note } = readAnswer(record, given);
  // A worker would only ask the same again.
  if (envelope && record.parkedAt && !step && !note) {
    await lease.release();
    return { envelope, exit: 4 };
  }
  const options = { ...record.options, budget: given.budget ?? record.options.budget };
  await lease.update({ ...(await unpark(lease, record, given)), options });
  await lease.enqueue?.();
  await lease.release();
  const told = { message: `Run ${id} is back in the queue.`, hint: `Watch it: larch logs ${id} -f` };
  return endingOfResult({ command, run: id }, { outcome: "queued", ...told });
}

async function hostFor(outer: InnerHost, record: RunRecord, { here, confined }: { here?: boolean; confined: boolean }) {
  const isGone = !existsSync(record.folder);
  const isSameRepository = async () =>
    record.repository !== undefined && (await outer.findRepository())?.commonDir === record.repository;
  if (isGone && !here && !(await isSameRepository())) {
    const hint = "If it has moved, go there and add --here.";
    throw new LarchError("FOLDER_GONE", `The run's folder ${record.folder} is gone.`, hint);
  }
  return outer.derive({ cwd: here || isGone ? outer.cwd : record.folder, confined, frozen: record.repositoryConfig });
}

/** What gets the run past the place where it is parked, and the words that are left for the next agent. */
function readAnswer(record: RunRecord, given: ResumeOptions): { step?: GateAnswer; note?: string } {
  const note = given.note?.trim() || undefined;
  if (note && Buffer.byteLength(note) > MAX_NOTE_BYTES) throw tooLarge("The note", MAX_NOTE_BYTES);
  const gate = record.envelope?.outcome === "waiting" ? record.envelope.gate : undefined;
  if (!gate) {
    // It was interrupted on its way to a question, which nobody has seen.
    if (given.answer === undefined && record.state === "interrupted") return { note };
    if (given.answer === undefined) return { step: { choice: "resume" }, note };
    throw usageError(`Run ${record.id} is not waiting at a gate.`, "Resume it without --answer.");
  }
  const written = given.answer ?? (note && gate.with_note.length === 1 ? gate.with_note[0] : undefined);
  if (written === undefined) return { note };
  const choice = gate.choices.find((one) => one.toLowerCase() === written.trim().toLowerCase());
  if (choice === undefined)
    throw usageError(`"${written}" is no answer to: ${gate.question}`, `Give one of ${gate.choices.join(", ")}.`);
  if (!gate.with_note.includes(choice)) return { step: { choice }, note };
  if (!note) throw usageError(`The answer ${choice} needs your words.`, "Add --note TEXT.");
  return { step: { choice, note } };
}
