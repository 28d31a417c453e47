// A real model behind the real llama.cpp. LARCH_TEST_GGUF names the model's file, and `llama-server` is on the PATH.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { createWorld, until } from "../support/world.ts";

const MODEL = process.env.LARCH_TEST_GGUF;
const CONTEXT = 6144;
const MINUTES = 10 * 60_000;

describe.if(MODEL !== undefined)("the real llama-server", () => {
  let [server, url] = [undefined as Bun.Subprocess | undefined, ""];

  beforeAll(async () => {
    const free = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
    url = free.url.origin;
    const flags = `--jinja --host 127.0.0.1 --port ${free.port} -c ${CONTEXT} -n 150 -t 1 --seed 1`.split(" ");
    await free.stop(true);
    server = Bun.spawn(["llama-server", "-m", MODEL ?? "", ...flags], { stdio: ["ignore", "ignore", "ignore"] });
    await until(
      () =>
        fetch(`${url}/health`).then(
          ({ ok }) => ok,
          () => false,
        ),
      "llama-server",
    );
  });
  afterAll(() => server?.kill());

  function setUp() {
    const world = createWorld();
    world.configure(`[vendors.local]\nbase_url = "${url}"\nmodel = "any"\n[vendors.local.options]\nmax_turns = 3`);
    return world;
  }

  /** Whatever the model wrote, the run has finished with it or says what was wrong with it. */
  function expectClearEnd(result, outcomes: string[]) {
    console.log(`${result.command}: ${result.outcome} after ${result.usage.calls} calls. ${result.message}`);
    expect(result.usage.output_tokens).toBeGreaterThan(0);
    expect([...outcomes, "stalled"]).toContain(result.outcome);
    if (result.outcome === "stalled") expect(result.message).toMatch(/local (?:gave an invalid|gave no|refused the)/);
  }

  test("tells its context, and an overflow that larch could not foresee is recognised", async () => {
    using world = setUp();
    const foreseen = await world.json(["ask", "word ".repeat(3500)]);
    expect(foreseen.message).toMatch(new RegExp(`needs a context of about \\d+ tokens, not ${CONTEXT}`));
    // Each digit is a token.
    const dense = await world.json(["ask", "1234567890".repeat(700)]);
    expect(dense).toMatchObject({ outcome: "stalled", message: expect.stringContaining("context is too small") });
  });

  test(
    "answers a question",
    async () => {
      using world = setUp();
      expectClearEnd(await world.json(["ask", "What does src/app.js export?"]), ["answered"]);
    },
    MINUTES,
  );

  test(
    "reviews a change",
    async () => {
      using world = setUp();
      world.write({ "src/app.js": "export const half = (n) => n / 0;\n" });
      expectClearEnd(await world.json(["review", "--panel", "quick"]), ["clean", "findings", "incomplete"]);
    },
    MINUTES,
  );

  test(
    "is asked for a change",
    async () => {
      using world = setUp();
      const result = await world.json(["implement", "Set a to 2 in src/app.js", "--panel", "quick"]);
      expectClearEnd(result, ["committed", "waiting"]);
    },
    MINUTES,
  );
});
