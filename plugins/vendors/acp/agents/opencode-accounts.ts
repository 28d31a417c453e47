import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Accounts, decline, declineUnreadable, findLogin, type Unready } from "larch/internal";
import type { Env, ProbeContext } from "larch/plugin";
import * as v from "valibot";
import { readJsonSettings } from "./settings.ts";

type Surroundings = Omit<ProbeContext, "thorough">;

const Text = v.optional(v.string());
const Provider = v.looseObject({
  api: Text,
  env: v.optional(v.array(v.string())),
  options: v.optional(v.looseObject({ baseURL: Text, apiKey: Text })),
});
type Provider = v.InferOutput<typeof Provider>;

const Config = v.object({ model: Text, provider: v.optional(v.record(v.string(), Provider)) });
const Recent = v.object({ recent: v.array(v.object({ providerID: v.string(), modelID: v.string() })) });
const Credential = v.object({ type: v.string(), key: Text, enterpriseUrl: Text });
const Catalog = v.object({ known: v.optional(v.object({ api: Text, env: v.optional(v.array(v.string())) })) });

/** The one provider that a call may use, in OpenCode's own form, and the user's copy of its list of models. */
export type Choice = { id: string; provider: Provider; catalog?: string };

/** For these its list of models gives no address. Each has its key's variable, then its hosts. */
const KNOWN: Record<string, string[]> = {
  anthropic: ["ANTHROPIC_API_KEY", "api.anthropic.com"],
  openai: ["OPENAI_API_KEY", "api.openai.com", "chatgpt.com", "auth.openai.com"],
  google: ["GEMINI_API_KEY", "generativelanguage.googleapis.com"],
  xai: ["XAI_API_KEY", "api.x.ai"],
  groq: ["GROQ_API_KEY", "api.groq.com"],
  mistral: ["MISTRAL_API_KEY", "api.mistral.ai"],
  deepseek: ["DEEPSEEK_API_KEY", "api.deepseek.com"],
  openrouter: ["OPENROUTER_API_KEY", "openrouter.ai"],
  opencode: ["OPENCODE_API_KEY", "opencode.ai"],
};

