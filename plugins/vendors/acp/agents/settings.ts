// What the known agents share in reading the user's settings, and in writing a call's own.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readProgramSettings, type Unready } from "larch/internal";
import type { Env, VendorSettings } from "larch/plugin";
import * as v from "valibot";

export const Variables = v.record(v.string(), v.string());

export function refuseSettings(settings: VendorSettings, keys: (keyof VendorSettings)[]): Unready | undefined {
  const key = keys.find((one) => settings[one]);
  const hint = `Remove it under [vendors.${settings.name}] in config.toml.`;
  return key && { status: "missing", problem: `This vendor takes no ${key}.`, hint };
}

/** All four programs allow comments in their JSON. */
export function readJsonSettings<Content>(
  paths: string[],
  schema: v.GenericSchema<unknown, Content>,
): ReturnType<typeof readProgramSettings<Content>> {
  return readProgramSettings(paths, Bun.JSONC.parse, schema);
}

/** The environment as the program sees it, which adds the `.env` of its own folder. */
export async function withEnvFile(env: Env, path: string): Promise<Env> {
  const { files } = await readProgramSettings(
    [path],
    (text) => ({ set: parseEnv(text) }),
    v.object({ set: Variables }),
  );
  return { ...files[0]?.set, ...env };
}

/** For the repository's files whose commands a program runs in spite of its switches. Only the sandbox can hide them. */
export function hideFromProgram(names: string[], cwd: string, confined: boolean | undefined): string[] {
  const found = names.filter((name) => existsSync(join(cwd, name)));
  if (confined !== false || found.length === 0) return found.map((name) => join(cwd, name));
  throw new Error(`It would run what the repository has in ${found.join(", ")}. Leave out --no-sandbox.`);
}

export function pickVariables(env: Env, names: string[]): Env {
  return Object.fromEntries(names.filter((name) => env[name]?.trim()).map((name) => [name, env[name]?.trim()]));
}

export async function writeJson(path: string, content: unknown): Promise<void> {
  await Bun.write(path, JSON.stringify(content), { mode: 0o600 });
}
