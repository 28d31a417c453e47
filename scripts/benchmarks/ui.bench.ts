import { Database } from "bun:sqlite";
import { join } from "node:path";
import { finding, scriptAgents } from "../../test/support/agents.ts";
import { copyRun, openBrowser, startDashboard } from "../../test/support/dashboard.ts";
import { createWorld } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { median } from "./median.ts";

const RUNS = 5000;
const ROUNDS = 5;

/** What a person waits for has a limit in seconds, so these two figures are times. The first also gives a ratio. */
export default async function measure(): Promise<Figure[]> {
  using world = createWorld();
  scriptAgents(world, ({ role }) => {
    if (role === "reviewer") return { reply: { findings: [finding({ scope: "out" })] } };
    return role === "coder" ? { write: { "src/app.js": "export const a = 2;\n" } } : undefined;
  });
  const { run } = await world.json(["implement", "Raise the value"]);
  await using browser = await openBrowser(world);
  const { page } = browser;

  // Each time with a new server, which has yet to read the store.
  const firstScreen = async (): Promise<number> => {
    const { address, child } = await startDashboard(world);
    const began = performance.now();
    await page.goto(address);
    await page.getByText("Nothing needs you").waitFor();
    const ms = performance.now() - began;
    child.kill();
    return ms;
  };
  const one = await usualTime(firstScreen);
  copyRun(world, run, RUNS - 1);
  const many = await usualTime(firstScreen);

  await page.goto(`${(await startDashboard(world)).address}#/runs/${run}`);
  await page.locator(".timeline").waitFor();
  using db = new Database(join(world.larchHome, "larch.db"));
  let slowest = 0;
  for (let round = 0; round < 4 * ROUNDS; round++) {
    await Bun.sleep(round * 23);
    const event = { type: "call_start", key: `probe-${round}`, role: "voter", vendor: `probe-${round}-` };
    const began = performance.now();
    const values = [run, Date.now(), event.type, JSON.stringify(event)];
    db.run("INSERT INTO events (run, at, type, event) VALUES (?, ?, ?, ?)", values);
    await page.getByText(event.vendor).waitFor();
    slowest = Math.max(slowest, performance.now() - began);
  }
  const detail = `${(many / one).toFixed(2)} times that with one run, medians of ${ROUNDS}`;
  return [
    { name: `seconds to the first screen with ${RUNS} runs`, value: many / 1000, atMost: 1, detail },
    { name: "seconds until an event shows", value: slowest / 1000, atMost: 1, detail: `the slowest of ${4 * ROUNDS}` },
  ];
}

async function usualTime(time: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await time());
  return median(times);
}
