import { dirname } from "node:path";
import { existingPath } from "./paths.ts";

export type Mode = "hide" | "read" | "write";

/** Modes by real path. A path has the mode of its nearest ancestor here, and is readable where it has none. */
export type Rules = ReadonlyMap<string, Mode>;

export type Wish = [path: string, mode: Mode];

/** Some entries of a folder are secret. Naming the others keeps hidden whatever is created or replaced there later. */
export interface View {
  hidden: string[];
  shown: string[];
}

/** Each mount slows the start of a call, and bubblewrap takes a few thousand at most. */
export const MAX_MOUNTS_A_FOLDER = 200;

export function modeOf(rules: Rules, path: string): Mode {
  for (let at = path; ; at = dirname(at)) {
    const mode = rules.get(at);
    if (mode) return mode;
    if (at === dirname(at)) return "read";
  }
}

/** Of two rules for one path the later holds. Gives those that change something, each folder before its content. */
export function settle(wishes: Wish[]): Rules {
  const rules = new Map<string, Mode>();
  for (const [path, mode] of [...new Map(wishes)].sort(([a], [b]) => a.length - b.length)) {
    if (modeOf(rules, path) !== mode) rules.set(path, mode);
  }
  return rules;
}

/** For the real places of those paths that exist. */
export function wish(mode: Mode, paths: string[]): Wish[] {
  return paths.flatMap((path) => existingPath(path) ?? []).map((path) => [path, mode]);
}

export function viewOf(folder: string, entries: string[], secrets: string[]): View {
  const secret = new Set(secrets);
  const shown = entries.filter((entry) => !secret.has(entry));
  if (folder === "/" || shown.length > MAX_MOUNTS_A_FOLDER) return { hidden: secrets, shown: [] };
  return { hidden: [folder, ...secrets], shown };
}
