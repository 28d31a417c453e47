import { plural } from "../base/text.ts";
import { records } from "../git/command.ts";
import { contentsOf } from "./contents.ts";
import type { Context } from "./context.ts";
import { createDecision, DECISION_LIMITS, rejectedInPlan, unique, uniqueById } from "./decision.ts";
import { readEach } from "./history.ts";
import { checkoutJournal } from "./pending.ts";
import { touches } from "./queries.ts";
import type { Capture, Decision, DecisionDraft, JournalEntry, Memory, Stored } from "./types.ts";

type Capturer = Pick<Memory, "capture" | "store">;

/** Takes the journal's entries to the user's own commits. */
export function createCapturer(context: Context, { known, stamp }: Pick<Memory, "known" | "stamp">): Capturer {
  const { repository } = context;
  const journal = checkoutJournal(context);

  /** A crash between storing and removing leaves entries that the commit, or the one before it, already holds. */
  const withoutStored = async (entries: JournalEntry[], commits: string[]): Promise<JournalEntry[]> => {
    const decisions = (await readEach(repository, commits, false)).flatMap((commit) => contentsOf(commit).decisions);
    const stored = (entry: JournalEntry): boolean =>
      decisions.some(({ id, sources }) => id === entry.id || sources.includes(entry.id));
    await journal.remove(entries.filter(stored).map(({ id }) => id));
    return entries.filter((entry) => !stored(entry));
  };

  return {
    async capture(id) {
      const [commit] = await readEach(repository, [id]);
      const { message = "", files = [], parents = [], renames = [] } = commit ?? {};
      const entries = await withoutStored(await journal.entries(), [id, ...parents]);
      const changed = { files: [...files, ...renames.map(([from]) => from)] };
      const due: JournalEntry[] = [];
      for (const entry of entries) if (await isDue(context, entry, changed)) due.push(entry);
      return { commit: id, message, files, entries: due };
    },

    async store(capture, drafts = []) {
      // Another process may have stored them since they were read.
      const waiting = new Set((await journal.entries()).map(({ id }) => id));
      const entries = capture.entries.filter(({ id }) => waiting.has(id));
      if (entries.length === 0) return null;
      const named = drafts.flatMap(({ supersedes = [] }) => supersedes);
      const real = named.length > 0 ? await known(named, capture.commit) : [];
      const checked = drafts.map((draft) => ({
        ...draft,
        files: draft.files?.filter((file) => capture.files.includes(file)),
        supersedes: draft.supersedes?.filter((id) => real.includes(id)),
      }));
      const decisions = consolidate({ ...capture, entries }, checked);
      const stamped = await stamp(capture.commit, decisions);
      if (!stamped) return null;
      await journal.remove(entries.map(({ id }) => id));
      return { ...stamped, decisions };
    },
  };
}

/** Whether a model is present to consolidate the journal and to write rollups. Both also work without one. */
export function hasScribe(host: { vendorsFor(role: string): Promise<string[]> }): Promise<boolean> {
  return host.vendorsFor("scribe").then(
    () => true,
    () => false,
  );
}

/** The result of a command that stores the journal. */
export function describeStored(stored: Stored | null): {
  outcome: string;
  message: string;
  commit: string | null;
  decisions: Decision[];
} {
  if (!stored) return { outcome: "none", message: "Stored nothing from the journal.", commit: null, decisions: [] };
  const { commit, trailers, decisions } = stored;
  const how = trailers ? "as trailers and a note" : "as a note alone, since it is signed, shared or no longer HEAD";
  const message = `Stored ${plural(decisions.length, "decision")} on ${commit.slice(0, 8)}, ${how}.`;
  return { outcome: "stored", message, commit, decisions };
}

/** An edit waits for the commit of its file. So does a decision, while its files have changes still to be committed. */
async function isDue({ repository }: Context, entry: JournalEntry, changed: { files: string[] }): Promise<boolean> {
  if (entry.kind === "edit") return changed.files.includes(entry.file);
  const files = entry.kind === "decision" ? entry.decision.files : [];
  if (files.length === 0 || touches(files)(changed)) return true;
  const status = ["--literal-pathspecs", "status", "--porcelain", "-z", "--untracked-files=normal", "--", ...files];
  return records(await repository.git(status)).length === 0;
}

/** The user's own decisions stay as they were stated. Edits and plans become the sources of the others. */
function consolidate({ message, entries }: Capture, drafts: DecisionDraft[]): Decision[] {
  const stated = entries.flatMap((entry) => (entry.kind === "decision" ? [entry.decision] : []));
  const sources = entries.filter(({ kind }) => kind !== "decision").map(({ id }) => id);
  if (sources.length === 0) return stated;
  const distilled = drafts.map((draft) => createDecision({ ...draft, sources })).filter(({ intent }) => intent);
  if (distilled.length > 0) return uniqueById([...stated, ...distilled.slice(0, DECISION_LIMITS.items)]);

  const edits = entries.filter((entry) => entry.kind === "edit");
  const plans = entries.flatMap((entry) => (entry.kind === "plan" ? [entry.text] : []));
  const plain = createDecision({
    intent: message.trim().split("\n")[0] || "Unexplained change",
    summary: unique([...plans, ...edits.map(({ reason }) => reason)]).join(" "),
    files: plans.length > 0 ? [] : edits.map(({ file }) => file),
    rejected: plans.flatMap(rejectedInPlan),
    confidence: "low",
    sources,
  });
  const last = stated.at(-1);
  // Edits that follow a stated decision carry it out, and are no decision of their own.
  if (last && plans.length === 0) return [...stated.slice(0, -1), { ...last, summary: plain.summary, sources }];
  return [...stated, plain];
}