export async function accounts(context: Surroundings): Promise<Accounts | Unready> {
  const { settings, env } = context;
  const where = `under [vendors.${settings.name}] in config.toml`;
  const own = await readOwn(context);
  if (own.fault && !settings.auth) return declineUnreadable(own.fault, settings);
  const model = settings.model ?? own.model;
  const [prefix = "", ...rest] = model?.split("/") ?? [];
  if (!model || (rest.length === 0 && !settings.base_url)) {
    const hint = `Run \`opencode auth login\`, and set model = "PROVIDER/MODEL" ${where}.`;
    return { status: "logged_out", problem: "It has no provider with a model.", hint };
  }
  const { id, named } =
    settings.base_url && !(Object.hasOwn(KNOWN, prefix) || own.providerOf(prefix))
      ? { id: "larch", named: { npm: "@ai-sdk/openai-compatible", env: ["OPENAI_API_KEY"], models: { [model]: {} } } }
      : { id: prefix, named: own.providerOf(prefix) };
  const provider: Provider = named ?? {};
  const [variable, ...hosts] = Object.hasOwn(KNOWN, id) ? (KNOWN[id] ?? []) : [];
  const catalog = join(folderOf(context, "XDG_CACHE_HOME", ".cache"), "models.json");
  const listed = hosts.length > 0 ? undefined : await lookUp(catalog, id);
  const ownServer = provider.options?.baseURL ?? provider.api;
  const server = settings.base_url ?? ownServer ?? listed?.api;
  if (!server && hosts.length === 0 && settings.hosts.length === 0) {
    return decline(`larch knows no host for the provider "${id}".`, `Set base_url, or hosts and env, ${where}.`);
  }

  const account = (payer: string, apiKey?: string) => {
    const options = { ...provider.options, apiKey, baseURL: settings.base_url ?? provider.options?.baseURL };
    const choice: Choice = {
      id,
      provider: { ...provider, options },
      catalog: existsSync(catalog) ? catalog : undefined,
    };
    return { payer, model, server, hosts: server ? [] : hosts, read: [catalog], settings: choice };
  };
  const file = join(folderOf(context, "XDG_DATA_HOME", ".local/share"), "auth.json");
  const tokens = ["access", "refresh", "expires"].map((name) => `${id}.${name}`);
  const found = await findLogin({ file, shown: [id], tokens, expiry: `${id}.expires` });
  const stored = v.parse(v.fallback(v.optional(Credential), undefined), found?.content[id]);
  const login =
    stored?.type === "oauth" ? { ...account(`your ${id} login in OpenCode`), login: found?.login } : undefined;

  // A key that OpenCode holds for one server goes to another only on request.
  const isMoved = settings.base_url && URL.parse(ownServer ?? "")?.origin !== URL.parse(settings.base_url)?.origin;
  const saved =
    isMoved && !settings.auth ? undefined : provider.options?.apiKey || (stored?.type === "api" && stored.key);
  const inShell = [...(provider.env ?? []), ...(listed?.env ?? []), variable ?? ""].find((name) => env[name]?.trim());
  const key =
    (saved && account(`your ${id} key in OpenCode`, saved)) ||
    (inShell && account(`${inShell} in the environment`, env[inShell]?.trim())) ||
    // A server of the user's own may need none, and a cloud's credentials come through their grants.
    (named && (ownServer || id === "larch" || settings.hosts.length > 0) && account(`the provider "${id}"`));
  const gateway = ownServer && `OpenCode's settings name a server of their own for ${id}`;
  if (key || login) return { login: login && { ...login, hosts }, key: key || undefined, provider: gateway };
  return { status: "logged_out", problem: `It is not logged in to ${id}.`, hint: "Run `opencode auth login`." };
}

function folderOf({ env, dirs }: Surroundings, variable: string, usual: string): string {
  return join(env[variable] || join(dirs.home, usual), "opencode");
}

async function readOwn(context: Surroundings) {
  const { env, dirs } = context;
  const folder = folderOf(context, "XDG_CONFIG_HOME", ".config");
  const paths = ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  const { files, fault } = await readJsonSettings(
    [...paths, ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])],
    Config,
  );
  const state = join(folderOf(context, "XDG_STATE_HOME", ".local/state"), "model.json");
  const [last] = (await readJsonSettings([state], Recent)).files[0]?.recent ?? [];
  const chosen = files.findLast(({ model }) => model);
  return {
    fault,
    model: chosen ? fillIn(chosen.model, chosen.path, env, dirs.home) : last && `${last.providerID}/${last.modelID}`,
    providerOf(id: string): Provider | undefined {
      const file = files.findLast(({ provider = {} }) => Object.hasOwn(provider, id));
      return file && fillIn(file.provider?.[id], file.path, env, dirs.home);
    },
  };
}

/** Its settings take values from `{env:NAME}` and `{file:PATH}`, neither of which a call can see. */
function fillIn<Value>(value: Value, path: string, env: Env, home: string): Value {
  const lookUpValue = (_: string, kind: string, name: string): string =>
    kind === "env"
      ? (env[name] ?? "")
      : readFileSync(resolve(dirname(path), name.replace(/^~(?=\/)/, home)), "utf8").trim();
  return JSON.parse(JSON.stringify(value), (_, text) =>
    typeof text === "string" ? text.replace(/\{(env|file):([^}]+)\}/g, lookUpValue) : text,
  );
}

async function lookUp(catalog: string, id: string): Promise<v.InferOutput<typeof Catalog>["known"]> {
  const all = (await readJsonSettings([catalog], v.record(v.string(), v.unknown()))).files[0];
  return v.parse(v.fallback(Catalog, {}), { known: all?.[id] }).known;
}
