import type { PublicText } from "../safety/redact.ts";
import { redactJson } from "../safety/redact-json.ts";
import type { RunBundle } from "./bundle.ts";

/**
 * A bundle for a place that others can read. Its texts are redacted, and of its log only the costs stay. Its journal
 * ends before the first step that holds a security finding, since any later one may speak of it: `withheld` counts the
 * steps that the other machine must do again. Commits cannot be redacted, so it has none.
 */
export function publicBundle(bundle: RunBundle): { text: PublicText; withheld: number } {
  const secret = bundle.steps.findIndex(([, step]) => holdsSecurityFinding(step.value));
  const steps = secret === -1 ? bundle.steps : bundle.steps.slice(0, secret);
  const { envelope, parkedAt, note, ...record } = bundle.record;
  const shown: RunBundle = {
    ...bundle,
    record: secret === -1 ? { ...record, envelope, parkedAt, note } : record,
    steps,
    events: bundle.events.filter(({ type }) => type === "call_end"),
    pack: "",
  };
  return { text: redactJson(shown), withheld: bundle.steps.length - steps.length };
}

function holdsSecurityFinding(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return ("focus" in value && value.focus === "security") || Object.values(value).some(holdsSecurityFinding);
}
