import type { Roster } from "../agent/roster.ts";
import type { Host, Registry } from "../api/index.ts";
import type { Env } from "../base/dirs.ts";
import type { RepositoryConfig } from "../config/schema.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { RunStore } from "../store/types.ts";
import type { Screen } from "./screen.ts";

export interface HostOptions {
  version: string;
  cwd: string;
  env: Env;
  json: boolean;
  interactive: boolean;
  signal: AbortSignal;
  screen: Screen;
  /** Outside plugins depend on the folder and the user, so each host has its own registry. */
  registryFor(host: Omit<Host, "registry">): Registry;
  /** False under `--no-sandbox`. */
  confined?: boolean;
  store?: RunStore;
  frozen?: RepositoryConfig;
  /** What the hosts of one process share. */
  shared: Shared;
}

/** A host with what only the core may reach. */
export interface InnerHost extends Host {
  screen: Screen;
  roster(): Promise<Roster>;
  derive(changes: Partial<HostOptions>): InnerHost;
}

export interface Shared {
  stores: Map<string, () => Promise<RunStore>>;
  sandboxes: Map<Env, Map<boolean, () => Promise<Sandbox>>>;
  opened: Promise<Sandbox>[];
}
