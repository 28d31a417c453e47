import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LarchError, stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { type Git, succeeded } from "./command.ts";
import { readIfThere } from "./git-dir.ts";
import { isOn } from "./settings.ts";
import type { Repository } from "./types.ts";

/** git holds a ref's lock for milliseconds, so one of this age has lost its owner. */
const STALE_LOCK_MS = 10_000;
const LOCK_WAIT_MS = 15_000;

export async function resolveCommit({ tryGit }: Git, ref: string): Promise<string | undefined> {
  if (ref.includes("\0")) return undefined;
  const { stdout } = await tryGit(["rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`]);
  return stdout.match(/^(\w{40,64})\n$/)?.[1];
}

export async function forkPoint(repository: Repository, ref?: string): Promise<string> {
  const [head, bases] = await Promise.all([
    repository.head(),
    ref === undefined ? defaultBases(repository) : namedBase(repository, ref),
  ]);
  if (bases.length === 0) return head;
  // Given several, git takes the latest point that any of them holds.
  const { status, stdout } = await repository.tryGit(["merge-base", head, ...bases]);
  if (status === 0) return stdout.trim();
  const cause = `HEAD and ${ref ?? "the default branch"} have no commit in common`;
  throw existsSync(join(repository.commonDir, "shallow"))
    ? new LarchError("NO_MERGE_BASE", `${cause} in this shallow clone.`, "Run `git fetch --unshallow`.")
    : new LarchError("NO_MERGE_BASE", `${cause}.`, "Name another base.");
}

async function namedBase(repository: Repository, ref: string): Promise<string[]> {
  const commit = (await repository.resolve(ref)) ?? (await repository.resolve(`refs/remotes/origin/${ref}`));
  if (commit) return [commit];
  const hint = "Name a branch, tag or commit that exists here, or fetch it first.";
  throw new LarchError("UNKNOWN_BASE", `The base "${excerpt(ref, 100)}" names no commit.`, hint);
}

/** The default branch, here and on its remote. None where the repository has no such branch. */
async function defaultBases(repository: Repository): Promise<string[]> {
  const [listing, settings] = await Promise.all([
    repository.git(["for-each-ref", "--format=%(refname) %(HEAD)%(symref)", "refs/heads", "refs/remotes"]),
    repository.settings(),
  ]);
  const refs = new Map(listing.split("\n").map((line) => [line.split(" ")[0] ?? "", line.replace(/^\S* +/, "")]));
  const remotes = [...settings.keys()].flatMap((key) => key.match(/^remote\.(.+)\.url$/)?.[1] ?? []);
  const prefix = `refs/remotes/${remotes.includes("origin") ? "origin" : (remotes[0] ?? "origin")}/`;
  const stated = refs.get(`${prefix}HEAD`)?.slice(prefix.length);
  // A bare clone has no remote branches, and keeps the default one as its own HEAD.
  const ofBare = isOn(settings.get("core.bare"))
    ? /^ref: refs\/heads\/(.+)/.exec(readIfThere(join(repository.commonDir, "HEAD")))?.[1]
    : undefined;
  for (const name of [stated, ofBare, "main", "master", settings.get("init.defaultbranch"), "trunk", "develop"]) {
    const [local, remote] = [`refs/heads/${name}`, `${prefix}${name}`];
    // On the default branch itself, the change is what has not been pushed.
    if (name && refs.get(local) === "*" && refs.has(remote)) return [remote];
    const found = [local, remote].filter((ref) => name && refs.has(ref));
    if (found.length > 0) return found;
  }
  return oldestBranch(repository, refs);
}

/** What git in a tree knows: the tags, and the default and the checked-out branch, here and on their remote. */
export async function listShownRefs(repository: Repository): Promise<Map<string, string>> {
  const format = "--format=%(refname) %(objectname) %(HEAD)%(symref)";
  const [listing, bases] = await Promise.all([
    repository.git(["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]),
    defaultBases(repository),
  ]);
  const refs = listing.split("\n").map((line) => line.split(/ +/));
  const branchOf = (ref = ""): string | undefined => /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1];
  const current = refs.find(([, , mark]) => mark === "*")?.[0];
  const branches = new Set([...bases, current].flatMap((ref) => branchOf(ref) ?? []));
  return new Map(
    refs.flatMap(([name = "", object = "", target = ""]): [string, string][] => {
      if (target.startsWith("refs/"))
        return name.endsWith("/HEAD") && branches.has(branchOf(target) ?? "") ? [[name, `ref: ${target}`]] : [];
      return name.startsWith("refs/tags/") || branches.has(branchOf(name) ?? "") ? [[name, object]] : [];
    }),
  );
}

/** With no name to go by: the branch that HEAD was first on or, where it still is, that branch's upstream. */
async function oldestBranch(git: Git, refs: Map<string, string>): Promise<string[]> {
  const { stdout } = await git.tryGit(["reflog", "show", "--format=%gs", "HEAD", "--"]);
  const first = [...stdout.matchAll(/^checkout: moving from (\S+) to /gm)].at(-1)?.[1];
  const oldest = refs.get(`refs/heads/${first}`);
  if (oldest !== undefined && oldest !== "*") return [`refs/heads/${first}`];
  const upstream = await resolveCommit(git, "@{upstream}");
  return upstream ? [upstream] : [];
}

export async function setRef(
  repository: Repository,
  ref: string,
  commit: string,
  expected?: string | null,
): Promise<void> {
  const { at, checkout } = await lookUp(repository, ref);
  if (at === commit) return;
  if (checkout) throw checkedOut(ref, checkout);
  const old = expected === undefined ? [] : [expected ?? ""];
  try {
    await updateRef(repository, ref, ["-m", "larch", "--", ref, commit, ...old]);
  } catch (error) {
    const now = (await lookUp(repository, ref)).at;
    if (now === commit) return;
    if (expected === undefined || now === (expected ?? undefined)) throw error;
    const cause = expected === null ? `${ref} exists already.` : `${ref} was moved or deleted by someone else.`;
    const hint = expected === null ? "Choose another name." : `Put it back: git update-ref ${ref} ${expected}`;
    throw new LarchError("REF_MOVED", cause, hint);
  }
}

export async function deleteRef(repository: Repository, ref: string): Promise<void> {
  const { at, checkout } = await lookUp(repository, ref);
  if (at === undefined) return;
  if (checkout) throw checkedOut(ref, checkout);
  await updateRef(repository, ref, ["-d", "--", ref]);
}

async function lookUp({ git }: Git, ref: string): Promise<{ at?: string; checkout?: string }> {
  const listing = await git(["for-each-ref", "--format=%(refname)%00%(objectname)%00%(worktreepath)", "--", ref]);
  const rows = listing.split("\n").map((line) => line.split("\0"));
  const [, at, checkout] = rows.find(([name]) => name === ref) ?? [];
  return { at, checkout };
}

function checkedOut(ref: string, checkout: string): LarchError {
  return stalled({
    class: "conflict",
    code: "BRANCH_CHECKED_OUT",
    cause: `The branch ${ref.replace("refs/heads/", "")} is checked out in ${checkout}, so larch will not change it.`,
    hint: "Switch that checkout to another branch, or run `git switch --detach` there.",
  });
}

async function updateRef(repository: Repository, ref: string, operands: string[]): Promise<void> {
  const args = ["update-ref", "--no-deref", ...operands];
  // Only the ref's own lock is ever taken over: packed-refs.lock may be held for long by the user's `git gc`.
  const lock = join(repository.commonDir, `${ref}.lock`);
  for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(50 + 100 * Math.random())) {
    const result = await repository.tryGit(args);
    if (!result.stderr.includes(".lock': File exists") || Date.now() > deadline) return void succeeded(args, result);
    const lockedAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - lockedAt > STALE_LOCK_MS) rmSync(lock, { force: true });
  }
}
