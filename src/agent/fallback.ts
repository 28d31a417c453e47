import type { Stall } from "../base/errors.ts";
import type { VendorFailure } from "./vendor.ts";

/** Why one vendor gave no reply. */
export interface Loss extends Omit<VendorFailure, "kind"> {
  vendor: string;
  kind: VendorFailure["kind"] | "invalid";
}

/** How many calls in all one vendor gets for a failure of this kind. */
const TRIES: Partial<Record<Loss["kind"], number>> = { invalid: 3, rate_limit: 4, crash: 2, empty: 2 };

const WORDS: Record<Loss["kind"], string> = {
  auth: "is not logged in",
  quota: "is out of quota",
  rate_limit: "is rate-limited",
  timeout: "timed out",
  crash: "crashed",
  empty: "gave no reply",
  rejected: "refused the request",
  invalid: "gave an invalid reply",
};

export function mayTryAgain(kind: Loss["kind"], failures: number): boolean {
  return failures < (TRIES[kind] ?? 1);
}

export function backOffMs(kind: Loss["kind"], failures: number, retrySeconds: number): number {
  if (kind === "invalid") return 0;
  return retrySeconds * 1000 * (kind === "rate_limit" ? 4 : 2) ** (failures - 1) * (1 + Math.random() / 2);
}

export function describeLoss({ vendor, kind, message }: Loss): string {
  return `${vendor} ${WORDS[kind]}${message ? `: ${message.replace(/\.$/, "")}` : ""}`;
}

/** The earliest time at which one of the vendors says that its limit is over. */
export function nextReset(losses: Loss[]): number | undefined {
  const resets = losses.flatMap(({ resetsAt }) => resetsAt ?? []);
  return resets.length > 0 ? Math.min(...resets) : undefined;
}

export function stallFor(role: string, losses: Loss[]): Stall {
  const cause = `No vendor answered as the ${role}: ${losses.map(describeLoss).join("; ")}.`;
  const tail = losses.findLast((loss) => loss.tail)?.tail;
  const has = (...kinds: Loss["kind"][]): boolean => losses.some(({ kind }) => kinds.includes(kind));
  if (has("quota", "rate_limit")) {
    const reset = nextReset(losses);
    const hint = reset ? `The limit resets at ${new Date(reset).toISOString()}.` : "Wait, or add a vendor to [roles].";
    const fields = reset ? { resets_at: new Date(reset).toISOString() } : undefined;
    return { class: "quota", code: "QUOTA_EXCEEDED", cause, tail, hint, resumeFlags: "--wait", fields };
  }
  if (has("auth")) return { class: "auth", code: "NOT_LOGGED_IN", cause, tail, hint: "Log in again, or set its key." };
  const code = has("timeout") ? "VENDOR_TIMEOUT" : has("invalid") ? "INVALID_REPLY" : "VENDOR_FAILED";
  return { class: "vendor", code, cause, tail, hint: "`larch doctor` checks each vendor." };
}
