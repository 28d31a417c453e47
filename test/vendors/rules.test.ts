import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { calcPrice } from "@pydantic/genai-prices";
import fc from "fast-check";
import claude from "../../plugins/vendors/claude/index.ts";
import codex from "../../plugins/vendors/codex/index.ts";
import { PRICE_TABLE, renderPriceTable } from "../../scripts/prices.ts";
import { classifyFailure, failureInText } from "../../src/agent/failure.ts";
import { priceCall, worstCasePrice } from "../../src/agent/prices.ts";
import { resetTimeIn } from "../../src/agent/reset-time.ts";
import { strictFaults } from "../support/strict-schema.ts";
import { subscribe } from "../support/subscription.ts";
import { probeVendor, WORD } from "../support/vendor-call.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const NOW = Date.parse("2026-12-25T11:00:00Z");

test.each([
  ["auth", "Not logged in · Please run /login"],
  ["auth", "Your access token could not be refreshed because your refresh token was already used."],
  ["auth", "unexpected status 401 Unauthorized: bad key, url: http://127.0.0.1:4290/v1/responses"],
  ["quota", "You've hit your 5-hour limit · resets 1:36pm (UTC) (status 429)"],
  ["quota", "You’ve hit your usage limit. Upgrade to Pro or try again at 1:34 PM."],
  ["quota", "Credit balance is too low (status 400)"],
  ["rate_limit", "exceeded retry limit, last status: 429 Too Many Requests"],
  ["rate_limit", "API Error: Server is temporarily limiting requests (not your usage limit)"],
  ["rejected", "Prompt is too long"],
  ["rejected", 'Error: `approval_policy = "never"` cannot be used because requirements do not allow `sandbox_mode`'],
  ["crash", "Disk quota exceeded"],
  ["crash", "TypeError at index.js:429:401"],
])("%s is the class of: %s", (kind, words) => {
  expect(classifyFailure(words)).toMatchObject({ kind });
});

test("a reply that speaks of a limit is no notice of one", () => {
  expect(failureInText('{"summary":"Handle the rate limit, and status 401."}')).toBeUndefined();
  expect(failureInText('{"error":{"message":"Rate limit reached"}}')?.kind).toBe("rate_limit");
});

test.each([
  ["Try again in 2 days 3 hours 5 minutes.", "2026-12-27T14:05:00.000Z"],
  ["Please try again in 1m2.5s.", "2026-12-25T11:01:02.500Z"],
  ["retry after 20 seconds", "2026-12-25T11:00:20.000Z"],
  ["try again in 20 milliseconds", "2026-12-25T11:00:00.020Z"],
  ["resets 3pm (Europe/Paris)", "2026-12-25T14:00:59.999Z"],
  ["resets 12:30am (UTC)", "2026-12-26T00:30:59.999Z"],
  ["resets Jan 2, 9am (UTC)", "2027-01-02T09:00:59.999Z"],
  ["try again at Dec 26th, 2026 3:05 PM (UTC)", "2026-12-26T15:05:59.999Z"],
  ["resets in 2 months", undefined],
  ["resets 3pm (Nowhere/Land)", undefined],
  ["try again later", undefined],
])("the reset time of: %s", (notice, time) => {
  expect(resetTimeIn(notice, NOW)).toBe(time === undefined ? undefined : Date.parse(time));
});

test("a time of day resets within the next day", () => {
  const clock = fc.tuple(
    fc.integer({ min: 1, max: 12 }),
    fc.integer({ min: 10, max: 59 }),
    fc.constantFrom("am", " PM"),
  );
  const holds = fc.property(clock, fc.nat(), ([hour, minute, half], later) => {
    const now = NOW + later;
    expect((resetTimeIn(`resets ${hour}:${minute}${half} (Asia/Tokyo)`, now) ?? 0) - now).toBeWithin(0, 86_400_001);
  });
  fc.assert(holds, { seed: 1 });
});

test("each kind of token has its own price, the user's table wins, and an unknown model has none", () => {
  const usage = { fresh_input_tokens: 1e6, cached_input_tokens: 2e6, cache_write_tokens: 3e6, output_tokens: 4e6 };
  expect(priceCall("gpt-6.3-astra", usage, {})).toBeCloseTo(8 + 0.8 + 30 + 160);
  expect(priceCall("GPT-5.4 Mini", usage, {})).toBe(priceCall("gpt-5.4-mini-2026-03-17", usage, {}) ?? Number.NaN);
  expect(priceCall("gpt-5.4", usage, { "gpt-5.4": { input: 1, output: 2 } })).toBe(14);
  for (const model of ["gpt-5.4-max", "claude-opus-4-59", "constructor", undefined])
    expect(priceCall(model, usage, {})).toBeNull();
  expect(worstCasePrice(usage)).toBeGreaterThan(8 + 0.8 + 30 + 160);
});

