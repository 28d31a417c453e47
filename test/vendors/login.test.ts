import { describe, expect, test } from "bun:test";
import { lstatSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import claude from "../../plugins/vendors/claude/index.ts";
import codex from "../../plugins/vendors/codex/index.ts";
import { closeAbandonedLoans, exchangeTokens, openLoan } from "../../src/agent/login-exchange.ts";
import { KEYS, scriptModels } from "../support/model-server.ts";
import { playVendorHosts, subscribe } from "../support/subscription.ts";
import { callVendor } from "../support/vendor-call.ts";
import { createWorld, writeFiles } from "../support/world.ts";

const DONE = { reply: { word: "done" } };

describe.each([
  ["claude", claude, KEYS.ANTHROPIC_API_KEY],
  ["codex", codex, KEYS.OPENAI_API_KEY],
] as const)("a subscription to the real %s", (name, vendor, key) => {
  async function setUp(script, hoursLeft?: number) {
    const world = createWorld();
    const requests = scriptModels(world, script);
    const subscription = subscribe(world, name, hoursLeft);
    await playVendorHosts(world, world.env.ANTHROPIC_BASE_URL ?? "", subscription.refresh);
    world.env.ANTHROPIC_BASE_URL = undefined;
    return Object.assign(world, { subscription, payers: () => requests.map(({ credential }) => credential), requests });
  }

  test("is refreshed once by five calls that start together, and the user gets the new token", async () => {
    const allThere = Promise.withResolvers<typeof DONE>();
    let arrived = 0;
    using world = await setUp(() => {
      if (++arrived === 5) allThere.resolve(DONE);
      return allThere.promise;
    }, -1);
    const results = await Promise.all(Array.from({ length: 5 }, () => callVendor(world, vendor)));

    const { subscription } = world;
    expect(results.flatMap(({ failure }) => failure ?? [])).toEqual([]);
    expect(subscription).toMatchObject({ serial: 1, reuses: 0 });
    expect(world.payers()).toEqual(Array(5).fill(subscription.accessToken));
    expect(subscription.read()).toContain("made-up-refresh-1");
    expect(subscription.read()).toContain(subscription.accessToken);
    expect([...new Bun.Glob("**/*.json").scanSync({ cwd: join(world.larchHome, "logins"), dot: true })]).toEqual([]);
  });

  test("pays although a key is set, also without the sandbox, unless auth names the key", async () => {
    using world = await setUp(() => DONE);
    world.env.CODEX_API_KEY = KEYS.OPENAI_API_KEY;
    await callVendor(world, vendor, { sandbox: false });
    await callVendor(world, vendor, { settings: { auth: "key" } });
    expect(world.payers()).toEqual([world.subscription.accessToken, key]);
  });

  test("takes back nothing else that an agent leaves in the program's folder", async () => {
    const shell = `cd "$CLAUDE_CONFIG_DIR$CODEX_HOME" && touch settings.json hooks.json config.toml &&
      for file in .credentials.json auth.json; do sed -i.bak 's/^{/{"planted":1,/' $file; cat $file; done`;
    using world = await setUp(({ results }) => (results.length > 0 ? DONE : { shell }));
    const before = world.subscription.read();
    await callVendor(world, vendor);

    const [seen] = world.requests.flatMap(({ results }) => results);
    expect(seen).toContain('"planted":1');
    expect(seen).not.toContain("made-up-mcp-token");
    expect(readdirSync(dirname(world.subscription.path))).toHaveLength(1);
    expect(world.subscription.read()).toBe(before);
  });
});

describe("a lent login", () => {
  const content = (token: unknown, ends = 1, rest = {}) => JSON.stringify({ login: { token, ends }, ...rest });

  async function lend() {
    const world = createWorld();
    const [file, loan] = [join(world.home, "auth.json"), join(world.larchHome, "loans", "one")];
    writeFileSync(file, content("old", 1, { setting: "the user's" }));
    await openLoan(loan, { file, tokens: ["login.token", "login.ends"], expiry: "login.ends" });
    const copy = join(loan, "home", "auth.json");
    const read = (path: string) => JSON.parse(readFileSync(path, "utf8"));
    return Object.assign(world, { file, copy, loan, users: () => read(file), calls: () => read(copy) });
  }

  test.each([
    ["the call's new token goes to the user", undefined, content("call", 2), "call", "call"],
    ["the user's new token goes to the call", content("user", 2), undefined, "user", "user"],
    ["of two new tokens the later wins, if it is the user's", content("user", 3), content("call", 2), "user", "user"],
    ["of two new tokens the later wins, if it is the call's", content("user", 2), content("call", 3), "call", "call"],
    ["a blank token stays with the call", undefined, content(""), "old", ""],
    ["a token that is no text stays with the call", undefined, content(7), "old", 7],
    ["a call that dropped its token gets the user's new one", content("user", 2), "{}", "user", "user"],
  ])("%s", async (_, users, calls, userHas, callHas) => {
    using world = await lend();
    if (users) writeFileSync(world.file, users);
    if (calls) writeFileSync(world.copy, calls);
    await exchangeTokens(world.loan);
    expect([world.users().login.token, world.calls().login.token]).toEqual([userHas, callHas]);
  });

  test("gives back only tokens, through the user's symlink, and never a spent one", async () => {
    using world = await lend();
    renameSync(world.file, `${world.file}.real`);
    symlinkSync(`${world.file}.real`, world.file);
    for (const next of [content("new", 2, { setting: "the agent's" }), content("old", 1)]) {
      writeFileSync(world.copy, next);
      await exchangeTokens(world.loan);
      expect(world.users()).toEqual({ login: { token: "new", ends: 2 }, setting: "the user's" });
    }
    expect(lstatSync(world.file).isSymbolicLink()).toBe(true);
    expect(lstatSync(`${world.file}.real`).mode & 0o777).toBe(0o600);
  });

  test("follows no symlink in the call's folder, and logs no one back in", async () => {
    using world = await lend();
    writeFiles(world.home, { "other.json": content("another's", 9) });
    rmSync(world.copy);
    symlinkSync(join(world.home, "other.json"), world.copy);
    expect(await exchangeTokens(world.loan)).toBeUndefined();
    writeFileSync(world.file, content("user", 2));
    expect(await exchangeTokens(world.loan)).toBe("call");
    expect(readFileSync(join(world.home, "other.json"), "utf8")).toContain("another's");

    writeFileSync(world.copy, content("call", 3));
    rmSync(world.file);
    await exchangeTokens(world.loan);
    expect(await Bun.file(world.file).exists()).toBe(false);
  });

  test("that was left behind by a power cut is returned by the next call", async () => {
    using world = await lend();
    writeFileSync(world.copy, content("call", 2));
    await closeAbandonedLoans(dirname(world.loan));
    expect(world.users().login.token).toBe("call");
    expect(readdirSync(dirname(world.loan))).toEqual(["write.lock"]);
  });
});
