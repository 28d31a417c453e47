import { defineCommand, excerpt, type Host, plural, type Result, renderTable, usageError } from "larch/plugin";

export default defineCommand({
  name: "plugins",
  description: "List your plugins and the repository's, or start a new one",
  args: {
    action: { type: "positional", default: "list", description: "list, new, or types to renew the declarations" },
    name: { type: "positional", required: false, description: "The name of the new plugin" },
    vendor: { type: "boolean", description: "Make the new plugin a vendor, not a skill" },
    forge: { type: "boolean", description: "Make the new plugin a forge, not a skill" },
  },

  async run(host, { action, name, vendor, forge }) {
    if (!["list", "new", "types"].includes(action))
      throw usageError(`"${excerpt(action, 60)}" is no action.`, "Give list, new or types.");
    if (action !== "new" && (name !== undefined || vendor || forge))
      throw usageError(`\`plugins ${action}\` takes no name, no --vendor and no --forge.`, "Drop it.");
    if (action === "list") return list(host);
    const { scaffold, writeTypes } = await import("./scaffold.ts");
    if (action === "types") return { outcome: "written", message: `Wrote ${await writeTypes(host)}.` };
    if (name === undefined) throw usageError("The new plugin needs a name.", "Try: larch plugins new NAME");
    if (vendor && forge) throw usageError("A plugin is a vendor or a forge, not both.", "Drop one of the flags.");
    const kind = vendor ? "vendor" : forge ? "forge" : "skill";
    const path = await scaffold(host, name, kind);
    const hint = {
      skill: `Try it: larch ${name} --help`,
      vendor: `Name it in [roles], or try: larch implement --coder ${name} "TASK"`,
      forge: `Give it your server's routes, and put type = "${name}" under [forges."HOST"] in config.toml.`,
    }[kind];
    return { outcome: "created", message: `Wrote ${path}.`, hint, path };
  },
});

async function list(host: Host): Promise<Result> {
  const plugins = await host.registry.plugins();
  const rows = plugins.map(({ name, kind = "", source, status, path, problem }) => [
    name,
    kind,
    source,
    status,
    problem ?? path,
  ]);
  const display =
    rows.length > 0 ? renderTable(rows) : "No plugins beside the built-in ones. Start one: larch plugins new NAME";
  return { outcome: "listed", message: `${plural(plugins.length, "plugin")}.`, display, plugins };
}
