import * as v from "valibot";
import type { Dirs, Env } from "../base/dirs.ts";
import { configError, LarchError, messageOf, refusal } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Config } from "../config/schema.ts";
import { VendorSection, type VendorSettings } from "../config/sections/agents.ts";
import { Name } from "../config/values.ts";
import { mayStepIn, offer, STANDBY_VENDORS } from "./standby.ts";
import type { Probe, Vendor } from "./vendor.ts";

export interface VendorSource {
  vendorNames(): Promise<string[]>;
  vendor(name: string): Promise<Vendor | undefined>;
  /** The built-in names that the user has taken for something of their own. */
  shadowed(): Promise<{ kind: string; name: string }[]>;
}

/** A vendor under one of its names, with that name's settings. */
export interface Member {
  name: string;
  vendor: Vendor;
  settings: VendorSettings;
  probe: Probe;
}

export interface Roster {
  /** Those that are ready, in order of preference. Refuses where there is none. */
  forRole(role: string, only?: string): Promise<Member[]>;
  /** A line for each of the role's vendors whose set-up larch cannot take over. */
  declinedFor(role: string): Promise<string[]>;
  promptBytesFor(role: string): Promise<number>;
  probeAll(thorough: boolean): Promise<Record<string, Probe>>;
}

const USUAL_ORDER = ["codex", "cursor", "claude"];
const ORDER_BY_ROLE: Record<string, string[]> = {
  fixer: ["cursor", "codex", "claude"],
  repairer: ["claude", "codex", "cursor"],
};
const MODEL_BY_ROLE: Record<string, string> = { voter: "LARCH_VOTER_MODEL", drafter: "LARCH_DESIGN_PLAN_MODEL" };

