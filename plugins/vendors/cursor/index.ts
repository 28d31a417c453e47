import { mkdtemp, symlink } from "node:fs/promises";
import { join } from "node:path";
import { accountInEnv, findLogin } from "larch/internal";
import { cliVendor, defineVendor, type Env, renderPrompt } from "larch/plugin";
import replyPrompt from "./prompts/reply.md" with { type: "text" };
import { readTranscript } from "./transcript.ts";

const KEYS = ["CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"];
/** Cursor runs the hooks and MCP servers that these name, and has no flag against it. */
const REPOSITORY_SETTINGS = [
  ...["mcp.json", "hooks.json", "cli.json"].map((name) => `.cursor/${name}`),
  ...["settings.json", "settings.local.json"].map((name) => `.claude/${name}`),
  ".mcp.json",
];
/** The sandbox's only way out is a proxy, for which Cursor has this switch. The other keys are required. */
const CLI_CONFIG = {
  version: 1,
  editor: { vimMode: false },
  permissions: { allow: [], deny: [] },
  network: { useHttp1ForAgent: true },
};
const IS_MACOS = process.platform === "darwin";

export default defineVendor(
  cliVendor({
    name: "cursor",
    // It reports its tool calls, but is not known to say anything while it thinks.
    streams: false,
    reads: "granted",
    programs: ["cursor-agent"],
    installHint: "Install it from https://cursor.com/cli.",
    // On macOS it would otherwise keep the login in the keychain, in a form that larch does not lend.
    loginCommand: `${IS_MACOS ? "AGENT_CLI_CREDENTIAL_STORE=file " : ""}cursor-agent login`,
    hosts: ["*.cursor.sh"],
    variables: KEYS,

    async accounts({ settings, env, dirs }) {
      const unknown = (["base_url", "effort"] as const).find((key) => settings[key]);
      if (unknown) {
        const hint = `Remove it under [vendors.${settings.name}] in config.toml.`;
        return { status: "missing", problem: `Cursor takes no ${unknown}.`, hint };
      }
      const folder = IS_MACOS
        ? join(dirs.home, ".cursor")
        : join(env.XDG_CONFIG_HOME || join(dirs.home, ".config"), "cursor");
      const tokens = ["accessToken", "refreshToken"];
      const found = await findLogin({ file: join(folder, "auth.json"), tokens, expiry: "accessToken" });
      const login = found?.content.accessToken ? { payer: "your Cursor login", login: found.login } : undefined;
      return { login, key: accountInEnv(env, KEYS) };
    },

    async launch({ access, cwd, model, prompt, schema }, { home, scratch, emit }) {
      await Bun.write(join(home, "cli-config.json"), JSON.stringify(CLI_CONFIG));
      return {
        args: [
          ...["-p", "--trust", ...(access === "write" ? ["--force"] : ["--mode", "ask"])],
          ...["--output-format", "stream-json", ...(model ? ["--model", model] : []), "--workspace", cwd],
        ],
        env: { ...(await pointAtLogin(home, scratch)), CURSOR_CONFIG_DIR: home, NO_OPEN_BROWSER: "1" },
        stdin: renderPrompt(replyPrompt, { prompt, schema: JSON.stringify(schema) }),
        hide: REPOSITORY_SETTINGS.map((path) => join(cwd, path)),
        transcript: readTranscript(emit),
      };
    },
  }),
);

/** Cursor looks for its login under a fixed name, whatever CURSOR_CONFIG_DIR says. */
async function pointAtLogin(home: string, scratch: string): Promise<Env> {
  const parent = await mkdtemp(join(scratch, "config-"));
  await symlink(home, join(parent, IS_MACOS ? ".cursor" : "cursor"));
  return IS_MACOS ? { HOME: parent, AGENT_CLI_CREDENTIAL_STORE: "file" } : { XDG_CONFIG_HOME: parent };
}
