// Why the run store cannot be used, in words that lead to a remedy.
import { SQLiteError } from "bun:sqlite";
import { join } from "node:path";
import { diskFault, diskFull, freeBytes, isWritable } from "../base/disk.ts";
import { LarchError, messageOf } from "../base/errors.ts";

/** Below this, a failure to write is put down to the disk. */
const LEAST_FREE_BYTES = 1024 * 1024;

export function storePath(state: string): string {
  return join(state, "larch.db");
}

export function damaged(state: string, detail: string): LarchError {
  const hint = "Set it aside, and keep the runs that can still be read: `larch doctor --repair-store`.";
  return new LarchError("STORE_DAMAGED", `The run store ${storePath(state)} is damaged: ${detail}.`, hint);
}

export function unwritable(state: string): LarchError | undefined {
  const paths = [state, join(state, "locks"), join(state, "runs"), storePath(state)];
  const path = paths.find((one) => !isWritable(one));
  if (path === undefined) return undefined;
  const hint = "Give your user write access to it, or set LARCH_HOME to another folder.";
  return new LarchError("NO_ACCESS", `larch keeps its runs in ${state}, and may not write to ${path}.`, hint);
}

/** Undefined for an error that is not the store's or the disk's fault. */
export function storeFault(state: string, error: unknown): LarchError | undefined {
  if (error instanceof LarchError) return error;
  const code = error instanceof SQLiteError ? (error.code ?? "") : "";
  const said = messageOf(error).replace(/\.$/, "");
  if (/^SQLITE_(?:CORRUPT|NOTADB)/.test(code) || /^(?:malformed JSON|no such table|JSON Parse error)/.test(said)) {
    return damaged(state, said);
  }
  const fault = diskFault(error);
  if (!fault && !/^SQLITE_(?:IOERR|CANTOPEN|READONLY|PERM)/.test(code)) return undefined;
  const isFull = fault?.code === "DISK_FULL" || freeBytes(state) < LEAST_FREE_BYTES;
  const hint = "Check the disk, or set LARCH_HOME to another folder.";
  const other = new LarchError("STORE_UNREADABLE", `Cannot use the run store ${storePath(state)}: ${said}.`, hint);
  return unwritable(state) ?? (isFull ? diskFull(`${state} has no room`) : other);
}

/** The same store or lease, whose methods fail with `storeFault`. */
export function explaining<Methods extends object>(state: string, methods: Methods): Methods {
  const explained = Object.entries(methods).map(([name, method]) => [
    name,
    (...given: unknown[]) =>
      Promise.try(method, ...given).catch((error) => {
        throw storeFault(state, error) ?? error;
      }),
  ]);
  return Object.fromEntries(explained);
}
