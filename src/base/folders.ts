import { chmodSync, lstatSync, readdirSync, renameSync, rmdirSync, unlinkSync } from "node:fs";

// Names stay bytes, since an agent's need not be UTF-8. Nothing here follows a symlink.

const SLASH = Buffer.from("/");
const OWNER_ALL = 0o700;
/** With one more name, a longer path could not be opened. */
export const LONGEST_PATH = (process.platform === "darwin" ? 1024 : 4096) - 257;

/** Gives the bytes that it took on disk. Go's module cache, for one, makes its folders read-only. */
export function removeFolder(path: string | Buffer): number {
  return removeBelow(path, path);
}

/** A folder that lies too deep to be opened is first moved up, into `top`. */
export function removeBelow(top: string | Buffer, path: string | Buffer): number {
  const stats = lstatSync(path);
  if (!stats.isDirectory()) {
    unlinkSync(path);
    return stats.blocks * 512;
  }
  if ((stats.mode & OWNER_ALL) !== OWNER_ALL) chmodSync(path, OWNER_ALL);
  if (path !== top && Buffer.byteLength(path) > LONGEST_PATH) {
    const nearer = Buffer.concat([Buffer.from(top), SLASH, Buffer.from(crypto.randomUUID())]);
    renameSync(path, nearer);
    return removeBelow(top, nearer);
  }
  const bytes = childrenOf(path).reduce((sum, child) => sum + removeBelow(top, child), stats.blocks * 512);
  rmdirSync(path);
  return bytes;
}

export function measureFolder(path: string | Buffer): number {
  const stats = lstatSync(path);
  const canOpen = (stats.mode & 0o500) === 0o500 && Buffer.byteLength(path) <= LONGEST_PATH;
  const children = stats.isDirectory() && canOpen ? childrenOf(path) : [];
  return children.reduce((sum, child) => sum + measureFolder(child), stats.blocks * 512);
}

function childrenOf(path: string | Buffer): Buffer[] {
  return readdirSync(path, { encoding: "buffer" }).map((name) => Buffer.concat([Buffer.from(path), SLASH, name]));
}
