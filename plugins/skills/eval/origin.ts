import { printable } from "larch/internal";
import { type ChangedFile, excerpt, type Repository } from "larch/plugin";
import { isChore, isSource } from "./commits.ts";
import type { Case, Place } from "./types.ts";

/** A line of a fix's parent, and where it was written. */
interface Blamed {
  commit: string;
  file: string;
  line: number;
}

/** A larger change is no longer what one review reads with care. */
const MAX_LINES = 1500;
const MAX_PATCH_CHARACTERS = 6000;

/**
 * The commit that wrote most of the lines which a fix changed, as a change with that fault. Undefined where the fix
 * only adds lines, or where no one commit with a single parent wrote more than half of them.
 */
export async function originOf(repository: Repository, fix: string): Promise<Case | undefined> {
  const parent = await repository.resolve(`${fix}^`);
  if (!parent) return undefined;
  const changed = (await repository.diff(parent, fix)).filter(isSource);
  const lines: Blamed[] = [];
  for (const file of changed) lines.push(...(await blame(repository, parent, file)));
  const [head, own = []] =
    [...Map.groupBy(lines, ({ commit }) => commit)].find(([, some]) => some.length > lines.length / 2) ?? [];
  if (!head) return undefined;

  const [parents = "", subject = ""] = (await repository.git(["log", "-1", "--format=%P%n%s", head, "--"])).split("\n");
  if (!/^\w+$/.test(parents)) return undefined;
  const message = printable(await repository.git(["log", "-1", "--format=%B", fix, "--"])).trim();
  const patch = changed
    .map((file) => file.patch)
    .join("")
    .slice(0, MAX_PATCH_CHARACTERS)
    .toWellFormed();
  const description = `${excerpt(message, 2000)}\n\nThe later fix:\n${patch}`;
  const places = own.map(({ file, line }): Place => ({ file, from: line, to: line }));
  const name = excerpt(printable(subject), 80);
  return { name, base: parents, head, fix, faults: [{ places, description, anywhere: true }] };
}

/** Whether a blamed commit is fit to be mined: work on the product, of a size that can be reviewed. */
export async function isReviewable(repository: Repository, { name, base, head }: Case): Promise<boolean> {
  const counts = await repository.git(["diff-tree", "-r", "--shortstat", "--find-renames", base, head, "--"]);
  const lines = [...counts.matchAll(/(\d+) (?:insertion|deletion)/g)].reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );
  return lines <= MAX_LINES && !isChore(name);
}

/** Changes of white space, and moves within the file, are seen through. */
async function blame(repository: Repository, parent: string, file: ChangedFile): Promise<Blamed[]> {
  const ranges = removedLines(file.patch).map((line) => `-L${line},${line}`);
  if (ranges.length === 0) return [];
  const flags = ["--line-porcelain", "--no-textconv", "--ignore-revs-file=", "-w", "-M"];
  const output = await repository.git(["blame", ...flags, ...ranges, parent, "--", file.oldPath ?? file.path]);
  return [...output.matchAll(/^([0-9a-f]{40,}) (\d+) .*\n(?:[^\t].*\n)*?filename (.*)\n/gm)].map(
    ([, commit = "", line, name = ""]) => ({ commit, file: name, line: Number(line) }),
  );
}

/** The old numbers of the lines that a patch removes, but for those that hold no word. */
export function removedLines(patch: string): number[] {
  const removed: number[] = [];
  let number = 0;
  for (const line of patch.split("\n")) {
    const start = /^@@ -(\d+)/.exec(line)?.[1];
    if (start) number = Number(start);
    else if (number > 0 && /^[ -]/.test(line)) {
      if (/^-.*[\p{L}\p{N}]/u.test(line)) removed.push(number);
      number++;
    }
  }
  return removed;
}
