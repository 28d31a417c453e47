import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import acp from "../../plugins/vendors/acp/index.ts";
import { tokensOf } from "../../plugins/vendors/acp/usage.ts";
import { callVendor, probeVendor, WORD } from "../support/vendor-call.ts";
import { createWorld, type World, writeFiles } from "../support/world.ts";

const STAND_IN = join(import.meta.dir, "../support/acp-stand-in.ts");
const say = (text: string, more = {}) => ({
  update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text }, ...more },
});
const tool = (sessionUpdate: string, fields: object) => ({ update: { sessionUpdate, toolCallId: "t", ...fields } });
const stop = (stopReason: string, more = {}) => ({ result: { stopReason, ...more } });

function call(world: World, script: object, options = {}) {
  writeFiles(world.dir, { "script.json": JSON.stringify(script) });
  const argv = [process.execPath, STAND_IN, join(world.dir, "script.json")];
  return callVendor(world, acp, { settings: { argv }, ...options });
}

test("an agent is granted what it asks for, gets no file or terminal from larch, and its last message is the reply", async () => {
  using world = createWorld();
  const options = ["reject_once", "allow_always", "allow_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  const configOptions = [
    { id: "m", category: "model" },
    { id: "e", category: "thought_level" },
  ];
  const usage = { inputTokens: 10, cachedReadTokens: 4, outputTokens: 2, totalTokens: 12 };
  const { events, ...result } = await call(
    world,
    {
      listens: true,
      lingers: true,
      "session/new": { result: { sessionId: "one", configOptions } },
      steps: [
        { print: "A banner that is no JSON" },
        { print: '{"jsonrpc":"2.0","id":99,"result":{}}' },
        say('{"word": "draft"}'),
        tool("tool_call", { title: "shell", kind: "execute", rawInput: {} }),
        tool("tool_call_update", { rawInput: { command: "make" } }),
        { ask: "session/request_permission", params: { toolCall: { toolCallId: "t" }, options } },
        { ask: "fs/read_text_file", params: { path: join(world.home, ".gitconfig") } },
        { ask: "fs/write_text_file", params: { path: join(world.repo, "made"), content: "" } },
        { ask: "terminal/create", params: { command: "touch", args: [join(world.repo, "made")] } },
        tool("tool_call_update", { status: "completed" }),
        { update: { sessionUpdate: "of_a_later_version" } },
        say("broken off"),
        say('{"word": ', { _meta: { reset: true } }),
        say('"é"}'),
        { update: { sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: 0.5, currency: "USD" } } },
      ],
      ending: stop("end_turn", { usage }),
    },
    { prompt: "/logout", model: "big", effort: "low" },
  );

  const tokens = { fresh_input_tokens: 6, cached_input_tokens: 4, output_tokens: 2, usd: 0.5 };
  expect(result).toMatchObject({ text: '{"word": "é"}', model: "big", usage: tokens });
  expect(events.filter(({ type }) => type.startsWith("tool"))).toEqual([
    { type: "tool_start", id: "t", tool: "execute", detail: "make" },
    { type: "tool_end", id: "t" },
  ]);
  const [hello, session, model, effort, prompt, granted, ...refused] = Bun.JSONL.parse(world.read("heard.jsonl"));
  expect(JSON.stringify(hello.params.clientCapabilities)).not.toContain("true");
  expect(session.params).toEqual({ cwd: world.repo, mcpServers: [] });
  expect([model.params, effort.params]).toMatchObject([
    { configId: "m", value: "big" },
    { configId: "e", value: "low" },
  ]);
  expect(prompt.params.prompt[0].text).toStartWith("#");
  expect(prompt.params.prompt[0].text).toContain(JSON.stringify(WORD));
  expect(granted.result.outcome).toEqual({ outcome: "selected", optionId: "allow_once" });
  expect(refused.map(({ error }) => error.code)).toEqual([-32601, -32601, -32601]);
  expect(world.git("status", "--short")).toBe("?? heard.jsonl");
});

const error = (code: number, message: string, data?: unknown) => ({ error: { code, message, data } });
const answered = [say('{"word": "x"}')];

test.each([
  ["rejected", /refused the task/, { steps: answered, ending: stop("refusal") }],
  ["rejected", /limit of tokens/, { steps: answered, ending: stop("max_tokens") }],
  ["crash", /cancelled/, { steps: answered, ending: stop("cancelled") }],
  ["crash", /constructor/, { steps: answered, ending: stop("constructor") }],
  ["empty", /empty/, { steps: [...answered, tool("tool_call", { title: "look", status: "completed" })] }],
  ["auth", /Who are you/, { "session/new": error(-32000, "Who are you?") }],
  ["quota", /quota/, { ending: error(-32603, "Internal error", { details: "You exceeded your current quota." }) }],
  ["rate_limit", /429/, { ending: error(429, "Later.") }],
  ["quota", /credit/, { steps: [say("Info: Retrying."), say("I will"), say("Error: You are out of credits.")] }],
  ["crash", /status 3.*It broke/, { steps: [...answered, { exit: 3, stderr: "It broke." }] }],
  ["rejected", /version 2/, { initialize: { result: { protocolVersion: 2 } } }],
  ["rejected", /protocol/, { "session/new": { result: {} } }],
  ["rejected", /larger than/, { steps: Array(5).fill(say("x".repeat(1_000_000))) }],
])("a failure is classed as %s: %s", async (kind, message, script) => {
  using world = createWorld();
  const { failure } = await call(world, script, { sandbox: false });
  expect(failure).toMatchObject({ kind, message: expect.stringMatching(message) });
});

test("a call that fails after some work has an unknown cost, not none", async () => {
  using world = createWorld();
  const steps = [tool("tool_call", { title: "look", status: "completed" })];
  const { usage } = await call(world, { steps, ending: error(429, "Later.") }, { sandbox: false });
  expect(usage?.usd).toBeNull();
});

test("a setting that cannot be honoured is refused, never ignored", async () => {
  using world = createWorld();
  const { failure } = await call(world, { steps: answered }, { model: "big", sandbox: false });
  expect(failure).toMatchObject({ kind: "rejected", message: "It offers no way to choose the model." });
  expect(await probeVendor(world, acp)).toMatchObject({ hint: expect.stringContaining("Set argv") });
  const probe = await probeVendor(world, acp, { argv: ["sh"], base_url: "https://example.com" });
  expect(probe).toMatchObject({ problem: "This vendor takes no base_url." });
});

test("the tokens are the same whether or not an agent counts the cached ones as input", () => {
  const count = fc.nat(1_000_000);
  fc.assert(
    fc.property(count, count, count, count, (fresh, cachedReadTokens, cachedWriteTokens, outputTokens) => {
      const input = fresh + cachedReadTokens + cachedWriteTokens;
      const rest = { cachedReadTokens, cachedWriteTokens, outputTokens, thoughtTokens: 0 };
      for (const inputTokens of [fresh, input]) {
        expect(tokensOf({ ...rest, inputTokens, totalTokens: input + outputTokens }).fresh_input_tokens).toBe(fresh);
      }
    }),
    { seed: 1 },
  );
});
