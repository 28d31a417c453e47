import { renderCost } from "../agent/usage.ts";
import { plural, renderDuration } from "../base/text.ts";
import type { Refusal } from "../sandbox/types.ts";
import { describeCall } from "./describe-call.ts";
import type { RunEvent } from "./types.ts";

const ENDINGS: Record<string, string> = { ok: "finished", interrupted: "was stopped" };

export function describeRefusal({ kind, target, strayed, remedy }: Refusal): string {
  const what = {
    write: `a write to ${target}${strayed ? ", in your checkout" : ""}`,
    network: `a connection to ${target}`,
    read: `to show ${target}`,
  }[kind];
  return `The sandbox refused ${what}.${remedy ? ` To allow it, add to config.toml: ${remedy}` : ""}`;
}

/** `describeEvent` for one run's events in their order, which lets it say whose each activity is. */
export function createDescriber(): (event: RunEvent) => string | undefined {
  const going = new Map<string, string>();
  return (event) => {
    if (event.type === "call_start") going.set(event.key, describeCall(event));
    if (event.type === "call_end") going.delete(event.key);
    return describeEvent(event.type === "activity" ? { ...event, key: going.get(event.key) ?? event.key } : event);
  };
}

/** One line of a run's log. Undefined for an event that is only kept for the reports. */
export function describeEvent(event: RunEvent): string | undefined {
  switch (event.type) {
    case "session":
      return event.sandbox ? undefined : "The sandbox is off: agents can do all that you can.";
    case "step":
      return `step ${event.key}`;
    case "notice":
      return event.text;
    case "wait":
      return event.reason === null ? undefined : `Waiting ${event.reason}`;
    case "call_start":
      return `${describeCall(event)}: ${event.vendor} started`;
    case "activity":
      return `${event.key}: ${event.text}`;
    case "call_end": {
      const cost = renderCost({ usd: event.usage.usd, known_usd: event.usage.usd ?? 0 });
      const ending = ENDINGS[event.outcome] ?? `failed (${event.outcome.replace("_", " ")})`;
      return `${describeCall(event)}: ${event.vendor} ${ending} after ${renderDuration(event.ms)}, cost ${cost}`;
    }
    case "refusal":
      return describeRefusal(event.refusal);
    case "panel": {
      const { findings } = event.result;
      const accepted = findings.filter(({ verdict }) => verdict === "accepted").length;
      return findings.length === 0
        ? "The panel found nothing."
        : `The panel accepted ${accepted} of ${plural(findings.length, "finding")}.`;
    }
    default:
      return undefined;
  }
}
