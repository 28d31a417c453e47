import { LarchError } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";

export interface Attendance<Value> {
  present: Value[];
  lost: { who: string; error: LarchError }[];
}

const LOSSES = ["auth", "quota", "vendor"];

/**
 * Runs the calls side by side, and lets all of them end before it throws, so that what is paid for is journaled. A call
 * that no vendor could answer is a loss; any other error, such as the budget's, stops the panel.
 */
export async function attend<Value>(seats: { who: string; call(): Promise<Value> }[]): Promise<Attendance<Value>> {
  const attendance: Attendance<Value> = { present: [], lost: [] };
  const results = await Promise.allSettled(seats.map(({ call }) => call()));
  for (const [index, result] of results.entries()) {
    if (result.status === "fulfilled") attendance.present.push(result.value);
    else if (isLoss(result.reason)) attendance.lost.push({ who: seats[index]?.who ?? "", error: result.reason });
    else throw result.reason;
  }
  return attendance;
}

/** `Promise.all` that leaves nothing running when it throws. */
export async function settleAll<Value>(work: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

export function describeLosses({ lost }: Attendance<unknown>): string[] {
  return lost.map(({ who, error }) => `${who} was lost: ${excerpt(error.message, 300)}`);
}

/** With nobody left, the first loss stalls the run. */
export function requireQuorum({ present, lost }: Attendance<unknown>): void {
  if (present.length === 0 && lost[0]) throw lost[0].error;
}

function isLoss(error: unknown): error is LarchError {
  return error instanceof LarchError && LOSSES.includes(error.stall?.class ?? "");
}
