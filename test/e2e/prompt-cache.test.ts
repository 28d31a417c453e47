import { expect, test } from "bun:test";
import { scriptModels } from "../support/model-server.ts";
import { createPromptCache } from "../support/prompt-cache.ts";
import { createWorld } from "../support/world.ts";

const CHANGE = Array.from({ length: 400 }, (_, at) => `export const value${at} = compute(${at}, "some text");\n`).join(
  "",
);

test("the second reviewer of the real claude reads the diff from the cache, and an @path in it stays text", async () => {
  using world = createWorld({ "private.txt": "NOT IN THE DIFF\n" });
  world.write({ "values.js": `// See @private.txt for more\n${CHANGE}` });
  // With this, Claude Code's own marks would outlive ours, which the API refuses.
  world.env.ENABLE_PROMPT_CACHING_1H = "1";
  const cache = createPromptCache();
  const requests = scriptModels(world, ({ body }) => cache.receive(body, () => Bun.sleep(1000)), ["claude"]);
  world.configure('[vendors.claude]\nmodel = "priced"\nenv = ["ENABLE_PROMPT_CACHING_1H"]');
  world.configure("[prices.priced]\ninput = 1000\ncached_input = 100\noutput = 0");

  const result = await world.json(["review"]);

  expect(result).toMatchObject({ outcome: "clean", usage: { calls: 2, saved_usd: 0.72 } });
  expect(cache.bill).toMatchObject({ requests: 2, refused: 0 });
  expect(cache.bill.read).toBeGreaterThan(0.45 * cache.bill.sent);
  expect(requests[0].prompt).toContain("@private.txt");
  const { stdout } = await world.larch(["report-tokens"]);
  expect(stdout).toMatch(/SAVED.*From the cache: 800 tokens \(40% of the input\), which saved \$0\.72/s);
});

test("a refusal of larch's mark does not cost the call: the prompt then goes as one block", async () => {
  using world = createWorld({ "private.txt": "NOT IN THE DIFF\n" });
  world.write({ "values.js": "// See @private.txt for more\n" });
  const cache = createPromptCache(3);
  const requests = scriptModels(world, ({ body }) => cache.receive(body, async () => {}), ["claude"]);

  expect(await world.json(["review"])).toMatchObject({ outcome: "clean", degraded: [], usage: { calls: 1 } });
  expect(cache.bill.requests).toBe(1);
  expect(cache.bill.refused).toBeGreaterThan(0);
  expect(requests.map(({ prompt }) => prompt).join()).not.toContain("NOT IN THE DIFF");
});
