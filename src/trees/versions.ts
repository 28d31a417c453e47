import { lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Env } from "../base/dirs.ts";
import { isWithin } from "../base/files.ts";
import { words } from "../sandbox/environment.ts";
import { attempt, existingPath, listFolder } from "../sandbox/paths.ts";
import type { Pins } from "../sandbox/types.ts";

/** Version managers look for these from the working folder upwards, and the nearest wins. */
const VERSION_FILES = words(
  ".python-version .nvmrc .node-version .ruby-version .go-version .java-version .bun-version .sdkmanrc",
  "rust-toolchain rust-toolchain.toml",
);
const MISE_LOCAL_FILES = words("mise.local.toml .mise.local.toml");
/** In one folder, the first wins. */
const MISE_FILES = [...MISE_LOCAL_FILES, ...words("mise.toml .mise.toml .config/mise.toml .config/mise/config.toml")];
/** asdf's names for the same tools. */
const MISE_NAMES: Record<string, string> = { nodejs: "node", golang: "go" };
const CHOOSING_VARIABLE =
  /^(?:(?:ASDF|MISE)_\w+_VERSION|(?:NOD|GO|J)ENV_(?:VERSION|ROOT)|UV_PYTHON|MISE_ENV|COREPACK_(?:INTEGRITY_KEYS|DEFAULT_TO_LATEST|ENABLE_(?:AUTO_PIN|STRICT|PROJECT_SPEC)))$/;
const MAX_FILE_BYTES = 64 * 1024;

const Table = v.fallback(v.record(v.string(), v.unknown()), {});
const Version = v.union([
  v.string(),
  v.pipe(
    v.object({ version: v.string() }),
    v.transform(({ version }) => version),
  ),
]);
const MiseFile = v.object({
  tools: Table,
  settings: v.fallback(
    v.object({
      idiomatic_version_file_enable_tools: v.optional(v.array(v.string())),
      trusted_config_paths: v.optional(v.array(v.string())),
    }),
    {},
  ),
});
const RustupSettings = v.object({ overrides: v.fallback(v.record(v.string(), v.string()), {}) });

/**
 * What chooses a tool's version in the checkout and is not in a commit: ignored files, those in the folders above it,
 * and the user's defaults. Only the versions are taken, since a manager's settings may also hold secrets.
 */
export function findPins(checkout: string, home: string, env: Env): Pins {
  const folders = foldersUpFrom(checkout);
  // In the checkout, the repository may have made it a symlink to anything.
  const along = (name: string): string[] =>
    folders.map((folder) => read(join(folder, name), folder === checkout)).filter(Boolean);
  const config = env.XDG_CONFIG_HOME || join(home, ".config");
  const corepack = env.COREPACK_HOME ?? join(env.XDG_CACHE_HOME || join(home, ".cache"), "node", "corepack");
  const miseGlobal = [
    read(env.MISE_GLOBAL_CONFIG_FILE ?? join(config, "mise", "config.toml")),
    ...listFolder(join(config, "mise", "conf.d")).map((file) => read(file)),
  ];
  const miseAlong = folders.flatMap((folder) => {
    const [own, ...texts] = [".tool-versions", ...MISE_FILES].map((name) =>
      read(join(folder, name), folder === checkout),
    );
    return [...texts, asMiseFile(own ?? "")];
  });
  const usesMise = Bun.which("mise", { PATH: env.PATH }) !== null || miseGlobal.some(Boolean);
  // These beat the committed file, which nothing above the tree does.
  const miseLocal = [...toolsOf(MISE_LOCAL_FILES.map((name) => read(join(checkout, name), true)))].flatMap(
    ([tool, versions]) =>
      /^[\w-]+$/.test(tool) ? [[`MISE_${tool.toUpperCase().replaceAll("-", "_")}_VERSION`, versions.join(" ")]] : [],
  );
  const { overrides = {} } =
    parseToml(RustupSettings, read(join(env.RUSTUP_HOME ?? join(home, ".rustup"), "settings.toml"))) ?? {};
  const hasRustFile = (folder: string): boolean =>
    ["", ".toml"].some((end) => read(join(folder, `rust-toolchain${end}`)));
  const rustFolder = folders.find((folder) => overrides[folder] || hasRustFile(folder)) ?? "";
  return {
    above: present({
      ...Object.fromEntries(VERSION_FILES.map((name) => [name, along(name)[0]])),
      ".tool-versions": joinToolVersions(along(".tool-versions")),
      "mise.toml": usesMise ? miseTools(miseAlong) : undefined,
    }),
    home: present({
      ".asdfrc": /^legacy_version_file\s*=.*/m.exec(read(env.ASDF_CONFIG_FILE ?? join(home, ".asdfrc")))?.[0],
      ".config/mise/config.toml": miseTools(miseGlobal),
      // uv looks no higher than the project, and then here.
      ".config/uv/.python-version":
        read(join(checkout, ".python-version"), true) || read(join(config, "uv", ".python-version")),
    }),
    cache: present({ "corepack/lastKnownGood.json": read(join(corepack, "lastKnownGood.json")) }),
    env: {
      ...present({
        ...Object.fromEntries(miseLocal),
        RUSTUP_TOOLCHAIN: env.RUSTUP_TOOLCHAIN ?? overrides[rustFolder],
        // mise trusts by path, and the tree has another than the checkout.
        MISE_TRUSTED_CONFIG_PATHS: miseTrusts(checkout, home, env, miseGlobal) ? "/" : undefined,
      }),
      // Set to nothing, some of these still mean something.
      ...Object.fromEntries(Object.entries(env).filter(([name]) => CHOOSING_VARIABLE.test(name))),
    },
  };
}

