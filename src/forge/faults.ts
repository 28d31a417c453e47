import { LarchError, stalled, stalledBy } from "../base/errors.ts";
import { excerpt, printable } from "../base/text.ts";
import { redact } from "../safety/redact.ts";

/** An error's code is `GITHUB_` on GitHub and `FORGE_` on any other, and then this in capitals. */
export type ForgeFault = "auth" | "forbidden" | "not_found" | "rejected" | "rate_limited" | "unavailable" | "bad_reply";

/** How a server, or a proxy before it, says that it has no such call. */
export const LACKING = [404, 405, 410, 501];

const MENDABLE = ["NO_GITHUB_TOKEN", "NO_FORGE_TOKEN", "NO_WRITE_ACCESS", "UNKNOWN_BASE"];

interface Failure {
  fault: ForgeFault;
  cause: string;
  hint: string;
  status?: number;
}

/** Whatever time or a new token mends is a stall. */
export function forgeError(type: string, { fault, cause: said, hint, status }: Failure): LarchError {
  const code = `${type === "github" ? "GITHUB" : "FORGE"}_${fault.toUpperCase()}`;
  const cause = excerpt(redact(printable(said)), 800);
  const fields = { http_status: status };
  if (fault === "not_found" || fault === "rejected") return new LarchError(code, cause, hint, { fields });
  return stalled({ class: fault === "auth" || fault === "forbidden" ? "auth" : "forge", code, cause, hint, fields });
}

/** Whether an error, or an error's code, tells of one of these faults, on whichever forge. */
export function isForgeFault(error: unknown, ...faults: ForgeFault[]): boolean {
  const code = error instanceof LarchError ? error.code : error;
  return faults.some((fault) => ["GITHUB", "FORGE"].some((family) => code === `${family}_${fault.toUpperCase()}`));
}

/** No status means that no answer came. */
export function faultOfStatus(status: number | undefined): ForgeFault {
  if (status === undefined || status >= 500) return "unavailable";
  const named: Record<number, ForgeFault> = {
    401: "auth",
    403: "forbidden",
    404: "not_found",
    410: "not_found",
    429: "rate_limited",
  };
  return named[status] ?? "rejected";
}

/** Gives undefined where the forge answers with one of these statuses. A rate limit is never such an answer. */
export async function unlessStatus<Value>(statuses: number[], request: Promise<Value>): Promise<Value | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return undefined;
    throw error;
  }
}

/** For a call that an older server lacks, or that needs a permission which larch can do without. */
export function ifOffered<Value>(request: Promise<Value>): Promise<Value | undefined> {
  return unlessStatus([403, ...LACKING], request);
}

/** For the removal of what may be gone already. */
export async function unlessGone(request: Promise<void>): Promise<void> {
  await request.catch((error) => {
    if (!isForgeFault(error, "not_found")) throw error;
  });
}

/** Once a run has paid for agent calls, a fault that the user can mend on the forge or in the token only parks it. */
export function keepResumable(error: unknown, { calls }: { calls: number }): unknown {
  if (calls === 0 || !(error instanceof LarchError)) return error;
  return MENDABLE.includes(error.code) || isForgeFault(error, "rejected", "not_found")
    ? stalledBy("forge", error)
    : error;
}

export function statusOf(error: unknown): number | undefined {
  if (!(error instanceof LarchError)) return undefined;
  const status = error.fields.http_status as number | undefined;
  return isForgeFault(error, "rate_limited") ? undefined : status;
}
