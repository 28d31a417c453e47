import { join } from "node:path";
import { lock, tryLock } from "../base/lock.ts";
import { resolveNetworkPolicy } from "../sandbox/network.ts";
import type { Grants } from "../sandbox/types.ts";
import type { Session } from "../session/session.ts";

const LOOPBACK = "loopback";

/** What two suites with these grants would share. Only on Linux has each sandbox a loopback of its own. */
export function sharedBy(
  { hosts = [], ports = [] }: Grants,
  sandboxed: boolean,
  platform = process.platform,
): string[] {
  if (!sandboxed || platform !== "linux") return [LOOPBACK];
  return [...resolveNetworkPolicy(hosts, ports).forwards.keys()].sort((a, b) => a - b).map((port) => `port ${port}`);
}

/** Waits until no check on this machine, of any run, could collide with one of this run's. */
export async function suiteTurn(session: Session, signal: AbortSignal): Promise<Disposable> {
  const { host } = session;
  const [config, sandbox] = await Promise.all([host.config(), host.sandbox()]);
  using held = new DisposableStack();
  // All take them in one order, so that no two wait for each other.
  for (const name of sharedBy(config.sandbox, sandbox.enabled)) {
    const file = join(host.dirs.state, "locks", `suite-${name.replace(" ", "-")}`);
    const free = tryLock(file);
    if (!free) session.once("info", `Waiting for other checks that use ${name === LOOPBACK ? "the loopback" : name}.`);
    held.use(free ?? (await lock([file], signal)));
  }
  return held.move();
}
