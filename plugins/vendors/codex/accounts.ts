import { join, resolve } from "node:path";
import {
  accountInEnv,
  asWebUrl,
  decline,
  declineCloud,
  declineUnreadable,
  findLogin,
  hostAndPort,
  isGranted,
  mayAdopt,
  type Unready,
} from "larch/internal";
import type { Account, Accounts, Env, ProbeContext } from "larch/plugin";
import * as v from "valibot";
import { codexHome, type OwnSettings, type Provider, readOwnSettings } from "./own-settings.ts";

type Context = Omit<ProbeContext, "thorough">;

export const KEYS = ["OPENAI_API_KEY", "CODEX_API_KEY"];
export const BEDROCK = "amazon-bedrock";
export const BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK";
const LOCAL_PORTS = new Map([
  ["ollama", 11434],
  ["lmstudio", 1234],
]);
const OPENAI_HOSTS = ["api.openai.com", "chatgpt.com"];
const HELPER_LIFETIME_MS = 5 * 60_000;

const Secret = v.pipe(v.string(), v.nonEmpty());
const Subscription = v.object({
  auth_mode: v.nullish(v.pipe(v.string(), v.notValue("apikey"))),
  tokens: v.object({ access_token: Secret }),
});
const SavedKey = v.object({ OPENAI_API_KEY: Secret });

export async function accounts(context: Context): Promise<Accounts | Unready> {
  const { settings, env } = context;
  const own = await readOwnSettings(context);
  if (own.fault && !settings.auth && !settings.base_url) return declineUnreadable(own.fault, settings);
  const id = own.model_provider ?? "openai";
  const isOverruled = settings.auth === "login" || settings.base_url !== undefined;
  if (id === BEDROCK) return isOverruled ? openAiAccounts(context, {}) : bedrockAccount(context, own);
  const provider = id === "openai" ? undefined : (localProvider(id, env) ?? own.provider);
  if (id !== "openai" && !provider?.base_url) {
    if (isOverruled) return openAiAccounts(context, {});
    const problem = `${own.file} chooses the provider ${id}, and gives it no base_url.`;
    return decline(problem, `Set base_url = "https://…" under [vendors.${settings.name}] in config.toml.`);
  }
  const paysItself = provider && (!provider.requires_openai_auth || hasKey(provider));
  const named = { server: provider?.base_url ?? own.openai_base_url, pays: Boolean(paysItself) };
  if (!mayAdopt(named, settings, accountInEnv(env, KEYS) !== undefined)) return openAiAccounts(context, {});
  return paysItself ? providerAccount(context, own, provider) : openAiAccounts(context, own, provider);
}

/** OpenAI's own ways to pay, which a gateway may take too. */
async function openAiAccounts(context: Context, own: OwnSettings, gateway?: Provider): Promise<Accounts> {
  const { settings, env } = context;
  const inFile = gateway?.base_url ?? own.openai_base_url;
  const server = settings.base_url ?? inFile;
  const keyServer = server ?? (env.OPENAI_BASE_URL?.trim() || undefined);
  const billing = { "OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT" };
  const shared = { model: own.model, settings: requestSettings(gateway ?? { env_http_headers: billing }, env) };
  const saved = await savedLogin(context);
  const savedKey = saved?.env && saved;

  const elsewhere = (url: string | undefined, source: string | undefined): string | undefined => {
    const host = url && (asWebUrl(url)?.host ?? "another server");
    return host && !OPENAI_HOSTS.includes(host) ? `${source} names ${host}` : undefined;
  };
  const provider =
    elsewhere(inFile ?? own.chatgpt_base_url, own.file) ??
    (own.forced_login_method === "api" ? `${own.file} allows only an API key` : undefined) ??
    (server ? undefined : elsewhere(keyServer, "OPENAI_BASE_URL"));
  // A server of the user's own may ask for no key.
  const keyless = settings.base_url ? { payer: "no key" } : undefined;
  const inShell = accountInEnv(env, KEYS.toReversed());
  // Codex itself sends the saved key to the server that its file names, and reads no OPENAI_API_KEY.
  const takesSaved = provider !== undefined && (inFile !== undefined || keyServer === undefined);
  const key = (takesSaved && !env.CODEX_API_KEY?.trim() && savedKey) || inShell || keyless;
  const organization = Object.fromEntries(Object.values(billing).map((name) => [name, env[name]]));
  const complete = (account: Account, at: string | undefined): Account => ({
    ...shared,
    ...account,
    server: at,
    env: { ...organization, ...account.env },
  });
  return { login: saved && complete(saved, server), key: key && complete(key, keyServer), provider };
}

