import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { LarchError, messageOf } from "./errors.ts";

/** As the system, git and SQLite word it. */
const FULL = /\b(?:ENOSPC|EDQUOT)\b|No space left on device|Disk quota exceeded|database or disk is full/i;
const READ_ONLY = /\b(?:EROFS|EACCES)\b|attempt to write a readonly database/;

/** The cause and the remedy, where an error comes from a disk that is full or a place that may not be written. */
export function diskFault(error: unknown): LarchError | undefined {
  const said = messageOf(error).trim().replace(/\.$/, "");
  if (FULL.test(said)) return diskFull(said);
  if (!READ_ONLY.test(said)) return undefined;
  const hint = "Give your user access to it. If it is in larch's state folder, `larch doctor` says more.";
  return new LarchError("NO_ACCESS", `larch may not use a file that it needs: ${said}.`, hint);
}

export function diskFull(detail: string): LarchError {
  const hint = "Free some space: `larch cleanup` removes the trees of idle runs.";
  return new LarchError("DISK_FULL", `The disk is full (${detail}).`, hint);
}

/** For this user, on the disk that holds the path or would hold it. */
export function freeBytes(path: string): number {
  const { bavail, bsize, files, ffree } = statfsSync(nearestExisting(path));
  return files > 0 && ffree === 0 ? 0 : bavail * bsize;
}

/** Whether the path can be written or, where it is missing, made. */
export function isWritable(path: string): boolean {
  try {
    accessSync(nearestExisting(path), constants.W_OK | constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function nearestExisting(path: string): string {
  return existsSync(path) || path === dirname(path) ? path : nearestExisting(dirname(path));
}
