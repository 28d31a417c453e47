import { dirname, join } from "node:path";
import type { Dirs, Env } from "../base/dirs.ts";
import { isWithin } from "../base/files.ts";
import { PATH_VARIABLES } from "./environment.ts";
import { credentialPaths, homeView, isProjects, pathsIn, toolchainPaths } from "./home.ts";
import type { Machine } from "./machine.ts";
import { findNeeds, type Needs } from "./needs.ts";
import { existingPath, isNoLink, realPath } from "./paths.ts";
import { isProgram } from "./programs.ts";
import { modeOf, settle, type View, type Wish, wish } from "./rules.ts";
import type { Confinement } from "./types.ts";

/** What a call sees before its own folders and grants, and the same as programs spell it. */
interface Ground {
  wishes: Wish[];
  spelled: string[];
}

/** Further worktrees are hidden whole, so that a user who has dozens does not pay for each on every call. */
const MAX_LISTED_CHECKOUTS = 4;

/** The whole disk, without logins, larch's own files and what git ignores in the checkouts. */
export async function openGround(
  { hide = [] }: Pick<Confinement, "hide">,
  machine: Machine,
  checkouts: string[],
  listsCheckouts = true,
): Promise<Ground> {
  const { dirs, env } = machine;
  const home = realPath(dirs.home);
  const repositories = listsCheckouts ? checkouts.filter((path) => existingPath(join(path, ".git"))) : [];
  const listed = repositories.slice(0, MAX_LISTED_CHECKOUTS);
  const views: View[] = [homeView(home), ...(await Promise.all(listed.map(machine.viewCheckout)))];
  const larchOwn = [dirs.config, dirs.state].map(realPath);
  // A view shows a folder's entries one by one, and each would otherwise outrank a rule that hides the folder.
  const hidden = hide.map(realPath);
  const shown = views
    .flatMap((view) => view.shown)
    .filter((path) => !larchOwn.includes(dirname(path)) && !hidden.some((folder) => isWithin(path, folder)));
  const toolchains = toolchainsOf(home, env);
  const unlisted = checkouts.filter((path) => !listed.includes(path));
  const wishes = [
    // A symlink is only a name: showing or hiding it must do nothing to what it leads to.
    // These are real paths already, and to resolve ~/Documents on a Mac may open it, which asks the user.
    ...shown.filter(isNoLink).map((path): Wish => [path, "read"]),
    ...wish("hide", views.flatMap((view) => view.hidden).filter(isNoLink)),
    ...wish("hide", credentialPaths(home, env)),
    ...wish("read", toolchains),
    ...wish("hide", [...larchOwn, join(dirs.config, "config.toml"), ...unlisted]),
  ];
  return { wishes, spelled: [...shown.filter((path) => dirname(path) === home || !isNoLink(path)), ...toolchains] };
}

/** The system, the toolchains, and what is named. It shows nothing that the open ground hides. */
export async function closedGround(confinement: Confinement, machine: Machine, checkouts: string[]): Promise<Ground> {
  const home = realPath(machine.dirs.home);
  const system = machine.viewSystem();
  const variables = pathsIn(machine.env, PATH_VARIABLES);
  const toolchains = toolchainsOf(home, machine.env).filter(
    (path) => variables.includes(path) || !isProjects(path, home),
  );
  const known = settle([["/", "hide"], ...wish("read", toolchains)]);
  const needs = needsOf(confinement, machine);
  const named = [...needs.whole, ...needs.sifted, ...needs.sources];
  const isMissing = (real: string): boolean => !system.isSystem(real) && modeOf(known, real) === "hide";
  const missing = (paths: string[]): string[] =>
    [...new Set(paths.flatMap((path) => existingPath(path) ?? []))].filter(isMissing);

  const entersCheckout = missing(named).some((path) => inCheckout(path, checkouts, machine.dirs));
  const open = await openGround(confinement, machine, checkouts, entersCheckout);
  const openRules = settle(open.wishes);
  const mayShow = (real: string): boolean => modeOf(openRules, real) !== "hide";
  const folders = missing(needs.sifted).filter((real) => mayShow(real) || checkouts.includes(real));
  const views = await Promise.all(folders.map(machine.viewPackage));
  const entries = views.flatMap((view) => view.shown);
  const sources = await withoutIgnored(missing(needs.sources).filter(mayShow), machine);
  const wishes: Wish[] = [
    ["/", "hide"],
    ...wish("read", system.folders),
    ...wish("hide", [...system.hidden, home]),
    ...wish("read", [...entries.filter(isNoLink), ...sources].filter(mayShow)),
    ...wish("hide", views.flatMap((view) => view.hidden).filter(isNoLink)),
    ...wish("read", missing(needs.whole).filter(mayShow)),
    ...open.wishes.filter(([, mode]) => mode === "hide"),
    ...wish("read", toolchains.map(realPath).filter(mayShow)),
  ];
  const spelled = named.filter((path) => mayShow(realPath(path)));
  return {
    wishes,
    spelled: [...system.folders, ...toolchains, ...spelled, ...entries.filter((path) => !isNoLink(path))],
  };
}

/** The paths that granted variables hold. */
function pathsPassed(env: Env, granted: string[]): string[] {
  const isGranted = (name: string): boolean =>
    granted.some((wanted) => (wanted.endsWith("*") ? name.startsWith(wanted.slice(0, -1)) : name === wanted));
  return pathsIn(env, Object.keys(env).filter(isGranted));
}

export async function withoutIgnored(files: string[], machine: Machine): Promise<string[]> {
  const views = await Promise.all(files.map((file) => machine.viewPackage(dirname(file))));
  return files.filter((file, at) => {
    const { hidden = [], shown = [] } = views[at] ?? {};
    return (
      modeOf(
        settle([
          ...wish(
            "read",
            shown.filter((path) => path === file),
          ),
          ...wish("hide", hidden),
        ]),
        file,
      ) !== "hide"
    );
  });
}

function needsOf({ grants, named }: Confinement, machine: Machine): Needs {
  const system = machine.viewSystem();
  const finder = findNeeds(realPath(machine.dirs.home), system.isSystem);
  for (const path of grants.read ?? []) if (isProgram(path)) finder.program(path);
  for (const path of [...pathsPassed(machine.env, grants.env ?? []), ...(named?.shown ?? [])]) finder.path(path);
  const both = (kind: keyof Needs): string[] => [...new Set([...system.needs[kind], ...finder.needs[kind]])];
  return { whole: both("whole"), sifted: both("sifted"), sources: both("sources") };
}

/** larch's state, and a home folder that is itself a repository, are not the project's files. */
export function inCheckout(path: string, checkouts: string[], dirs: Dirs): boolean {
  const checkout = checkouts.find((folder) => isWithin(path, folder));
  if (!checkout) return false;
  const state = realPath(dirs.state);
  if (isWithin(state, checkout) && isWithin(path, state)) return false;
  return !(checkout === realPath(dirs.home) && path.startsWith(`${checkout}/.`) && !isWithin(path, `${checkout}/.git`));
}

export function toolchainsOf(home: string, env: Env): string[] {
  return [...toolchainPaths(home, env), ...pathsIn(env, PATH_VARIABLES)];
}
