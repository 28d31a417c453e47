import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import type { Vendor } from "../agent/vendor.ts";
import type { Command, Host, PluginListing, Skill } from "../api/index.ts";
import { messageOf } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { describeIssues } from "../base/parse.ts";
import { excerpt } from "../base/text.ts";
import type { ForgeAdapter } from "../forge/adapter.ts";
import { readRepositoryPlugins } from "./trust.ts";

export type Plugin = Command | Skill | (Vendor & { kind: "vendor" }) | (ForgeAdapter & { kind: "forge" });

export interface Outside {
  /** The name of its folder. */
  folder: string;
  /** Never throws. */
  load(): Promise<PluginListing & { plugin?: Plugin }>;
}

type Place = Pick<PluginListing, "name" | "source" | "path">;

const LOAD_MS = 10_000;
const Name = v.pipe(v.string(), v.regex(/^[a-z][a-z0-9-]{0,63}$/, "must be lower-case letters, digits and dashes"));
const Shape = v.variant(
  "kind",
  [
    v.object({ kind: v.literal("vendor"), name: Name, probe: v.function(), run: v.function() }),
    v.object({ kind: v.literal("forge"), name: Name, connect: v.function() }),
    v.object({ kind: v.picklist(["skill", "command"]), name: Name, description: v.string(), run: v.function() }),
  ],
  "must come from defineSkill, defineCommand, defineVendor or defineForge",
);

/** The user's plugins, then the repository's. It runs none of their code. */
export async function findOutside(
  host: Omit<Host, "registry">,
  isReserved: (plugin: Plugin) => boolean,
): Promise<Outside[]> {
  const loadable = (place: Place, from: string): Outside => ({
    folder: place.name,
    load: lazy(async () => {
      try {
        const plugin = await importPlugin(join(from, "index.ts"));
        if (isReserved(plugin)) throw new Error(`${plugin.name} is the name of a built-in`);
        return { ...place, name: plugin.name, kind: plugin.kind, status: "loaded" as const, plugin };
      } catch (error) {
        const problem = excerpt(describeFailure(error), 300);
        host.warn(`The plugin ${place.name} (${place.path}) is broken, and is left out: ${problem}`);
        return { ...place, status: "broken" as const, problem };
      }
    }),
  });
  const idle = (place: Place, status: "broken" | "untrusted", problem: string): Outside => ({
    folder: place.name,
    load: async () => ({ ...place, status, problem }),
  });

  const own = placesIn(join(host.dirs.config, "plugins"), "user").map((place) => loadable(place, place.path));
  const repository = await host.findRepository().catch(() => undefined);
  try {
    const found = repository && readRepositoryPlugins(host.dirs, repository);
    if (!found) return own;
    const { trusted, folder } = found;
    const untrusted = "It is new or has changed. Read it, then run `larch trust`.";
    const places = placesIn(folder, "repository");
    return [
      ...own,
      ...places.map((place) =>
        trusted ? loadable(place, join(trusted, place.name)) : idle(place, "untrusted", untrusted),
      ),
    ];
  } catch (error) {
    return [
      ...own,
      idle({ name: ".larch/plugins", source: "repository", path: repository?.root ?? "" }, "broken", messageOf(error)),
    ];
  }
}

/** Bun's errors of syntax say where they are. */
function describeFailure(thrown: unknown): string {
  const error = thrown instanceof AggregateError ? thrown.errors[0] : thrown;
  const place = error instanceof BuildMessage ? error.position : undefined;
  return `${place ? `${basename(place.file)}:${place.line}: ` : ""}${messageOf(error)}`;
}

function placesIn(folder: string, source: Place["source"]): Place[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const names = entries
    .filter((entry) => !entry.isFile() && !/^\.|^node_modules$/.test(entry.name))
    .map(({ name }) => name);
  return names.sort().map((name) => ({ name, source, path: join(folder, name) }));
}

/** An outside plugin gets the binary's own copies, so that it needs no Bun and no install. */
const serveModules = lazy(async () => {
  const modules = { "larch/plugin": await import("./index.ts"), valibot: await import("./valibot.ts") };
  await Bun.plugin({
    name: "larch",
    setup(build) {
      for (const [name, exports] of Object.entries(modules))
        build.module(name, () => ({ exports: { ...exports }, loader: "object" }));
    },
  });
});

async function importPlugin(file: string): Promise<Plugin> {
  if (!existsSync(file)) throw new Error("it has no index.ts");
  await serveModules();
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(reject, LOAD_MS, new Error(`it took more than ${LOAD_MS / 1000} s to load`));
  const module = await Promise.race([import(file), late]).finally(() => clearTimeout(timer));
  const result = v.safeParse(Shape, module.default);
  if (!result.success) throw new Error(`its default export is no plugin (${describeIssues(result.issues)[0]})`);
  return module.default;
}
