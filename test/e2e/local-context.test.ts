import { expect, test } from "bun:test";
import { askContextSize, wasCut } from "../../plugins/vendors/local/context-size.ts";
import { createWorld, type World } from "../support/world.ts";

const LONG = `What is a? ${"Say it in few words. ".repeat(900)}`;
const ANSWER = { content: '{"answer": "It is 1."}' };

/** `pages` are the server's other routes. `reply` gives a message, and may give the count of prompt tokens. */
function serve(world: World, reply, pages: Record<string, unknown> = {}, settings = "") {
  const bodies = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(http) {
      const { pathname } = new URL(http.url);
      if (http.method === "GET") return Response.json(pages[pathname] ?? {}, { status: pathname in pages ? 200 : 404 });
      bodies.push(await http.json());
      const answer = await reply(bodies.at(-1), bodies.length);
      if (answer instanceof Response) return answer;
      const { prompt_tokens = 100, finish_reason = "stop", ...message } = answer;
      return Response.json({ choices: [{ message, finish_reason }], usage: { prompt_tokens, completion_tokens: 1 } });
    },
  });
  world.onDispose(() => server.stop(true));
  world.configure(`[vendors.local]\nbase_url = "${server.url}v1"\nmodel = "tiny"\n${settings}`);
  return Object.assign(bodies, { url: `${server.url}v1` });
}

test.each([
  [{ "/props": { default_generation_settings: { n_ctx: 8192 } } }, undefined, 8192],
  [
    {
      "/v1/models": {
        data: [
          { id: "big", max_model_len: 9 },
          { id: "tiny", max_model_len: 65_536 },
        ],
      },
    },
    undefined,
    65_536,
  ],
  [{ "/api/ps": { models: [{ name: "tiny:latest", context_length: 4096 }] } }, 32_768, 4096],
  [{ "/api/v0/models": { data: [{ id: "tiny", loaded_context_length: 16_384 }] } }, 8192, 8192],
  [{ "/props": { default_generation_settings: { n_ctx: 0 } }, "/api/ps": "other" }, undefined, 32_768],
])("from %j and a setting of %p, the context is %d tokens", async (pages, contextTokens, tokens) => {
  using world = createWorld();
  const { url } = serve(world, () => ANSWER, pages);
  expect(await askContextSize({ url, model: "tiny", contextTokens })).toMatchObject({ tokens });
});

test.each([
  [4096, 40_000, undefined, true],
  [2050, 40_000, undefined, true],
  [6000, 13_000, 6000, true],
  [4096, 15_000, undefined, false],
  [0, 40_000, undefined, false],
  [37, 40_000, 4096, false],
  [3000, 40_000, undefined, false],
])("a count of %d for %d bytes, in a context of %p, is a cut: %p", (counted, bytes, told, isCut) => {
  expect(wasCut(counted, bytes, { tokens: 32_768, told })).toBe(isCut);
});

test("an answer to a prompt that was cut is not taken, whether or not the server tells its size afterwards", async () => {
  using world = createWorld();
  const pages = {};
  let [tells, prompt_tokens] = [false, 4096];
  serve(
    world,
    () => {
      if (tells) pages["/api/ps"] = { models: [{ name: "tiny:latest", context_length: 4096 }] };
      return { ...ANSWER, prompt_tokens };
    },
    pages,
  );
  expect((await world.json(["ask", LONG])).message).toMatch(
    /cut the prompt to 4096 tokens\. Raise the server's context/,
  );
  prompt_tokens = 12;
  expect(await world.json(["ask", LONG])).toMatchObject({ answer: "It is 1." });
  tells = true;
  expect((await world.json(["ask", LONG])).message).toMatch(/needs a context of about \d+ tokens, not 4096\. Start/);
});

test("thoughts go back with their tool call, and a reply that does not fit gets a turn under the schema", async () => {
  using world = createWorld();
  const thoughts = { reasoning_content: "I should look.", reasoning_details: [{ id: "c1", data: "sealed" }] };
  const call = { id: "c1", function: { name: "list", arguments: "{}" }, extra_content: { google: { signature: "s" } } };
  const turns = [
    { ...thoughts, tool_calls: [call] },
    { content: '{"answer": 1}' },
    ANSWER,
    { content: '{"answer": "It', finish_reason: "length" },
    { content: '{"answer": "It is is is', finish_reason: "length" },
    Response.json({ error: { message: "Context size has been exceeded." } }, { status: 500 }),
  ];
  const bodies = serve(world, () => turns.shift());
  expect(await world.json(["ask", "What is a?"])).toMatchObject({ answer: "It is 1.", usage: { calls: 1 } });
  expect(bodies[1].messages[2]).toMatchObject({ ...thoughts, tool_calls: [call] });
  expect(bodies.map(({ response_format }) => response_format?.type)).toEqual([undefined, undefined, "json_schema"]);
  expect((await world.json(["ask", "What is a?"])).message).toContain("did not end within the context");
  expect((await world.json(["ask", "What is a?"])).message).toContain("The server's context is too small");
});

test.each([
  ["", 1],
  ["parallel = 2", 2],
])("with %p, the server has %d calls at once", async (settings, most) => {
  using world = createWorld();
  const both = Promise.withResolvers<void>();
  let [busy, peak] = [0, 0];
  const reply = async () => {
    peak = Math.max(peak, ++busy);
    if (busy === 2) both.resolve();
    await (most === 2 ? both.promise : Promise.race([both.promise, Bun.sleep(1500)]));
    busy--;
    return ANSWER;
  };
  serve(world, reply, {}, settings);
  const results = await Promise.all([1, 2].map(() => world.json(["ask", "What is a?"])));
  expect([peak, ...results.map(({ ok }) => ok)]).toEqual([most, true, true]);
});
