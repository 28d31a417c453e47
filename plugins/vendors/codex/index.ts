import { join } from "node:path";
import { cliVendor, defineVendor, type VendorRequest } from "larch/plugin";
import { accounts, BEDROCK_KEY, KEYS } from "./accounts.ts";
import { writeProvider } from "./provider.ts";
import { readTranscript } from "./transcript.ts";

/** Codex's own sandbox cannot start inside larch's. */
const EXEC = ["exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"];

export default defineVendor(
  cliVendor({
    name: "codex",
    streams: true,
    reads: "granted",
    programs: ["codex"],
    installHint: "Run `npm install -g @openai/codex`.",
    loginCommand: "codex login",
    hosts: ["api.openai.com", "chatgpt.com", "*.chatgpt.com", "auth.openai.com"],
    variables: [...KEYS, "CODEX_ACCESS_TOKEN", "OPENAI_BASE_URL"],
    accounts,

    async launch(request, context) {
      const { account, home, scratch, emit } = context;
      const schema = join(scratch, `schema-${crypto.randomUUID()}.json`);
      await Bun.write(schema, JSON.stringify(request.schema));
      const key = account.env?.CODEX_API_KEY ?? account.env?.OPENAI_API_KEY;
      const settings = Object.entries({ ...settingsFor(request), model_provider: await writeProvider(context) })
        .filter(([, value]) => value !== undefined)
        .flatMap(([name, value]) => ["-c", `${name}=${JSON.stringify(value)}`]);
      return {
        args: [
          ...EXEC,
          "--output-schema",
          schema,
          ...(request.model ? ["--model", request.model] : []),
          ...settings,
          "-",
        ],
        // `codex exec` takes a key for OpenAI's own API only under this name.
        env: { CODEX_HOME: home, CODEX_API_KEY: key },
        stdin: request.prompt,
        transcript: readTranscript(home, emit),
      };
    },
  }),
);

function settingsFor({ access, web, effort }: VendorRequest): Record<string, unknown> {
  return {
    model_reasoning_effort: effort,
    web_search: web ? "live" : "disabled",
    // A reader gets the guidelines from larch: the tree's own may be part of the change under review.
    project_doc_max_bytes: access === "read" ? 0 : undefined,
    // The list of skills names the call's own folder, so no two requests would be the same from there on.
    "skills.include_instructions": access === "read" ? false : undefined,
    cli_auth_credentials_store: "file",
    // A login shell would reset the PATH, and lose the user's toolchains.
    allow_login_shell: false,
    "shell_environment_policy.exclude": [...KEYS, BEDROCK_KEY],
    "analytics.enabled": false,
    "features.hooks": false,
    "features.plugins": false,
    // The apps of a ChatGPT account reach its mail, drives and repositories.
    "features.apps": false,
    "features.shell_snapshot": false,
    "features.unbounded_connection_retries": false,
  };
}
