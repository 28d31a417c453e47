import { type Git, gitBytes, records } from "./command.ts";

export const LARCH = { name: "larch", email: "larch@localhost" };
const BATCH_BYTES = 16 * 1024 * 1024;

export interface CommitRecord {
  id: string;
  tree: string;
  parents: string[];
  /** When it was committed, in git's raw form. */
  date: string;
  author: { name: string; email: string; date: string };
  message: string;
}

/** The commits that `git log` lists for these arguments. */
export async function readCommits({ git }: Git, args: string[]): Promise<CommitRecord[]> {
  const format = "--format=%H%n%T%n%P%n%cd%n%an%n%ae%n%ad%n%B";
  const output = await git(["log", "-z", "--no-notes", "--date=raw", format, ...args, "--"]);
  return records(output).map((record) => {
    const [id = "", tree = "", parents = "", date = "", name = "", email = "", authored = "", ...message] =
      record.split("\n");
    const author = { name, email, date: authored };
    return { id, tree, parents: parents.split(" ").filter(Boolean), date, author, message: message.join("\n") };
  });
}

export async function readCommit(git: Git, commit: string): Promise<CommitRecord> {
  const [record] = await readCommits(git, ["-1", "--end-of-options", commit]);
  if (!record) throw new Error(`${commit} is not a commit.`);
  return record;
}

/** The id and text of each of these blobs that exists and is small enough, a batch in memory at a time. */
export async function* readBlobs(git: Git, ids: string[], maxBytes: number): AsyncGenerator<[string, string]> {
  if (ids.length === 0) return;
  const listing = await git.git(["cat-file", "--batch-check"], { stdin: `${ids.join("\n")}\n` });
  const blobs = [...listing.matchAll(/^(\w+) blob (\d+)$/gm)]
    .map(([header, id = "", size]) => ({ header, id, size: Number(size) }))
    .filter(({ size }) => size <= maxBytes);
  let total = 0;
  const batches = Map.groupBy(blobs, ({ size }) => {
    total += size;
    return Math.floor(total / BATCH_BYTES);
  });
  for (const batch of batches.values()) {
    const output = await gitBytes(git, ["cat-file", "--batch"], { stdin: batch.map(({ id }) => `${id}\n`).join("") });
    let at = 0;
    for (const { header, id, size } of batch) {
      const start = at + header.length + 1;
      yield [id, output.toString("utf8", start, start + size)];
      at = start + size + 1;
    }
  }
}

/** A commit that no branch will hold. It takes its parent's date, so the same work always gives the same id. */
export async function writePrivateCommit(
  { git }: Pick<Git, "git">,
  tree: string,
  parent: Pick<CommitRecord, "id" | "date"> | undefined,
  message: string,
): Promise<string> {
  const env = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((who) => [
      [`GIT_${who}_NAME`, LARCH.name],
      [`GIT_${who}_EMAIL`, LARCH.email],
      [`GIT_${who}_DATE`, `@${parent?.date ?? "0 +0000"}`],
    ]),
  );
  const parents = parent ? ["-p", parent.id] : [];
  return (await git(["commit-tree", "--no-gpg-sign", ...parents, tree], { env, stdin: message })).trim();
}

/** A private commit with no files and no parent. */
export async function emptyCommit(repository: Git): Promise<string> {
  const tree = (await repository.git(["mktree"], { stdin: "" })).trim();
  return writePrivateCommit(repository, tree, undefined, "Nothing\n");
}

/** The messages of the latest commits in `base..head`, oldest first, without merges and larch's private commits. */
export async function commitMessages(git: Git, base: string, head: string, most: number): Promise<string[]> {
  const commits = await readCommits(git, ["--no-merges", `-${most}`, "--end-of-options", `${base}..${head}`]);
  return commits.flatMap(({ author, message }) => (author.email === LARCH.email ? [] : message.trim())).reverse();
}
