import { join } from "node:path";
import { accountInEnv, findLogin } from "larch/internal";
import type { Account, Accounts, ProbeContext } from "larch/plugin";
import * as v from "valibot";

type Context = Omit<ProbeContext, "thorough">;

export const KEYS = ["OPENAI_API_KEY", "CODEX_API_KEY"];

const Secret = v.pipe(v.string(), v.nonEmpty());
const Subscription = v.object({
  auth_mode: v.nullish(v.pipe(v.string(), v.notValue("apikey"))),
  tokens: v.object({ access_token: Secret }),
});
const SavedKey = v.object({ OPENAI_API_KEY: Secret });

export async function accounts(context: Context): Promise<Accounts> {
  const { settings, env } = context;
  const server = settings.base_url ?? (env.OPENAI_BASE_URL?.trim() || undefined);
  const login = await savedLogin(context);
  // A server of the user's own may ask for no key.
  const keyless = settings.base_url ? { payer: "no key", server } : undefined;
  return {
    login: login && { ...login, server: settings.base_url },
    key: accountInEnv(env, KEYS.toReversed(), server) ?? keyless,
  };
}

async function savedLogin({ env, dirs }: Context): Promise<Account | undefined> {
  const found = await findLogin({
    file: join(env.CODEX_HOME || join(dirs.home, ".codex"), "auth.json"),
    tokens: ["tokens.id_token", "tokens.access_token", "tokens.refresh_token", "last_refresh"],
    expiry: "tokens.access_token",
  });
  if (!found) return undefined;
  if (v.is(Subscription, found.content)) return { payer: "your ChatGPT login", login: found.login };
  if (!v.is(SavedKey, found.content)) return undefined;
  return { payer: "the API key that `codex login` saved", env: { CODEX_API_KEY: found.content.OPENAI_API_KEY } };
}
