import type { Member } from "larch/internal";
import type { Refusal, VendorFailure } from "larch/plugin";

export type Step = "start" | "reach its model" | "log in" | "edit a file" | "run a command" | "reply";

export interface Fault {
  step: Step;
  detail: string;
  hint: string;
}

const UNREACHABLE = /connect|cannot reach|network|certificate|sending request|disconnected|API Error|status 5\d\d/i;

/** `reached` is the step that the call had come to, if its model had begun to answer. */
export function explainFailure(
  { kind, message }: VendorFailure,
  refusals: Refusal[],
  { name, probe }: Member,
  reached?: Step,
): Fault {
  // The watchdog's words would name a setting, which is not the limit here.
  const detail = kind === "timeout" ? "It did not finish in time." : message;
  const table = `[vendors.${name}]`;
  const payer = probe.status === "ready" ? probe.payer : "";
  const refused = grantFor(refusals.filter((refusal) => refusal.kind === "network"));
  const fault = (step: Step, hint: string): Fault => ({ step, detail, hint });

  // The proxy refuses with status 403, which would read as a bad key.
  if (refused && !reached) return fault("reach its model", refused);
  if (kind === "auth") return fault("log in", `Renew ${payer}, or choose another way to pay with auth under ${table}.`);
  if (kind === "quota" || kind === "rate_limit") {
    return fault(reached ?? "reach its model", `Wait, or raise the limit of ${payer}.`);
  }
  if (kind === "timeout") {
    const slow = `A slow model may still work in a run. To try a faster one, set model or effort under ${table}.`;
    return fault(
      reached ?? "reach its model",
      reached ? slow : `Check the network, and base_url under ${table}. ${slow}`,
    );
  }
  if (/requirements do not allow/.test(detail)) {
    return fault(
      "start",
      "Ask your administrator to allow danger-full-access: Codex's sandbox cannot start in larch's.",
    );
  }
  // Codex passes on a server's words about an unknown model without their status.
  if (kind === "rejected" || /\bmodel\b/i.test(detail)) {
    return fault(reached ?? "reach its model", `Check model and base_url under ${table}.`);
  }
  if (kind === "empty") return fault(reached ?? "reply", `Set another model under ${table}.`);
  if (!reached && UNREACHABLE.test(detail)) {
    return fault("reach its model", `Check the network, HTTPS_PROXY, and base_url under ${table}.`);
  }
  const advice = `Update the program. If it names a path, grant that with read under ${table}. Else report this output.`;
  return fault(reached ?? "start", grantFor(refusals) ?? advice);
}

export function grantFor(refusals: Refusal[]): string | undefined {
  const found = refusals.find(({ remedy }) => remedy);
  return found && `The sandbox refused ${found.target}. To allow it, add to config.toml: ${found.remedy}`;
}
