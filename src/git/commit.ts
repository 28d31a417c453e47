import { LarchError } from "../base/errors.ts";
import { type PublicText, redact } from "../safety/redact.ts";
import { checkCommitRules } from "./commit-rules.ts";
import { findHooks } from "./hook-files.ts";
import { brokenHooks, type HookOutcome, refusesEmptyChange, runHooks } from "./hooks.ts";
import { readCommit, writePrivateCommit } from "./objects.ts";
import { isOn } from "./settings.ts";
import { findIdentity, type Identity, writeCommit } from "./signing.ts";
import type { CommitRequest, CommitResult, Repository, Workspace } from "./types.ts";

/**
 * Makes a commit of the state's work and moves no ref. After a refusal the workspace matches `request.state`, with
 * HEAD and submodules put back. After a commit it must be restored to that commit.
 */
export async function commitWork(
  repository: Repository,
  workspace: Workspace,
  request: CommitRequest,
): Promise<CommitResult> {
  const { head, checkpoint } = request.state;
  if (checkpoint === head) return { status: "empty" };
  const [parent, work, problems] = await Promise.all([
    readCommit(repository, head),
    readCommit(repository, checkpoint),
    checkCommitRules(repository, request.state, request.protected, request),
  ]);
  if (problems.length > 0) {
    await workspace.restore(request.state);
    return { status: "refused", problems };
  }
  if (work.tree === parent.tree) return { status: "empty" };
  if (request.private) {
    return { status: "committed", commit: await writePrivateCommit(repository, work.tree, parent, request.message) };
  }

  const identity = await findIdentity(repository);
  const message = request.signOff ? await signOff(repository, request.message, identity) : request.message;
  const hooked = await passHooks(repository, workspace, { ...request, message }, identity);
  if ("failure" in hooked) return { status: "refused", problems: [{ gate: "hook", message: hooked.failure }] };
  const { tree } = hooked.checkpoint === checkpoint ? work : await readCommit(repository, hooked.checkpoint);
  if (hooked.checkpoint === head) return { status: "empty" };
  if (hooked.checkpoint !== checkpoint) {
    const again = await checkCommitRules(
      repository,
      { head, checkpoint: hooked.checkpoint },
      request.protected,
      request,
    );
    const blamed = again.map(({ gate, message }) => ({ gate, message: `After the commit hooks ran: ${message}` }));
    if (again.length > 0) return { status: "refused", problems: blamed };
  }
  const commit = await writeCommit(repository, identity, { tree, parent: head, message: redact(hooked.message) });
  return { status: "committed", commit };
}

/** Throws where a commit would fail, so that no agent is paid first. Gives a warning for the user, if there is one. */
export async function assertCanCommit(repository: Repository): Promise<string | undefined> {
  try {
    const identity = await findIdentity(repository);
    if (isOn((await repository.settings()).get("commit.gpgsign"))) {
      const tree = (await repository.git(["mktree"])).trim();
      await writeCommit(repository, identity, { tree, message: "Test of signing" });
    }
    if (!identity.borrowed) return undefined;
    return `git has no user.name or user.email, so commits will be by ${identity.name} <${identity.email}>.`;
  } catch (error) {
    // There is no work to resume yet.
    throw error instanceof LarchError && error.stall ? new LarchError(error.code, error.message, error.hint) : error;
  }
}

async function signOff({ git }: Repository, message: string, { name, email }: Identity): Promise<PublicText> {
  const flags = ["--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add"];
  const trailer = `--trailer=Signed-off-by: ${name} <${email}>`;
  return redact(await git(["interpret-trailers", ...flags, trailer], { stdin: `${message.trimEnd()}\n` }));
}

async function passHooks(
  repository: Repository,
  workspace: Workspace,
  request: CommitRequest,
  identity: Identity,
): Promise<HookOutcome> {
  const { state, message } = request;
  const hooks = await findHooks(repository, workspace, request);
  if (!hooks) return { checkpoint: state.checkpoint, message };
  const attempt = (checkpoint: string): Promise<HookOutcome> =>
    runHooks(repository, workspace, { ...request, state: { head: state.head, checkpoint }, hooks, identity });
  try {
    const first = await attempt(state.checkpoint);
    // Many formatters mend the files and then fail, to have the commit tried again.
    const last = "failure" in first && first.mended ? await attempt(first.checkpoint) : first;
    if ("failure" in last && (await refusesEmptyChange(repository, workspace, { ...request, hooks, identity }, last)))
      throw brokenHooks(last);
    return last;
  } finally {
    await workspace.restore(state);
  }
}
