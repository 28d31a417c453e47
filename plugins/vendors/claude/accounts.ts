import { join } from "node:path";
import { accountInEnv, findLogin, sha256 } from "larch/internal";
import { type Account, type Accounts, type ProbeContext, parseJson } from "larch/plugin";
import * as v from "valibot";

type Context = Omit<ProbeContext, "thorough">;

const KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
const CLOUDS = ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];
/** From `claude setup-token`: a subscription's, though it comes in the environment. */
const SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN";
export const VARIABLES = [...KEYS, ...CLOUDS, SUBSCRIPTION_TOKEN];

const Secret = v.pipe(v.string(), v.nonEmpty());
const Credentials = v.object({ claudeAiOauth: v.object({ accessToken: Secret }) });
const ConsoleLogin = v.object({ primaryApiKey: Secret });

export async function accounts(context: Context): Promise<Accounts> {
  const { settings, env } = context;
  // To grant the variable is to choose the cloud, so it beats a login.
  const granted = (name: string): boolean => settings.env.some((pattern) => new Bun.Glob(pattern).match(name));
  const cloud = CLOUDS.find((name) => granted(name) && /^(?:1|true)$/i.test(env[name] ?? ""));
  if (cloud && settings.auth !== "login")
    return { key: { payer: `your cloud account (${cloud})`, env: { [cloud]: "1" } } };
  const server = settings.base_url ?? (env.ANTHROPIC_BASE_URL?.trim() || undefined);
  const login =
    accountInEnv(env, [SUBSCRIPTION_TOKEN]) ?? (await subscription(context)) ?? (await consoleLogin(context));
  // A gateway's token goes before a key that is meant for Anthropic, as it does in Claude Code.
  return { login: login && { ...login, server }, key: accountInEnv(env, KEYS.toReversed(), server) };
}

async function subscription({ env, dirs }: Context): Promise<Account | undefined> {
  const folder = env.CLAUDE_CONFIG_DIR?.normalize();
  const service = `Claude Code-credentials${folder ? `-${sha256(folder).slice(0, 8)}` : ""}`;
  const found = await findLogin({
    file: join(folder || join(dirs.home, ".claude"), ".credentials.json"),
    keychain: { service, account: env.USER ?? "" },
    // The same file holds the user's logins to MCP servers.
    shown: ["claudeAiOauth"],
    tokens: ["accessToken", "refreshToken", "expiresAt", "refreshTokenExpiresAt"].map(
      (name) => `claudeAiOauth.${name}`,
    ),
    expiry: "claudeAiOauth.expiresAt",
  });
  return found && v.is(Credentials, found.content) ? { payer: "your Claude login", login: found.login } : undefined;
}

/** Logging in to the Console leaves a key in Claude Code's settings. */
async function consoleLogin({ env, dirs }: Context): Promise<Account | undefined> {
  const file = Bun.file(join(env.CLAUDE_CONFIG_DIR || dirs.home, ".claude.json"));
  const key = parseJson(ConsoleLogin, await file.text().catch(() => ""))?.primaryApiKey;
  return key ? { payer: "your Anthropic Console login", env: { ANTHROPIC_API_KEY: key } } : undefined;
}