function providerAccount(context: Context, own: OwnSettings, provider: Provider): Accounts | Unready {
  const { settings, env } = context;
  const { env_key, experimental_bearer_token: token, auth } = provider;
  const table = `[model_providers.${own.model_provider}] in ${own.file}`;
  const instead = `Or set auth = "login" under [vendors.${settings.name}] in config.toml, to use your own login.`;
  if (provider.aws)
    return decline(`${table} signs its requests for AWS.`, `Choose the provider ${BEDROCK}. ${instead}`);
  const server = settings.base_url ?? provider.base_url;
  const shared = { server, model: own.model, settings: requestSettings(provider, env) };
  if (auth) {
    const helper = {
      name: `the auth command of ${table}`,
      argv: [auth.command, ...auth.args],
      cwd: resolve(codexHome(context), auth.cwd ?? "."),
      env,
      lifetimeMs: auth.refresh_interval_ms || HELPER_LIFETIME_MS,
    };
    return { key: { ...shared, payer: helper.name, helper } };
  }
  const key = env_key ? env[env_key]?.trim() : token;
  if (env_key && !key) return decline(`${env_key} is not set, and ${table} needs it.`, `Export it. ${instead}`);
  const payer = env_key ? `${env_key} in the environment` : table;
  return { key: { ...shared, payer, env: key ? { CODEX_API_KEY: key } : undefined } };
}

function bedrockAccount({ settings, env }: Context, { file, model, provider }: OwnSettings): Accounts | Unready {
  if (!env[BEDROCK_KEY]?.trim() && !isGranted(settings, "AWS_ACCESS_KEY_ID") && !isGranted(settings, "AWS_PROFILE")) {
    const needs = { env: ["AWS_*"], hosts: ["*.amazonaws.com"], read: ["~/.aws"] };
    return declineCloud(`${file} chooses ${BEDROCK}, whose credentials no agent gets unasked.`, settings, needs);
  }
  const variables = [BEDROCK_KEY, "AWS_REGION", "AWS_DEFAULT_REGION"].map((name) => [name, env[name]]);
  const region = provider?.aws?.region ?? env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? "*";
  const usual = region === "*" ? "*.api.aws" : `bedrock-mantle.${region}.api.aws`;
  const { aws = {}, base_url, http_headers } = provider ?? {};
  const hosts = [base_url && asWebUrl(base_url) ? hostAndPort(base_url) : usual];
  const key = { payer: `your cloud account (${BEDROCK})`, model, hosts, env: Object.fromEntries(variables) };
  return { key: { ...key, settings: { aws, ...(base_url && { base_url }), ...(http_headers && { http_headers }) } } };
}

function localProvider(id: string, env: Env): Provider | undefined {
  const port = LOCAL_PORTS.get(id);
  if (!port) return undefined;
  return { base_url: env.CODEX_OSS_BASE_URL?.trim() || `http://localhost:${env.CODEX_OSS_PORT?.trim() || port}/v1` };
}

function hasKey({ env_key, experimental_bearer_token, auth }: Provider): boolean {
  return Boolean(env_key ?? experimental_bearer_token ?? auth);
}

/** The part of a provider's table that shapes its requests, with the headers' variables filled in. */
function requestSettings(provider: Provider, env: Env): Account["settings"] {
  const { name, wire_api, query_params, stream_idle_timeout_ms, http_headers, env_http_headers = {} } = provider;
  const filled = Object.entries(env_http_headers).map(([header, variable]) => [header, env[variable]?.trim()]);
  const headers = { ...http_headers, ...Object.fromEntries(filled.filter(([, value]) => value)) };
  const all = { name, wire_api, query_params, stream_idle_timeout_ms, http_headers: headers };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined && value !== ""));
}

async function savedLogin(context: Context): Promise<Account | undefined> {
  const found = await findLogin({
    file: join(codexHome(context), "auth.json"),
    tokens: ["tokens.id_token", "tokens.access_token", "tokens.refresh_token", "last_refresh"],
    expiry: "tokens.access_token",
  });
  if (!found) return undefined;
  if (v.is(Subscription, found.content)) return { payer: "your ChatGPT login", login: found.login };
  if (!v.is(SavedKey, found.content)) return undefined;
  return { payer: "the API key that `codex login` saved", env: { CODEX_API_KEY: found.content.OPENAI_API_KEY } };
}
