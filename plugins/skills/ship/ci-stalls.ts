import { type Check, excerpt, redact, type Stall, stalled } from "larch/plugin";
import { namesOf } from "./ci.ts";

export function timedOut(names: string[], { maySkip = false } = {}): Stall {
  const next = maySkip ? "A resume offers to wait again or to go on without it." : "Resume to wait again.";
  const hint = `${next} \`[github] ci_finish_seconds\` sets the wait.`;
  return { class: "checks", code: "CI_TIMED_OUT", cause: `CI has not finished in time: ${names.join(", ")}.`, hint };
}

export function waitsForPerson(held: Check[], forge: string): Error {
  const demand = held.find(({ demandsAction }) => demandsAction);
  if (!demand) {
    const cause = `CI waits for a maintainer's approval: ${namesOf(held).join(", ")}.`;
    return stalled({ class: "checks", code: "CI_NEEDS_APPROVAL", cause, hint: `Have it approved on ${forge}.` });
  }
  const cause = `${demand.name} demands an action: ${excerpt(redact(demand.summary), 300)}`;
  const hint = `Do what it asks${demand.url ? ` at ${demand.url}` : ""}, then resume.`;
  return stalled({ class: "checks", code: "CI_NEEDS_ACTION", cause, hint, tail: demand.summary.slice(0, 2000) });
}
