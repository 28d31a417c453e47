import { type Loss, mayTryAgain } from "../agent/fallback.ts";
import type { Answer } from "../api/index.ts";
import type { Refusal } from "../sandbox/types.ts";

/**
 * Where a call has got to. A failed attempt leaves it in its phase.
 *
 *     asking → answered → the end
 *                  ↓ its work went astray
 *              sentBack → answered → the end
 */
export type CallState<Reply> = Unanswered<Reply> | Answered<Reply>;

export type Unanswered<Reply> = Attempts & ({ phase: "asking" } | SentBack<Reply>);

export interface Attempts {
  /** Where the tree was when the call began, if it has one. */
  start: string | undefined;
  /** The vendors that are done with. */
  lost: Loss[];
  /** Those of the vendor whose turn it is. */
  failures: Loss[];
  /** Whether files were kept from an attempt without a usable reply. */
  keptWork: boolean;
}

interface SentBack<Reply> {
  phase: "sentBack";
  /** The files that the writer tried to change in the user's checkout, and did not change in its tree. */
  paths: string[];
  /** It stands if no vendor gives another. */
  firstAnswer: Answer<Reply>;
}

export interface Answered<Reply> extends Attempts {
  phase: "answered";
  answer: Answer<Reply>;
  /** What may show that the work went astray. Empty after `sentBack`, so that it happens only once. */
  refusals: Refusal[];
  /** The user's note, if the prompt held one. */
  note: string | undefined;
}

export function begun<Reply>(start: string | undefined): Unanswered<Reply> {
  return { phase: "asking", start, lost: [], failures: [], keptWork: false };
}

export function answered<Reply>(
  state: Unanswered<Reply>,
  { answer, refusals, note }: Pick<Answered<Reply>, "answer" | "refusals" | "note">,
): Answered<Reply> {
  return { ...attemptsOf(state), phase: "answered", answer, refusals: state.phase === "asking" ? refusals : [], note };
}

export function sentBack<Reply>(state: Answered<Reply>, paths: string[]): Unanswered<Reply> {
  return { ...attemptsOf(state), phase: "sentBack", failures: [], paths, firstAnswer: state.answer };
}

/** The vendor keeps its turn while it has tries left for a failure of this kind. */
export function failed<Reply>(state: Unanswered<Reply>, loss: Loss, keptWork: boolean): Unanswered<Reply> {
  const failures = [...state.failures.filter(({ vendor }) => vendor === loss.vendor), loss];
  const turn = mayTryAgain(loss.kind, timesOf(state, loss))
    ? { failures }
    : { failures: [], lost: [...state.lost, loss] };
  return { ...state, ...turn, keptWork: state.keptWork || keptWork };
}

/** After a stall or a wait, each vendor gets a new turn. */
export function forgiven<Reply>(state: Unanswered<Reply>): Unanswered<Reply> {
  return { ...state, lost: [], failures: [] };
}

/** How often the vendor has failed in this way in its turn, counting this new loss. */
export function timesOf({ failures }: Attempts, loss: Loss): number {
  return failures.filter(({ vendor, kind }) => vendor === loss.vendor && kind === loss.kind).length + 1;
}

export function attemptsOf({ start, lost, failures, keptWork }: Attempts): Attempts {
  return { start, lost, failures, keptWork };
}
