// Reads a world into named pieces of text: its files, its git objects, its run store and its GitHub.
import { Database } from "bun:sqlite";
import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { GITHUB_FIELDS, type Pieces, placesOf } from "./format.ts";

const FOLDERS = ["home/repo", "larch-home", "github"];

const LEFT_OUT = [
  // Pieces of their own hold these.
  /\/objects\/(?:pack|[0-9a-f]{2})$|\/larch\.db/,
  // git's templates and logs.
  /\.git\/(?:hooks|logs|branches|description|info\/exclude|COMMIT_EDITMSG|FETCH_HEAD)$/,
  // What dies with its process, and what only the recorder needs.
  /^larch-home\/(?:locks|config\.toml|plugins)$|\/scratch$|\.lock$/,
];

/** `folders` are those of the world's that the recording needs. */
export function capture(world, folders = FOLDERS): Pieces {
  const pieces: Pieces = new Map();
  for (const folder of folders) if (existsSync(join(world.dir, folder))) addFolder(pieces, world, folder);
  if (folders.includes("larch-home")) addStore(pieces, join(world.larchHome, "larch.db"));
  if (world.github) addGitHub(pieces, world.github);
  return new Map([...pieces].map(([name, text]) => [anonymous(world, name), anonymous(world, text)]));
}

export function anonymous(world, text: string): string {
  return Object.entries(placesOf(world)).reduce((all, [name, place]) => all.replaceAll(place, `{{${name}}}`), text);
}

function addFolder(pieces: Pieces, world, folder: string) {
  if (folder.endsWith(".git") && !folder.includes("/trees/")) addObjects(pieces, world, folder);
  const names = readdirSync(join(world.dir, folder)).sort();
  if (names.length === 0) pieces.set(`folder ${folder}`, "");
  for (const path of names.map((name) => `${folder}/${name}`)) {
    if (LEFT_OUT.some((pattern) => pattern.test(path))) continue;
    if (statSync(join(world.dir, path)).isDirectory()) addFolder(pieces, world, path);
    else {
      const bytes = readFileSync(join(world.dir, path));
      // A database beside the run store is a cache, which larch makes again.
      if (/\.(?:db|sqlite)(?:-wal|-shm)?$/.test(path)) continue;
      if (isUtf8(bytes) && !bytes.includes(0)) pieces.set(`file ${path}`, bytes.toString());
      else pieces.set(`binary ${path}`, fixed(world, path, bytes).toBase64());
    }
  }
}

/** Every object, since a checkpoint that only the journal names is reachable from no ref. */
function addObjects(pieces: Pieces, world, gitDir: string) {
  const argv = ["git", "--git-dir", join(world.dir, gitDir), "cat-file", "--batch-all-objects", "--batch"];
  const { stdout } = Bun.spawnSync(argv, { env: world.env });
  for (let at = 0; at < stdout.length; ) {
    const start = stdout.indexOf("\n", at) + 1;
    const [id, type, size] = stdout.toString("utf8", at, start - 1).split(" ");
    const content = fixed(world, `the ${type} ${id}`, stdout.subarray(start, start + Number(size)));
    pieces.set(`object ${gitDir} ${type} ${id}`, content.toString(type === "tree" ? "base64" : "utf8"));
    at = start + content.length + 1;
  }
}

/** For content that a checksum covers, where no placeholder can stand. */
function fixed(world, what: string, bytes: Buffer): Buffer {
  const place = Object.values(placesOf(world)).find((one) => bytes.includes(one));
  if (place) throw new Error(`${what} holds ${place}, which no other machine has:\n${bytes}`);
  return bytes;
}

function addStore(pieces: Pieces, path: string) {
  if (!existsSync(path)) return;
  using db = new Database(path);
  const column = (sql: string) => db.query(sql).values().flat();
  const version = `PRAGMA journal_mode = WAL; PRAGMA user_version = ${column("PRAGMA user_version")}`;
  pieces.set("sqlite schema", [version, ...column("SELECT sql FROM sqlite_schema WHERE sql NOT NULL")].join(";\n"));
  for (const table of column("SELECT name FROM sqlite_schema WHERE type = 'table'")) {
    const names = column(`SELECT name FROM pragma_table_info('${table}')`);
    const values = names.map((name) => `quote(${name})`).join(" || ', ' || ");
    for (const [row, text] of db.query(`SELECT rowid, ${values} FROM ${table} ORDER BY rowid`).values())
      pieces.set(`sqlite ${table} ${row}`, `INSERT INTO ${table} VALUES (${text})`);
  }
}

function addGitHub(pieces: Pieces, github) {
  for (const field of GITHUB_FIELDS) {
    // A pull request's `source` is the repository itself.
    const json = JSON.stringify([...github[field]], (key, value) => (key === "source" ? undefined : value));
    pieces.set(`github ${field}`, json);
  }
}