export function createRoster(config: Config, source: VendorSource, env: Env, dirs: Dirs): Roster {
  const configured = Object.keys(config.vendors);
  const members = new Map<string, Promise<Member>>();

  const enlist = async (written: string, thorough: boolean): Promise<Member> => {
    const name = configured.find((own) => own.toLowerCase() === written.toLowerCase()) ?? written.toLowerCase();
    const section = configured.includes(name) ? config.vendors[name] : undefined;
    const type = (section?.type ?? name).toLowerCase();
    const vendor = await source.vendor(type).catch((error) => unusable(type, error));
    if (!vendor) {
      const known = [...new Set([...(await source.vendorNames()), ...configured])].filter((other) => other !== name);
      const otherwise = `Name one of ${known.join(", ")}, or give [vendors.${name}] a type.`;
      throw configError(`There is no vendor "${type}".`, didYouMean(type, known, otherwise));
    }
    const model = USUAL_ORDER.includes(name) ? readName(env, `LARCH_${name.toUpperCase()}_MODEL`) : undefined;
    const settings = { ...(section ?? v.parse(VendorSection, {})), name, ...(model && { model }) };
    const probe = await Promise.try(() => vendor.probe({ settings, env, dirs, thorough })).catch(
      (error): Probe => ({ status: "missing", problem: `Its probe failed: ${messageOf(error)}`, hint: "" }),
    );
    return { name, vendor, settings, probe };
  };
  const member = (name: string): Promise<Member> => members.getOrInsertComputed(name, () => enlist(name, false));

  const namesFor = (role: string): string[] => {
    const drafter = role === "drafter" ? readName(env, "LARCH_DESIGN_DRAFTER") : undefined;
    const named = config.roles[role] ?? config.roles.default;
    const usual = named ?? [...(ORDER_BY_ROLE[role] ?? USUAL_ORDER), ...configured];
    return [...new Set(drafter ? [drafter, ...usual] : usual)];
  };

  const named = [...configured, ...Object.values(config.roles).flat()];
  /** Of these built-ins, those that the config does not name and no plugin replaces. */
  const unclaimed = async (names: string[]): Promise<string[]> => {
    const shadowed = (await source.shadowed()).flatMap(({ kind, name }) => (kind === "vendor" ? name : []));
    return names.filter((name) => ![...named, ...shadowed].some((taken) => taken.toLowerCase() === name));
  };
  const standIns = lazy(async (): Promise<Member[]> => {
    const others = await Promise.all([...USUAL_ORDER, ...named].map(async (name) => (await member(name)).probe));
    if (!mayStepIn(config, others)) return [];
    const all = await Promise.all((await unclaimed(STANDBY_VENDORS)).map(member));
    return all.filter(({ probe }) => probe.status !== "missing");
  });
  const lineFor = async (role: string): Promise<Member[]> => {
    const line = await Promise.all(namesFor(role).map(member));
    const isSettled =
      (config.roles[role] ?? config.roles.default) || line.some(({ probe }) => probe.status === "ready");
    return isSettled ? line : [...line, ...(await standIns())];
  };

  return {
    async forRole(role, only) {
      const all = only === undefined ? await lineFor(role) : [await member(only.trim())];
      const ready = all.filter(({ probe }) => probe.status === "ready");
      if (ready.length === 0) throw noVendor(role, all);
      const model = readName(env, MODEL_BY_ROLE[role]);
      // A model belongs to one vendor, so the role's model cannot go to all of them.
      const owner = ready.find(({ name }) => name === "claude") ?? ready[0];
      return ready.map((one) => (model && one === owner ? { ...one, settings: { ...one.settings, model } } : one));
    },
    async declinedFor(role) {
      const all = await lineFor(role);
      return all.flatMap(({ name, probe }) =>
        probe.status !== "ready" && probe.declined ? `${name} is skipped. ${probe.problem} ${probe.hint}` : [],
      );
    },
    async promptBytesFor(role) {
      const all = await Promise.all(namesFor(role).map(member));
      return Math.min(...all.flatMap(({ probe }) => (probe.status === "ready" && probe.promptBytes) || []));
    },
    async probeAll(thorough) {
      const [types, waiting] = [["command", ...(await unclaimed(["acp"]))], await unclaimed(STANDBY_VENDORS)];
      const installed = (await source.vendorNames()).filter((name) => !types.includes(name));
      const all = await Promise.all([...new Set([...installed, ...named])].map((name) => enlist(name, thorough)));
      const inUse = (await standIns()).map(({ name }) => name);
      return Object.fromEntries(
        all.flatMap(({ name, probe }) => {
          if (!waiting.includes(name) || inUse.includes(name)) return [[name, probe]];
          return probe.status === "missing" ? [] : [[name, offer(name, probe, config)]];
        }),
      );
    },
  };
}

/** A broken plugin costs only its own place in a role's list. */
function unusable(name: string, error: unknown): Vendor {
  const probe: Probe = {
    status: "missing",
    problem: messageOf(error),
    hint: error instanceof LarchError ? error.hint : "",
  };
  return { name, probe: () => probe, run: () => Promise.reject(error) };
}

function readName(env: Env, variable: string | undefined): string | undefined {
  if (variable === undefined || env[variable] === undefined) return undefined;
  const result = v.safeParse(Name, env[variable]);
  if (result.success) return result.output;
  throw configError(`${variable} ${result.issues[0].message}.`, "Set it to a name, or unset it.");
}

function noVendor(role: string, members: Member[]): LarchError {
  const faults = members.flatMap(({ name, probe }) => (probe.status === "ready" ? [] : [{ name, ...probe }]));
  const closest =
    faults.find(({ declined }) => declined) ??
    faults.find(({ status }) => status === "logged_out") ??
    (faults.length === 1 ? faults[0] : undefined);
  const why = faults.map(({ name, problem }) => `${name}: ${problem.replace(/\.$/, "")}`).join("; ");
  const hint = closest?.hint || "Install claude, codex or cursor-agent and log in; `larch doctor` shows each.";
  return refusal("NO_VENDOR", `No vendor is ready to be the ${role} (${why}).`, hint);
}
