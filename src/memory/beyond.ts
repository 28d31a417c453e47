// What `larch why` can tell beyond the decisions that HEAD records.
import { excerpt, printable } from "../base/text.ts";
import type { Repository } from "../git/types.ts";
import { contentsOf } from "./contents.ts";
import { readCommits } from "./history.ts";
import { touches } from "./queries.ts";

export interface PastCommit {
  commit: string;
  date: string;
  author: string;
  message: string;
}

export interface UnmergedDecision {
  id: string;
  intent: string;
  commit: string;
  branch: string;
}

const MOST_COMMITS = 20;
const MOST_UNMERGED_COMMITS = 500;
const LONGEST_MESSAGE = 2000;
const CHARACTERS_PER_TOKEN = 4;

/** The newest commits behind a file, a folder or a line that fit `tokens`, oldest first. The path "" is the root. */
export async function pastCommits(
  repository: Repository,
  { path, line, isFolder, tokens }: { path: string; line?: number; isFolder: boolean; tokens: number },
): Promise<{ history: PastCommit[]; truncated: boolean }> {
  const whole = [...(isFolder ? [] : ["--follow"]), "HEAD", "--", `:(top,literal)${path}`];
  const subject = line === undefined ? whole : await lineInHistory(repository, path, line);
  if (!subject) return { history: [], truncated: false };
  const format = ["-s", "-z", "--no-notes", "--format=%H%n%aI%n%aN%n%B", `--max-count=${MOST_COMMITS + 1}`];
  // It fails where there is no commit yet.
  const { stdout } = await repository.tryGit(["log", ...format, ...subject]);
  const all = stdout.split("\0").flatMap((record): PastCommit[] => {
    const [commit = "", date = "", author = "", ...lines] = record.trimStart().split("\n");
    const message = lines.join("\n").trim().slice(0, LONGEST_MESSAGE).toWellFormed();
    return commit ? [{ commit, date, author, message }] : [];
  });
  let used = 0;
  const kept = all.slice(0, MOST_COMMITS).filter((one, at) => {
    used += renderPastCommit(one).length / CHARACTERS_PER_TOKEN;
    return at === 0 || used <= tokens;
  });
  return { history: kept.reverse(), truncated: kept.length < all.length };
}

export function renderPastCommit({ commit, date, author, message }: PastCommit): string {
  const [subject = "", ...body] = printable(message).split(/\n+/);
  return [`${commit.slice(0, 8)}  ${subject}`, `${date.slice(0, 10)}, ${excerpt(author, 100)}`, ...body].join("\n  ");
}

/** The decisions on a path that only other local branches hold, newest first. Those of a squashed branch are among them. */
export async function unmergedDecisions(repository: Repository, path: string): Promise<UnmergedDecision[]> {
  const branchesThat = async (condition: string): Promise<string[]> => {
    const listing = ["for-each-ref", "--format=%(refname)", "--sort=-committerdate", condition, "refs/heads"];
    return (await repository.tryGit(listing)).stdout.split("\n").filter(Boolean);
  };
  const branches = await branchesThat("--no-merged=HEAD");
  if (branches.length === 0) return [];
  const flags = ["--grep=^Lore-id:", "--regexp-ignore-case", `--max-count=${MOST_UNMERGED_COMMITS}`];
  const found = new Map<string, UnmergedDecision>();
  for (const commit of await readCommits(repository, [...branches, "^HEAD"], { flags })) {
    const decisions = contentsOf(commit).decisions.filter((one) => path === "" || touches([path])(one));
    if (decisions.length === 0) continue;
    const [ref = ""] = await branchesThat(`--contains=${commit.id}`);
    const branch = ref.replace("refs/heads/", "");
    for (const { id, intent } of decisions) found.getOrInsert(id, { id, intent, commit: commit.id, branch });
    if (found.size >= MOST_COMMITS) break;
  }
  return [...found.values()];
}

/** The line is counted in the file as it is on disk, which blame maps to its last commit. */
async function lineInHistory(repository: Repository, path: string, line: number): Promise<string[] | undefined> {
  const blame = await repository.tryGit(["blame", "--porcelain", "--no-textconv", `-L${line},${line}`, "--", path]);
  const [commit = "", then] = blame.stdout.split(" ", 2);
  if (/^0*$/.test(commit)) return undefined;
  return [`-L${then},${then}:${/^filename ([^"\n].*)$/m.exec(blame.stdout)?.[1] ?? path}`, commit];
}
