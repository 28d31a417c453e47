import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { finding, scriptAgents } from "../support/agents.ts";
import { BINARY, createWorld, until } from "../support/world.ts";

/** Each vote waits until the test lets it go. */
function setUp() {
  const world = createWorld();
  const held = { votes: Promise.withResolvers<undefined>() };
  const calls = scriptAgents(world, ({ role }) =>
    role === "reviewer" ? { reply: { findings: [finding()] } } : held.votes.promise,
  );
  world.write({ "src/app.js": "export const a = 2;\n" });
  const connect = async () => {
    const client = new Client({ name: "test", version: "1" });
    const server = { command: BINARY, args: ["mcp"], cwd: world.repo, env: world.env, stderr: "ignore" };
    const transport = new StdioClientTransport(server);
    await client.connect(transport);
    const review = (input, options = {}) => client.callTool({ name: "review", arguments: input }, undefined, options);
    return { review, pid: transport.pid, [Symbol.asyncDispose]: () => client.close() };
  };
  const count = (wanted: string) => calls.filter(({ role }) => role === wanted).length;
  return Object.assign(world, { held, connect, count });
}

const FOUND = { isError: false, structuredContent: { findings: [{ verdict: "accepted" }] } };

test("a review goes on when its client gives up, and is fetched, not paid for again", async () => {
  using world = setUp();
  await using client = await world.connect();
  const [giveUp, messages] = [new AbortController(), []];
  const options = { signal: giveUp.signal, onprogress: ({ message }) => messages.push(message) };
  const lost = client.review({ panel: "quick" }, options).catch(() => "lost");
  await until(() => world.count("voter") > 0, "the vote");
  giveUp.abort();
  expect(await lost).toBe("lost");
  const run = messages[0].replace("Run ", "");

  const again = await client.review({ panel: "quick" });
  expect(again).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(`"run": "${run}"`) }] });
  const early = await client.review({ run, wait_seconds: 0 });
  expect(early).toMatchObject({ isError: false, structuredContent: { ok: false, outcome: "running", run } });
  world.held.votes.resolve(undefined);
  expect(await client.review({ run })).toMatchObject(FOUND);

  await using later = await world.connect();
  expect(await later.review({ run: run.slice(0, 6), wait_seconds: 45 })).toMatchObject(FOUND);
  expect(await later.review({ run: "nothing" })).toMatchObject({ structuredContent: { error_code: "UNKNOWN_RUN" } });
  expect([world.count("reviewer"), world.count("voter")]).toEqual([1, 1]);
});

test("a review whose server was killed is finished by the next, from its journal", async () => {
  using world = setUp();
  await using client = await world.connect();
  const { run } = (await client.review({ panel: "quick", wait_seconds: 0 })).structuredContent;
  await until(() => world.count("voter") > 0, "the vote");
  process.kill(client.pid as number, "SIGKILL");
  await until(async () => (await world.json(["status", run])).state === "interrupted", "its end");
  world.held.votes.resolve(undefined);

  await using later = await world.connect();
  expect(await later.review({ run })).toMatchObject(FOUND);
  expect(world.count("reviewer")).toBe(1);
});
