// What the vendors share in taking over the provider from the user's settings for their programs.
import { existsSync } from "node:fs";
import * as v from "valibot";
import { messageOf } from "../base/errors.ts";
import { readUserFile } from "../base/files.ts";
import { isLoopback } from "../base/hosts.ts";
import { excerpt } from "../base/text.ts";
import type { VendorSettings } from "../config/sections/agents.ts";
import type { Grants } from "../sandbox/types.ts";
import type { Unready } from "./vendor.ts";

/** The provider that a program's settings files name. */
export interface NamedProvider {
  server?: string;
  /** Whether it has a way to pay of its own: a key, a helper or a cloud account. */
  pays: boolean;
}

/** ~/.claude.json holds a history too. */
const MAX_SETTINGS_BYTES = 64 * 1024 * 1024;

/** Gives the files that exist, in their order. One that cannot be understood might name a provider, so it is a fault. */
export async function readProgramSettings<Content>(
  paths: string[],
  parse: (text: string) => unknown,
  schema: v.GenericSchema<unknown, Content>,
): Promise<{ files: (Content & { path: string })[]; fault?: string }> {
  const files: (Content & { path: string })[] = [];
  let fault: string | undefined;
  for (const path of paths.filter((one) => existsSync(one))) {
    try {
      const text = await readUserFile(path, "settings file", MAX_SETTINGS_BYTES);
      // Neither a parser's nor valibot's words are shown, since they may quote a key.
      const parsed = await Promise.try(() => (text.trim() ? parse(text) : {})).catch(() => undefined);
      const result = v.safeParse(schema, parsed);
      const key = result.success ? undefined : v.getDotPath(result.issues[0]);
      if (result.success) files.push({ ...result.output, path });
      else fault ??= key ? `${path} has a wrong value for ${excerpt(key, 100)}.` : `${path} has a syntax error.`;
    } catch (error) {
      fault ??= messageOf(error);
    }
  }
  return { files, fault };
}

/** `[vendors.NAME]` wins, and a key that was given for one server goes to another only as a login would. */
export function mayAdopt(named: NamedProvider, { auth, base_url }: VendorSettings, hasKeyInShell: boolean): boolean {
  if (auth === "login" && named.pays) return false;
  if (!base_url || !(named.pays || named.server)) return true;
  const { origin, hostname } = new URL(base_url);
  if (URL.parse(named.server ?? "")?.origin === origin) return true;
  return named.pays && !hasKeyInShell && (auth === "key" || isLoopback(hostname));
}

export function isGranted({ env }: VendorSettings, variable: string): boolean {
  return env.some((pattern) => new Bun.Glob(pattern).match(variable));
}

/** For a set-up that larch cannot take over. A run says so even where another vendor steps in. */
export function decline(problem: string, hint: string): Unready {
  return { status: "logged_out", problem, hint, declined: true };
}

export function declineUnreadable(fault: string, { name }: VendorSettings): Unready {
  const hint = `Mend it, or say who pays with auth = "login" or auth = "key" under [vendors.${name}] in config.toml.`;
  return decline(`Its provider is unknown: ${fault}`, hint);
}

/** A cloud's own credentials open far more than a model, so only the user can hand them to an agent. */
export function declineCloud(problem: string, { name }: VendorSettings, needs: Grants): Unready {
  const lines = Object.entries(needs).map(([key, list]) => `${key} = ${JSON.stringify(list).replaceAll(",", ", ")}`);
  const hint = `Add these lines under [vendors.${name}] in config.toml: ${lines.join("; ")}.`;
  return decline(problem, `${hint} Or set auth = "login" there, to use your own login.`);
}

/** A URL as the sandbox's grant of a host. */
export function hostAndPort(url: string): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

export function asWebUrl(text: string): URL | null {
  return /^https?:\/\//i.test(text) ? URL.parse(text) : null;
}
