import { readFileSync, readlinkSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { attempt, existingPath, isFolder, listEntries, listFolder } from "./paths.ts";

/** Of one granted folder, from the top down. */
const MAX_SEARCHED_ENTRIES = 20_000;

/**
 * The machine's Unix sockets, as far as Linux tells: those that are bound, and those that were mounted into this
 * container. A read-only mount does not stop a connection, so each that a call could see must be covered.
 */
export function knownSockets(isShown: (path: string) => boolean): string[] {
  const table = (name: string): string => attempt(() => readFileSync(`/proc/self/${name}`, "utf8")) ?? "";
  const names = new Set([...table("net/unix").matchAll(/^\w+: (?:\w+ +){6}([^@].*)$/gm)].map(([, name = ""]) => name));
  const relative = [...names].filter((name) => !isAbsolute(name));
  const placed = relative.length > 0 ? workingFolders().flatMap((cwd) => relative.map((name) => join(cwd, name))) : [];
  // A socket that was renamed after it was bound, as ssh's are, is listed under its first name.
  const folders = new Set([...names].filter(isAbsolute).flatMap((name) => existingPath(dirname(name)) ?? []));
  const neighbours = [...folders].filter(isShown).flatMap((folder) => listFolder(folder, (entry) => entry.isSocket()));
  const mounted = [...table("mountinfo").matchAll(/^(?:\S+ ){4}(\S+)/gm)].map(([, at = ""]) =>
    at.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
  );
  const all = [...[...names].filter(isAbsolute), ...placed, ...neighbours, ...mounted.filter(isShown)];
  return all.filter(isSocket).flatMap((path) => existingPath(path) ?? []);
}

/** Also finds the sockets of other containers, which Linux does not list. */
export function socketsUnder(path: string): string[] {
  if (!isFolder(path)) return [path].filter(isSocket);
  const [folders, sockets] = [[path], [] as string[]];
  let searched = 0;
  for (const folder of folders) {
    for (const entry of listEntries(folder)) {
      if (entry.isSocket()) sockets.push(join(folder, entry.name));
      else if (entry.isDirectory()) folders.push(join(folder, entry.name));
      searched++;
    }
    if (searched > MAX_SEARCHED_ENTRIES) break;
  }
  return sockets;
}

export function isSocket(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isSocket()) ?? false;
}

function workingFolders(): string[] {
  const processes = listFolder("/proc").filter((path) => /\/\d+$/.test(path));
  return [...new Set(processes.flatMap((path) => attempt(() => readlinkSync(`${path}/cwd`)) ?? []))];
}
