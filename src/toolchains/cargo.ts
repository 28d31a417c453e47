import { posix } from "node:path";
import * as v from "valibot";
import {
  type Check,
  type Folder,
  type Member,
  memberFolders,
  Names,
  readManifest,
  shellWord,
  Table,
  type Toolchain,
} from "./project.ts";

const Dependencies = v.object({ dependencies: Table, "dev-dependencies": Table, "build-dependencies": Table });
const Manifest = v.object({
  ...Dependencies.entries,
  package: v.optional(v.object({ name: v.string() })),
  target: v.fallback(v.record(v.string(), Dependencies), {}),
  workspace: v.optional(v.object({ members: Names, exclude: Names, "default-members": Names, dependencies: Table })),
});
const Renamed = v.object({ package: v.string() });
const CRATE_SOURCES = ["src", "tests", "benches", "examples", "build.rs"];

const test = (flags: string[]): Check[] => [{ command: ["cargo test", ...flags].join(" "), cost: "build" }];

export const cargo: Toolchain = {
  markers: ["Cargo.toml"],
  inputs: ["Cargo.lock", "rust-toolchain", "rust-toolchain.toml"],
  programs: ["cargo", "rustc"],
  standsAlone: ({ has }) => has("Cargo.lock"),

  async detect(folder) {
    const manifest = await folder.read("Cargo.toml");
    const project = { setup: "cargo fetch", builds: ["target"], manifest };
    const workspace = readManifest(Manifest, Bun.TOML.parse, manifest)?.workspace;
    // With `default-members`, the project has said which of its members build together.
    if (!workspace || workspace["default-members"].length > 0) return { ...project, checks: test([]) };
    const globs = [...workspace.members, ...workspace.exclude.map((path) => `!${path}`)];
    const paths = ["", ...memberFolders(folder, "Cargo.toml", globs)];
    const members = (await Promise.all(paths.map((path) => readMember(folder, path, workspace.dependencies)))).flat();
    const lockfile = await folder.read("Cargo.lock");
    return {
      ...project,
      checks: test(["--workspace"]),
      members,
      checksOf: (some) => test(selecting(some, members, lockfile)),
    };
  },
};

/** Cargo refuses `-p` for a name that a dependency has too, such as the crate's own last release. */
function selecting(some: Member[], all: Member[], lockfile: string): string[] {
  const each = (flag: string, members: Member[]) => members.map(({ name = "" }) => `${flag} ${shellWord(name)}`);
  if (some.every(({ name }) => lockfile.split(`\nname = "${name}"`).length === 2)) return each("-p", some);
  const others = all.filter((member) => !some.includes(member));
  return ["--workspace", ...each("--exclude", others)];
}

async function readMember({ read }: Folder, path: string, shared: Record<string, unknown>): Promise<Member[]> {
  const manifest = readManifest(Manifest, Bun.TOML.parse, await read(posix.join(path, "Cargo.toml")));
  if (!manifest?.package) return [];
  const needs = [manifest, ...Object.values(manifest.target)]
    .flatMap((tables) => [tables.dependencies, tables["dev-dependencies"], tables["build-dependencies"]])
    .flatMap((table) => Object.entries(table))
    .map(([name, source]) => [source, shared[name]].find((entry) => v.is(Renamed, entry))?.package ?? name);
  return [{ path, name: manifest.package.name, needs, ...(path === "" && { sources: CRATE_SOURCES }) }];
}
