import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import {
  accountInEnv,
  asWebUrl,
  decline,
  declineCloud,
  declineUnreadable,
  hostAndPort,
  isGranted,
  isLoopback,
  mayAdopt,
  type Unready,
} from "larch/internal";
import type { Account, Accounts, Env, ProbeContext } from "larch/plugin";
import { CLOUDS, type Cloud, cloudIn, isSet } from "./clouds.ts";
import { personalLogin, SUBSCRIPTION_TOKEN } from "./logins.ts";
import { managedSettingsFile, NO_SETTINGS, type OwnSettings, readOwnSettings } from "./own-settings.ts";

type Context = Omit<ProbeContext, "thorough">;

/** `env` is the shell's, with that of the adopted settings over it. */
interface SetUp extends Context {
  own: OwnSettings;
}

/** A gateway's token goes before a key that is meant for Anthropic, as it does in Claude Code. */
const KEYS = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
export const VARIABLES = [...KEYS.toReversed(), ...CLOUDS.map(({ flag }) => flag), SUBSCRIPTION_TOKEN];

/** They name files that the program must be able to read. */
const CERTIFICATES = ["NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"];
/** What a provider needs of a request, beside the key. */
const REQUEST_VARIABLES = new RegExp(
  `^(?:${[
    ...CERTIFICATES,
    "ANTHROPIC_(?:CUSTOM_HEADERS|BETAS|DEFAULT_\\w*MODEL\\w*|SMALL_FAST_MODEL\\w*)",
    "CLAUDE_CODE_(?:CLIENT_KEY_PASSPHRASE|DISABLE_EXPERIMENTAL_BETAS|MAX_(?:OUTPUT|CONTEXT)_TOKENS|EXTRA_BODY|SUBAGENT_MODEL)",
    "DISABLE_PROMPT_CACHING\\w*|API_TIMEOUT_MS",
  ].join("|")})$`,
);
const HELPER_LIFETIME_MS = 5 * 60_000;

export async function accounts(context: Context): Promise<Accounts | Unready> {
  const { settings, env: shell } = context;
  const found = await readOwnSettings(context);
  if (found.fault && !settings.auth && !settings.base_url) return declineUnreadable(found.fault, settings);
  const own = isAdopted(found, context) ? found : NO_SETTINGS;
  const setUp = { ...context, own, env: { ...shell, ...own.env } };

  const proxy = ["HTTPS_PROXY", "https_proxy"].find((name) => own.env[name]);
  if (proxy && !shell.HTTPS_PROXY && !shell.https_proxy) {
    const problem = `${own.fileOf(proxy)} names a proxy, and larch's sandbox takes its proxy from the shell.`;
    return decline(problem, `Export ${proxy} in your shell too.`);
  }
  const cloud = cloudIn(setUp.env);
  if (!cloud) return anthropicAccounts(setUp, requestSettings(setUp));
  // The models that go with a cloud are that cloud's alone.
  return isOverruled(cloud, context) ? anthropicAccounts(setUp, {}) : cloudAccount(cloud, setUp);
}

function isAdopted({ env, apiKeyHelper }: OwnSettings, context: Context): boolean {
  const cloud = cloudIn(env);
  if (cloud) return !isOverruled(cloud, context);
  const named = { server: env.ANTHROPIC_BASE_URL, pays: Boolean(apiKeyHelper || accountInEnv(env, KEYS)) };
  return mayAdopt(named, context.settings, accountInEnv(context.env, KEYS) !== undefined);
}

function isOverruled({ flag }: Cloud, { settings, env }: Context): boolean {
  if (settings.auth === "login") return true;
  const choosesKey = settings.auth === "key" && accountInEnv(env, KEYS) !== undefined;
  return !isGranted(settings, flag) && (settings.base_url !== undefined || choosesKey);
}

async function anthropicAccounts(setUp: SetUp, shared: Partial<Account>): Promise<Accounts> {
  const { settings, env } = setUp;
  const server = settings.base_url ?? (env.ANTHROPIC_BASE_URL?.trim() || undefined);
  const complete = (account?: Account): Account | undefined =>
    account && { ...shared, ...account, server, env: { ...shared.env, ...account.env } };
  const key = complete(keyAccount(setUp));
  const provider = otherProvider(setUp);
  // Asking the keychain for a login that cannot be chosen might raise a dialog.
  const wantsLogin = settings.auth ? settings.auth === "login" : !provider;
  const login = wantsLogin ? complete(await personalLogin(setUp)) : undefined;
  return { login, key, provider };
}

