import { join } from "node:path";
import { accountInEnv, findLogin, readKeychain, sha256 } from "larch/internal";
import { type Account, type ProbeContext, parseJson } from "larch/plugin";
import * as v from "valibot";
import { stateFile } from "./own-settings.ts";

type Context = Pick<ProbeContext, "env" | "dirs">;

/** From `claude setup-token`: a subscription's, though it comes in the environment. */
export const SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN";

const Secret = v.pipe(v.string(), v.nonEmpty());
const Credentials = v.object({ claudeAiOauth: v.object({ accessToken: Secret }) });
const ConsoleLogin = v.object({ primaryApiKey: Secret });

export async function personalLogin(context: Context): Promise<Account | undefined> {
  return accountInEnv(context.env, [SUBSCRIPTION_TOKEN]) ?? (await subscription(context)) ?? consoleLogin(context);
}

async function subscription({ env, dirs }: Context): Promise<Account | undefined> {
  const found = await findLogin({
    file: join(env.CLAUDE_CONFIG_DIR?.normalize() || join(dirs.home, ".claude"), ".credentials.json"),
    keychain: keychainItem("Claude Code-credentials", env),
    // The same file holds the user's logins to MCP servers.
    shown: ["claudeAiOauth"],
    tokens: ["accessToken", "refreshToken", "expiresAt", "refreshTokenExpiresAt"].map(
      (name) => `claudeAiOauth.${name}`,
    ),
    expiry: "claudeAiOauth.expiresAt",
  });
  return found && v.is(Credentials, found.content) ? { payer: "your Claude login", login: found.login } : undefined;
}

/** Logging in to the Console leaves a bare key in the macOS keychain, or else in Claude Code's state. */
async function consoleLogin(context: Context): Promise<Account | undefined> {
  const item = keychainItem("Claude Code", context.env);
  const inKeychain = process.platform === "darwin" ? await readKeychain(item).catch(() => undefined) : undefined;
  const file = Bun.file(stateFile(context));
  const key = inKeychain?.trim() || parseJson(ConsoleLogin, await file.text().catch(() => ""))?.primaryApiKey;
  return key ? { payer: "your Anthropic Console login", env: { ANTHROPIC_API_KEY: key } } : undefined;
}

function keychainItem(name: string, env: Context["env"]): { service: string; account: string } {
  const folder = env.CLAUDE_CONFIG_DIR?.normalize();
  return { service: folder ? `${name}-${sha256(folder).slice(0, 8)}` : name, account: env.USER ?? "" };
}
