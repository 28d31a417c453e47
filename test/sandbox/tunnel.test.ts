import { expect, test } from "bun:test";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createProxy, serve } from "../../src/sandbox/network.ts";
import { createWorld } from "../support/world.ts";

const BYTES = 3_000_000;

test("a slow client gets the whole of a download whose server has already hung up", async () => {
  using world = createWorld();
  await using cleanup = new AsyncDisposableStack();
  const registry = createServer((socket) => socket.once("data", () => socket.end(Buffer.alloc(BYTES))));
  await serve(registry, { host: "127.0.0.1", port: 0 }, cleanup);
  const [host, path] = [`127.0.0.1:${registry.address().port}`, join(world.dir, "proxy")];
  await serve(
    createProxy([host], {}, () => {}),
    { path },
    cleanup,
  );

  const download = async () => {
    const client = connect(path);
    client.write(`CONNECT ${host} HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    let received: number | undefined;
    for await (const chunk of client) {
      if (received === undefined) client.write("get");
      received = received === undefined ? 0 : received + chunk.length;
      await Bun.sleep(10);
    }
    return received;
  };
  expect(await Promise.all([download(), download(), download()])).toEqual([BYTES, BYTES, BYTES]);
});
