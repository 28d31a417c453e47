import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { ITEM_NOT_FOUND, isGranted, SECURITY } from "larch/internal";
import type { LaunchContext } from "larch/plugin";
import { VARIABLES } from "./accounts.ts";

/**
 * On macOS Claude Code saves a refreshed token in the keychain, and in its file only if that fails at once: behind a
 * dialog the token is lost. So a call gets a `security` that knows no item. Any other status than "not found" would
 * count as a failed read, after which it saves nothing.
 */
const EMPTY_KEYCHAIN = `#!/bin/sh
case $1 in -i | *-generic-password) exit ${ITEM_NOT_FOUND} ;; esac
exec ${SECURITY} "$@"
`;

/** Fills the call's own folder, and gives the paths of what is in it. */
export async function prepareHome(
  context: LaunchContext,
): Promise<{ prelude: string; settings?: string; programs?: string }> {
  const { home, account, keyFile } = context;
  const write = async (name: string, text: string, mode = 0o600): Promise<string> => {
    await writeFile(join(home, name), text, { mode });
    return join(home, name);
  };

  // It runs before each shell command, so that the repository's own tests do not spend the key.
  const adopted = Object.keys(account.env ?? {}).filter(
    (name) => /^[A-Z_]\w*$/i.test(name) && name !== "NODE_EXTRA_CA_CERTS" && !isGranted(context.settings, name),
  );
  const prelude = await write("prelude.sh", `unset ${[...VARIABLES, ...adopted, "IS_SANDBOX"].join(" ")}\n`);

  const own = {
    ...account.settings,
    ...(keyFile && { apiKeyHelper: `cat "$CLAUDE_CONFIG_DIR/${basename(keyFile)}"` }),
  };
  const settings = Object.keys(own).length > 0 ? await write("provider.json", JSON.stringify(own)) : undefined;
  if (process.platform !== "darwin") return { prelude, settings };
  await mkdir(join(home, "bin"));
  await write("bin/security", EMPTY_KEYCHAIN, 0o700);
  return { prelude, settings, programs: join(home, "bin") };
}
