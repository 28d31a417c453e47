import type { Env } from "../base/dirs.ts";
import { isLoopback } from "../base/hosts.ts";
import type { VendorSettings } from "../config/sections/agents.ts";
import { asWebUrl, decline } from "./adoption.ts";
import type { KeyHelper } from "./key-helper.ts";
import { type Login, type LoginContent, readLogin } from "./login.ts";
import type { Unready } from "./vendor.ts";

/** One way to pay for a call. */
export interface Account {
  /** Its name for the user, never its value. */
  payer: string;
  env?: Env;
  login?: Login;
  /** The URL of a server that stands in for the vendor's. */
  server?: string;
  /** Gives the key, in place of `env` or beside it. */
  helper?: KeyHelper;
  /** The model that the user's settings for the program name. The vendor's table wins over it. */
  model?: string;
  /** What the sandbox must open for this account. */
  hosts?: string[];
  read?: string[];
  /** Further settings of its provider, in the program's own form. */
  settings?: Record<string, unknown>;
}

export interface Accounts {
  login?: Account;
  key?: Account;
  /** Says where the user has named another provider than the login's. The login then pays only if `auth` asks for it. */
  provider?: string;
}

export interface AccountRules {
  /** What the vendor's own servers are called. */
  hosts: string[];
  /** Each variable that can decide who pays, the usual key first. A call gets only those of its account. */
  variables: string[];
  loginCommand: string;
}

/** A key never takes the place of a login that `auth` asks for, or that merely exists. */
export function chooseAccount(accounts: Accounts, settings: VendorSettings, rules: AccountRules): Account | Unready {
  const { auth, name } = settings;
  const account = auth ? accounts[auth] : ((accounts.provider ? undefined : accounts.login) ?? accounts.key);
  const where = `under [vendors.${name}] in config.toml`;
  const loggedOut = (problem: string, hint: string): Unready => ({ status: "logged_out", problem, hint });
  const [logIn, key] = [`Run \`${rules.loginCommand}\``, rules.variables[0]];
  if (!account) {
    if (accounts.provider && auth !== "login") {
      const hint = `Set ${key}, or auth = "login" ${where} if your own login may be used for it.`;
      return decline(`${accounts.provider}, and there is no key for it.`, hint);
    }
    if (auth === "key") return loggedOut(`${key} is not set.`, `Set it, or remove auth = "key" ${where}.`);
    if (auth === "login") return loggedOut("It is not logged in.", `${logIn}, or remove auth = "login" ${where}.`);
    return loggedOut("It is not logged in.", `${logIn}, or set ${key}.`);
  }
  if (account.server === undefined) return account;
  const server = asWebUrl(account.server);
  if (!server) return loggedOut("The address of its server is not a URL.", `Set base_url = "https://…" ${where}.`);
  if (rules.hosts.includes(server.hostname)) return account;
  if (!auth && account === accounts.login && !isLoopback(server.hostname)) {
    const hint = `Set auth = "key" ${where}, or auth = "login" if that server may see the login.`;
    return decline(`Your login would be sent to ${server.host}.`, hint);
  }
  return { ...account, payer: `${account.payer}, through ${server.host}` };
}

/** The account of the first of these variables that is set. */
export function accountInEnv(env: Env, names: string[], server?: string): Account | undefined {
  const name = names.find((candidate) => env[candidate]?.trim());
  return name ? { payer: `${name} in the environment`, env: { [name]: env[name]?.trim() }, server } : undefined;
}

/** Finds a login in its keychain item or else in its file. */
export async function findLogin(login: Login): Promise<{ login: Login; content: LoginContent } | undefined> {
  const inFile = { ...login, keychain: undefined };
  for (const place of login.keychain && process.platform === "darwin" ? [login, inFile] : [inFile]) {
    const content = await readLogin(place).catch(() => undefined);
    if (content) return { login: place, content };
  }
  return undefined;
}