/** Of several lines for one tool, the nearest holds. */
function joinToolVersions(texts: string[]): string {
  const lines = texts.flatMap((text) => text.split(/\r?\n/).map((line) => line.replace(/#.*/, "").trim()));
  const byTool = Map.groupBy(lines.filter(Boolean), (line) => line.split(/\s/)[0]);
  return [...byTool.values()].map(([line]) => `${line}\n`).join("");
}

function asMiseFile(toolVersions: string): string {
  const lines = joinToolVersions([toolVersions])
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(/\s+/));
  return `[tools]\n${lines.map(([tool = "", ...versions]) => renderTool([tool, versions])).join("")}`;
}

function renderTool([tool, versions]: [string, string[]]): string {
  return `${JSON.stringify(tool)} = ${JSON.stringify(versions)}\n`;
}

/** The first text wins. */
function toolsOf(texts: string[]): Map<string, string[]> {
  const entries = texts.toReversed().flatMap((text) => Object.entries(parseToml(MiseFile, text)?.tools ?? {}));
  return new Map(
    entries.flatMap(([tool, value]): [string, string[]][] => {
      const versions = v.safeParse(v.array(Version), [value].flat());
      return versions.success ? [[MISE_NAMES[tool] ?? tool, versions.output]] : [];
    }),
  );
}

function miseTools(texts: string[]): string {
  const files = texts.flatMap((text) => parseToml(MiseFile, text) ?? []);
  const lines = [...toolsOf(texts)].map(renderTool);
  const idiomatic = files.flatMap(({ settings }) => settings.idiomatic_version_file_enable_tools ?? []);
  const settings =
    idiomatic.length > 0 ? `[settings]\nidiomatic_version_file_enable_tools = ${JSON.stringify(idiomatic)}\n` : "";
  return `${settings}${lines.length > 0 ? `[tools]\n${lines.join("")}` : ""}`;
}

function miseTrusts(checkout: string, home: string, env: Env, globals: string[]): boolean {
  const state = env.MISE_STATE_DIR ?? join(env.XDG_STATE_HOME || join(home, ".local", "state"), "mise");
  const trusted = [
    ...listFolder(join(state, "trusted-configs")),
    ...(env.MISE_TRUSTED_CONFIG_PATHS?.split(":") ?? []),
    ...globals.flatMap((text) => parseToml(MiseFile, text)?.settings.trusted_config_paths ?? []),
  ].flatMap((path) => existingPath(path.replace(/^~/, home)) ?? []);
  return trusted.some((path) => isWithin(checkout, path) || dirname(path) === checkout);
}

function foldersUpFrom(folder: string): string[] {
  return folder === "/" ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

function parseToml<Value>(schema: v.GenericSchema<unknown, Value>, text: string): Value | undefined {
  return text ? attempt(() => v.parse(schema, Bun.TOML.parse(text))) : undefined;
}

function present(all: Env): Record<string, string> {
  return Object.fromEntries(Object.entries(all).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

function read(file: string, refusesLinks = false): string {
  const found = attempt(() => (refusesLinks ? lstatSync : statSync)(file, { throwIfNoEntry: false }));
  return (found?.isFile() && found.size <= MAX_FILE_BYTES && attempt(() => readFileSync(file, "utf8"))) || "";
}
