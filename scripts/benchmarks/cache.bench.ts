// The real programs against a scripted model and a model of the prompt cache. LARCH_BENCH_RELEASE names larch 0.1.0.
import { finding, votes } from "../../test/support/agents.ts";
import { type ModelRequest, scriptModels } from "../../test/support/model-server.ts";
import { createPromptCache } from "../../test/support/prompt-cache.ts";
import { playVendorHosts, subscribe } from "../../test/support/subscription.ts";
import { BINARY, createWorld, type World } from "../../test/support/world.ts";
import type { Figure } from "../bench.ts";

const DIFF_BYTES = 60_000;
/** Long enough for all calls that start together to be sent before the first is answered. */
const FIRST_ANSWER_MS = 6000;

export default async function measure(): Promise<Figure[]> {
  const release = process.env.LARCH_BENCH_RELEASE;
  if (!release) {
    console.log("skip the prompt cache: set LARCH_BENCH_RELEASE to the binary of larch 0.1.0");
    return [];
  }
  const figures: Figure[] = [];
  for (const payer of ["key", "login"] as const) {
    for (const [panel, atMost] of Object.entries({ standard: 0.35, deep: 0.5 })) {
      const [before, now] = [await billOf(release, panel, payer), await billOf(BINARY, panel, payer)];
      const [then, today] = [before, now].map(
        ({ billed, sent, read, requests, refused }) =>
          `${kb(billed)} billed for ${kb(sent)} in ${requests} requests, ${kb(read)} cached, ${refused} refused`,
      );
      const name = `billed input of a ${panel} review by claude with a ${payer}, against the release`;
      figures.push({ name, value: now.billed / before.billed, atMost, detail: `${today}; against ${then}` });
    }
  }
  const [then, today] = [await sharedByCodex(release), await sharedByCodex(BINARY)];
  const detail = `the release: ${then.toFixed(2)}`;
  return [
    ...figures,
    { name: "the share of two codex reviewers' input that is equal", value: today, atLeast: 0.9, detail },
  ];
}

async function billOf(binary: string, panel: string, payer: "key" | "login") {
  using world = worldWithChange();
  const cache = createPromptCache();
  const think = () => Bun.sleep(FIRST_ANSWER_MS);
  scriptModels(world, async (request) => (await cache.receive(request.body, think)) ?? answer(request), ["claude"]);
  if (payer === "login") {
    await playVendorHosts(world, world.env.ANTHROPIC_BASE_URL ?? "", subscribe(world, "claude").refresh);
    Object.assign(world.env, { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined });
  }
  await review(world, binary, panel);
  return cache.bill;
}

/** OpenAI caches any equal start by itself. Items carry ids of their own, which the model does not read. */
async function sharedByCodex(binary: string): Promise<number> {
  using world = worldWithChange();
  const requests = scriptModels(world, answer, ["codex"]);
  await review(world, binary, "standard");
  const [one = "", other = ""] = requests.map(({ body: { instructions, tools, text, input } }) =>
    JSON.stringify([
      tools,
      text,
      instructions,
      input.map(({ role, content, tools }: Record<string, unknown>) => [role, content, tools]),
    ]),
  );
  let equal = 0;
  while (equal < one.length && one[equal] === other[equal]) equal++;
  return equal / one.length;
}

function worldWithChange(): World {
  const world = createWorld();
  let text = "";
  for (let at = 0; text.length + at < DIFF_BYTES; at++)
    text += `export const value${at} = compute(${at}, "some text");\n`;
  world.write({ "values.js": text });
  return world;
}

/** Each reviewer raises one major finding, and each voter accepts it. */
function answer({ schema, prompt }: ModelRequest) {
  if ("reviewers" in schema.properties) return { reply: { reviewers: [] } };
  if ("findings" in schema.properties)
    return { reply: { findings: [finding({ file: "values.js", quote: "value0 =" })] } };
  const known = JSON.stringify(schema);
  const asked = (vote: object) =>
    Object.fromEntries(Object.entries(vote).filter(([key]) => known.includes(`"${key}"`)));
  return { reply: { votes: votes(prompt).votes.map(asked) } };
}

async function review({ repo, env }: World, binary: string, panel: string): Promise<void> {
  const child = Bun.spawn([binary, "review", "--panel", panel, "--json"], { cwd: repo, env, stderr: "pipe" });
  const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text()]);
  const { findings, degraded } = JSON.parse(stdout);
  if (findings?.[0]?.verdict !== "accepted" || degraded.length > 0)
    throw new Error(`No full review: ${stdout}${stderr}`);
}

function kb(bytes: number): string {
  return `${Math.round(bytes / 1000)} KB`;
}
