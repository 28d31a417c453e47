import { createCapturer } from "./capture.ts";
import type { Context } from "./context.ts";
import { checkoutJournal } from "./pending.ts";
import { createReader } from "./read.ts";
import { shareNotes } from "./share.ts";
import type { Memory } from "./types.ts";
import { createWriter } from "./write.ts";

export async function openMemory(options: Context): Promise<Memory> {
  const warned = new Set<string>();
  const warnOnce = (text: string): void => {
    if (!warned.has(text)) options.warn(text);
    warned.add(text);
  };
  const context = { ...options, warn: warnOnce };
  const history = { ...createReader(context), ...createWriter(context) };
  return {
    ...history,
    ...createCapturer(context, history),
    fetchNotes: (remote, git) => shareNotes(context, remote, false, git),
    pushNotes: (remote, git) => shareNotes(context, remote, true, git),
    journal: checkoutJournal(context),
  };
}
