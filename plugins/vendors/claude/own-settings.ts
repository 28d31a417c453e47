import { join } from "node:path";
import { Name, readProgramSettings } from "larch/internal";
import type { Env, ProbeContext } from "larch/plugin";
import * as v from "valibot";

/** What larch takes from Claude Code's settings files. Hooks, MCP servers and permissions are not among it. */
export interface OwnSettings {
  env: Env;
  model?: string;
  modelOverrides?: Record<string, string>;
  apiKeyHelper?: string;
  /** The last file that sets this key or variable. */
  fileOf(name: string): string | undefined;
  fault?: string;
}

export const NO_SETTINGS: OwnSettings = { env: {}, fileOf: () => undefined };

const Value = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const Variables = v.object({ env: v.nullish(v.record(v.string(), Value), {}) });
const Settings = v.object({
  ...Variables.entries,
  model: v.nullish(v.union([v.literal(""), Name])),
  modelOverrides: v.nullish(v.record(v.string(), v.string())),
  apiKeyHelper: v.nullish(v.string()),
});

export function managedSettingsFile(): string {
  const folder = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
  return join(folder, "managed-settings.json");
}

export function stateFile({ env, dirs }: Pick<ProbeContext, "env" | "dirs">): string {
  return join(env.CLAUDE_CONFIG_DIR || dirs.home, ".claude.json");
}

/** As in Claude Code, a later file wins over an earlier one, and each over the shell. */
export async function readOwnSettings(context: Pick<ProbeContext, "env" | "dirs">): Promise<OwnSettings> {
  const users = join(context.env.CLAUDE_CONFIG_DIR || join(context.dirs.home, ".claude"), "settings.json");
  const [state, settings] = await Promise.all([
    // A running Claude Code rewrites this one all the time, so a fault in it proves nothing.
    readProgramSettings([stateFile(context)], JSON.parse, Variables),
    readProgramSettings([users, managedSettingsFile()], JSON.parse, Settings),
  ]);
  const files: (v.InferOutput<typeof Settings> & { path: string })[] = [...state.files, ...settings.files];
  const last = <Key extends keyof (typeof files)[number]>(key: Key) =>
    files.findLast((file) => file[key])?.[key] ?? undefined;
  return {
    env: Object.assign({}, ...files.map(({ env }) => env)),
    model: last("model"),
    modelOverrides: last("modelOverrides"),
    apiKeyHelper: last("apiKeyHelper"),
    fileOf: (name) => files.findLast((file) => Object.hasOwn(file.env, name) || Object.hasOwn(file, name))?.path,
    fault: settings.fault,
  };
}
