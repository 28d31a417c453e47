import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeStored, hasScribe } from "larch/internal";
import { type Host, messageOf } from "larch/plugin";

/** Git also runs `post-commit` for each commit that it replays, and today's decisions belong on none of those. */
const REPLAYS = /^(?:rebase|cherry-pick|revert|pull|commit \(cherry-pick\))/;
/** In the git directory while one of those is under way. It counts on HEAD staying where it left it. */
const UNDER_WAY = ["rebase-merge", "rebase-apply", "sequencer", "CHERRY_PICK_HEAD"];

export async function afterCommit(host: Host): Promise<undefined> {
  const repository = await host.repository();
  if (UNDER_WAY.some((name) => existsSync(join(repository.gitDir, name)))) return;
  const memory = await host.memory();
  if ((await memory.journal.entries()).length === 0) return;
  const commit = await repository.head();
  const action = (await repository.tryGit(["reflog", "-1", "--format=%gs"])).stdout;
  if (REPLAYS.test(action)) return;
  // Git tells of an amend only after this hook, and by then the commit has been reworded.
  const amended = action.startsWith("commit (amend)") && (await repository.resolve("HEAD@{1}"));
  if (amended) await memory.carry([[amended, commit]]);

  const capture = await memory.capture(commit);
  const isRaw = capture.entries.some(({ kind }) => kind !== "decision");
  const told = isRaw ? await byModel(host, commit).catch((error) => fallBack(host, messageOf(error))) : undefined;
  if (told) return void host.info(told);
  const stored = await memory.store(capture);
  if (stored) host.info(describeStored(stored).message);
}

/** Takes the notes along when the user amends or rebases. Git gives a line `OLD NEW` for each commit. */
export async function afterRewrite(host: Host): Promise<undefined> {
  const lines = [...(await Bun.stdin.text()).matchAll(/^([0-9a-f]{40,}) ([0-9a-f]{40,})/gm)];
  await (await host.memory()).carry(lines.map(([, from = "", to = ""]) => [from, to]));
}

/** What a model's consolidation stored, in a line. Undefined where none is to be had. */
async function byModel(host: Host, commit: string): Promise<string | undefined> {
  const seconds = (await host.config()).memory.consolidate_seconds;
  if (seconds === 0 || !(await hasScribe(host))) return undefined;
  host.info(`A model is writing down this commit's decisions, for ${seconds} s at most.`);
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const limited = host.derive({ interactive: false, signal: AbortSignal.any([host.signal, timeout]) });
  const { envelope } = await limited.invoke(["consolidate", commit]);
  if (envelope.ok) return envelope.message;
  return fallBack(host, timeout.aborted ? `It took more than ${seconds} s.` : envelope.message);
}

function fallBack(host: Host, cause: string): undefined {
  host.warn(`Storing the journal without a model. ${cause}`);
}
