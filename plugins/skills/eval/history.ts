import { overlayFiles, printable } from "larch/internal";
import { type ChangedFile, excerpt, type Repository } from "larch/plugin";
import type { Case, Place } from "./types.ts";

const MAX_COMMITS = 2000;
/** A larger commit is rarely one fault. */
const MAX_FILES = 3;
const MAX_LINES = 60;

const FIX = /\b(fix(e[sd]|ing)?|bug(fix)?|hotfix|regression)\b/i;
const NO_FAULT =
  /\b(typos?|spelling|docs?|readme|comments?|lint(er|ing)?|format(ting)?|style|ci|flaky|bump|warnings?)\b|^(revert|fixup!|tests?\b)/i;
const NOT_SOURCE =
  /(^|\/)(tests?|specs?|__tests__|testdata|fixtures|docs?|\.[^/]+)(\/|$)|[._-](test|spec)s?\.\w+$|(^|\/)test_[^/]*$|\.(md|rst|txt|adoc|snap)$|(^|\/)changelog/i;

export function isBugFix(subject: string): boolean {
  return FIX.test(subject) && !NO_FAULT.test(subject);
}

/** The newest small bug fixes before HEAD, each undone. */
export async function mineCases(repository: Repository, count: number): Promise<Case[]> {
  const filters = ["--min-parents=1", "--max-parents=1", "-i", "-E", "--grep=fix|bug|regression", `-${MAX_COMMITS}`];
  const log = await repository.git(["log", "-z", "--format=%H %s", ...filters, await repository.head(), "--"]);
  const cases: Case[] = [];
  for (const [, commit = "", subject = ""] of log.matchAll(/(\w+) ([^\0]*)\0/g)) {
    const undone = isBugFix(subject) && (await isSmall(repository, commit)) && (await undoFix(repository, commit));
    if (undone && cases.push(undone) === count) break;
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

/** By counts alone, so that a huge commit is never read. */
async function isSmall(repository: Repository, commit: string): Promise<boolean> {
  const counts = await repository.git(["diff-tree", "-r", "-z", "--numstat", "--no-commit-id", commit, "--"]);
  const rows = [...counts.matchAll(/(\d+)\t(\d+)\t([^\0]*)\0/g)];
  const linesOf = (some: typeof rows): number => some.reduce((sum, row) => sum + Number(row[1]) + Number(row[2]), 0);
  const source = rows.filter((row) => !NOT_SOURCE.test(row[3] ?? ""));
  return source.length <= MAX_FILES && linesOf(source) <= MAX_LINES && linesOf(rows) <= 100 * MAX_LINES;
}

function isSource({ kind, path }: ChangedFile): boolean {
  return kind === "text" && !NOT_SOURCE.test(path);
}

/** Each hunk, with its context. */
function placesOf({ path, patch }: ChangedFile): Place[] {
  return [...patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)].map(([, from, count = "1"]) => ({
    file: path,
    from: Number(from),
    to: Number(from) + Number(count),
  }));
}
