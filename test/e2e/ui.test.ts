import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { coded, finding, scriptAgents } from "../support/agents.ts";
import { BROWSER, copyRun, openBrowser, startDashboard } from "../support/dashboard.ts";
import { createFleet } from "../support/fleet.ts";
import { APP, createGitHubWorld, PLANTED_KEY, value } from "../support/github-world.ts";
import { startPostgres } from "../support/postgres.ts";
import { createWorld, until, writeFiles } from "../support/world.ts";

const MARKUP = `"><img src=x onerror="window.ran=1"><script>window.ran=1</script>`;
const asks = ({ role, prompt }, question = "Which value?") =>
  role === "coder" && !prompt.includes("You asked")
    ? { reply: coded({ status: "needs_answers", questions: [question] }) }
    : undefined;
const stateOf = async (world, run) => (await world.json(["status", run])).state;

test.skipIf(!BROWSER)(
  "in a browser, a question is answered, the run is watched, and a finding is dismissed",
  async () => {
    const coding = Promise.withResolvers();
    const findings = [finding({ title: `Title ${MARKUP}`, body: PLANTED_KEY, scope: "out", severity: "minor" })];
    const files = { "larch.toml": `setup = "true"\nchecks = [${JSON.stringify(`echo '${MARKUP}'`)}]\n` };
    using world = createGitHubWorld(
      async (request) => {
        if (request.role === "reviewer") return { reply: { findings } };
        if (request.role !== "coder") return undefined;
        const write = { [APP]: `// ${MARKUP}\n${value(2)}` };
        return (
          asks(request, MARKUP) ?? coding.promise.then(() => ({ write, reply: coded({ summary: `Said ${MARKUP}` }) }))
        );
      },
      { files },
    );
    world.github.ci = ({ polls }) => [{ name: "test", result: polls < 2 ? "pending" : "success" }];
    const { address, origin } = await startDashboard(world);
    await using browser = await openBrowser(world);
    const { page } = browser;
    const text = (selector) => page.locator(selector).innerText();
    await page.goto(address);
    await page.getByText("No runs yet").waitFor();

    const { run } = await world.implement("1");
    await page.getByRole("link", { name: "#1 Raise the value" }).waitFor();
    expect(await text(".question")).toContain(MARKUP);
    await page.getByRole("button", { name: /^answer/ }).click();
    await page.getByText("needs your words").waitFor();
    // The focus is in the note now, and the first choice is the next stop.
    await page.keyboard.type("--two, please");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByText("Nothing needs you").waitFor();
    await page.locator("#working .title").click();
    await page.locator(".timeline .running").first().waitFor();
    coding.resolve();
    await page.getByRole("link", { name: /^Pull request #/ }).waitFor();
    await until(async () => (await stateOf(world, run)) === "done");
    await page.locator("#ending").waitFor();

    expect(world.calls.findLast(({ role }) => role === "coder").prompt).toContain("--two, please");
    expect(await text("#summary")).toContain(`Said ${MARKUP}`);
    expect(await text("#evidence")).toMatch(/check\s+echo.*passed.*verdict.*verified/s);
    expect(await text(".timeline")).toMatch(/Setup\s+true.*Writing the change.*Check\s+echo.*Reviewing.*CI/s);
    await page.locator("#checks summary").first().click();
    expect(await text("#checks details[open] pre")).toBe(MARKUP);
    await page.locator("#findings a").click();
    expect(await text(".row:has(+ .finding)")).toBe(`+${value(2).trim()}`);
    await page.getByLabel("Why F1 is no fault").fill("It is meant so.");
    await page.getByRole("button", { name: "Dismiss" }).click();
    await page.locator(".finding summary", { hasText: "dismissed" }).waitFor();
    expect((await world.larch(["why", APP])).stdout).toContain("It is meant so.");
    expect(await page.content()).not.toContain(PLANTED_KEY);

    await page.setViewportSize({ width: 375, height: 700 });
    const width = () => page.evaluate("document.documentElement.scrollWidth");
    expect(await width()).toBe(375);
    await page.getByRole("link", { name: "Costs" }).click();
    expect(await text("[aria-label=Reviewers] tbody")).toMatch(/scripted\s+100%/);
    expect(await width()).toBe(375);
    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByLabel("Search").fill("nothing like it");
    await page.getByText("No run matches").waitFor();
    await page.getByLabel("Search").fill("RAISE #1");
    await page.locator(".runs .title").waitFor();
    expect(await width()).toBe(375);

    expect(await page.evaluate("window.ran")).toBeUndefined();
    expect(browser.requests.filter((url) => !url.startsWith(`${origin}/`))).toEqual([]);
    expect(browser.complaints).toEqual([]);
    await page.goto(`${address}#/runs/nosuchrun`);
    await page.getByRole("alert").getByText("There is no such run").waitFor();
  },
);

test("only its own page, with the token, can read or act", async () => {
  using world = createWorld();
  const calls = scriptAgents(world, asks);
  const { run } = await world.json(["implement", "Raise it"]);
  const opened = join(world.dir, "opened");
  writeFiles(world.dir, { browser: `#!/bin/sh\necho "$1" > ${opened}.tmp && mv ${opened}.tmp ${opened}\n` });
  const { address, origin, get, post, child } = await startDashboard(world, [], {
    BROWSER: join(world.dir, "browser"),
  });
  await until(() => existsSync(opened));
  expect(readFileSync(opened, "utf8").trim()).toBe(address);
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);

  const { port } = new URL(address);
  const status = async (url, headers = {}) => (await fetch(url, { headers })).status;
  for (const path of ["", "app.js", "api/inbox", `api/runs/${run}`]) {
    expect(await status(`${address}${path}`)).toBe(200);
    expect(await status(`${origin}/${path}`)).toBe(403);
    expect(await status(`${origin}/${"x".repeat(32)}/${path}`)).toBe(403);
    expect(await status(`${address}${path}`, { host: `rebound.example:${port}` })).toBe(403);
  }
  expect((await fetch(address)).headers.get("content-security-policy")).toStartWith(
    "default-src 'none'; script-src 'self'",
  );

  const [{ need }] = (await get("inbox")).runs;
  const answer = { action: "resume", asked: need.asked, answer: "cancel" };
  for (const headers of [{}, { origin: "null" }, { origin: "http://127.0.0.1:1" }])
    expect(await post(run, answer, headers)).toMatchObject({ status: 403 });
  expect(await post(run, { ...answer, asked: "an earlier question" })).toMatchObject({ status: 409 });
  expect((await post(run, { ...answer, answer: "perhaps" })).text).toContain("Give one of answer, proceed, cancel");
  expect((await post(run, { action: "upgrade" })).text).toContain("no action");
  expect([await stateOf(world, run), calls.length]).toEqual(["waiting", 1]);

  expect(await world.json(["ui", "--no-open", "--port", port])).toMatchObject({
    exit: 2,
    error_code: "PORT_UNAVAILABLE",
  });
  child.kill("SIGINT");
  expect(await child.exited).toBe(0);
});

test("a run that is given more budget outlives the dashboard, and one can be paused or seen to die", async () => {
  let reviewing = Promise.withResolvers();
  using world = createWorld();
  const calls = scriptAgents(world, async ({ role }) => {
    if (role === "coder") return { write: { [APP]: value(2) } };
    await reviewing.promise;
  });
  const { run } = await world.json(["implement", "Raise it", "--budget", "0.01"]);
  const first = await startDashboard(world);
  const [{ need }] = (await first.get("inbox")).runs;
  expect(need).toMatchObject({ suggested: "0.02", budget: 0.01 });
  expect(await first.post(run, { action: "resume", asked: need.asked, budget: 5 })).toMatchObject({ status: 200 });
  first.child.kill("SIGKILL");
  await first.child.exited;
  await until(() => calls.length === 2);

  const { get, post } = await startDashboard(world);
  expect(await get("inbox")).toMatchObject({
    total: 0,
    working: [{ id: run, line: expect.stringContaining("Reviewing") }],
  });
  expect(await post(run, { action: "pause" })).toMatchObject({ status: 200 });
  reviewing.resolve();
  await until(async () => (await get("inbox")).runs[0]?.state === "paused");

  reviewing = Promise.withResolvers();
  const { child } = world.start(["implement", "Raise it again"]);
  await until(() => calls.length === 4);
  expect((await get("inbox")).working).toHaveLength(1);
  child.kill("SIGKILL");
  await until(async () => (await get("inbox")).runs[0]?.state === "interrupted");
  reviewing.resolve();
});

test("among thousands of runs, the list is filtered and paged, and the costs add up", async () => {
  using world = createWorld();
  scriptAgents(world, ({ role }) => (role === "coder" ? { write: { [APP]: value(2) } } : undefined));
  const { run, usage } = await world.json(["implement", "Raise it"]);
  copyRun(world, run, 2000, 1);
  const { get } = await startDashboard(world);
  const all = await get("runs");
  expect([all.total, all.runs.length, all.runs[0].id, all.repositories]).toEqual([2001, 50, run, ["repo"]]);
  expect((await get("runs?text=copy+1999&state=done&command=implement")).runs).toMatchObject([{ title: "Copy 1999" }]);
  expect((await get("runs?state=parked")).total).toBe(0);
  const { figures, periods } = await get("costs?days=7");
  expect(figures[0]).toEqual(["Cost", `$${(2001 * usage.usd).toFixed(2)}`]);
  expect(periods.reduce((sum, { usd }) => sum + usd[0], 0)).toBeCloseTo(2001 * usage.usd);
});

test("a fleet's question is in the inbox, and its answer puts the run back in the queue", async () => {
  await using postgres = await startPostgres();
  using world = await createFleet(postgres, asks);
  world.addIssue();
  await world.add("1");
  await world.machine("a").work();
  const { get, post } = await startDashboard(world);
  await until(async () => (await get("inbox")).total === 1);
  const [{ id, need, title }] = (await get("inbox")).runs;
  expect([title, need.message]).toEqual(["Add part 1", expect.stringContaining("Which value?")]);
  expect(await post(id, { action: "resume", asked: need.asked, answer: "proceed" })).toMatchObject({ status: 200 });
  await until(async () => (await world.list())[0].state === "queued");
  await until(async () => (await get("inbox")).total === 0);
});
