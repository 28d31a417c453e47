import { Database } from "bun:sqlite";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { writeFiles } from "../../support/world.ts";
import { type Cut, placesOf, readCuts } from "./format.ts";

/** Gives a new world the one cut of a recording. */
export function load(world, release: string, name: string): Cut {
  const [cut] = readCuts(release, name);
  restore(world, cut);
  return cut;
}

export function restore(world, { pieces }: Cut) {
  for (const folder of [world.repo, join(world.dir, "github")]) rmSync(folder, { recursive: true, force: true });
  const sql: string[] = [];
  for (const [name, stored] of pieces) {
    const [kind, path, ...rest] = located(world, name).split(" ");
    const text = located(world, stored);
    if (kind === "folder") mkdirSync(join(world.dir, path), { recursive: true });
    else if (kind === "file") writeFiles(world.dir, { [path]: text });
    else if (kind === "binary") writeFiles(world.dir, { [path]: Buffer.from(text, "base64") });
    else if (kind === "object") writeObject(join(world.dir, path), rest, stored);
    else if (kind === "github") fillGitHub(world.github, path, JSON.parse(text));
    else if (kind === "sqlite") sql.push(text);
    else throw new Error(`The recording has a piece of an unknown kind: ${name}`);
  }
  if (sql.length === 0) return;
  using db = new Database(join(world.larchHome, "larch.db"));
  db.run(["PRAGMA synchronous = OFF", ...sql].join(";\n"));
}

export function located(world, text: string): string {
  const places = placesOf(world);
  return text.replace(/\{\{(\w+)\}\}/g, (whole, name) => places[name] ?? whole);
}

function writeObject(gitDir: string, [type, id]: string[], text: string) {
  const content = Buffer.from(text, type === "tree" ? "base64" : "utf8");
  const loose = deflateSync(Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]));
  writeFiles(gitDir, { [`objects/${id.slice(0, 2)}/${id.slice(2)}`]: loose });
}

function fillGitHub(github, field: string, items) {
  if (github[field] instanceof Map) {
    for (const [key, value] of items) github[field].set(key, value);
  } else github[field].splice(0, Infinity, ...items);
  for (const { pull } of github.pulls()) pull.source = github;
  // Nothing new may take the id of something that was recorded.
  const ids = items.map((item) => item.id).filter(Number.isInteger);
  while (ids.length > 0 && github.nextId() < Math.max(...ids));
}
