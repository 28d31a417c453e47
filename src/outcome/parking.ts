import { LarchError, refusal, type Stall } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import { redact } from "../safety/redact.ts";
import { type Gate, meaningsOf, type OpenGate } from "./gate.ts";

const TAIL_CHARACTERS = 4000;

/** Parks the run at a key of its journal. `larch resume` gets past it by writing that step. */
export class Parked extends LarchError {
  key?: string;
}

export function atGate(run: string, key: string, name: string, gate: Gate): Parked {
  const { question, choices, detail, withNote = [] } = gate;
  const hint = `Answer with: larch resume ${run} --answer ${choices.join("|")}${withNote.length > 0 ? " [--note TEXT]" : ""}`;
  const meanings = meaningsOf(gate);
  const fields = { gate: { name, question, choices, meanings, detail, with_note: withNote } satisfies OpenGate };
  return Object.assign(new Parked("WAITING", question, hint, { outcome: "waiting", fields }), { key });
}

export function atStall(key: string, stall: Stall): Parked {
  const options = { outcome: "stalled", fields: stall.fields } as const;
  return Object.assign(new Parked(stall.code, stall.cause, stall.hint ?? "", options), { key, stall });
}

export function paused(run: string): LarchError {
  const gate: OpenGate = {
    name: "paused",
    question: "Go on with the run?",
    choices: ["resume"],
    meanings: { resume: "Go on from where it stopped." },
    with_note: [],
  };
  const hint = `Go on with: larch resume ${run}`;
  return new LarchError("PAUSED", "The run is paused.", hint, { outcome: "waiting", fields: { gate } });
}

export function interrupted(run?: string): LarchError {
  const hint = run ? `Go on with: larch resume ${run}` : "";
  return new LarchError("INTERRUPTED", "Interrupted.", hint, { outcome: run ? "stalled" : "failed", exit: 130 });
}

export function claimLost(id: string): LarchError {
  return refusal("CLAIM_LOST", `Another process has taken over run ${id}.`, `Watch it: larch logs ${id} -f`);
}

/** The same stall as the user sees it: redacted, and with the command that goes on. */
export function presentStall(run: string, stall: Stall): LarchError {
  const resume = `larch resume ${run}${stall.resumeFlags ? ` ${stall.resumeFlags}` : ""}`;
  const shown = {
    class: stall.class,
    code: stall.code,
    cause: redact(stall.cause),
    tail: tailOf(stall.tail ?? ""),
    resume,
  };
  const hint = `${stall.hint ?? ""} Go on with: ${resume}`.trim();
  return new LarchError(stall.code, shown.cause, hint, {
    outcome: "stalled",
    fields: { ...stall.fields, stall: shown },
  });
}

/** It is redacted before it is cut, since half a secret matches no pattern. */
export function tailOf(output: string, length = TAIL_CHARACTERS): string {
  return redact(printable(output)).trim().slice(-length).toWellFormed();
}
