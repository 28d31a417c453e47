import { open } from "node:fs/promises";
import { isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { tooLarge } from "larch/internal";
import { LarchError, messageOf, refusal } from "larch/plugin";

const BINARY_NAME = `larch-${process.platform}-${process.arch}`;

const MAX_SUMS_BYTES = 1024 * 1024;
const MAX_BINARY_BYTES = 1024 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const TIMEOUT_MS = 30 * 60_000;

/** A release's place as an absolute folder, or a URL without its last slash. */
export function resolveSource(text: string, cwd: string): string {
  if (/^file:\/\//i.test(text)) return resolve(fileURLToPath(text));
  if (!/^[a-z]+:\/\//i.test(text)) return resolve(cwd, text);
  return trustedUrl(text).href.replace(/\/+$/, "");
}

/** The checksum that a file in the format of `sha256sum` gives for a name. */
function findSum(sums: string, name: string): string | undefined {
  const entries = [...sums.matchAll(/^\uFEFF?([0-9a-f]{64}) [ *](.+)$/gim)];
  return entries.find((entry) => entry[2]?.trim() === name)?.[1]?.toLowerCase();
}

export async function publishedSum(source: string, signal: AbortSignal): Promise<string> {
  const sums = Buffer.concat(await Array.fromAsync(read(source, "SHA256SUMS", MAX_SUMS_BYTES, signal)));
  const sum = findSum(sums.toString(), BINARY_NAME);
  if (sum) return sum;
  const hint = "Name a release that has a binary for this machine.";
  throw new LarchError("NO_BINARY", `SHA256SUMS at ${source} does not list ${BINARY_NAME}.`, hint);
}

export async function download(source: string, path: string, signal: AbortSignal): Promise<void> {
  await using file = await open(path, "w", 0o600);
  for await (const chunk of read(source, BINARY_NAME, MAX_BINARY_BYTES, signal)) await file.appendFile(chunk);
}

async function* read(source: string, name: string, maxBytes: number, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  try {
    const stream = isAbsolute(source) ? Bun.file(join(source, name)).stream() : await get(`${source}/${name}`, signal);
    for await (const chunk of stream) {
      signal.throwIfAborted();
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge(name, maxBytes);
      yield chunk;
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LarchError) throw error;
    const hint = "Nothing was changed. Try again, or name another release with --from.";
    throw new LarchError("DOWNLOAD_FAILED", `Cannot get ${name} from ${source}: ${messageOf(error)}.`, hint);
  }
}

async function get(address: string, interrupt: AbortSignal): Promise<ReadableStream<Uint8Array>> {
  const signal = AbortSignal.any([interrupt, AbortSignal.timeout(TIMEOUT_MS)]);
  let url = trustedUrl(address);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await fetch(url, { signal, redirect: "manual" });
    if (response.ok && response.body) return response.body;
    const location = response.headers.get("location");
    if (!location) throw new Error(`HTTP ${response.status}`);
    url = trustedUrl(new URL(location, url).href);
  }
  throw new Error("too many redirects");
}

/** The sums come from the same place as the binary, so each step of the way there must be trusted. */
function trustedUrl(text: string): URL {
  const url = URL.parse(text);
  const isLocal = url?.protocol === "http:" && ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);
  if (url && !url.username && !url.password && (url.protocol === "https:" || isLocal)) return url;
  const hint = "Use https, or download the release and name its folder.";
  throw refusal("UNSAFE_SOURCE", "A release's address must be an https URL with no credentials in it.", hint);
}
