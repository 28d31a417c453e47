// A recording is JSON Lines. `[name, text]` sets a piece of a world, `[name]` removes it, and an object closes a cut:
// the world as the lines so far leave it. So a run that is cut at each step stores only what each step changed.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const RELEASED = join(import.meta.dir, "..");
/** One folder for each release, named by its version. */
export const RELEASES = readdirSync(RELEASED).filter((name) => /^\d+\.\d+\.\d+/.test(name));
export const GITHUB_FIELDS = ["issues", "comments", "reviews", "reviewComments", "labels", "commits", "jobs"];

export type Pieces = Map<string, string>;

export type Cut = {
  at: string;
  run: string;
  /** The role of each call that had ended, at a cent each. */
  paid: string[];
  pieces: Pieces;
};

/** What differs from machine to machine, by the name of its placeholder. */
export function placesOf(world): Record<string, string> {
  const repository = new Bun.CryptoHasher("sha256").update(join(world.repo, ".git")).digest("hex").slice(0, 16);
  return { world: world.dir, repository, bun: process.execPath, ...(world.github && { github: world.github.url }) };
}

export function writeCuts(path: string, cuts: Cut[]) {
  const lines = cuts.flatMap(({ pieces, ...facts }, index) => {
    const before: Pieces = cuts[index - 1]?.pieces ?? new Map();
    const removed = [...before.keys()].filter((name) => !pieces.has(name)).map((name) => [name]);
    return [...removed, ...[...pieces].filter(([name, text]) => before.get(name) !== text), facts];
  });
  writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

export function readCuts(release: string, name: string): Cut[] {
  const cuts: Cut[] = [];
  const pieces: Pieces = new Map();
  const text = readFileSync(join(RELEASED, release, `${name}.jsonl`), "utf8");
  for (const line of Bun.JSONL.parse(text)) {
    if (!Array.isArray(line)) cuts.push({ ...line, pieces: new Map(pieces) });
    else if (line.length === 1) pieces.delete(line[0]);
    else pieces.set(line[0], line[1]);
  }
  return cuts;
}