/** Says where the user has named another way to pay than their login. */
function otherProvider({ settings, env, own }: SetUp): string | undefined {
  const gateway = asWebUrl(env.ANTHROPIC_BASE_URL?.trim() ?? "");
  const isGateway = gateway !== null && gateway.hostname !== "api.anthropic.com";
  if (isGateway && own.env.ANTHROPIC_BASE_URL) return `${own.fileOf("ANTHROPIC_BASE_URL")} names ${gateway.host}`;
  const key = own.apiKeyHelper ? "apiKeyHelper" : KEYS.find((name) => isSet(own.env, name));
  if (key) return `${own.fileOf(key)} sets ${key}`;
  // A server on this machine with no token of its own is taken for a relay to Anthropic.
  if (!isGateway || settings.base_url || (isLoopback(gateway.hostname) && !isSet(env, "ANTHROPIC_AUTH_TOKEN"))) return;
  return `ANTHROPIC_BASE_URL names ${gateway.host}`;
}

function keyAccount({ env, own, dirs }: SetUp): Account | undefined {
  const name = KEYS.find((one) => isSet(env, one));
  const key = name && {
    payer: `${name} in ${own.fileOf(name) ?? "the environment"}`,
    env: { [name]: env[name]?.trim() },
  };
  if (!own.apiKeyHelper) return key || undefined;
  const helper = {
    name: `apiKeyHelper in ${own.fileOf("apiKeyHelper")}`,
    argv: ["/bin/sh", "-c", own.apiKeyHelper],
    cwd: dirs.home,
    env,
    lifetimeMs: Number(env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS) || HELPER_LIFETIME_MS,
  };
  // Claude Code fills with the helper's key whichever of its two headers no variable fills.
  return key ? { ...key, payer: `${helper.name} and ${key.payer}`, helper } : { payer: helper.name, helper };
}

function cloudAccount(cloud: Cloud, setUp: SetUp): Accounts | Unready {
  const { settings, env, own } = setUp;
  const { flag, needs } = cloud;
  const where = own.fileOf(flag) ?? "the environment";
  const hasKey = cloud.keys.some((name) => isSet(env, name));
  if (!hasKey && !isGranted(settings, flag)) {
    const problem = `${flag} in ${where} chooses a provider whose credentials no agent gets unasked.`;
    return declineCloud(problem, settings, { ...needs, env: [flag, ...(needs.env ?? [])] });
  }
  const gateway = (cloud.gateway && env[cloud.gateway]?.trim()) || undefined;
  if (gateway && !asWebUrl(gateway)) return decline(`${cloud.gateway} is not a URL.`, "Begin it with https://.");
  const shared = requestSettings(setUp);
  // A gateway that signs for the cloud has a key of its own.
  const gatewayKey = gateway ? keyAccount(setUp) : undefined;
  const variables = pick(env, (name) => name === flag || cloud.variables.test(name) || isGranted(settings, name));
  const key = {
    ...shared,
    helper: gatewayKey?.helper,
    payer: `your cloud account (${flag})${gateway ? `, through ${new URL(gateway).host}` : ""}`,
    env: {
      ...shared.env,
      ...pick(variables, (name) => !KEYS.includes(name) && name !== SUBSCRIPTION_TOKEN),
      ...gatewayKey?.env,
    },
    hosts: gateway ? [hostAndPort(gateway)] : cloud.hosts(env),
  };
  return { key };
}

/** What goes with any account of this provider. */
function requestSettings({ env, own, settings }: SetUp): Partial<Account> {
  const isGrantedInFile = (name: string): boolean => name in own.env && isGranted(settings, name);
  const files = [...CERTIFICATES.map((name) => env[name] ?? ""), managedSettingsFile()];
  return {
    model: env.ANTHROPIC_MODEL?.trim() || own.model,
    env: pick(env, (name) => REQUEST_VARIABLES.test(name) || (isGrantedInFile(name) && !VARIABLES.includes(name))),
    read: files.filter((path) => isAbsolute(path) && existsSync(path)),
    settings: own.modelOverrides && { modelOverrides: own.modelOverrides },
  };
}

function pick(env: Env, isWanted: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value && isWanted(name)));
}
