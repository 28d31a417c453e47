import type { Host } from "../api/index.ts";
import type { Queue } from "./types.ts";

export type * from "./types.ts";

/** The fleet's queue for this repository. Throws where no queue is set up. */
export async function openQueue(host: Host): Promise<Queue> {
  return (await import("./queue.ts")).openQueue(host);
}
