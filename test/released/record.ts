// Records what a release stores, in a folder named by its version: bun test/released/record.ts BINARY [SCENE...]
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { RELEASED, writeCuts } from "./recording/format.ts";
import { RUNS } from "./recording/runs.ts";
import { STORES } from "./recording/stores.ts";

const SCENES = { ...RUNS, ...STORES };
const [given, ...wanted] = Bun.argv.slice(2);
if (!given || wanted.some((name) => !(name in SCENES))) {
  console.error(`Give a release's binary, and perhaps some of these scenes: ${Object.keys(SCENES).join(", ")}.`);
  process.exit(2);
}

const binary = resolve(given);
const [version] = /\d+\.\d+\.\d+\S*/.exec(await Bun.$`${binary} --version`.text());
const folder = join(RELEASED, version);
mkdirSync(folder, { recursive: true });

for (const name of wanted.length > 0 ? wanted : Object.keys(SCENES)) {
  const cuts = await SCENES[name](binary, folder);
  if (cuts.length === 0) throw new Error(`The scene ${name} never came to its cut.`);
  writeCuts(join(folder, `${name}.jsonl`), cuts);
  console.log(`${version}/${name}: ${cuts.length === 1 ? cuts[0].at : `${cuts.length} cuts`}`);
}
