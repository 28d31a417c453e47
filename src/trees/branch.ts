import { LarchError, stalled } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { isAncestor } from "../git/ancestry.ts";
import type { Repository } from "../git/types.ts";

// Beside each branch, a private ref of the run holds where larch last put it. That tells a move of larch's own,
// cut short by a crash, from someone else's.

const MAX_RACES = 20;

export function runRef(run: string, kind: "branches" | "checkpoints" | "interrupted", name: string): string {
  return `refs/larch/runs/${run}/${kind}/${name}`;
}

/** Makes a branch of this name or, where it is taken, the next free one. After a crash it finds the one that it made. */
export async function claimBranch(
  repository: Repository,
  run: string,
  wanted: string,
  commit: string,
): Promise<string> {
  let complaint = "";
  for (let race = 0; race < MAX_RACES; race++) {
    const places = ["refs/heads", "refs/remotes", runRef(run, "branches", "")];
    const refs = (await repository.git(["for-each-ref", "--format=%(refname)", ...places])).split("\n");
    const taken = refs.flatMap((ref) => /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1]?.toLowerCase() ?? []);
    // A branch named `larch` leaves no room for `larch/x`.
    const stem = taken.some((name) => wanted.toLowerCase().startsWith(`${name}/`))
      ? wanted.replaceAll("/", "-")
      : wanted;
    const numbered = (number: number): string => (number === 1 ? stem : `${stem}-${number}`);
    const isOwn = (name: string): boolean => refs.includes(runRef(run, "branches", name));
    const isTaken = (name: string): boolean => taken.some((other) => `${other}/`.startsWith(`${name.toLowerCase()}/`));
    let number = 1;
    while (!isOwn(numbered(number)) && isTaken(numbered(number))) number++;
    const name = numbered(number);
    if (isOwn(name)) return name;
    const stdin = [`refs/heads/${name}`, runRef(run, "branches", name)]
      .map((ref) => `create ${ref}\0${commit}\0`)
      .join("");
    const { status, stderr } = await repository.tryGit(["update-ref", "-m", "larch", "-z", "--stdin"], { stdin });
    if (status === 0) return name;
    complaint = stderr;
  }
  const message = `Cannot make the branch ${wanted}: ${excerpt(complaint, 200)}`;
  throw new LarchError("BRANCH_FAILED", message, "Check the name, and that the repository is writable.");
}

/** Moves the branch to `head`, unless someone else has moved it. `base` is where it was before larch had it. */
export async function moveBranch(
  repository: Repository,
  run: string,
  branch: string,
  head: string,
  base: string,
): Promise<void> {
  const mark = runRef(run, "branches", branch);
  const left = await repository.resolve(mark);
  if (left === head) return;
  const tip = await repository.resolve(`refs/heads/${branch}`);
  if (tip !== undefined && ![head, left ?? base].includes(tip)) throw movedByOthers(branch, left ?? base);
  await repository.setRef(`refs/heads/${branch}`, head, tip ?? null);
  await repository.setRef(mark, head);
}

/** Before a result names the branch: makes it anew where it is gone, which gives true, and stalls where it lost the commit. */
export async function confirmBranch(repository: Repository, branch: string, commit: string): Promise<boolean> {
  const tip = await repository.resolve(`refs/heads/${branch}`);
  if (tip === undefined) await repository.setRef(`refs/heads/${branch}`, commit, null);
  else if (!(await isAncestor(repository, commit, tip))) throw movedByOthers(branch, commit);
  return tip === undefined;
}

/** The branch's tip, where the user has added commits on top of `head`. */
export async function addedByUser(repository: Repository, branch: string, head: string): Promise<string | undefined> {
  const tip = await repository.resolve(`refs/heads/${branch}`);
  if (tip === undefined || tip === head) return undefined;
  return (await isAncestor(repository, head, tip)) ? tip : undefined;
}

function movedByOthers(branch: string, expected: string): LarchError {
  return stalled({
    class: "conflict",
    code: "BRANCH_MOVED",
    cause: `Someone else has moved the branch ${branch}, so larch will not change it.`,
    hint: `Keep their commits under another name: git branch -m ${branch} NEW-NAME. larch left it at ${expected.slice(0, 12)}.`,
  });
}
