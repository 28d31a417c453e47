import { readFileSync } from "node:fs";
import { stageOf } from "../../test/support/github/stage.ts";
import { serveGitHub } from "../../test/support/github.ts";
import { asks, createWatchWorld, partOf, WATCH } from "../../test/support/watch.ts";
import type { World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { median } from "./median.ts";
import { watchPeak } from "./peak.ts";

const RUNS = Number(process.env.LARCH_BENCH_RUNS ?? 500);
/** Labelled at any one time. */
const AHEAD = 6;
const IDLE = { issues: 200, parked: 20, polls: 40 };
const USUAL_POLLS_A_MINUTE = 2;

const serve = async (world: World, options = {}) => stageOf(serveGitHub(world, options));

export default async function measure(): Promise<Figure[]> {
  return [await idleRequests(), ...(RUNS > 0 ? await memory() : [])];
}

/** Half of the parked runs wait at a question, and half for an approval. */
async function idleRequests(): Promise<Figure> {
  using world = await createWatchWorld(serve, (request) =>
    request.role === "coder" && partOf(request) % 2 === 0 ? asks("Which?") : undefined,
  );
  const { forge } = world;
  await forge.protect("main", { checks: ["test"], approvals: 1 });
  for (let part = 1; part <= IDLE.issues; part++) await world.addPart(part, part > IDLE.parked ? { labels: [] } : {});
  const { issues, stderr } = await world.once("--force", "--merge", "--jobs", "2");
  if (issues.filter(({ state }: { state: string }) => state === "waiting").length !== IDLE.parked)
    throw new Error(stderr);

  const afterPolls = async (count: number): Promise<void> => {
    forge.requests.length = 0;
    while (forge.requests.filter(({ line }) => line === "GET /issues").length <= count) await Bun.sleep(50);
  };
  world.start([...WATCH, "--force", "--merge"]);
  await afterPolls(2);
  await afterPolls(IDLE.polls);
  const counted = forge.requests.filter(({ status }) => status !== undefined && status !== 304).length;
  const detail = `${counted} of ${forge.requests.length} requests in ${IDLE.polls} polls were no 304`;
  return {
    name: "idle requests a minute that count",
    value: (counted / IDLE.polls) * USUAL_POLLS_A_MINUTE,
    atMost: 3,
    detail,
  };
}

/** Each run goes from its label through a coder, a reviewer and CI to a merge. */
async function memory(): Promise<Figure[]> {
  using world = await createWatchWorld(serve, undefined, { poll: 1 });
  const { forge } = world;
  const { child, done } = world.start([...WATCH, "--force", "--merge", "--jobs", "3"]);
  const peak = watchPeak(child);
  const samples: { merged: number; megabytes: number }[] = [];
  for (let [added, merged] = [0, 0]; merged < RUNS; await Bun.sleep(250)) {
    if (child.exitCode !== null) throw new Error((await done).stderr);
    merged = (await forge.issues()).filter(({ state }) => state === "closed").length;
    while (added < Math.min(RUNS, merged + AHEAD)) await world.addPart(++added);
    const status = readFileSync(`/proc/${child.pid}/status`, "utf8");
    samples.push({ merged, megabytes: (Number(/VmRSS:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6 });
    forge.requests.length = 0;
    world.calls.length = 0;
  }
  child.kill("SIGTERM");
  const medianIn = (fifth: number): number => {
    const own = samples.filter(({ merged }) => Math.floor((merged * 5) / RUNS) === fifth);
    return median(own.map(({ megabytes }) => megabytes));
  };
  const detail = `the median of each fifth: ${[0, 1, 2, 3, 4].map((fifth) => medianIn(fifth).toFixed(0)).join(", ")} MB`;
  return [
    { name: `peak MB in ${RUNS} runs`, value: await peak, atMost: 150, detail },
    { name: "memory in the last fifth against the second", value: medianIn(4) / medianIn(1), atMost: 1.1, detail },
  ];
}
