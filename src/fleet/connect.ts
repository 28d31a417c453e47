import type { Host } from "../api/index.ts";
import { lazy } from "../base/lazy.ts";
import type { QueueSettings } from "../config/sections/queue.ts";
import { findHome, keyOf } from "../forge/location.ts";
import { type Database, openDatabase } from "./database.ts";
import type { Jobs } from "./jobs.ts";
import { migrate } from "./schema.ts";

export interface Fleet {
  database: Database;
  settings: QueueSettings;
  jobs(): Promise<Jobs>;
}

export async function connect(url: string, settings: QueueSettings, connectMs?: number): Promise<Fleet> {
  const database = openDatabase(url, connectMs);
  await migrate(database);
  return { database, settings, jobs: lazy(async () => (await import("./jobs.ts")).openJobs(database)) };
}

/** The name under which all clones of this repository meet in the queue. */
export async function repositoryKey(host: Host): Promise<string | undefined> {
  const home = await findHome(await host.findRepository(), { env: host.env, config: await host.config() });
  return home && keyOf(home);
}
