import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { mirrorsOf, registryHosts } from "../../src/sandbox/environment.ts";
import { createProxy } from "../../src/sandbox/network.ts";

/** A proxy to put behind larch's own, which counts the connections that the sandbox lets out. */
export async function countingProxy(): Promise<{ env: Record<string, string>; count(): number; close(): void }> {
  let connections = 0;
  const server = createProxy(registryHosts(mirrorsOf(process.env, "")), process.env, () => {}).on(
    "connection",
    () => connections++,
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    env: { HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" },
    count: () => connections,
    close: () => void server.close(),
  };
}
