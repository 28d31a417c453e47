import { join } from "node:path";
import { type Accounts, decline, declineUnreadable, realPath, type Unready } from "larch/internal";
import { cliVendor, defineVendor, type Env, type ProbeContext } from "larch/plugin";
import * as v from "valibot";
import { startDialogue } from "../dialogue.ts";
import { readJsonSettings, refuseSettings, Variables, withEnvFile, writeJson } from "./settings.ts";

const Text = v.optional(v.string());
const Generation = v.optional(v.record(v.string(), v.unknown()));

const Settings = v.object({
  security: v.optional(v.object({ auth: v.optional(v.object({ selectedType: Text, apiKey: Text, baseUrl: Text })) })),
  model: v.optional(v.object({ name: Text, generationConfig: Generation })),
  modelProviders: v.optional(
    v.record(
      v.string(),
      v.array(v.object({ id: v.string(), baseUrl: Text, envKey: Text, generationConfig: Generation })),
    ),
  ),
  env: v.optional(Variables),
});

/** The protocols that it speaks to a model's server, each with the prefix of its variables. */
const PROTOCOLS = new Map([
  ["openai", "OPENAI"],
  ["anthropic", "ANTHROPIC"],
  ["gemini", "GEMINI"],
]);
const GEMINI_API = "https://generativelanguage.googleapis.com";
const SET_UP = "Run `qwen`, and choose a provider with /auth.";
const NEVER = ["ask_user_question", "save_memory", "skill"];

export default defineVendor(
  cliVendor({
    name: "qwen",
    streams: true,
    reads: "granted",
    programs: ["qwen"],
    installHint: "Run `npm install -g @qwen-code/qwen-code`.",
    loginCommand: "qwen",
    hosts: [],
    variables: [...PROTOCOLS.values()].flatMap((name) => [`${name}_API_KEY`, `${name}_BASE_URL`, `${name}_MODEL`]),
    accounts,

    async launch(request, context) {
      const { account, home } = context;
      const { generationConfig, ...auth } = account.settings ?? {};
      // The key is in the file, since its shell would inherit a variable.
      await writeJson(join(home, "settings.json"), {
        security: { auth: { ...auth, baseUrl: account.server }, folderTrust: { enabled: true } },
        model: { name: request.model, generationConfig: { ...(generationConfig as object), maxRetries: 0 } },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        disableAllHooks: true,
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
        tools: { shell: { enableInteractiveShell: false } },
        permissions: { deny: [...NEVER, ...(request.web ? [] : ["web_fetch", "web_search"])] },
      });
      // In a folder that it does not trust, it follows neither the settings nor the `.env`.
      const distrusted = [request.cwd, realPath(request.cwd)].map((path) => [path, "DO_NOT_TRUST"]);
      await writeJson(join(home, "trustedFolders.json"), Object.fromEntries(distrusted));
      return {
        args: ["--acp"],
        env: { QWEN_HOME: home, QWEN_CODE_NO_RELAUNCH: "true", QWEN_SANDBOX: "false", QWEN_DISABLE_AUTO_TITLE: "1" },
        // It would still read the settings, and rewrite them in its latest form.
        hide: [join(request.cwd, ".qwen")],
        ...startDialogue(request, context),
      };
    },
  }),
);

async function accounts({ settings, env: shell, dirs }: Omit<ProbeContext, "thorough">): Promise<Accounts | Unready> {
  const folder = shell.QWEN_HOME || join(dirs.home, ".qwen");
  const { files, fault } = await readJsonSettings([join(folder, "settings.json")], Settings);
  const unready = refuseSettings(settings, settings.auth === "login" ? ["auth"] : ["effort"]);
  if (unready) return unready;
  if (fault && !settings.auth) return declineUnreadable(fault, settings);
  const [own] = files;
  const env: Env = { ...own?.env, ...(await withEnvFile(shell, join(folder, ".env"))) };
  const auth = own?.security?.auth;
  const selectedType = auth?.selectedType ?? "openai";
  const prefix = PROTOCOLS.get(selectedType);
  if (!prefix)
    return decline(`Qwen Code is set to sign in as "${selectedType}", which larch cannot take over.`, SET_UP);

  const model = settings.model ?? own?.model?.name ?? env[`${prefix}_MODEL`] ?? env.QWEN_MODEL;
  const listed = own?.modelProviders?.[selectedType]?.find(({ id }) => id === model);
  const ownServer = listed?.baseUrl ?? env[`${prefix}_BASE_URL`] ?? auth?.baseUrl;
  const server = settings.base_url ?? ownServer ?? (selectedType === "gemini" ? GEMINI_API : undefined);
  // A key that the settings hold for one server goes to no other.
  const isMoved = ownServer !== undefined && URL.parse(ownServer)?.origin !== URL.parse(server ?? "")?.origin;
  const variable = (!isMoved && listed?.envKey) || `${prefix}_API_KEY`;
  const apiKey = (isMoved ? shell[variable] : env[variable] || auth?.apiKey)?.trim();
  if (!model || !server || !apiKey) {
    const lacking = model && server ? `${variable} is not set.` : "It has no provider with a model.";
    return { status: "logged_out", problem: lacking, hint: SET_UP };
  }
  const generationConfig = isMoved ? undefined : (listed?.generationConfig ?? own?.model?.generationConfig);
  const payer = shell[variable] ? `${variable} in the environment` : "the key in your Qwen Code settings";
  return { key: { payer, server, model, settings: { selectedType, apiKey, generationConfig } } };
}
