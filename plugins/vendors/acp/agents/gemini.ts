import { mkdtemp, symlink } from "node:fs/promises";
import { join } from "node:path";
import { cliVendor, defineVendor } from "larch/plugin";
import { startDialogue } from "../dialogue.ts";
import { endingAt } from "./early-end.ts";
import { accounts, KEYS, VARIABLES } from "./gemini-accounts.ts";
import { writeJson } from "./settings.ts";

const LOGIN_REFUSED = { kind: "auth", message: "Google did not accept its login. Run `gemini`." } as const;
const NEVER = ["ask_user", "enter_plan_mode", "activate_skill"];
const WEB_TOOLS = ["google_web_search", "web_fetch"];

export default defineVendor(
  cliVendor({
    name: "gemini",
    streams: true,
    reads: "granted",
    programs: ["gemini"],
    installHint: "Run `npm install -g @google/gemini-cli`.",
    loginCommand: "gemini",
    hosts: ["generativelanguage.googleapis.com"],
    variables: VARIABLES,
    accounts,

    async launch(request, context) {
      const { account, home, scratch } = context;
      const parent = await mkdtemp(join(scratch, "gemini-home-"));
      await symlink(home, join(parent, ".gemini"));
      await writeJson(join(home, "settings.json"), {
        security: { auth: account.settings, environmentVariableRedaction: { enabled: true, blocked: KEYS } },
        // Left alone, it asks a server that is down ten times, over several minutes.
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 2 },
        privacy: { usageStatisticsEnabled: false },
        hooksConfig: { enabled: false },
        advanced: { ignoreLocalEnv: true },
        tools: { exclude: [...NEVER, ...(request.web ? [] : WEB_TOOLS)], shell: { enableInteractiveShell: false } },
      });
      const { transcript, ...input } = startDialogue(request, context);
      return {
        args: ["--acp", ...(request.model ? ["--model", request.model] : [])],
        env: {
          GEMINI_CLI_HOME: parent,
          // In a folder that it does not trust, it loads none of the settings, hooks, skills and servers.
          GEMINI_CLI_TRUST_WORKSPACE: "false",
          GEMINI_CLI_NO_RELAUNCH: "true",
          GEMINI_FORCE_FILE_STORAGE: "true",
          GEMINI_SANDBOX: "false",
          NO_BROWSER: "true",
          [account.settings?.selectedType === "vertex-ai" ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL"]:
            account.server,
        },
        ...input,
        // Where Google refuses its login, it waits for someone to type a code.
        transcript: endingAt(transcript, (line) => (line.includes("URL to authorize") ? LOGIN_REFUSED : undefined)),
      };
    },
  }),
);