test("the price table is what `npm run prices` makes of the data set, and agrees with the data set's own sums", () => {
  const text = readFileSync(PRICE_TABLE, "utf8");
  expect(text).toBe(renderPriceTable(JSON.parse(text).day));
  const usage = { fresh_input_tokens: 1000, cached_input_tokens: 2000, cache_write_tokens: 0, output_tokens: 400 };
  const theirs = { input_tokens: 3000, cache_read_tokens: 2000, output_tokens: 400 };
  for (const [providerId, model] of [
    ["anthropic", "claude-sonnet-4-5-20250929"],
    ["openai", "gpt-5.3-codex"],
    ["google", "gemini-2.5-pro"],
    ["cursor", "composer-2.5"],
    ["openrouter", "qwen/qwen3-coder"],
    ["aws", "us.anthropic.claude-sonnet-5"],
  ]) {
    expect(priceCall(model, usage, {})).toBeCloseTo(calcPrice(theirs, model, { providerId })?.total_price ?? -1, 8);
  }
});

const [KEY, REMOTE] = [{ ANTHROPIC_API_KEY: "k", OPENAI_API_KEY: "k" }, "https://gateway.example/v1"];
const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1" };

test("who pays follows from the login, the environment and the settings", async () => {
  using world = createWorld();
  const said = async (vendor, env: object, settings = {}) => {
    const probe = await probeVendor({ ...world, env: { ...world.env, ...env } }, vendor, {
      argv: ["/bin/sh"],
      ...settings,
    });
    return probe.status === "ready" ? probe.payer : probe.problem;
  };
  expect(await said(claude, { ANTHROPIC_API_KEY: " " })).toBe("It is not logged in.");
  expect(await said(claude, KEY)).toBe("ANTHROPIC_API_KEY in the environment");
  expect(await said(claude, KEY, { auth: "login" })).toBe("It is not logged in.");
  expect(await said(claude, { ...KEY, CLAUDE_CODE_OAUTH_TOKEN: "t" })).toBe(
    "CLAUDE_CODE_OAUTH_TOKEN in the environment",
  );
  expect(await said(claude, { ...KEY, ANTHROPIC_BASE_URL: "localhost:1" })).toBe(
    "The address of its server is not a URL.",
  );
  expect(await said(codex, {}, { base_url: REMOTE })).toBe("no key, through gateway.example");
  writeFiles(world.home, { ".claude.json": '{"primaryApiKey":"k"}', ".codex/auth.json": '{"OPENAI_API_KEY":"k"}' });
  expect(await said(claude, {})).toBe("your Anthropic Console login");
  expect(await said(codex, {})).toBe("the API key that `codex login` saved");

  for (const name of ["claude", "codex"] as const) subscribe(world, name);
  expect(await said(claude, KEY)).toBe("your Claude login");
  expect(await said(claude, { ...KEY, ...BEDROCK })).toStartWith("CLAUDE_CODE_USE_BEDROCK in the environment chooses");
  expect(await said(claude, BEDROCK, { env: ["CLAUDE_CODE_USE_*"] })).toBe(
    "your cloud account (CLAUDE_CODE_USE_BEDROCK)",
  );
  expect(await said(claude, {}, { auth: "key" })).toBe("ANTHROPIC_API_KEY is not set.");
  expect(await said(codex, KEY)).toBe("your ChatGPT login");
  expect(await said(codex, { CODEX_HOME: world.repo })).toBe("It is not logged in.");
  expect(await said(codex, KEY, { base_url: REMOTE })).toBe("Your login would be sent to gateway.example.");
  expect(await said(codex, KEY, { base_url: REMOTE, auth: "login" })).toBe(
    "your ChatGPT login, through gateway.example",
  );
  expect(await said(codex, KEY, { argv: ["/no/codex"] })).toBe("/no/codex is not a program that can be run.");
});

test.each([
  [{ type: "array", items: WORD }, "root"],
  [{ ...WORD, additionalProperties: true }, "additionalProperties"],
  [{ ...WORD, properties: { word: {} } }, "'type'"],
  [{ ...WORD, properties: { word: { type: "string", default: "x" } } }, "'default'"],
  [{ ...WORD, properties: { word: { anyOf: [{ type: "array", items: { ...WORD, required: [] } }] } } }, "lacks 'word'"],
])("the scripted server's strict mode refuses %j", (schema, fault) => {
  expect(strictFaults(schema).join()).toContain(fault);
});
