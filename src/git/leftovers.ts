// git skips a folder that it cannot read, cannot empty one that it cannot write, and waits for ever on a pipe that is
// called .gitignore. Paths stay bytes, since an agent's need not be UTF-8. Nothing here follows a symlink.
import { chmodSync, lstatSync, readdirSync, unlinkSync } from "node:fs";
import { LONGEST_PATH, removeBelow } from "../base/folders.ts";
import type { Git } from "./command.ts";

const SLASH = Buffer.from("/");
/** Large, and nearly always ignored. git never looks into an ignored folder, so neither need this. */
const HEAVY = new Set(["node_modules", ".venv", "target"]);
const READ_BY_GIT = new Set([".gitignore", ".gitattributes", ".git"]);

/** Gives the owner back each folder, and removes what git cannot hold: pipes, sockets and folders nested too deep. */
export async function clearLeftovers({ tryGit }: Git, root: string): Promise<void> {
  const [folders, heavy]: [Buffer[], Buffer[]] = [[Buffer.from(root)], []];
  const walk = (putOff: boolean): void => {
    for (let folder = folders.pop(); folder; folder = folders.pop()) {
      grant(folder, 0o700);
      for (const entry of readdirSync(folder, { encoding: "latin1", withFileTypes: true })) {
        if (entry.isSymbolicLink() || (entry.isFile() && !READ_BY_GIT.has(entry.name))) continue;
        const path = Buffer.concat([folder, SLASH, Buffer.from(entry.name, "latin1")]);
        const stats = lstatSync(path);
        if (stats.isFile()) makeReadable(path);
        else if (stats.isDirectory() && path.length > LONGEST_PATH) removeBelow(root, path);
        else if (stats.isDirectory()) (putOff && HEAVY.has(entry.name) ? heavy : folders).push(path);
        else if (!stats.isSymbolicLink()) unlinkSync(path);
      }
    }
  };
  walk(true);
  if (heavy.length === 0) return;
  const names = heavy.map((path) => `./${path.subarray(Buffer.byteLength(root) + 1)}`);
  const { stdout } = await tryGit(["check-ignore", "-z", "--stdin"], { stdin: `${names.join("\0")}\0` });
  const ignored = new Set(stdout.split("\0"));
  folders.push(...heavy.filter((_, at) => !ignored.has(names[at] ?? "")));
  walk(false);
}

export function makeReadable(path: Buffer): void {
  grant(path, 0o400);
}

function grant(path: Buffer, rights: number): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isSymbolicLink() && (stats.mode & rights) !== rights) chmodSync(path, stats.mode | rights);
}
