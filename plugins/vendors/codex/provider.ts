import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { LaunchContext } from "larch/plugin";
import { BEDROCK } from "./accounts.ts";

/** How soon Codex reads a helper's key anew. */
const KEY_READ_MS = 5000;

/** Gives the call its provider's id. The table goes in a file, since other processes can see an argument. */
export async function writeProvider({ account, home, keyFile }: LaunchContext): Promise<string | undefined> {
  const { server, login, env, settings } = account;
  if (!server && !settings?.aws) return undefined;
  const id = server ? "larch" : BEDROCK;
  const own = {
    name: id,
    wire_api: "responses",
    ...settings,
    base_url: server,
    // The two multiply: left alone, a server that is down gets thirty requests.
    request_max_retries: 1,
    stream_max_retries: 2,
    requires_openai_auth: login !== undefined,
    ...((env?.CODEX_API_KEY ?? env?.OPENAI_API_KEY) && { env_key: "CODEX_API_KEY" }),
    ...(keyFile && { auth: { command: "cat", args: [keyFile], refresh_interval_ms: KEY_READ_MS } }),
  };
  const text = Bun.TOML.stringify({ model_providers: { [id]: server ? own : settings } }) ?? "";
  await writeFile(join(home, "config.toml"), text, { mode: 0o600 });
  return id;
}
