import { join } from "node:path";
import {
  type Account,
  type Accounts,
  accountInEnv,
  decline,
  declineCloud,
  declineUnreadable,
  findLogin,
  isGranted,
  type Unready,
} from "larch/internal";
import type { Env, ProbeContext, VendorSettings } from "larch/plugin";
import * as v from "valibot";
import { pickVariables, readJsonSettings, refuseSettings, withEnvFile } from "./settings.ts";

export const KEYS = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_CLI_CUSTOM_HEADERS"];
const PROJECT = ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_CLOUD_LOCATION"];
export const VARIABLES = [...KEYS, "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA", "GOOGLE_CLOUD_ACCESS_TOKEN"];

const LOGIN_HOSTS = ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"];
const CLOUD = { env: ["GOOGLE_*"], hosts: ["*.googleapis.com"], read: ["~/.config/gcloud"] };
const AuthType = v.optional(v.string());

const Settings = v.object({
  security: v.optional(v.object({ auth: v.optional(v.object({ selectedType: AuthType, enforcedType: AuthType })) })),
  model: v.fallback(v.optional(v.object({ name: v.optional(v.string()) })), undefined),
});

export async function accounts(context: Omit<ProbeContext, "thorough">): Promise<Accounts | Unready> {
  const { settings, dirs } = context;
  const folder = join(context.env.GEMINI_CLI_HOME || dirs.home, ".gemini");
  const env = await withEnvFile(context.env, join(folder, ".env"));
  const { files, fault } = await readJsonSettings([join(folder, "settings.json")], Settings);
  const unready = refuseSettings(settings, ["effort"]);
  if (unready) return unready;
  if (fault && !settings.auth) return declineUnreadable(fault, settings);

  const auth = files[0]?.security?.auth;
  const type = auth?.enforcedType ?? auth?.selectedType ?? (env.GOOGLE_GENAI_USE_VERTEXAI === "true" && "vertex-ai");
  const model = env.GEMINI_MODEL || files[0]?.model?.name;
  const login = await loginIn(folder, env, model);
  if (settings.auth === "login") {
    return (settings.base_url && refuseSettings(settings, ["base_url"])) || { login };
  }
  if (type === "vertex-ai") return vertex(env, settings, model);
  if (type && !["oauth-personal", "gemini-api-key", "gateway"].includes(type) && !settings.auth) {
    const hint = `Set GEMINI_API_KEY, and auth = "key" under [vendors.${settings.name}] in config.toml.`;
    return decline(`Gemini CLI is set to sign in as "${type}", which larch cannot take over.`, hint);
  }
  const server = settings.base_url ?? (env.GOOGLE_GEMINI_BASE_URL || undefined);
  const found = accountInEnv(env, ["GEMINI_API_KEY"], server);
  const key = found && {
    ...found,
    env: pickVariables(env, ["GEMINI_API_KEY", "GEMINI_CLI_CUSTOM_HEADERS", "GEMINI_API_KEY_AUTH_MECHANISM"]),
    model,
    settings: { selectedType: "gemini-api-key" },
  };
  const isKeyed = server || (type && type !== "oauth-personal");
  return { login, key, provider: isKeyed ? "Gemini CLI is set to use a key or a server of your own" : undefined };
}

async function loginIn(folder: string, env: Env, model?: string): Promise<Account | undefined> {
  const tokens = ["access_token", "refresh_token", "expiry_date"];
  const found = await findLogin({ file: join(folder, "oauth_creds.json"), tokens, expiry: "expiry_date" });
  if (!found?.content.refresh_token) return undefined;
  const account = { env: pickVariables(env, PROJECT), model, settings: { selectedType: "oauth-personal" } };
  return { ...account, payer: "your Google login", login: found.login, hosts: LOGIN_HOSTS };
}

function vertex(env: Env, settings: VendorSettings, model?: string): Accounts | Unready {
  if (!env.GOOGLE_API_KEY && !isGranted(settings, "GOOGLE_CLOUD_PROJECT")) {
    return declineCloud("Gemini CLI is set to use Vertex AI, with your cloud credentials.", settings, CLOUD);
  }
  const region = /^[a-z\d-]+$/.exec(env.GOOGLE_CLOUD_LOCATION ?? "")?.[0];
  return {
    key: {
      payer: "your Vertex AI account",
      env: pickVariables(env, ["GOOGLE_API_KEY", "GEMINI_CLI_CUSTOM_HEADERS", ...PROJECT]),
      server: settings.base_url ?? (env.GOOGLE_VERTEX_BASE_URL || undefined),
      hosts: ["aiplatform.googleapis.com", ...(region ? [`${region}-aiplatform.googleapis.com`] : [])],
      model,
      settings: { selectedType: "vertex-ai" },
    },
  };
}
