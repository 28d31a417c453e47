import { expect, test } from "bun:test";
import { hasPassedCi, parseIssueReference } from "larch/plugin";
import * as v from "valibot";
import { UserFile } from "../../src/config/schema.ts";
import { forgeError } from "../../src/forge/faults.ts";
import { findHome, keyOf } from "../../src/forge/location.ts";
import { defuse } from "../../src/forge/outgoing.ts";
import { createRest } from "../../src/forge/rest.ts";

const gitea = { type: "gitea" };
const homeOf = (origin, forges = {}, env = {}) =>
  findHome({ tryGit: async () => ({ stdout: origin }) }, { env, config: v.parse(UserFile, { forges }) });

test.each([
  ["http://git.example:3000/a/b.git", { "git.example:3000": gitea }, "http://git.example:3000", "git.example:3000/a/b"],
  [
    "https://me:pw@Git.Example/A/b/",
    { "HTTPS://git.example/": { type: "Gitea" } },
    "https://git.example",
    "git.example/a/b",
  ],
  ["git@git.example:a/b.git", { "git.example": gitea }, "https://git.example", "git.example/a/b"],
  ["ssh://git@git.example:2222/a/b.git", { "git.example": gitea }, "https://git.example", "git.example/a/b"],
  ["ssh://git@git.example:2222/a/b.git", { "git.example:2222": gitea }, "https://git.example", "git.example:2222/a/b"],
  ["git@git.example:a/b.git", { "git.example:3000": gitea }, "https://git.example:3000", "git.example:3000/a/b"],
  [
    "https://example.com/git/a/b",
    { "example.com": { ...gitea, url: "https://example.com/git/api/v1/" } },
    "https://example.com/git",
    "example.com/a/b",
  ],
  ["https://lab.example/a/b/c.git", { "lab.example": { type: "gitlab" } }, "https://lab.example", "lab.example/a/b/c"],
  ["git@codeberg.org:a/b.git", {}, "https://codeberg.org", "codeberg.org/a/b"],
  ["https://git.example:8443/a/b.git", { "git.example": gitea }, "https://git.example:8443", "a/b"],
  ["https://github.com/a/b.git", { "git.example": gitea }, "https://github.com", "a/b"],
])("the remote %s with %j is served at %s, and queued as %s", async (origin, forges, url, key) => {
  const home = await homeOf(origin, forges);
  expect([home.site.url, keyOf(home)]).toEqual([url, key]);
});

test("Codeberg gets the usual variables only where no other server has them", async () => {
  const variable = async (forges, env) => (await homeOf("https://codeberg.org/a/b", forges, env)).site.entry.token_env;
  expect(await variable({})).toBeUndefined();
  expect(await variable({ "git.example": { ...gitea, token_env: "WORK_TOKEN" } })).toBeUndefined();
  expect(await variable({ "git.example": gitea })).toBe("CODEBERG_TOKEN");
  expect(await variable({}, { CODEBERG_TOKEN: "own" })).toBe("CODEBERG_TOKEN");
});

test.each([
  { "example.com/git": gitea },
  { a: { ...gitea, token_env: "PLAIN" } },
  { a: { ...gitea, url: "https://me:pw@a" } },
  { a: {} },
])("the table %j is refused", (forges) => expect(v.safeParse(UserFile, { forges }).success).toBe(false));

test("reads Gitea's links, and defuses its keywords", () => {
  expect(parseIssueReference("https://example.com/git/a/b/pulls/7/files")).toEqual({
    host: "example.com",
    slug: "a/b",
    number: 7,
  });
  expect(parseIssueReference("https://lab.example/a/b/-/issues/7")).toMatchObject({ slug: "a/b", number: 7 });
  expect(defuse("Reopens #1, fixes a/b!2, closes https://c.example/a/b/pulls/3. Fixed!1st try.")).toBe(
    "Reopens issue #1, fixes issue a/b!2, closes issue https://c.example/a/b/pulls/3. Fixed!1st try.",
  );
});

const check = (name, state = "passed", kind = "status", fields = {}) => ({ name, state, kind, ...fields });
test.each([
  ["a job", [check("a", "passed", "job"), check("preview", "pending")], {}, true],
  ["a bot's status", [check("preview")], {}, false],
  ["a skipped job", [check("a", "passed", "job", { skipped: true })], {}, false],
  ["a job beside a failed one", [check("a", "passed", "job"), check("b", "failed", "job")], {}, false],
  ["a required status", [check("a")], { requiredChecks: ["a"] }, true],
  ["one of two that are required", [check("a")], { requiredChecks: ["a", "b"] }, false],
  ["a pattern across slashes", [check("ci / a/b (push)")], { requiredPatterns: ["ci *"] }, true],
  ["a pattern with one that runs", [check("ci/a"), check("ci/b", "pending")], { requiredPatterns: ["ci/*"] }, false],
])("CI has passed with %s: %#", (_, checks, rules, expected) => {
  expect(hasPassedCi(checks, { requiredChecks: [], ...rules })).toBe(expected);
});

function restWith(answer) {
  const asked = [];
  const context = {
    title: "Forge",
    signal: new AbortController().signal,
    rateLimitSeconds: 1,
    fail: (fault, cause, hint, status) => forgeError("forge", { fault, cause, hint, status }),
    pause: async () => {},
    warn() {},
    async fetch(url, { method }) {
      asked.push(`${method} ${url}`);
      return answer(new URL(url), asked.length);
    },
  };
  return { asked, rest: createRest(context, { url: "https://a.example", headers: { authorization: "secret" } }) };
}

test.each([
  ["a link", (page) => ({ link: page < 3 ? '<x>; rel="next"' : '<x>; rel="first"' }), 3],
  ["a total", () => ({ "x-total-count": "5" }), 3],
  ["nothing", () => ({}), 4],
])("a list is read whole where %s tells its end", async (_, headersOf, requests) => {
  const { rest, asked } = restWith(({ searchParams }) => {
    const page = Number(searchParams.get("page"));
    return Response.json([1, 2, 3, 4, 5].slice(page * 2 - 2, page * 2), { headers: headersOf(page) });
  });
  expect([await rest.list("GET /x", {}, v.array(v.number())), asked.length]).toEqual([[1, 2, 3, 4, 5], requests]);
});

test("the token follows no redirect to another host, a POST is not repeated, and a rate limit is waited out", async () => {
  const moved = restWith(() => Response.redirect("https://b.example/x", 301));
  await expect(moved.rest.send("POST /x")).rejects.toMatchObject({ code: "FORGE_BAD_REPLY" });
  const down = restWith(() => new Response("", { status: 502 }));
  for (const method of ["POST", "GET"])
    await expect(down.rest.send(`${method} /x`)).rejects.toMatchObject({ code: "FORGE_UNAVAILABLE" });
  expect([moved.asked.length, down.asked.length]).toEqual([1, 5]);
  const limit = (seconds) => new Response("", { status: 429, headers: { "retry-after": seconds } });
  expect(await restWith((_, count) => (count === 1 ? limit("0.01") : new Response("ok"))).rest.text("GET /x")).toBe(
    "ok",
  );
  await expect(restWith(() => limit("600")).rest.text("GET /x")).rejects.toMatchObject({ code: "FORGE_RATE_LIMITED" });
});
