import { cliVendor, defineVendor, type VendorRequest } from "larch/plugin";
import { accounts, VARIABLES } from "./accounts.ts";
import { inputFor, withCaching } from "./caching.ts";
import { prepareHome } from "./home.ts";
import { readTranscript } from "./transcript.ts";

/** Safe mode stops hooks and MCP servers, but would still take `env` and `apiKeyHelper` from the repository's settings. */
const ISOLATION = ["--safe-mode", "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands"];
const OUTPUT = [
  "--output-format",
  "stream-json",
  "--verbose",
  "--include-partial-messages",
  "--no-session-persistence",
];

const claude = cliVendor({
  name: "claude",
  streams: true,
  reads: "granted",
  programs: ["claude"],
  installHint: "Run `npm install -g @anthropic-ai/claude-code`.",
  loginCommand: "claude auth login",
  hosts: ["api.anthropic.com", "platform.claude.com"],
  variables: VARIABLES,
  accounts,

  async launch(request, context) {
    const { account, home, scratch, env, emit, confined } = context;
    const tools = toolsFor(request).join(",");
    const { prelude, settings, programs } = await prepareHome(context);
    // No rule can allow an edit of `.husky`, `.npmrc` and the like. The sandbox and the commit rules guard those.
    const editsAll = confined && request.access === "write";
    const input = inputFor(request);
    return {
      args: [
        ...["-p", ...ISOLATION, ...OUTPUT, ...input.args, "--json-schema", JSON.stringify(request.schema)],
        ...["--tools", tools, "--allowedTools", tools],
        ...(editsAll ? ["--permission-mode", "bypassPermissions"] : []),
        ...(settings ? ["--settings", settings] : []),
        ...(request.model ? ["--model", request.model] : []),
        ...(request.effort ? ["--effort", request.effort] : []),
      ],
      env: {
        ANTHROPIC_BASE_URL: account.server,
        // Without it, root may not bypass the permissions.
        IS_SANDBOX: editsAll ? "1" : undefined,
        CLAUDE_CONFIG_DIR: home,
        CLAUDE_ENV_FILE: prelude,
        CLAUDE_CODE_TMPDIR: scratch,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
        // It would put the file that an `@path` names into the prompt, also for one in a diff or an issue.
        CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
        ...input.env,
        // It reads only the file in which larch keeps the helper's key.
        CLAUDE_CODE_API_KEY_HELPER_TTL_MS: context.keyFile && "1000",
        // Left alone, it tries a bad key for minutes.
        CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "3",
      },
      programs,
      stdin: input.stdin,
      transcript: readTranscript(emit),
    };
  },
});

export default defineVendor(withCaching(claude));

function toolsFor({ access, web }: VendorRequest): string[] {
  return [
    "Bash",
    "Read",
    "Grep",
    "Glob",
    ...(access === "write" ? ["Edit", "Write"] : []),
    ...(web ? ["WebSearch"] : []),
  ];
}
