import * as v from "valibot";
import { parseJson } from "../base/parse.ts";
import {
  type Check,
  type Folder,
  inFolder,
  type Member,
  memberFolders,
  Names,
  readManifest,
  Table,
  type Toolchain,
} from "./project.ts";

const Package = v.object({
  name: v.fallback(v.optional(v.string()), undefined),
  packageManager: v.fallback(v.string(), ""),
  scripts: v.fallback(v.record(v.string(), v.string()), {}),
  dependencies: Table,
  devDependencies: Table,
  peerDependencies: Table,
  optionalDependencies: Table,
  workspaces: v.optional(v.unknown()),
});
const Packages = v.object({ packages: Names });

type Scripts = Record<string, string>;

const LOCKFILES = [
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["package-lock.json", "npm"],
  ["npm-shrinkwrap.json", "npm"],
] as const;
const SCRIPTS = { lint: "lint", typecheck: "types", "type-check": "types", test: "test" } as const;

export const node: Toolchain = {
  markers: ["package.json"],
  inputs: [
    ...LOCKFILES.map(([file]) => file),
    ...["pnpm-workspace.yaml", ".pnpmfile.cjs", ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "*.patch"],
    ...[".nvmrc", ".node-version"],
  ],
  programs: ["node", "npm", "pnpm", "yarn", "bun"],
  standsAlone: ({ has }) => LOCKFILES.some(([file]) => has(file)),

  async detect(folder) {
    const text = await folder.read("package.json");
    const manifest = parseJson(Package, text);
    if (!manifest) return undefined;
    const { packageManager, scripts, dependencies, devDependencies, workspaces } = manifest;
    const locked = LOCKFILES.filter(([file]) => folder.has(file)).map(([, manager]): string => manager);
    const implied = locked[0] ?? (folder.has("pnpm-workspace.yaml") ? "pnpm" : "npm");
    const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? implied;
    const isNewYarn = manager === "yarn" && (folder.has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(packageManager));
    const frozen = manager === "npm" ? "ci" : `install ${isNewYarn ? "--immutable" : "--frozen-lockfile"}`;
    const members = await readMembers(folder, workspaces);
    const needsInstall =
      workspaces !== undefined || members.length + Object.keys({ ...dependencies, ...devDependencies }).length > 0;

    // A script at the top is the project's own word on what to run, unless it only calls each member's.
    const own = scriptsIn(scripts).filter((name) => members.length === 0 || !fansOut(name, scripts));
    const checksOf = (some: Member[]): Check[] => [
      ...own.map((name) => run(manager, name, "")),
      ...members
        .filter(({ path }) => some.some((member) => member.path === path))
        .flatMap(({ path, names }) =>
          names.filter((name) => !own.includes(name)).map((name) => run(manager, name, path)),
        ),
    ];
    return {
      setup: locked.includes(manager) ? `${manager} ${frozen}` : needsInstall ? `${manager} install` : undefined,
      checks: checksOf(members),
      members,
      checksOf,
      manifest: text,
    };
  },
};

function scriptsIn(scripts: Scripts): (keyof typeof SCRIPTS)[] {
  const names = Object.keys(SCRIPTS) as (keyof typeof SCRIPTS)[];
  return names.filter((name) => scripts[name] && !scripts[name].includes("no test specified"));
}

function run(manager: string, script: keyof typeof SCRIPTS, path: string): Check {
  // `bun test` is Bun's own runner, not the script.
  const command = script === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${script}`;
  return { command: inFolder(path, command), cost: SCRIPTS[script] };
}

function fansOut(name: string, scripts: Scripts): boolean {
  if (scripts[`pre${name}`] || scripts[`post${name}`]) return false;
  const words = (scripts[name] ?? "").trim().split(/\s+/);
  const toAll = /^(?:-r|--recursive|-ws|--workspaces|workspaces)$/;
  const harmless = /^(?:npm|pnpm|yarn|run|foreach|--if-present|--parallel|--stream|--all|-[Aptv]+)$/;
  const rest = words.filter((word) => !toAll.test(word) && !harmless.test(word));
  return words.some((word) => toAll.test(word)) && rest.join(" ") === name;
}

async function readMembers(folder: Folder, workspaces: unknown) {
  const ofPnpm = readManifest(Packages, Bun.YAML.parse, await folder.read("pnpm-workspace.yaml"))?.packages ?? [];
  const listed = Array.isArray(workspaces) ? { packages: workspaces } : (workspaces ?? {});
  const globs = [...ofPnpm, ...v.parse(v.fallback(Packages, { packages: [] }), listed).packages];
  const read = async (path: string) => {
    const text = await folder.read(`${path}/package.json`);
    const manifest = parseJson(Package, text);
    if (!manifest) return [];
    const { name, scripts, dependencies, devDependencies, peerDependencies, optionalDependencies } = manifest;
    const needs = Object.keys({ ...dependencies, ...devDependencies, ...peerDependencies, ...optionalDependencies });
    return [{ path, name, needs, manifest: text, names: scriptsIn(scripts) }];
  };
  return (await Promise.all(memberFolders(folder, "package.json", globs).map(read))).flat();
}
