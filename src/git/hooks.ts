import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import { type LarchError, NEEDS_PERSON, stalled } from "../base/errors.ts";
import { isWithin } from "../base/files.ts";
import { lastWords, printable } from "../base/text.ts";
import { redact } from "../safety/redact.ts";
import type { ConfinedResult } from "../sandbox/types.ts";
import { records } from "./command.ts";
import { copyUntracked, type Hooks, hooksPathOf, installHooks } from "./hook-files.ts";
import type { Identity } from "./signing.ts";
import type { CommitRequest, Repository, Workspace } from "./types.ts";

/** The settings that well-known hooks read: git's samples, git-secrets and Gerrit's. */
const HOOK_SETTINGS = /^(hooks|secrets)\.(?!.*(token|password|key))|^gerrit\.createchangeid$|^core\.commentchar$/;
/** What a hook prints that could not do its work, whatever the message was. */
const CANNOT_RUN =
  /: not found|command not found|No such file|ENOENT|Cannot find (?:module|package)|No module named|The sandbox refused/;
const UNEVENTFUL = /\.(?:Passed|(?:\(no files to check\))?Skipped)$|^\[(?:STARTED|COMPLETED|SKIPPED)\]|^[\s─]*$/;
const TIMEOUT_MS = 30 * 60_000;
const MAX_OUTPUT_CHARACTERS = 6000;

// The copy is made inside the sandbox, where a symlink leads nowhere.
const PREPARE = `set -e
if [ -d "$1" ]; then mkdir -p "$2"; cp -R "$1/." "$2"; fi
PATH="$4$PATH:$2/node_modules/.bin:$2/.venv/bin"
`;
// Once a hook has run, nothing outside the sandbox may trust this git directory, so the answers come from inside:
// the message, then the files that hooks staged as new.
const COMMIT = `${PREPARE}tee .git/COMMIT_EDITMSG > "$1.message"
git commit --quiet --allow-empty --no-gpg-sign --cleanup=whitespace --file="$1.message" >&2
git log -1 -z --format=%B
git diff-tree -r -z --name-only --diff-filter=A "$3" HEAD`;
const PRE_COMMIT = `${PREPARE}cat > .git/COMMIT_EDITMSG
GIT_INDEX_FILE=.git/index GIT_EDITOR=: git hook run --ignore-missing pre-commit >&2`;

export type HookRequest = CommitRequest & { hooks: Hooks; identity: Identity };
export type HookFailure = { failure: string; mended: boolean; remedy?: string };
export type HookOutcome = { checkpoint: string } & ({ message: string } | HookFailure);

/** Has git make a throwaway commit in the sandbox. The caller restores the workspace afterwards. */
export async function runHooks(
  repository: Repository,
  workspace: Workspace,
  request: HookRequest,
): Promise<HookOutcome> {
  const { state } = request;
  const { result, copied } = await runInTree(repository, workspace, request, COMMIT);
  const [message = "", ...staged] = records(result.stdout);
  const newFiles = staged.filter((path) => !copied.includes(path));
  const checkpoint = await workspace.capture(state.head, newFiles);
  if (result.status === 0 && message.trim()) return { checkpoint, message };
  const isIntact = result.ended === "exited" && !existsSync(join(workspace.path, ".git", "refs", "stash"));
  const mended = isIntact && checkpoint !== state.checkpoint && checkpoint !== state.head;
  return {
    checkpoint,
    failure: describe(result),
    mended,
    remedy: result.refusals.find(({ remedy }) => remedy)?.remedy,
  };
}

