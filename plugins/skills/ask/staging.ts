import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { type AllowedPath, decodeText, listAllowed, readAllowed } from "larch/internal";
import { type Host, plural, refusal } from "larch/plugin";
import type { Inquiry } from "./evidence.ts";

const MAX_STAGED_FILES = 20_000;
const MAX_STAGED_BYTES = 128 * 1024 * 1024;
/** A larger file is staged only where the question names it. */
const MAX_UNNAMED_BYTES = 4 * 1024 * 1024;

export interface Staged extends AllowedPath {
  /** In the agent's folder. */
  name: string;
  content: Buffer;
}

/** Reads the allowed text files, by their names in the agent's folder. */
export function stage(host: Host, { policy, named }: Inquiry): Map<string, Staged> {
  const others = listAllowed(policy)
    .map((file) => ({ file, size: statSync(file.real, { throwIfNoEntry: false })?.size ?? 0 }))
    .filter(({ size }) => size <= MAX_UNNAMED_BYTES);
  const bytes = others.reduce((total, { size }) => total + size, 0);
  const fits = others.length <= MAX_STAGED_FILES && bytes <= MAX_STAGED_BYTES;
  if (!fits) {
    const why = `The roots hold ${plural(others.length, "file")} of ${bytes} bytes; at most ${MAX_STAGED_FILES} files and ${MAX_STAGED_BYTES} bytes are copied.`;
    if (named.length === 0)
      throw refusal("TOO_LARGE", why, "Name the files in the question, or narrow allowed_roots under [ask].");
    host.warn(`${why} The agent gets only those that the question names.`);
  }

  const staged = new Map<string, Staged>();
  const add = (file: AllowedPath, maxBytes?: number): void => {
    const name = stagedName(file);
    if (staged.has(name)) return;
    const content = readAllowed(file, maxBytes);
    if (decodeText(content) !== undefined) staged.set(name, { ...file, name, content });
  };
  for (const file of named) add(file);
  for (const { file } of fits ? others : []) {
    try {
      add(file, MAX_UNNAMED_BYTES);
    } catch {
      host.warn(`${file.path} cannot be read, and is left out.`);
    }
  }
  return staged;
}

/** A root outside security_root gives absolute paths. */
export function stagedName({ path }: AllowedPath): string {
  return isAbsolute(path) ? join("_outside", path) : path;
}
