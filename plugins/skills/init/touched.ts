import { relative } from "node:path";
import { isWithin } from "larch/internal";
import type { Repository } from "larch/plugin";

/** What became of one file. */
export interface Touched {
  path: string;
  changed: boolean;
  report: string;
}

export function touched({ root }: Repository, file: string, verb: "Wrote" | "Extended" | "Kept", why: string): Touched {
  const path = isWithin(file, root) ? relative(root, file) : file;
  return { path, changed: verb !== "Kept", report: `${verb} ${path}: ${why}` };
}