/** Whether the hooks also refuse a change of nothing, so that no agent could satisfy them. */
export async function refusesEmptyChange(
  repository: Repository,
  workspace: Workspace,
  request: HookRequest,
  { failure }: HookFailure,
): Promise<boolean> {
  const { head } = request.state;
  const empty = { ...request, state: { head, checkpoint: head } };
  // A hook that only dislikes the message would dislike it again, and a writer can mend that.
  if (!CANNOT_RUN.test(failure)) return (await runInTree(repository, workspace, empty, PRE_COMMIT)).result.status !== 0;
  const { result } = await runInTree(repository, workspace, empty, COMMIT);
  if (result.status === 0) return false;
  return (
    CANNOT_RUN.test(describe(result)) || (await runInTree(repository, workspace, empty, PRE_COMMIT)).result.status !== 0
  );
}

/** A hook manager opens with a banner, and pre-commit ends with the hooks that passed. */
export function gistOf(failure: string): string {
  const lines = failure.split("\n").slice(1);
  return lastWords(lines.filter((line) => !UNEVENTFUL.test(line)).join("\n"), 300);
}

export function brokenHooks({ failure, remedy }: HookFailure): LarchError {
  const skip = 'name the hook under [commit] in config.toml, as in skip_hooks = ["pre-commit"]';
  return stalled({
    class: NEEDS_PERSON,
    code: "COMMIT_REFUSED",
    cause: `The repository's commit hooks refuse even an empty change: ${gistOf(failure)}`,
    hint: `${remedy ? `Add to config.toml: ${remedy}. Or` : "Mend the hook, or"} ${skip}. The work is kept.`,
    tail: failure,
  });
}

async function runInTree(
  repository: Repository,
  workspace: Workspace,
  request: HookRequest,
  script: string,
): Promise<{ result: ConfinedResult; copied: string[] }> {
  const { state, hooks, identity } = request;
  const tree = workspace.path;
  await workspace.restore(state);
  mkdirSync(request.scratch, { recursive: true });
  const scratch = await mkdtemp(join(realpathSync(request.scratch), "hooks-"));
  try {
    const [to, hooksPath, skipped] = [join(scratch, "untracked"), hooksPathOf(hooks), hooks.skippedSteps.join(",")];
    const settings: [string, string][] = [
      ...[...(await repository.settings())].filter(([key]) => HOOK_SETTINGS.test(key)),
      ["user.name", identity.name],
      ["user.email", identity.email],
      ["core.hooksPath", hooksPath ?? join(tree, ".git", "hooks")],
    ];
    const { write = [] } = await workspace.lendGitDir(state.head, { branch: request.branch, settings });
    installHooks(repository, hooks, tree);
    const folder = hooks.inTree;
    const copied = folder ? await copyUntracked(repository, { commit: state.checkpoint, folder, tree, to }) : [];
    const result = await request.spawn(
      {
        argv: ["/bin/sh", "-c", script, "larch-hooks", to, tree, state.checkpoint, twinsOnPath(repository, tree)],
        env: skipped ? { SKIP: skipped, LEFTHOOK_EXCLUDE: skipped } : {},
        stdin: request.message,
        timeoutMs: TIMEOUT_MS,
      },
      { read: workspace.readable, write: [scratch, ...write] },
    );
    if (result.ended === "aborted") throw new DOMException("The commit hooks were interrupted.", "AbortError");
    return { result, copied };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Where the user's PATH leads into the checkout, as with an active virtual environment, the tree's folder goes first. */
function twinsOnPath({ root, env }: Repository, tree: string): string {
  const own = (env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder) && isWithin(folder, root));
  return own.map((folder) => `${join(tree, relative(root, folder))}:`).join("");
}

function describe({ ended, stderr, refusals }: ConfinedResult): string {
  const refused = refusals.map(({ kind, target, remedy }) => `The sandbox refused: ${kind} ${target}. ${remedy ?? ""}`);
  const opening = `The repository's commit hooks ${ended === "timeout" ? "took too long" : "refused the commit"}:`;
  const output = redact(printable([stderr, ...refused].join("\n"))).trim();
  return `${opening}\n${output.slice(-MAX_OUTPUT_CHARACTERS).toWellFormed() || "(no output)"}`;
}
