import { excerpt, type Host } from "larch/plugin";
import type { Check } from "./checks.ts";
import type { Trial } from "./try-checks.ts";

const LAST_LINES = 3;

/** Runs `setup`, the checks and the hooks as a run would, and gives a line for each. */
export async function checkTrials(host: Host): Promise<{ checks: Check[]; trials: Trial[] }> {
  const { envelope } = await host.invoke(["builtin:try-checks"]);
  host.signal.throwIfAborted();
  if (!envelope.ok) {
    const hint = envelope.hint ?? undefined;
    return { checks: [{ name: "checks", status: "problem", detail: envelope.message, hint }], trials: [] };
  }
  const trials = envelope.trials as Trial[];
  const none: Check = {
    name: "checks",
    status: "note",
    detail: "None were found, so no change can be verified here.",
    hint: "Name them under `checks` in larch.toml.",
  };
  const hasNone = trials.every(({ kind, passed }) => kind === "hooks" || (kind === "setup" && passed));
  return { checks: [...trials.map(describe), ...(hasNone ? [none] : [])], trials };
}

function describe({ kind, command, passed, ms, warm, output = "", grants }: Trial): Check {
  const detail = `${command} (${(ms / 1000).toFixed(1)} s${warm ? ", from the warm cache" : ""})`;
  const needs = grants.length > 0 ? `add to config.toml: ${grants.join("; ")}` : undefined;
  if (passed)
    return { name: kind, status: "ok", detail, hint: needs && `It passed, though refused. To allow that, ${needs}` };
  const lines = output.split("\n").filter((line) => line.trim() && !line.startsWith("The sandbox refused"));
  const said = excerpt(lines.slice(-LAST_LINES).join(" | "), 300);
  const hint = needs ? `To allow what it was refused, ${needs}` : `It ends with: ${said || "(no output)"}`;
  return { name: kind, status: "problem", detail, hint };
}
