import { join } from "node:path";
import { Name, readProgramSettings } from "larch/internal";
import type { ProbeContext } from "larch/plugin";
import * as v from "valibot";

const Text = v.optional(v.string());
const Table = v.optional(v.record(v.string(), v.string()));

const Provider = v.object({
  name: Text,
  base_url: Text,
  wire_api: Text,
  env_key: Text,
  experimental_bearer_token: Text,
  requires_openai_auth: v.optional(v.boolean()),
  auth: v.optional(
    v.object({
      command: v.string(),
      args: v.optional(v.array(v.string()), []),
      cwd: Text,
      refresh_interval_ms: v.optional(v.number()),
    }),
  ),
  aws: v.optional(v.object({ profile: Text, region: Text })),
  query_params: Table,
  http_headers: Table,
  env_http_headers: Table,
  stream_idle_timeout_ms: v.optional(v.number()),
});
export type Provider = v.InferOutput<typeof Provider>;

const Choices = v.object({
  model: v.optional(Name),
  model_provider: Text,
  openai_base_url: Text,
  chatgpt_base_url: Text,
  forced_login_method: Text,
});
const Settings = v.object({
  ...Choices.entries,
  model_providers: v.optional(v.record(v.string(), Provider), {}),
  // Older versions of Codex choose a profile in this way.
  profile: Text,
  profiles: v.optional(v.record(v.string(), Choices), {}),
});

/** What larch takes from Codex's settings files. Hooks, MCP servers and trusted projects are not among it. */
export interface OwnSettings extends v.InferOutput<typeof Choices> {
  /** The table that `model_provider` names, if there is one. */
  provider?: Provider;
  /** The file that chose the provider, for messages. */
  file?: string;
  fault?: string;
}

export function codexHome({ env, dirs }: Pick<ProbeContext, "env" | "dirs">): string {
  return env.CODEX_HOME || join(dirs.home, ".codex");
}

/** As in Codex, the user's file wins over the system's, and an administrator's over both. */
export async function readOwnSettings(context: Pick<ProbeContext, "env" | "dirs">): Promise<OwnSettings> {
  const paths = ["/etc/codex/config.toml", join(codexHome(context), "config.toml"), "/etc/codex/managed_config.toml"];
  const { files, fault } = await readProgramSettings(paths, Bun.TOML.parse, Settings);
  const layers = files.map(({ profile = "", profiles, ...file }) => ({ ...file, ...profiles[profile] }));
  const choices = v.parse(Choices, Object.assign({}, ...layers));
  const id = choices.model_provider ?? "";
  const tables = layers.flatMap(({ model_providers }) =>
    Object.hasOwn(model_providers, id) ? model_providers[id] : [],
  );
  const chooser = layers.findLast((one) => one.model_provider ?? one.openai_base_url ?? one.chatgpt_base_url);
  const provider = tables.length > 0 ? Object.assign({}, ...tables) : undefined;
  return { ...choices, provider, file: (chooser ?? layers.at(-1))?.path, fault };
}
