import { Database } from "bun:sqlite";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { BINARY, type World } from "./world.ts";

export const BROWSER = Bun.which("chromium");

/** Starts `larch ui` outside any repository, and gives the address that it prints. */
export async function startDashboard(world: World, args = ["--no-open"], env = {}) {
  const options = { cwd: world.home, env: { ...world.env, ...env }, stdout: "pipe", stderr: "ignore" } as const;
  const child = Bun.spawn([BINARY, "ui", ...args], options);
  world.onDispose(() => child.kill("SIGKILL"));
  const { value } = await child.stdout.getReader().read();
  const address = Buffer.from(value ?? "")
    .toString()
    .trim();
  const { origin } = new URL(address);
  return {
    child,
    address,
    origin,
    get: async (path: string) => (await fetch(`${address}api/${path}`)).json(),
    async post(run: string, action: object, headers: Record<string, string> = { origin }) {
      const response = await fetch(`${address}api/runs/${run}`, {
        method: "POST",
        headers,
        body: JSON.stringify(action),
      });
      return { status: response.status, text: await response.text() };
    },
  };
}

/** A page that notes each request and each complaint of the browser's. */
export async function openBrowser(world: World) {
  const browser = await chromium.launch({ executablePath: BROWSER, env: { HOME: world.home } });
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const [requests, complaints]: string[][] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  return { page, requests, complaints, [Symbol.asyncDispose]: () => browser.close() };
}

/** Fills the store with older copies of a run, one each `minutes`. */
export function copyRun(world: World, run: string, count: number, minutes = 8) {
  using db = new Database(join(world.larchHome, "larch.db"));
  const numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?2)";
  const [id, older] = ["printf('%.4s%08x', ?1, i)", `- i * ${minutes * 60_000}`];
  db.run(
    `${numbers} INSERT INTO runs SELECT ${id}, 1, 0, json_set(record, '$.id', ${id}, '$.title', 'Copy ' || i,
       '$.createdAt', (record ->> 'createdAt') ${older}, '$.updatedAt', (record ->> 'updatedAt') ${older})
     FROM runs, n WHERE id = ?1`,
    [run, count],
  );
  db.run(
    `${numbers} INSERT INTO events (run, at, type, event) SELECT ${id}, at ${older}, type, event FROM n, events
     WHERE run = ?1 AND type IN ('call_end', 'panel') ORDER BY i, events.id`,
    [run, count],
  );
}
