import type { Vendor } from "../agent/vendor.ts";
import type { Command, Host, Registry, Shadowed, Skill } from "../api/index.ts";
import { LarchError, refusal } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { didYouMean } from "../base/suggest.ts";
import { excerpt } from "../base/text.ts";
import type { ForgeAdapter } from "../forge/adapter.ts";
import type { Plugin } from "./outside.ts";
import { BUILT_IN, type Namespace, RESERVED_NAMES } from "./reserved-names.ts";

type Load<Loaded> = () => Promise<{ default: Loaded }>;

/** The built-in plugins. Each is named with its summary, so that help loads none of them. */
export interface Catalog {
  commands: Record<string, Record<string, [summary: string, load: Load<unknown>]>>;
  vendors: Record<string, Load<Vendor>>;
  forges?: Record<string, Load<ForgeAdapter>>;
}

interface Members {
  command: Command | Skill;
  vendor: Vendor;
  forge: ForgeAdapter;
}

const NAMESPACE_OF: Record<Plugin["kind"], Namespace> = {
  command: "command",
  skill: "command",
  vendor: "vendor",
  forge: "forge",
};

/** Outside plugins are loaded only for a name that is not reserved, or when all are listed. */
export function createRegistry(catalog: Catalog, host: Omit<Host, "registry">): Registry {
  const listed = Object.entries(catalog.commands).flatMap(([group, entries]) =>
    Object.entries(entries).map(([name, [summary, load]]) => ({ name, group, summary, load })),
  );
  const builtIn: Record<Namespace, Map<string, Load<unknown>>> = {
    command: new Map(listed.map(({ name, load }) => [name, load])),
    vendor: new Map(Object.entries(catalog.vendors)),
    forge: new Map(Object.entries(catalog.forges ?? {})),
  };
  const isReserved = ({ kind, name }: Plugin): boolean => RESERVED_NAMES[NAMESPACE_OF[kind]].includes(name);
  const outside = lazy(async () => (await import("./outside.ts")).findOutside(host, isReserved));
  const loadAll = async (folder?: string) =>
    Promise.all((await outside()).filter((one) => (folder ?? one.folder) === one.folder).map(({ load }) => load()));
  const pluginsIn = async <Space extends Namespace>(space: Space, folder?: string) =>
    (await loadAll(folder)).flatMap(({ plugin }) =>
      plugin && NAMESPACE_OF[plugin.kind] === space ? [plugin as Members[Space]] : [],
    );

  /** A folder of the same name is tried first and alone, so that the others' code need not run. */
  const findPlugin = async <Space extends Namespace>(space: Space, name: string) => {
    const isIt = (plugin: { name: string }): boolean => plugin.name === name;
    return (await pluginsIn(space, name)).find(isIt) ?? (await pluginsIn(space)).find(isIt);
  };

  /** Where the user's own plugin cannot load, no built-in runs in its place. An untrusted repository cannot block one. */
  const requireNoUnusable = async (name: string, isBuiltIn: boolean): Promise<void> => {
    const unusable = (await loadAll(name)).find(({ status }) => status !== "loaded");
    if (!unusable) return;
    const { status, problem = "", path } = unusable;
    if (status === "broken") {
      const message = `The plugin ${name} is broken: ${problem.replace(/\.$/, "")}.`;
      throw new LarchError("PLUGIN_BROKEN", message, `Mend ${path}.`);
    }
    if (!isBuiltIn) throw refusal("PLUGIN_UNTRUSTED", `The repository's plugin ${name} is not trusted.`, problem);
    host.warn(`The repository's plugin ${name} is not trusted, so ${name} is the built-in. ${problem}`);
  };

  const find = async <Space extends Namespace>(space: Space, written: string): Promise<Members[Space] | undefined> => {
    const name = written.startsWith(BUILT_IN) ? written.slice(BUILT_IN.length) : written;
    const load = builtIn[space].get(name) as Load<Members[Space]> | undefined;
    if (RESERVED_NAMES[space].includes(name)) return (await load?.())?.default;
    // A run is stored under its skill's name, and must find the same skill when it is resumed.
    if (name !== written) return load && { ...(await load()).default, name: written };
    const plugin = await findPlugin(space, name);
    if (plugin) return plugin;
    await requireNoUnusable(name, load !== undefined);
    return (await load?.())?.default;
  };

  const shadowOf = async (kind: Namespace, name: string): Promise<Shadowed["by"] | undefined> => {
    if (await findPlugin(kind, name)) return "plugin";
    const { aliases, vendors } = await host.config();
    if (kind === "command") return Object.hasOwn(aliases, name) ? "alias" : undefined;
    const [, { type = name } = {}] = Object.entries(vendors).find(([own]) => own.toLowerCase() === name) ?? [];
    return [name, BUILT_IN + name].includes(type.toLowerCase()) ? undefined : "table";
  };

  const namesIn = async (space: Namespace): Promise<string[]> => [
    ...new Set([...builtIn[space].keys(), ...(await pluginsIn(space)).map(({ name }) => name)]),
  ];

  const commands: Registry["commands"] = async () => {
    const own = await pluginsIn("command");
    return [
      ...listed.flatMap(({ load: _, ...listing }) => (own.some(({ name }) => name === listing.name) ? [] : [listing])),
      ...own.map(({ name, description }) => ({ name, group: "plugins", summary: description })),
    ];
  };
  return {
    commands,
    async command(name) {
      const found = await find("command", name);
      if (found) return found;
      const known = (await commands()).filter(({ group }) => group !== "internal").map((listing) => listing.name);
      const hint = didYouMean(name, known, "See `larch --help`.");
      throw new LarchError("UNKNOWN_COMMAND", `There is no command "${excerpt(name, 60)}".`, hint);
    },
    vendorNames: () => namesIn("vendor"),
    vendor: (name) => find("vendor", name),
    forgeNames: () => namesIn("forge"),
    forge: (name) => find("forge", name),
    plugins: async () => (await loadAll()).map(({ plugin: _, ...listing }) => listing),
    async shadowed(only) {
      const found: Shadowed[] = [];
      for (const kind of ["command", "vendor"] as const) {
        for (const name of builtIn[kind].keys()) {
          if ((only ?? name) !== name || RESERVED_NAMES[kind].includes(name)) continue;
          const by = await shadowOf(kind, name);
          if (by) found.push({ kind, name, by, builtIn: BUILT_IN + name });
        }
      }
      return found;
    },
  };
}
