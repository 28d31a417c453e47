import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { closedGround, inCheckout, openGround } from "./ground.ts";
import type { Machine } from "./machine.ts";
import { entryPath, existingPath, follow, isFolder, isKernels, isNoLink, type Link, realPath } from "./paths.ts";
import { type Mode, modeOf, type Rules, settle, type Wish, wish } from "./rules.ts";
import { isSocket, knownSockets } from "./sockets.ts";
import type { Confinement, Overlay } from "./types.ts";

/** What one call may do with files, whichever system enforces it. */
export interface FilePolicy {
  rules: Rules;
  /** Symlinks that lie in a hidden folder, and lead to something that is not. */
  links: Link[];
  /** What was opened by name, as the user's programs spell it. */
  open: string[];
  /** Folders of the machine, such as /tmp, with the call's own folder that takes the place of each. */
  standIns: Map<string, string>;
  overlays: Overlay[];
  /** What is mounted at each place of an overlay, and at the paths in it that have rules of their own. */
  sources: Map<string, string>;
  /** The folders in which the call may have Unix sockets. Empty where it may have none. */
  socketFolders: string[];
}

/** A call's own folders, all writable. */
export interface OwnFolders {
  all: string[];
  /** Where the overlay of this number will be. */
  merged(number: number): string;
  standIns: Map<string, string>;
}

export async function resolveFilePolicy(
  confinement: Confinement,
  machine: Machine,
  own: OwnFolders,
): Promise<FilePolicy> {
  const { dirs } = machine;
  const { tree, scratch, cache, grants, overlays = [] } = confinement;
  const isClosed = confinement.reads !== "all";
  const checkouts = [...new Set(confinement.checkouts.map(realPath))];
  const ground = await (isClosed ? closedGround : openGround)(confinement, machine, checkouts);
  const writes = confinement.access === "write";
  const granted = [...(grants.read ?? []), ...(grants.write ?? [])];
  const mayWrite = (path: string): boolean => !inCheckout(realPath(path), checkouts, dirs);
  const gitDir = join(tree, ".git");
  const places = overlays.flatMap(({ at, upper }) => at.map((path): Wish => [path, upper ? "write" : "read"]));
  const misplaced = places.find(([path]) => existingPath(path) !== path);
  if (misplaced) throw new Error(`An overlay needs a real folder at ${misplaced[0]}.`);
  const swapped = [tree, cache].find((path) => path && !isNoLink(path));
  if (swapped) throw new Error(`${swapped} has been replaced by a symlink.`);
  const guards = [
    ...wish(grants.write?.includes(gitDir) ? "write" : "read", [gitDir].filter(isNoLink)),
    ...wish("hide", confinement.hide ?? []),
  ];
  const twins = twinsOf(guards, realPath(tree), overlays);

  const wishes = [
    ...ground.wishes,
    ...wish("read", [...granted, tree, ...pinsAbove(confinement).map((way) => join(tree, way))]),
    ...wish("write", [...(grants.write ?? []).filter(mayWrite), scratch, ...own.all]),
    ...wish(writes ? "write" : "read", cache ? [tree, cache] : [tree]),
    ...places,
    ...guards,
    ...twins.map(({ path, mode }): Wish => [path, mode]),
  ];
  const seen = settle(wishes);
  const sockets = isClosed && machine.mounts ? socketsIn(seen, granted, machine) : [];
  const rules = sockets.length > 0 ? settle([...wishes, ...wish("hide", sockets)]) : seen;

  const spelled = [...ground.spelled, ...granted];
  const named = [...spelled, dirs.home, tree, scratch, ...(cache ? [cache] : [])];
  const links = [...named.flatMap((path) => follow(path).links), ...linksBeside(confinement)];
  const hiddenLinks = links.filter(({ path }) => modeOf(rules, dirname(path)) === "hide" && !isKernels(path));
  const isGranted = (folder: string): boolean => granted.some((path) => realPath(path) === folder);
  const standIns = new Map(isClosed ? [...own.standIns].filter(([folder]) => !isGranted(folder)) : []);
  return {
    rules: withStandIns(new Map([...rules, ...places]), standIns, [...checkouts, realPath(dirs.home)]),
    links: [...new Map(hiddenLinks.map((link) => [entryPath(link.path), link])).values()],
    open: spelled.filter(existsSync),
    standIns,
    overlays,
    sources: new Map([
      ...overlays.flatMap(({ at }, number) => at.map((path) => [path, own.merged(number)] as const)),
      ...twins.map(({ path, source }) => [path, source] as const),
    ]),
    socketFolders: isClosed ? [scratch, ...own.all, ...(writes ? [tree] : [])].map(realPath) : [],
  };
}

/** The rules inside the tree, for each other place at which an overlay shows it. */
function twinsOf(guards: Wish[], tree: string, overlays: Overlay[]): { path: string; mode: Mode; source: string }[] {
  const inside = guards.filter(([path]) => path.startsWith(`${tree}/`));
  return viewsOf(tree, overlays).flatMap((view) =>
    inside.map(([source, mode]) => ({ path: view + source.slice(tree.length), mode, source })),
  );
}

function viewsOf(tree: string, overlays: Overlay[]): string[] {
  return overlays.filter(({ at, lower }) => [...at, ...lower].includes(tree)).flatMap(({ at }) => at);
}

function socketsIn(rules: Rules, granted: string[], machine: Machine): string[] {
  const isShown = (path: string): boolean => modeOf(rules, path) !== "hide";
  const searched = granted.flatMap((path) => existingPath(path) ?? []).flatMap(machine.socketsUnder);
  return [...knownSockets(isShown), ...searched.filter(isSocket)].filter(isShown);
}

/** The tree lies elsewhere than the checkout, so `../lib` needs a symlink in order to lead to the same place. */
function linksBeside(confinement: Confinement): Link[] {
  const { named, tree, overlays = [], checkouts } = confinement;
  const places = [tree, ...viewsOf(realPath(tree), overlays)];
  const linksTo = (from: string, ways: string[]): Link[] =>
    ways.flatMap((way) => places.map((place) => ({ path: resolve(place, way), target: resolve(from, way) })));
  const links = [...linksTo(checkouts[0] ?? tree, named?.beside ?? []), ...linksTo(tree, pinsAbove(confinement))];
  return links.filter(({ path }) => !existsSync(path) && dirname(path) !== "/");
}

function pinsAbove({ pins }: Confinement): string[] {
  return Object.keys(pins?.above ?? {}).map((name) => `../${name}`);
}

/** The way through a stand-in to anything of the machine's is read-only, so that a stray write there still fails. */
function withStandIns(rules: Rules, standIns: Map<string, string>, guarded: string[]): Rules {
  const all = new Map(rules);
  for (const folder of standIns.keys()) {
    for (const path of [...rules.keys(), ...guarded].filter((path) => path.startsWith(`${folder}/`))) {
      const top = join(folder, path.slice(folder.length).split("/")[1] ?? "");
      if (!all.has(top) && isFolder(top)) all.set(top, modeOf(rules, top));
    }
    all.set(folder, "write");
  }
  return new Map([...all].sort(([a], [b]) => a.length - b.length));
}
