import { isFolder } from "./paths.ts";
import type { FilePolicy } from "./policy.ts";
import { modeOf } from "./rules.ts";

/** bubblewrap's arguments for a call's files. `fresh` are those that make /dev and /proc, which go on top of the root. */
export function mountArguments({ rules, links, standIns, sources }: FilePolicy, fresh: string[]): string[] {
  const covers: string[] = [];
  const mount = (path: string): string[] => {
    const [mode, source] = [modeOf(rules, path), standIns.get(path) ?? sources.get(path) ?? path];
    if (mode !== "hide") return [mode === "write" ? "--bind" : "--ro-bind-try", source, path];
    if (!isFolder(source)) return ["--ro-bind", "/dev/null", path];
    covers.push(path);
    // bubblewrap's own root is empty already.
    return path === "/" ? [] : ["--tmpfs", path];
  };
  return [
    ...mount("/"),
    ...fresh,
    ...[...rules.keys()].filter((path) => path !== "/").flatMap(mount),
    ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
    // Left writable, a cover would swallow a stray write and let it pass for a success.
    ...covers.flatMap((path) => ["--remount-ro", path]),
  ];
}
