import { records } from "../git/command.ts";
import { readBlobs } from "../git/objects.ts";
import type { Repository } from "../git/types.ts";
import type { Edit } from "./lost-tests.ts";

/** A larger file is data or generated, and reads as empty. */
const MAX_FILE_BYTES = 2 * 1024 * 1024;

/** The wanted files that differ between two commits, as each of them has them. */
export async function readEdits(
  repository: Repository,
  from: string,
  to: string,
  isWanted: (path: string) => boolean,
): Promise<Edit[]> {
  const fields = records(await repository.git(["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to]));
  const changes = fields.flatMap((field, at) => {
    const [, , before = "", after = ""] = field.split(" ");
    const path = fields[at + 1] ?? "";
    return at % 2 === 0 && isWanted(path) ? [{ path, before, after }] : [];
  });
  const exists = (id: string): boolean => /[^0]/.test(id);
  const ids = [...new Set(changes.flatMap(({ before, after }) => [before, after]).filter(exists))];
  const texts = new Map(await Array.fromAsync(readBlobs(repository, ids, MAX_FILE_BYTES)));
  const textOf = (id: string): string | undefined => (exists(id) ? (texts.get(id) ?? "") : undefined);
  return changes.map(({ path, before, after }) => ({ path, before: textOf(before), after: textOf(after) }));
}
