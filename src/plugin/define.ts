import type { Vendor } from "../agent/vendor.ts";
import type { Command, Skill } from "../api/index.ts";
import type { ArgumentDefinitions, Arguments } from "../arguments/definitions.ts";
import type { ForgeAdapter } from "../forge/adapter.ts";

export function defineSkill<const Definitions extends ArgumentDefinitions, Input = Arguments<Definitions>>(
  skill: Omit<Skill<Definitions, Input>, "kind">,
): Skill<Definitions, Input> {
  return { ...skill, kind: "skill" };
}

export function defineCommand<const Definitions extends ArgumentDefinitions>(
  command: Omit<Command<Definitions>, "kind">,
): Command<Definitions> {
  return { ...command, kind: "command" };
}

export function defineVendor(vendor: Vendor): Vendor & { kind: "vendor" } {
  return { ...vendor, kind: "vendor" };
}

export function defineForge(forge: ForgeAdapter): ForgeAdapter & { kind: "forge" } {
  return { ...forge, kind: "forge" };
}
