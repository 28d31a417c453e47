import type { Vendor } from "../agent/vendor.ts";
import type { Command, Host, Registry, Skill } from "../api/index.ts";
import { LarchError, refusal } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { didYouMean } from "../base/suggest.ts";
import { excerpt } from "../base/text.ts";
import type { Plugin } from "./outside.ts";

type Load<Loaded> = () => Promise<{ default: Loaded }>;

/** The built-in plugins. Each is named with its summary, so that help loads none of them. */
export interface Catalog {
  commands: Record<string, Record<string, [summary: string, load: Load<unknown>]>>;
  vendors: Record<string, Load<Vendor>>;
}

/** Outside plugins are loaded only when a name is not built in, or when all are listed. */
export function createRegistry(catalog: Catalog, host: Omit<Host, "registry">): Registry {
  const builtIn = Object.entries(catalog.commands).flatMap(([group, entries]) =>
    Object.entries(entries).map(([name, [summary, load]]) => ({ name, group, summary, load })),
  );
  const isBuiltIn = ({ kind, name }: Plugin): boolean =>
    kind === "vendor" ? Object.hasOwn(catalog.vendors, name) : builtIn.some((entry) => entry.name === name);
  const outside = lazy(async () => (await import("./outside.ts")).findOutside(host, isBuiltIn));
  const loadAll = async () => Promise.all((await outside()).map(({ load }) => load()));
  const plugins = async (): Promise<Plugin[]> => (await loadAll()).flatMap(({ plugin }) => plugin ?? []);

  /** A folder of the same name is tried first and alone, so that the others' code need not run. */
  const findPlugin = async <Kind extends Plugin>(name: string, isKind: (plugin: Plugin) => plugin is Kind) => {
    const named = await Promise.all(
      (await outside()).filter(({ folder }) => folder === name).map(({ load }) => load()),
    );
    const pick = (all: Plugin[]): Kind | undefined => all.filter(isKind).find((plugin) => plugin.name === name);
    const found = pick(named.flatMap(({ plugin }) => plugin ?? [])) ?? pick(await plugins());
    const unusable = named.find(({ status }) => status !== "loaded");
    if (found || !unusable) return found;
    if (unusable.status === "untrusted")
      throw refusal("PLUGIN_UNTRUSTED", `The repository's plugin ${name} is not trusted.`, unusable.problem ?? "");
    throw new LarchError(
      "PLUGIN_BROKEN",
      `The plugin ${name} is broken: ${unusable.problem?.replace(/\.$/, "")}.`,
      `Mend ${unusable.path}.`,
    );
  };

  const commands: Registry["commands"] = async () => [
    ...builtIn.map(({ name, group, summary }) => ({ name, group, summary })),
    ...(await plugins())
      .filter(isCommand)
      .map(({ name, description }) => ({ name, group: "plugins", summary: description })),
  ];
  return {
    commands,
    async command(name) {
      const own = builtIn.find((entry) => entry.name === name);
      const found = own ? ((await own.load()).default as Command | Skill) : await findPlugin(name, isCommand);
      if (found) return found;
      const known = (await commands()).filter(({ group }) => group !== "internal").map((listing) => listing.name);
      const hint = didYouMean(name, known, "See `larch --help`.");
      throw new LarchError("UNKNOWN_COMMAND", `There is no command "${excerpt(name, 60)}".`, hint);
    },
    vendorNames: async () => [
      ...Object.keys(catalog.vendors),
      ...(await plugins()).filter(isVendor).map(({ name }) => name),
    ],
    vendor: async (name) =>
      Object.hasOwn(catalog.vendors, name) ? (await catalog.vendors[name]?.())?.default : findPlugin(name, isVendor),
    plugins: async () => (await loadAll()).map(({ plugin: _, ...listing }) => listing),
  };
}

function isVendor(plugin: Plugin): plugin is Vendor & { kind: "vendor" } {
  return plugin.kind === "vendor";
}

function isCommand(plugin: Plugin): plugin is Command | Skill {
  return plugin.kind !== "vendor";
}
