import { isUtf8 } from "node:buffer";
import pLimit from "p-limit";
import { asSourceDiff, isNotebook } from "./notebook.ts";
import type { ChangedFile, Repository } from "./types.ts";

export interface ReadableChange {
  /** With each notebook as its cells' source. */
  files: ChangedFile[];
  /** Text that is not UTF-8, or that holds a NUL, so that its diff is garbled or missing. */
  unread: string[];
}

/** As much as git looks at to tell text from binary. */
const SAMPLE_BYTES = 8000;
/** Compressed data has about ten times this share of control characters. */
const MOST_CONTROLS = 0.01;
const MAX_TEXT_BYTES = 20 * 1024 * 1024;
const AT_ONCE = 4;

/** A change as a reader can judge it. Git stores a file with a `working-tree-encoding` as UTF-8, so that one is read. */
export async function readableChange(
  repository: Repository,
  head: string,
  changed: ChangedFile[],
): Promise<ReadableChange> {
  const limit = pLimit(AT_ONCE);
  const files = await limit.map(changed, (file) =>
    file.kind === "text" && isNotebook(file.path) ? asSourceDiff(repository, file) : file,
  );
  const suspects = files.filter(
    ({ kind, status, patch }) => status !== "deleted" && (kind === "binary" || patch.includes("\uFFFD")),
  );
  const verdicts = await limit.map(suspects, async ({ path }) => isForeignText(await bytesOf(repository, head, path)));
  return { files, unread: suspects.filter((_, at) => verdicts[at]).map(({ path }) => path) };
}

export function isForeignText(bytes: Uint8Array): boolean {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  if (!sample.includes(0)) return !isUtf8(bytes) && looksLikeText(sample);
  const hasMark = /^(fffe|feff|0000feff)/.test(sample.subarray(0, 4).toHex());
  return hasMark || looksLikeText(sample.filter((byte) => byte !== 0));
}

function looksLikeText(bytes: Uint8Array): boolean {
  const controls = bytes.filter((byte) => byte < 9 || (byte > 13 && byte < 32 && byte !== 27));
  return controls.length < bytes.length * MOST_CONTROLS;
}

/** Of a very large file, only its start. */
async function bytesOf(repository: Repository, commit: string, path: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const onOutput = (chunk: Uint8Array): void => {
    if (size < MAX_TEXT_BYTES) chunks.push(chunk);
    size += chunk.length;
  };
  await repository.tryGit(["cat-file", "blob", `${commit}:${path}`], { onOutput });
  return Buffer.concat(chunks);
}
