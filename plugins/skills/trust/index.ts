import { readRepositoryPlugins, revokeTrust } from "larch/internal";
import { defineCommand, plural } from "larch/plugin";

export default defineCommand({
  name: "trust",
  description: "Let this repository's .larch/plugins load, as they are now. They run outside the sandbox, as you",
  args: { revoke: { type: "boolean", description: "Trust them no longer" } },

  async run(host, args) {
    const repository = await host.repository();
    if (args.revoke) {
      await revokeTrust(host.dirs, repository);
      return { outcome: "revoked", message: "This repository's plugins will not load." };
    }
    const plugins = readRepositoryPlugins(host.dirs, repository);
    if (!plugins) return { outcome: "none", message: "This repository has no .larch/plugins." };
    await plugins.trust();
    const { files, digest } = plugins;
    const message = `Trusted ${plural(files.length, "file")} in .larch/plugins. Any change to them needs \`larch trust\` again.`;
    return { outcome: "trusted", message, display: [...files, message].join("\n"), files, digest };
  },
});
