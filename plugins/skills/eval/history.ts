import { overlayFiles, printable } from "larch/internal";
import { type ChangedFile, excerpt, type Repository } from "larch/plugin";
import { isBugFix, isBuildFile, isSource, isSourcePath, isTest } from "./commits.ts";
import { isReviewable, originOf } from "./origin.ts";
import type { Case, Place } from "./types.ts";

const MAX_COMMITS = 2000;
/** A larger commit is rarely one fault. */
const MAX_FILES = 3;
const MAX_LINES = 60;

export const KINDS = ["origin", "undo"] as const;

/**
 * A case for each of the newest small bug fixes before HEAD: the commit that brought the fault in, where the fix has a
 * test and blame names one, and else the fix undone. `only` passes over the other kind.
 */
export async function mineCases(repository: Repository, count: number, only?: (typeof KINDS)[number]): Promise<Case[]> {
  const filters = ["--min-parents=1", "--max-parents=1", "-i", "-E", "--grep=fix|bug|regression", `-${MAX_COMMITS}`];
  const log = await repository.git(["log", "-z", "--format=%H %s", ...filters, await repository.head(), "--"]);
  const cases: Case[] = [];
  for (const [, commit = "", subject = ""] of log.matchAll(/(\w+) ([^\0]*)\0/g)) {
    const paths = isBugFix(subject) ? await pathsIfSmall(repository, commit) : [];
    if (paths.filter(isSourcePath).every(isBuildFile)) continue;
    const origin = only !== "undo" && paths.some(isTest) ? await originOf(repository, commit) : undefined;
    const isNew = origin && !cases.some(({ head }) => head === origin.head);
    const isFit = isNew && (await isReviewable(repository, origin));
    const found = isFit ? origin : only !== "origin" && (await undoFix(repository, commit));
    if (found && cases.push(found) === count) break;
  }
  return cases;
}

/**
 * The change that brings a fixed bug back. Both of its sides stand on the fix's parent, so that neither the fix's
 * message nor its tests give the answer away.
 */
export async function undoFix(repository: Repository, fix: string): Promise<Case | undefined> {
  const parent = await repository.resolve(`${fix}^`);
  const changed = parent ? (await repository.diff(parent, fix)).filter(isSource) : [];
  if (!parent || !changed.some(({ status }) => status === "modified")) return undefined;
  const paths = changed.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]));
  const base = await overlayFiles(repository, parent, fix, paths);
  const head = await overlayFiles(repository, base, parent, paths);
  const message = printable(await repository.git(["log", "-1", "--format=%B", fix, "--"])).trim();
  const places = (await repository.diff(base, head)).flatMap(placesOf);
  const name = excerpt(message.split("\n")[0] ?? "", 80);
  return { name, base, head, undo: fix, faults: [{ places, description: excerpt(message, 2000) }] };
}

/** None for a large commit. It goes by counts alone, so that a huge one is never read. */
async function pathsIfSmall(repository: Repository, commit: string): Promise<string[]> {
  const counts = await repository.git(["diff-tree", "-r", "-z", "--numstat", "--no-commit-id", commit, "--"]);
  const rows = [...counts.matchAll(/(\d+)\t(\d+)\t([^\0]*)\0/g)];
  const linesOf = (some: typeof rows): number => some.reduce((sum, row) => sum + Number(row[1]) + Number(row[2]), 0);
  const source = rows.filter((row) => isSourcePath(row[3] ?? ""));
  const isSmall = source.length <= MAX_FILES && linesOf(source) <= MAX_LINES && linesOf(rows) <= 100 * MAX_LINES;
  return isSmall ? rows.map((row) => row[3] ?? "") : [];
}

/** Each hunk, with its context. */
function placesOf({ path, patch }: ChangedFile): Place[] {
  return [...patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)].map(([, from, count = "1"]) => ({
    file: path,
    from: Number(from),
    to: Number(from) + Number(count),
  }));
}
