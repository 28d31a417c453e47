import { mkdir, mkdtemp, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { classifyFailure, cliVendor, defineVendor, parseJson, type Transcript, type VendorFailure } from "larch/plugin";
import * as v from "valibot";
import { startDialogue } from "../dialogue.ts";
import { Count } from "../usage.ts";
import { endingAt } from "./early-end.ts";
import { accounts, type Choice } from "./opencode-accounts.ts";
import { hideFromProgram, writeJson } from "./settings.ts";

const SWITCHES = [
  ...["PURE", "DISABLE_PROJECT_CONFIG", "DISABLE_EXTERNAL_SKILLS", "DISABLE_CLAUDE_CODE", "DISABLE_AUTOUPDATE"],
  ...["DISABLE_MODELS_FETCH", "DISABLE_LSP_DOWNLOAD", "EXPERIMENTAL_DISABLE_FILEWATCHER"],
];

/** One of its two loaders runs the plugins that these name, whatever the switches say. */
const REPOSITORY_SETTINGS = [".opencode", "opencode.json", "opencode.jsonc"];

/** Its commands must not inherit the folders that are meant for it: pnpm would lose its store. */
const SHELL = `#!/bin/sh
unset XDG_CONFIG_HOME XDG_STATE_HOME OPENCODE_SERVER_PASSWORD
SHELL=$(command -v bash || echo /bin/sh)
exec "$SHELL" "$@"
`;

const sum = (path: string): string => `total(json_extract(data, '$.tokens.${path}'))`;
const SPENT = `SELECT ${sum("input")} AS fresh_input_tokens, ${sum("cache.read")} AS cached_input_tokens,
  ${sum("cache.write")} AS cache_write_tokens, ${sum("output")} + ${sum("reasoning")} AS output_tokens FROM message`;
const Spent = v.tuple([
  v.object({ fresh_input_tokens: Count, cached_input_tokens: Count, cache_write_tokens: Count, output_tokens: Count }),
]);

export default defineVendor(
  cliVendor({
    name: "opencode",
    streams: true,
    reads: "granted",
    programs: ["opencode"],
    installHint: "Run `npm install -g opencode-ai`.",
    loginCommand: "opencode auth login",
    hosts: [],
    variables: ["OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR"],
    accounts,

    async launch(request, context) {
      const { account, home, scratch } = context;
      const { id, provider, catalog } = account.settings as Choice;
      const hide = hideFromProgram(REPOSITORY_SETTINGS, request.cwd, context.confined);
      const own = await makeFolders(home, scratch);
      const model = request.model?.startsWith(`${id}/`) ? request.model : `${id}/${request.model}`;
      const name = model.slice(id.length + 1);
      const web = request.web ? "allow" : "deny";
      // The key is in the file, since its shell would inherit a variable.
      await writeJson(join(own, "opencode.json"), {
        model,
        // Without these it would turn to its makers' free models.
        small_model: model,
        enabled_providers: [id],
        // It would put another model in the place of one that it does not know.
        provider: { [id]: { ...provider, models: { [name]: {}, ...(provider.models as object) } } },
        agent: { title: { disable: true } },
        permission: { webfetch: web, websearch: web, question: "deny", skill: "deny" },
        ...{ share: "disabled", snapshot: false, formatter: false, lsp: false },
      });
      const { transcript, ...input } = startDialogue(request, context, { effort: request.effort });
      return {
        args: ["acp", "--print-logs", "--log-level", "ERROR"],
        hide,
        env: {
          ...Object.fromEntries(SWITCHES.map((name) => [`OPENCODE_${name}`, "true"])),
          OPENCODE_CONFIG: join(own, "opencode.json"),
          OPENCODE_MODELS_PATH: catalog,
          // Where the loopback is the machine's, any program could otherwise drive the server that it starts.
          OPENCODE_SERVER_PASSWORD: crypto.randomUUID(),
          OPENCODE_TEST_HOME: own,
          SHELL: join(own, "bash"),
          XDG_DATA_HOME: join(own, "data"),
          XDG_CONFIG_HOME: join(own, "config"),
          XDG_STATE_HOME: join(own, "state"),
        },
        ...input,
        transcript: withWholeUsage(endingAt(transcript, spentQuotaIn), name),
      };
    },
  }),
);

async function makeFolders(home: string, scratch: string): Promise<string> {
  const own = await mkdtemp(join(scratch, "opencode-"));
  const config = join(own, "config", "opencode");
  for (const folder of [join(own, "data"), join(config, "node_modules")]) await mkdir(folder, { recursive: true });
  await symlink(home, join(own, "data", "opencode"));
  // Each call would otherwise download the library for plugins, of which it loads none.
  await writeJson(join(config, "package-lock.json"), {
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  });
  await writeFile(join(own, "bash"), SHELL, { mode: 0o700 });
  return own;
}

/** It waits for a spent quota to come back, and says so only in its log. */
function spentQuotaIn(line: string): VendorFailure | undefined {
  const failure = classifyFailure(/"stream error".*? error\S*="?(.*?)"?$/.exec(line)?.[1] ?? "");
  return failure.kind === "quota" ? failure : undefined;
}

/** Over the protocol it counts only the tokens of its last request. Its database has them all. */
function withWholeUsage(transcript: Transcript, model: string): Transcript {
  return {
    ...transcript,
    async result(process, runAgain) {
      const result = await transcript.result(process);
      const asked = await runAgain?.(["db", SPENT, "--format", "json"]);
      const [tokens] = parseJson(Spent, asked?.stdout ?? "") ?? [];
      return { ...result, model, usage: { ...tokens, usd: result.usage?.usd } };
    },
  };
}
