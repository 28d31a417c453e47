import * as v from "valibot";
import type { Answer } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { describeIssues } from "../base/parse.ts";
import type { Refusal } from "../sandbox/types.ts";
import { attemptsOf, type CallState } from "./call-state.ts";

const KINDS = ["auth", "quota", "rate_limit", "timeout", "crash", "empty", "rejected", "invalid"] as const;

// The fallbacks are for what an outside vendor gave, which was stored unchecked.
const StoredLoss = v.object({
  vendor: v.string(),
  kind: v.fallback(v.picklist(KINDS), "rejected"),
  message: v.string(),
  resetsAt: v.fallback(v.optional(v.number()), undefined),
  tail: v.optional(v.string()),
});

const StoredAnswer = v.object({
  reply: v.optional(v.unknown()),
  vendor: v.string(),
  key: v.string(),
  facts: v.record(v.string(), v.unknown()),
});

const StoredRefusal = v.object({
  kind: v.picklist(["write", "network"]),
  target: v.string(),
  strayed: v.boolean(),
  remedy: v.optional(v.string()),
});

/** A step's `progress`. Every release writes this shape, so that workers of two releases can share a run. */
const Progress = v.object({
  start: v.optional(v.string()),
  lost: v.array(StoredLoss),
  failures: v.array(StoredLoss),
  keptWork: v.optional(v.boolean(), false),
  sentBack: v.optional(v.object({ paths: v.array(v.string()), answer: StoredAnswer })),
  answered: v.optional(
    v.object({ answer: StoredAnswer, refusals: v.array(StoredRefusal), note: v.optional(v.string()) }),
  ),
});

export function progressOf<Reply>(state: CallState<Reply>): v.InferInput<typeof Progress> {
  const attempts = attemptsOf(state);
  switch (state.phase) {
    case "asking":
      return attempts;
    case "sentBack":
      return { ...attempts, sentBack: { paths: state.paths, answer: state.firstAnswer } };
    case "answered":
      return {
        ...attempts,
        answered: { answer: state.answer, refusals: state.refusals.filter(isStorable), note: state.note },
      };
  }
}

/** A reply is not parsed again: it is its schema's output, which that schema need not accept. */
export function readProgress<Reply>(key: string, stored: unknown): CallState<Reply> {
  const parsed = v.safeParse(Progress, stored);
  if (!parsed.success) {
    const message = `The stored progress of the call ${key} cannot be read (${describeIssues(parsed.issues)[0]}).`;
    throw new LarchError("BAD_PROGRESS", message, "Resume with the larch that began the run, or start a new run.");
  }
  const { sentBack, answered, start, ...rest } = parsed.output;
  const attempts = { start, ...rest };
  if (answered) {
    const answer = answered.answer as Answer<Reply>;
    return { ...attempts, phase: "answered", answer, refusals: sentBack ? [] : answered.refusals, note: answered.note };
  }
  if (!sentBack) return { ...attempts, phase: "asking" };
  return { ...attempts, phase: "sentBack", paths: sentBack.paths, firstAnswer: sentBack.answer as Answer<Reply> };
}

/** The first release knows no refused read, and only stray writes are needed after a resume. */
function isStorable(refusal: Refusal): refusal is v.InferOutput<typeof StoredRefusal> {
  return refusal.kind !== "read";
}
