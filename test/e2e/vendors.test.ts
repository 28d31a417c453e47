import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { lock } from "../../src/base/lock.ts";
import { finding } from "../support/agents.ts";
import { type ModelRequest, modelError, scriptModels, TOKENS } from "../support/model-server.ts";
import { playVendorHosts, subscribe } from "../support/subscription.ts";
import { createWorld, until } from "../support/world.ts";

const QUICK = ["implement", "Add a greeting", "--panel", "quick"];
const writes = ({ schema }: ModelRequest) => "commit_message" in schema.properties;
const greet = (request: ModelRequest) =>
  writes(request) && request.results.length === 0 ? { shell: `echo ${request.vendor} > greeting.txt` } : undefined;
const never = () => new Promise<never>(() => {});

describe.each(["claude", "codex"] as const)("with the real %s alone", (vendor) => {
  test("implement writes, reviews, votes and fixes", async () => {
    using world = createWorld();
    let [writers, reviews] = [0, 0];
    const requests = scriptModels(
      world,
      (request) => {
        if (writes(request) && request.results.length === 0) {
          return ++writers === 1 ? { write: ["greeting.txt", "helo there\n"] } : { shell: "echo hello > greeting.txt" };
        }
        if (!("findings" in request.schema.properties) || ++reviews > 1) return undefined;
        return { reply: { findings: [finding({ file: "greeting.txt", quote: "helo there" })] } };
      },
      [vendor],
    );
    const result = await world.json(QUICK);

    expect(result).toMatchObject({ exit: 0, outcome: "committed" });
    expect(world.git("show", `${result.branch}:greeting.txt`)).toBe("hello");
    expect(world.git("diff", "--name-only", "main", result.branch)).toBe("greeting.txt");
    expect(world.git("status", "--short", "--ignored")).toBe("");
    expect(requests.some(({ schema }) => "votes" in schema.properties)).toBe(true);
    expect(result.usage).toMatchObject({
      calls: 5,
      input_tokens: requests.length * (TOKENS.fresh + TOKENS.cached),
      cached_input_tokens: requests.length * TOKENS.cached,
      output_tokens: requests.length * TOKENS.output,
    });
    expect(result.usage.usd).toBeGreaterThan(0);
    expect(result.stderr).toMatch(/_API_KEY in the environment/);
    expect((await world.larch(["logs", result.run])).stdout).toContain("echo hello > greeting.txt");
  });

  test.each(["ends", "is killed"])("a token refreshed during five calls gets home when larch %s", async (ending) => {
    using world = createWorld();
    world.write({ "src/app.js": "export const a = 2;\n" });
    const subscription = subscribe(world, vendor);
    const [spent, release] = [subscription.accessToken, Promise.withResolvers<undefined>()];
    const expire = Promise.withResolvers<void>();
    const reviews = () => requests.filter(({ schema }) => "findings" in schema.properties);
    const requests = scriptModels(
      world,
      async (request) => {
        if (!("findings" in request.schema.properties)) return { reply: { reviewers: [] } };
        // The other reviewers wait until the first is answered.
        if (request === reviews()[0]) return { shell: "true" };
        const isFirst = request.results.length > 0;
        if (!isFirst || request.credential !== spent) return release.promise;
        await expire.promise;
        return modelError(401, { type: "authentication_error", message: "OAuth token has expired." });
      },
      [vendor],
    );
    await playVendorHosts(world, world.env.ANTHROPIC_BASE_URL ?? "", subscription.refresh);
    const { child, done } = world.start(["review", "--panel", "deep"]);
    await until(() => reviews().length >= 6, "five calls");
    {
      // Held here, the lock keeps the living larch from writing the token back.
      const logins = join(world.larchHome, "logins");
      using _ = await lock([join(logins, readdirSync(logins)[0], "write.lock")]);
      expire.resolve();
      await until(() => requests.some(({ credential }) => credential !== spent), "the refresh");
      if (ending === "is killed") await Promise.all([child.kill("SIGKILL"), child.exited]);
      expect(subscription.read()).toContain("made-up-refresh-0");
    }
    release.resolve(undefined);

    if (ending === "ends") expect(await done).toMatchObject({ exit: 0, stderr: expect.not.stringMatching(/refused/) });
    else await until(() => subscription.read().includes("made-up-refresh-1"), "the keeper");
    expect(subscription.read()).toContain(subscription.accessToken);
    expect(subscription).toMatchObject({ serial: 1, reuses: 0 });
  });
});

describe.each([
  ["claude", "codex"],
  ["codex", "claude"],
])("when the real %s fails", (first, second) => {
  function failWith(answer) {
    const world = createWorld();
    world.env.CLAUDE_CODE_MAX_RETRIES = "0";
    const requests = scriptModels(world, (request) => (request.vendor === first ? answer : greet)(request), [
      first,
      second,
    ]);
    return Object.assign(world, { requests });
  }
  const refusing = (status: number, type: string, message: string) => () => modelError(status, { type, message });
  const noQuota = refusing(429, "insufficient_quota", "You exceeded your current quota.");

  test.each([
    ["is not logged in", refusing(401, "authentication_error", "invalid x-api-key")],
    ["is out of quota", noQuota],
    ["is rate-limited", refusing(429, "rate_limit_error", "Slow down.")],
    ["gave no reply", () => ({ text: "" })],
    ["crashed", refusing(502, "api_error", "Bad gateway.")],
  ])("the run says that it %s, and the next vendor takes over", async (words, answer) => {
    using world = failWith((request) => (writes(request) ? answer() : undefined));
    world.configure("[limits]\nretry_seconds = 0.001");
    const result = await world.json(QUICK);

    expect(result.stderr).toMatch(new RegExp(`${first} ${words}.* ${second} takes over as the coder`));
    expect(result).toMatchObject({ exit: 0, outcome: "committed" });
    expect(world.git("show", `${result.branch}:greeting.txt`)).toBe(second);
  });

  test("a silent call is ended, and the next vendor takes over", async () => {
    using world = failWith(never);
    world.configure("[limits]\nidle_minutes = 0.05");
    const { child, done } = world.start(QUICK);
    await until(() => world.requests.some(({ vendor }) => vendor === second) || child.exitCode !== null, "the next");
    child.kill("SIGINT");
    expect((await done).stderr).toMatch(new RegExp(`${first} timed out.*silence.* ${second} takes over`));
  });

  test("--coder stalls, and never falls back", async () => {
    using world = failWith(noQuota);
    expect(await world.json([...QUICK, "--coder", first])).toMatchObject({ exit: 4, error_code: "QUOTA_EXCEEDED" });
    expect(new Set(world.requests.map(({ vendor }) => vendor))).toEqual(new Set([first]));
  });
});
