import type { Config } from "../config/schema.ts";
import type { Probe } from "./vendor.ts";

/** Built-in vendors that wait to be named, so that a forgotten login does not get the user's code. */
export const STANDBY_VENDORS = ["gemini", "opencode", "qwen", "copilot"];

/** A set-up that larch had to decline may be a company's, whose code must not go to a personal login. */
export function mayStepIn({ roles }: Config, others: Probe[]): boolean {
  return !roles.default && others.every((probe) => probe.status !== "ready" && !probe.declined);
}

/** What is reported of a vendor that is ready, and is not used. */
export function offer(name: string, probe: Probe, { roles }: Config): Probe {
  if (probe.status !== "ready") return probe;
  const how = roles.default ? `"${name}" to a list under [roles]` : `the line [vendors.${name}]`;
  const problem = `It could be paid by ${probe.payer}, and is not used until you name it.`;
  return { status: "missing", problem, hint: `To use it, add ${how} in config.toml.`, version: probe.version };
}
