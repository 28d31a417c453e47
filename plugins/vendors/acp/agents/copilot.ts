import { join } from "node:path";
import { type Account, type Accounts, accountInEnv, decline, readKeychain, type Unready } from "larch/internal";
import { cliVendor, defineVendor, type Env, type ProbeContext } from "larch/plugin";
import * as v from "valibot";
import { startDialogue } from "../dialogue.ts";
import { hideFromProgram, pickVariables, readJsonSettings, writeJson } from "./settings.ts";

const TOKEN = "COPILOT_GITHUB_TOKEN";
const PROVIDER_SECRETS = ["API_KEY", "BEARER_TOKEN", "HEADERS"].map((name) => `COPILOT_PROVIDER_${name}`);
const KEY_COMMAND = "COPILOT_PROVIDER_API_KEY_COMMAND";
/** Over the protocol it runs a repository's hooks, even with hooks off and in a folder that it does not trust. */
const REPOSITORY_SETTINGS = [
  ...["hooks", "copilot", "extensions", "agents", "mcp.json", "lsp.json"].map((name) => `.github/${name}`),
  ...["settings.json", "settings.local.json", "agents"].map((name) => `.claude/${name}`),
  ".mcp.json",
];

const Config = v.object({
  lastLoggedInUser: v.nullish(v.object({ host: v.string(), login: v.string() })),
  /** Where it keeps a login on a machine without a keychain. */
  copilotTokens: v.nullish(v.record(v.string(), v.string())),
  authTokens: v.nullish(v.record(v.string(), v.object({ token: v.string() }))),
  model: v.nullish(v.string()),
});

export default defineVendor(
  cliVendor({
    name: "copilot",
    streams: true,
    reads: "granted",
    programs: ["copilot"],
    installHint: "Run `npm install -g @github/copilot`.",
    loginCommand: "copilot login",
    hosts: [],
    // It would take larch's own token for GitHub from the second and third.
    variables: [TOKEN, "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_ALLOW_ALL", KEY_COMMAND, ...PROVIDER_SECRETS],
    accounts,

    async launch(request, context) {
      const { access, model, effort, web } = request;
      await writeJson(join(context.home, "settings.json"), { disableAllHooks: true });
      return {
        args: [
          ...["--acp", "--no-auto-update", "--no-ask-user", "--no-remote", "--no-remote-export"],
          ...["--disable-builtin-mcps", "--disable-client-telemetry"],
          `--secret-env-vars=${[TOKEN, ...PROVIDER_SECRETS].join(",")}`,
          ...(web ? [] : ["--excluded-tools=web_fetch,web_search"]),
          ...(access === "read" ? ["--no-custom-instructions"] : []),
          ...(model ? ["--model", model] : []),
          ...(effort ? ["--reasoning-effort", effort] : []),
        ],
        env: { COPILOT_HOME: context.home, COPILOT_DISABLE_KEYTAR: "1" },
        hide: hideFromProgram(REPOSITORY_SETTINGS, request.cwd, context.confined),
        // At GitHub it would put another model in the place of one that the account lacks.
        ...startDialogue(request, context, context.account.server ? {} : { model }),
      };
    },
  }),
);

async function accounts({ settings, env, dirs }: Omit<ProbeContext, "thorough">): Promise<Accounts | Unready> {
  const folder = env.COPILOT_HOME || join(dirs.home, ".copilot");
  const where = `under [vendors.${settings.name}] in config.toml`;
  const { files } = await readJsonSettings([join(folder, "settings.json"), join(folder, "config.json")], Config);
  const server = settings.base_url ?? env.COPILOT_PROVIDER_BASE_URL;
  const model = env.COPILOT_MODEL || files.find((file) => file.model)?.model || undefined;
  if (server && settings.auth !== "login") {
    if (env[KEY_COMMAND]) return decline(`larch does not run ${KEY_COMMAND}.`, "Set COPILOT_PROVIDER_API_KEY instead.");
    if (settings.model ?? model ?? env.COPILOT_PROVIDER_MODEL_ID) return { key: ownProvider(env, server, model) };
    return { status: "logged_out", problem: "Its provider needs a model.", hint: `Set model = "…" ${where}.` };
  }

  const key = accountInEnv(env, [TOKEN]);
  const config = files.find((file) => file.lastLoggedInUser);
  const user = config?.lastLoggedInUser;
  if (!user || settings.auth !== "login") {
    if (key || !user || settings.auth) return { key: key && atGitHub(key, env.COPILOT_GH_HOST || env.GH_HOST, model) };
    const safer = `Set ${TOKEN} to a fine-grained token with only the permission "Copilot Requests"`;
    return {
      status: "logged_out",
      problem: "Its login can write to your repositories, so no agent gets it unasked.",
      hint: `${safer}, or set auth = "login" ${where}.`,
    };
  }
  const account = `${user.host}:${user.login}`;
  const inFile = config.authTokens?.[account]?.token ?? config.copilotTokens?.[account];
  const token = inFile ?? (process.platform === "darwin" && (await readKeychain({ service: "copilot-cli", account })));
  if (token) return { login: atGitHub({ payer: "your Copilot login", env: { [TOKEN]: token } }, user.host, model) };
  return { status: "logged_out", problem: "Its login is in a keyring that larch cannot read.", hint: `Set ${TOKEN}.` };
}

function ownProvider(env: Env, server: string, model?: string): Account {
  const names = Object.keys(env).filter((name) => name.startsWith("COPILOT_PROVIDER_"));
  const payer = accountInEnv(env, PROVIDER_SECRETS)?.payer ?? "no key";
  const provider = { ...pickVariables(env, names), COPILOT_PROVIDER_BASE_URL: server, COPILOT_OFFLINE: "true" };
  return { payer, server, model, env: provider };
}

/** Copilot lives on github.com or on a company's ghe.com, never on an Enterprise Server. */
function atGitHub(account: Account, named = "", model?: string): Account {
  const company = /[\w-]+\.ghe\.com\b/.exec(named)?.[0];
  const hosts = company ? [`*.${company}`] : ["api.github.com", "*.githubcopilot.com"];
  return { ...account, hosts, model, env: { ...account.env, COPILOT_GH_HOST: company ?? "github.com" } };
}
