import { type Dirent, existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Env } from "../base/dirs.ts";
import { isWithin } from "../base/files.ts";
import { PATH_VARIABLES, words } from "./environment.ts";
import { isProjects, pathsIn, toolchainPaths } from "./home.ts";
import { findNeeds, type Needs } from "./needs.ts";
import { existingPath, listFolder } from "./paths.ts";

/** What the closed view shows of a machine, whatever the call. */
export interface SystemView {
  /** The system's own folders, as programs spell them. */
  folders: string[];
  /** What lies in them and is not the system's. */
  hidden: string[];
  /** What the programs on the PATH need from elsewhere. */
  needs: Needs;
  isSystem(realPath: string): boolean;
}

export const LINUX_FOLDERS = words(
  "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix /gnu /snap /home/linuxbrew/.linuxbrew",
  "/run/current-system /run/opengl-driver /var/cache/fontconfig /var/lib/alternatives /var/lib/ca-certificates",
  "/var/lib/dpkg /var/lib/rpm /var/lib/gems /var/lib/ghc /var/lib/texmf /var/lib/php/modules /var/lib/snapd/snap",
);

export const MACOS_FOLDERS = words(
  "/usr /bin /sbin /etc /opt /dev /nix /System /Library /Applications /run/current-system",
  "/var/select /var/db/timezone /var/db/dyld /var/db/mds /var/db/xcode_select_link",
);

/** The last holds the whole data volume of a Mac under a second name. */
const NOT_PROGRAMS = words("/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /System/Volumes/Data");
/** People keep projects here too. */
const MIXED_FOLDERS = words("/opt /usr/src /usr/local/src");
const PROJECT_DEPTH = 3;
/** These pass into the sandbox, and name what a build needs. */
const BUILD_VARIABLES = words("SHELL CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH");

export function viewSystem(folders: string[], home: string, env: Env, mixed = MIXED_FOLDERS): SystemView {
  const tools = pathsIn(env, ["PATH", ...PATH_VARIABLES]).flatMap((path) => existingPath(path) ?? []);
  const isInUse = (folder: string): boolean =>
    basename(folder) === "homebrew" || tools.some((path) => isWithin(path, folder));
  const projects = mixed.flatMap((folder) => projectsUnder(folder, PROJECT_DEPTH));
  const secretsOf = (folder: string): string[] => [
    ...listFolder(folder, ({ name }) => /^\.env/.test(name)),
    join(folder, ".git", "config"),
  ];
  const hidden = [...projects.flatMap((folder) => (isInUse(folder) ? secretsOf(folder) : [folder])), ...NOT_PROGRAMS];
  const prefixes = (paths: string[]): string[] =>
    paths.flatMap((path) => existingPath(path) ?? []).map((path) => `${path}/`);
  const [inside, outside] = [
    [...folders.map((path) => `${path}/`), ...prefixes(folders)],
    prefixes([...hidden, home]).filter((prefix) => prefix !== "//"),
  ];
  const under = (all: string[], path: string): boolean => all.some((prefix) => `${path}/`.startsWith(prefix));
  const isSystem = (path: string): boolean => under(inside, path) && !under(outside, path);

  const finder = findNeeds(home, isSystem);
  for (const folder of [...pathsIn(env, ["PATH"]), "/etc/alternatives"]) finder.programFolder(folder);
  for (const path of pathsIn(env, BUILD_VARIABLES)) finder.path(path);
  // Each call weighs this list, so what is shown anyway is taken out once.
  const toolchains = toolchainPaths(home, env)
    .filter((path) => !isProjects(path, home))
    .map((path) => `${path}/`);
  const whole = [...new Set(finder.needs.whole)].filter(
    (path) => !under(toolchains, path) || !under(toolchains, existingPath(path) ?? path),
  );
  return { folders, hidden, needs: { ...finder.needs, whole }, isSystem };
}

function projectsUnder(folder: string, depth: number): string[] {
  const isWorthALook = (entry: Dirent): boolean =>
    entry.isDirectory() && !/^(?:lib|lib64|include|share|node_modules)$/.test(entry.name);
  return listFolder(folder, isWorthALook).flatMap((inner) =>
    isProject(inner) ? [inner] : depth > 1 ? projectsUnder(inner, depth - 1) : [],
  );
}

function isProject(folder: string): boolean {
  return [".git", ".env"].some((name) => existsSync(join(folder, name)));
}
