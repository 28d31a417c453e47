import { join } from "node:path";
import { finding, votes } from "../../test/support/agents.ts";
import { createWorld, type World, writeFiles } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";
import { watchPeak } from "./peak.ts";

const CALL_SECONDS = 10;
const MANY_FILES = 50_000;
const LINES_A_FILE = 100;

interface Measure {
  seconds: number;
  calls: number;
  /** larch's own peak, without its agents. */
  megabytes: number;
}

export default async function measure(): Promise<Figure[]> {
  using slow = worldWith(CALL_SECONDS, 1);
  using large = worldWith(CALL_SECONDS, 1, MANY_FILES);
  using short = worldWith(0, 100);
  using long = worldWith(0, 1000);
  // A large snapshot is removed by the next review, so the one that is measured must have that work too.
  await review(large);
  const bare = await criticalPath(slow);
  const [usual, many, once, tenfold] = [
    await review(slow),
    await review(large),
    await review(short),
    await review(long),
  ];

  const against = ({ seconds, calls }: Measure): string =>
    `${seconds.toFixed(2)} s for ${calls} calls, against ${bare.toFixed(2)} s for one reviewer and then one voter`;
  const peaks = [usual, many, tenfold].map(({ megabytes }) => Math.round(megabytes));
  return [
    { name: "a review against its critical path", value: usual.seconds / bare, atMost: 1.05, detail: against(usual) },
    { name: `the same among ${MANY_FILES} files`, value: many.seconds / bare, atMost: 1.25, detail: against(many) },
    {
      name: "a review's peak memory in MB",
      value: Math.max(...peaks),
      atMost: 150,
      detail: `${peaks[0]} as usual, ${peaks[1]} among ${MANY_FILES} files, ${peaks[2]} for a diff of 100,000 lines`,
    },
    {
      name: "a review of ten times the diff",
      value: tenfold.seconds / once.seconds,
      atMost: 11,
      detail: `${tenfold.seconds.toFixed(2)} s for 100,000 lines, against ${once.seconds.toFixed(2)} s, with instant agents`,
    },
  ];
}

/** A repository with a change of `changed` files, and an agent that waits and then gives one finding or one vote. */
function worldWith(seconds: number, changed: number, files = 0): World {
  const world = createWorld();
  if (files > 0) addFiles(world, files);
  const line = (file: number, at: number): string => `export const value${file}_${at} = compute(${at}, "some text");\n`;
  const text = (file: number): string => Array.from({ length: LINES_A_FILE }, (_, at) => line(file, at)).join("");
  world.write(Object.fromEntries(Array.from({ length: changed }, (_, file) => [`new/${file}.js`, text(file)])));

  const findings = [finding({ file: "new/0.js", quote: line(0, 0).slice(0, 22) })];
  const agent = `#!/bin/sh
is_voter=$(grep -c '"role":"voter"')
sleep ${seconds}
if [ "$is_voter" = 0 ]; then echo '${JSON.stringify({ reply: { findings } })}'
else echo '${JSON.stringify({ reply: votes("F1") })}'; fi
`;
  writeFiles(world.dir, { "bin/agent": agent });
  world.configure(`[roles]\ndefault = ["waiting"]\n[vendors.waiting]\ntype = "command"\nargv = ["${agentOf(world)}"]`);
  return world;
}

function addFiles(world: World, count: number): void {
  const file = (at: number): string => {
    const text = `export const file${at} = ${at};\n`.repeat(20);
    return `M 100644 inline lib/${at % 1000}/${at}.js\ndata ${text.length}\n${text}`;
  };
  const header = "commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n";
  const stdin = Buffer.from(header + Array.from({ length: count }, (_, at) => file(at)).join(""));
  Bun.spawnSync(["git", "fast-import", "--quiet"], { cwd: world.repo, env: world.env, stdin });
  world.git("reset", "-q", "--hard");
  if (world.git("ls-files").split("\n").length < count) throw new Error("git did not import the files.");
}

function agentOf({ dir }: World): string {
  return join(dir, "bin", "agent");
}

async function criticalPath(world: World): Promise<number> {
  const start = performance.now();
  for (const role of ["reviewer", "voter"]) {
    await Bun.spawn([agentOf(world)], { stdin: Buffer.from(JSON.stringify({ role })), stdout: "ignore" }).exited;
  }
  return (performance.now() - start) / 1000;
}

async function review(world: World): Promise<Measure> {
  // As in a checkout that has been in use: git's index is fresh, and the files are on the disk.
  world.git("status");
  Bun.spawnSync(["sync"]);
  const start = performance.now();
  const { child, done } = world.start(["review", "--json"]);
  const [megabytes, { stdout, stderr }] = await Promise.all([watchPeak(child), done]);
  const seconds = (performance.now() - start) / 1000;
  const { findings, usage, degraded } = JSON.parse(stdout);
  if (findings?.[0]?.verdict !== "accepted" || degraded.length > 0)
    throw new Error(`No full review: ${stdout}${stderr}`);
  return { seconds, calls: usage.calls, megabytes };
}
