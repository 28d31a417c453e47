import { redact } from "../safety/redact.ts";
import { contentsOf, revertedBy } from "./contents.ts";
import { type Context, emptyTreeLike } from "./context.ts";
import { createDecision, idOf, uniqueById } from "./decision.ts";
import { type Commit, readCommits, readEach } from "./history.ts";
import { atomOf, parseNote, type StoredAtom } from "./note.ts";
import { extendNote, gitNotes, lockNotes } from "./notes.ts";
import { privateJournal } from "./pending.ts";
import { commitIdOf, parseTrailers, withDecisionTrailers } from "./trailers.ts";
import type { Decision, Memory } from "./types.ts";

export type Writer = Pick<
  Memory,
  "note" | "keepPrivate" | "stamp" | "squashMessage" | "carrySquash" | "carryRebase" | "carry" | "rollUp"
>;

export function createWriter(context: Context): Writer {
  const { repository } = context;

  const extend = async (object: string, atoms: StoredAtom[], loreId?: string): Promise<boolean> => {
    using _ = await lockNotes(context);
    return await extendNote(context, object, atoms, loreId);
  };

  /** Cairn passes over the trailers of a commit that has a note, so the note must say all that they do. */
  const noteOn = async (id: string, before: Commit | undefined, decisions: Decision[], message?: string) => {
    const fresh = new Set(decisions.map((decision) => decision.id));
    const earlier = before ? contentsOf(before).decisions.filter((decision) => !fresh.has(decision.id)) : [];
    return extend(id, [...earlier, ...decisions].map(atomOf), parseTrailers(message ?? "").records.at(-1)?.id);
  };

  const note: Writer["note"] = async (id, decisions) => {
    if (decisions.length === 0) return true;
    const [commit] = await readEach(repository, [id]);
    const speaksOfThese = parseTrailers(commit?.message ?? "").records[0]?.id === commitIdOf(decisions);
    return noteOn(id, speaksOfThese ? undefined : commit, withFiles(decisions, commit), commit?.message);
  };

  const carry: Writer["carry"] = async (pairs) => {
    using _ = await lockNotes(context);
    const commits = await readEach(repository, pairs.flat(), false);
    const notes = new Map(commits.map((commit) => [commit.id, commit.note]));
    const due = pairs.filter(([from, to]) => notes.get(from) && notes.get(from) !== notes.get(to));
    // One git process copies them all, for a rebase waits on this. Only notes that meet on one commit are merged.
    const copied = new Map(due.toReversed().flatMap(([from, to]) => (notes.get(to) ? [] : [[to, from] as const])));
    const lines = [...copied].map(([to, from]) => `${from} ${to}\n`);
    if (lines.length > 0) await gitNotes(context, ["copy", "--stdin"], lines.join(""));
    for (const [from, to] of due.filter(([from, to]) => copied.get(to) !== from)) {
      const carried = parseNote(notes.get(from) ?? "");
      if (typeof carried === "object") await extendNote(context, to, carried.stored, carried.loreId);
    }
  };

  const decisionsBetween = async (base: string, head: string): Promise<Decision[]> => {
    const undone: string[] = [];
    const kept = (await readCommits(repository, [head, `^${base}`])).filter((commit) => {
      if (undone.some((prefix) => commit.id.startsWith(prefix))) return false;
      undone.push(...revertedBy(commit));
      return true;
    });
    return uniqueById(kept.reverse().flatMap((commit) => contentsOf(commit).decisions));
  };

  return {
    note,
    carry,

    keepPrivate: (decision) => privateJournal(context).add({ kind: "decision", decision }),

    async stamp(id, decisions) {
      const [commit] = await readEach(repository, [id]);
      if (!commit) return undefined;
      const message = withDecisionTrailers(commit.message, decisions);
      const reworded = await reword(context, commit, message, async (next) => {
        await carry([[commit.id, next]]);
        await noteOn(next, commit, withFiles(decisions, commit), message);
      });
      if (reworded) return { commit: reworded, trailers: true };
      return (await note(commit.id, decisions)) ? { commit: commit.id, trailers: false } : undefined;
    },

    async squashMessage(message, base, head) {
      const decisions = (await decisionsBetween(base, head)).filter(({ dismissed }) => !dismissed);
      return redact(withDecisionTrailers(message, decisions));
    },

    async carrySquash(base, head, squashed) {
      const decisions = await decisionsBetween(base, head);
      // The forge made the commit, so it may not be here yet; its `Lore-id` is the one that `squashMessage` gave.
      const message = withDecisionTrailers(
        "Squash",
        decisions.filter(({ dismissed }) => !dismissed),
      );
      if (decisions.length > 0) await noteOn(squashed, undefined, decisions, message);
    },

    async carryRebase(oldHead, newHead) {
      const only = (head: string, other: string) => readCommits(repository, [head, `^${other}`], { changes: false });
      const [before, after] = await Promise.all([only(oldHead, newHead), only(newHead, oldHead)]);
      const keyOf = ({ message, authored }: Commit): string =>
        parseTrailers(message).records[0]?.id ?? `${authored} ${message.split("\n")[0]}`;
      const successors = new Map(after.map((commit) => [keyOf(commit), commit.id]));
      await carry(
        before.flatMap((commit) => {
          const successor = successors.get(keyOf(commit));
          return successor ? [[commit.id, successor]] : [];
        }),
      );
    },

    async rollUp(rollups) {
      const atoms = rollups.map(({ file, summary, sources, date }) => {
        const [id, { intent }] = [idOf(["rollup", file]), createDecision({ intent: summary })];
        return {
          id,
          loreId: id,
          level: 1,
          summary: intent,
          files: [file],
          createdAt: date,
          sourceIds: sources,
          sourcesKept: true,
        };
      });
      return extend(emptyTreeLike(await repository.head()), atoms, "graph-rollups");
    },
  };
}

/** To larch a decision with no files is about its commit's, but Cairn finds one only by the files that it names. */
function withFiles(decisions: Decision[], commit?: Commit): Decision[] {
  return decisions.map((one) => (one.files.length > 0 ? one : { ...one, files: commit?.files ?? [] }));
}

/**
 * Replaces HEAD by a commit that differs in its message alone, and gives that. It declines for a commit that is
 * signed, held by another ref or no longer HEAD. `prepare` runs before HEAD moves, so that a crash loses nothing.
 */
async function reword(
  { repository }: Context,
  commit: Commit,
  message: string,
  prepare: (next: string) => Promise<void>,
): Promise<string | undefined> {
  const { stdout, bytes } = await repository.tryGit(["cat-file", "commit", commit.id]);
  const header = stdout.slice(0, stdout.indexOf("\n\n"));
  if (/^(?:gpgsig|encoding )/m.test(header) || !bytes.equals(Buffer.from(stdout))) return undefined;
  const refs = ["refs/heads", "refs/remotes", "refs/tags"];
  const holders = await repository.git(["for-each-ref", "--format=%(HEAD)", `--contains=${commit.id}`, ...refs]);
  // git prints a star for the current branch, and a space for any other ref.
  if (holders.includes(" ") || (await repository.head()) !== commit.id) return undefined;
  const stdin = `${header}\n\n${message}`;
  const next = (await repository.git(["hash-object", "-t", "commit", "-w", "--stdin"], { stdin })).trim();
  await prepare(next);
  const moved = await repository.tryGit(["update-ref", "-m", "larch: add Lore trailers", "HEAD", next, commit.id]);
  return moved.status === 0 ? next : undefined;
}
