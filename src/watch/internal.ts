import type { Host } from "../api/index.ts";
import type { InnerHost } from "../session/inner-host.ts";
import type { Watched, WatchOptions } from "./types.ts";

export { parseDollars } from "../arguments/parse.ts";
export { queueUrl } from "../fleet/joined-store.ts";
export type { Watched, WatchOptions } from "./types.ts";

/** Takes the labelled issues of this repository until the host's signal fires or, with `once`, only people can help. */
export async function watchIssues(host: Host, options: WatchOptions): Promise<Watched> {
  return (await import("./watcher.ts")).watchIssues(host as InnerHost, options);
}
