import { posix } from "node:path";
import type { Env } from "../base/dirs.ts";
import { bundler } from "./bundler.ts";
import { cargo } from "./cargo.ts";
import { cmake } from "./cmake.ts";
import { composer } from "./composer.ts";
import { deno } from "./deno.ts";
import { dotnet } from "./dotnet.ts";
import { go } from "./go.ts";
import { gradle } from "./gradle.ts";
import { maven } from "./maven.ts";
import { meson } from "./meson.ts";
import { mix } from "./mix.ts";
import { node } from "./node.ts";
import type { Places, Toolchain } from "./project.ts";
import { python } from "./python.ts";
import { tox } from "./tox.ts";

/** Each comes after those that it yields to. */
export const TOOLCHAINS: Toolchain[] = [
  ...[node, deno, cargo, go, tox, python],
  ...[maven, gradle, cmake, meson, bundler, composer, dotnet, mix],
];

/** Registries beside those that the sandbox lists itself. */
export const TOOLCHAIN_HOSTS: string[] = TOOLCHAINS.flatMap(({ hosts = [] }) => hosts);

const VERSION_FILES = [".tool-versions", "mise.toml", ".mise.toml"];
const MANIFESTS = namesMatcher([
  ...VERSION_FILES,
  ...TOOLCHAINS.flatMap(({ markers, inputs = [] }) => [...markers, ...inputs]),
]);

/** The variables that give each toolchain its cache and proxy in the sandbox. */
export function toolchainEnv(places: Places): Env {
  return Object.assign({}, ...TOOLCHAINS.map((toolchain) => toolchain.env?.(places)));
}

/** Whether a file is a manifest or a lockfile, or else decides what `setup` installs. */
export function isManifest(path: string): boolean {
  return (
    MANIFESTS(posix.basename(path)) || /(?:^|\/)(?:requirements\/[^/]+\.txt|\.cargo\/config(?:\.toml)?)$/.test(path)
  );
}

export function namesMatcher(names: string[]): (name: string) => boolean {
  const plain = new Set(names);
  const globs = names.filter((name) => /[*{]/.test(name)).map((name) => new Bun.Glob(name));
  return (name) => plain.has(name) || globs.some((glob) => glob.match(name));
}
