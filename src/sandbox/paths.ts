import { type Dirent, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export interface Link {
  path: string;
  target: string;
}

const MAX_LINKS = 40;

/** Undefined where the path is missing, dangles or may not be looked at. */
export function existingPath(path: string): string | undefined {
  // Most paths that are asked for are missing, and an exception costs far more than a look.
  return existsSync(path) ? attempt(() => realpathSync.native(path)) : undefined;
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path).isDirectory()) ?? false;
}

export function linkTarget(path: string): string | undefined {
  return attempt(() => (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined));
}

/** Where a path leads, whether or not its end exists, and the symlinks on the way. */
export function follow(path: string): { real: string; links: Link[] } {
  const links: Link[] = [];
  const ahead = path.split("/").reverse();
  let real = "/";
  for (let part = ahead.pop(); part !== undefined; part = ahead.pop()) {
    const next = resolve(real, part);
    const target = links.length < MAX_LINKS ? linkTarget(next) : undefined;
    if (target === undefined) {
      real = next;
      continue;
    }
    links.push({ path: next, target });
    ahead.push(...target.split("/").reverse());
    if (target.startsWith("/")) real = "/";
  }
  return { real, links };
}

export function realPath(path: string): string {
  return existingPath(path) ?? follow(path).real;
}

/** The entry itself, even where it is a symlink. */
export function entryPath(path: string): string {
  return join(realPath(dirname(path)), basename(path));
}

/** Each call has a /dev and a /proc of its own. */
export function isKernels(path: string): boolean {
  return /^\/(?:dev|proc)\//.test(path);
}

export function isNoLink(path: string): boolean {
  return linkTarget(path) === undefined;
}

/** Empty where it is no folder, or may not be listed. */
export function listEntries(folder: string): Dirent[] {
  return attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

export function listFolder(folder: string, isWanted: (entry: Dirent) => boolean = () => true): string[] {
  return listEntries(folder).flatMap((entry) => (isWanted(entry) ? [join(folder, entry.name)] : []));
}

export function attempt<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
