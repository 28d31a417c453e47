import type { ProcessSpec } from "./process-types.ts";

const KEEP_BYTES = 1024 * 1024;
/** Left to itself, the collector lets about 100 MB of dropped output pile up. */
const COLLECT_EVERY_BYTES = 16 * 1024 * 1024;
const NEWLINE = 10;
const PATIENCE_TICKS = 20;
const TICK_MS = 100;

/**
 * A daemon that left the process group can hold a pipe open for ever, so reading stops soon after the program is
 * `gone`. The wait is counted in turns of the event loop, so that a stalled machine loses no output by it.
 */
export async function* chunksOf(stream: ReadableStream<Uint8Array>, gone: Promise<void>): AsyncGenerator<Uint8Array> {
  const reader = stream.getReader();
  let reading = true;
  let timer: Timer | undefined;
  let ticks = 0;
  void gone.then(() => {
    if (reading) timer = setInterval(() => ++ticks === PATIENCE_TICKS && void reader.cancel(), TICK_MS);
  });
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reading = false;
    clearInterval(timer);
    await reader.cancel();
  }
}

/** Keeps the end of a stream and no more, so that no amount of output grows larch. */
export async function collect(
  stream: AsyncIterable<Uint8Array>,
  name: "stdout" | "stderr",
  { onLine, onOutput, keepBytes = KEEP_BYTES }: ProcessSpec,
  kept: Uint8Array[] = [],
): Promise<{ bytes: Buffer; truncated: boolean }> {
  const lines = onLine && splitLines(keepBytes, (line) => onLine(line, name));
  let keptBytes = 0;
  let total = 0;
  let collectedAt = 0;
  for await (const chunk of stream) {
    lines?.push(chunk);
    if (onOutput && name === "stdout") {
      onOutput(chunk);
      continue;
    }
    kept.push(chunk);
    keptBytes += chunk.length;
    total += chunk.length;
    while (keptBytes - (kept[0]?.length ?? 0) >= keepBytes) keptBytes -= kept.shift()?.length ?? 0;
    if (total - keptBytes - collectedAt < COLLECT_EVERY_BYTES) continue;
    collectedAt = total - keptBytes;
    Bun.gc(true);
  }
  lines?.flush();
  return { bytes: Buffer.concat(kept).subarray(Math.max(0, keptBytes - keepBytes)), truncated: total > keepBytes };
}

export function splitLines(
  maxBytes: number,
  emit: (line: string) => void,
): { push(chunk: Uint8Array): void; flush(): void } {
  let parts: Uint8Array[] = [];
  let length = 0;
  const add = (part: Uint8Array): void => {
    length += part.length;
    if (length <= maxBytes) parts.push(part);
  };
  const flush = (): void => {
    if (length > 0 && length <= maxBytes) emit(Buffer.concat(parts).toString());
    parts = [];
    length = 0;
  };
  const push = (chunk: Uint8Array): void => {
    let from = 0;
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, from)) {
      add(chunk.subarray(from, at));
      flush();
      from = at + 1;
    }
    add(chunk.subarray(from));
  };
  return { push, flush };
}
