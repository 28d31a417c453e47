import { excerpt, printable } from "../base/text.ts";
import type { ProcessResult } from "../sandbox/process.ts";
import { MAX_REPLY_BYTES } from "./program.ts";
import { resetTimeIn } from "./reset-time.ts";
import type { VendorFailure } from "./vendor.ts";

type Kind = VendorFailure["kind"];

const TAIL_LENGTH = 4000;
/** A notice in place of a reply is short. Longer text that mentions a limit is an answer about limits. */
const NOTICE_LENGTH = 600;

const status = (codes: string): string => String.raw`(?:status|error|http|code)\W{0,3}(?:code\W{0,3})?(?:${codes})\b`;
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

/** The first row that matches wins: a spent quota often comes with status 429, and with advice to log in elsewhere. */
const CLASSES: [Kind, RegExp][] = [
  // "You've hit your usage limit", "Credit balance is too low", "Quota exceeded. Check your plan and billing details."
  [
    "quota",
    anyOf(
      "(?<!not your )usage[ _]limit|spend(?:ing)? (?:limit|cap)|(?:hit|reached) your [\\w -]{0,30}limit|(?:hour|weekly|monthly) limit",
      "(?<!disk )quota|credit balance|out of (?:credits|(?:extra )?usage)|payment required",
      status("402"),
    ),
  ],
  // "Not logged in · Please run /login", "unexpected status 401 Unauthorized", "Authentication required"
  [
    "auth",
    anyOf(
      "not (?:logged|signed) in|not authenticated|unauthori[sz]ed|unauthenticated|failed to authenticate",
      "(?:please|must|need to) (?:run \\S{0,20} ?/?)?(?:log|sign) ?in|(?:log|sign) ?in (?:again|required|expired)",
      "authentication[ _](?:required|failed|error)|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key|api key is invalid",
      "token (?:has |is |was )?(?:been )?(?:expired|revoked)|could not be refreshed",
      status("401|403"),
    ),
  ],
  // "exceeded retry limit, last status: 429 Too Many Requests", "API Error: 529 Overloaded"
  [
    "rate_limit",
    anyOf(
      "rate[ _-]?limit|limiting requests|too many requests|overloaded|at capacity|high demand",
      status("429|503|529"),
    ),
  ],
  // "Prompt is too long", "Cannot use this model: x", "requirements do not allow `sandbox_mode = …`"
  [
    "rejected",
    anyOf(
      "prompt is too long|context[ _](?:window|length)|invalid_request_error|invalid_json_schema",
      "model_not_found|cannot use this model|issue with the selected model|unknown option|unexpected argument",
      "requirements do not allow",
      status("400|404|413|422"),
    ),
  ],
];

/** Classes a vendor's own words for what went wrong. */
export function classifyFailure(words: string, otherwise: Kind = "crash"): VendorFailure {
  const lines = printable(words.trim().slice(-TAIL_LENGTH))
    .split("\n")
    .filter((line) => line.trim());
  for (const [kind, pattern] of CLASSES) {
    const line = lines.findLast((candidate) => pattern.test(candidate));
    if (!line) continue;
    const resetsAt = kind === "quota" || kind === "rate_limit" ? resetTimeIn(lines.join(" ")) : undefined;
    return { kind, message: excerpt(line, 300), resetsAt };
  }
  return { kind: otherwise, message: excerpt(lines.at(-1) ?? "", 300) };
}

/** The failure that a text stands for, where it is blank or a notice. Status 0 comes with both. */
export function failureInText(text: string): VendorFailure | undefined {
  if (!text.trim()) return { kind: "empty", message: "The reply was empty." };
  if (text.length > NOTICE_LENGTH) return undefined;
  // A reply may well speak of a rate limit; an API's error body has the key "error".
  if (text.includes("{") && !/"error"\s*:/.test(text)) return undefined;
  const failure = classifyFailure(text, "empty");
  return failure.kind === "empty" ? undefined : failure;
}

/** What a model's last text amounts to: a reply to find the JSON in, or a failure. */
export function resultOfText(text: string): { text: string } | { failure: VendorFailure } {
  const failure = failureInText(text);
  return failure ? { failure } : { text };
}

/** Why a program ended without a reply. `words` is its own account: by default, what it printed beside its events. */
export function failureOfProcess(result: ProcessResult, words = result.stdout.replace(/^\{.*/gm, "")): VendorFailure {
  const tail = [words, result.stderr]
    .map((text) => text.trim().slice(-TAIL_LENGTH))
    .join("\n")
    .trim();
  if (result.ended === "timeout" || result.ended === "aborted") {
    return { kind: "timeout", message: "It was ended before it replied.", tail };
  }
  if (result.truncated && result.status === 0 && !result.stdout.trimEnd().includes("\n")) {
    return { kind: "rejected", message: `Its reply is larger than the limit of ${MAX_REPLY_BYTES} bytes.` };
  }
  const otherwise = result.status === 0 ? "empty" : "crash";
  const accounts = [words, result.stderr].map((text) => classifyFailure(text, otherwise));
  const classed = accounts.find(({ kind }) => kind !== otherwise);
  if (classed) return { ...classed, tail };
  const ending = result.status === null ? "was killed by a signal" : `ended with status ${result.status}`;
  const said = accounts.find(({ message }) => message)?.message;
  return { kind: otherwise, message: `It ${ending} and no reply${said ? `: ${said}` : "."}`, tail };
}
