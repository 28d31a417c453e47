import type { Dirs, Env } from "../base/dirs.ts";
import { viewCheckout, viewPackage } from "./checkout.ts";
import { type SystemView, viewSystem } from "./closed-view.ts";
import { realPath } from "./paths.ts";
import type { View } from "./rules.ts";
import { socketsUnder } from "./sockets.ts";
import type { SandboxOptions } from "./types.ts";

export interface System {
  /** Where it keeps its programs and libraries. */
  systemFolders: string[];
  /** Whether it can put one folder in the place of another. */
  mounts: boolean;
}

/** What the policy asks about the machine. Calls that start close together share each answer. */
export interface Machine extends System {
  dirs: Dirs;
  env: Env;
  viewCheckout(checkout: string): Promise<View>;
  viewPackage(folder: string): Promise<View>;
  viewSystem(): SystemView;
  socketsUnder(path: string): string[];
}

const IGNORED_FRESH_MS = 2000;
const SYSTEM_FRESH_MS = 60_000;

export function openMachine({ systemFolders, mounts }: System, { dirs, env }: SandboxOptions): Machine {
  const system = remember(SYSTEM_FRESH_MS, (home) => viewSystem(systemFolders, home, env));
  return {
    dirs,
    env,
    mounts,
    systemFolders,
    viewCheckout: remember(IGNORED_FRESH_MS, (checkout) => viewCheckout(checkout, env)),
    viewPackage: remember(IGNORED_FRESH_MS, (folder) => viewPackage(folder, realPath(dirs.home), env)),
    viewSystem: () => system(realPath(dirs.home)),
    socketsUnder: remember(IGNORED_FRESH_MS, socketsUnder),
  };
}

function remember<Value>(ms: number, find: (path: string) => Value): (path: string) => Value {
  const recent = new Map<string, { at: number; value: Value }>();
  return (path) => {
    const now = performance.now();
    for (const [key, { at }] of recent) if (now - at > ms) recent.delete(key);
    return recent.getOrInsertComputed(path, () => ({ at: now, value: find(path) })).value;
  };
}
