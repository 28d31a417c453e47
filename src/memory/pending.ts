import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/parse.ts";
import { redact } from "../safety/redact.ts";
import type { Context } from "./context.ts";
import { idOf, isDecisionId } from "./decision.ts";
import { CONFIDENCES, type JournalDraft, type JournalEntry, type PendingDecisions } from "./types.ts";

const Texts = v.array(v.string());
const Decision = v.object({
  id: v.string(),
  intent: v.string(),
  summary: v.string(),
  files: Texts,
  constraints: Texts,
  rejected: v.array(v.object({ alternative: v.string(), reason: v.string() })),
  confidence: v.picklist(CONFIDENCES),
  supersedes: Texts,
  sources: Texts,
  date: v.string(),
  dismissed: v.optional(v.object({ title: v.string(), quote: v.string() })),
});
const common = { v: v.literal(1), id: v.pipe(v.string(), v.check(isDecisionId)), date: v.string() };
const Entry = v.variant("kind", [
  v.object({ ...common, kind: v.literal("decision"), decision: Decision }),
  v.object({ ...common, kind: v.literal("edit"), file: v.string(), reason: v.string() }),
  v.object({ ...common, kind: v.literal("plan"), text: v.string() }),
]);

/** Each checkout has its own, in its git directory. */
export function checkoutJournal(context: Context): PendingDecisions {
  return openPending(join(context.repository.gitDir, "larch", "journal"), context);
}

/** Holds the dismissals that may not be published. Nothing ever leaves it. */
export function privateJournal(context: Context): PendingDecisions {
  return openPending(join(context.repository.commonDir, "larch", "private"), context);
}

/** An entry is a file of its own, renamed into place: no write can tear another, and no removal can take a new one. */
function openPending(folder: string, { warn }: Context): PendingDecisions {
  const pathOf = (id: string): string => join(folder, `${id}.json`);
  const read = async (name: string): Promise<JournalEntry[]> => {
    const text = await Bun.file(join(folder, name))
      .text()
      .catch(() => undefined);
    const entry = parseJson(Entry, text?.split("\n")[0] ?? "");
    if (!entry && text !== undefined) warn(`Skipped the unreadable journal entry ${join(folder, name)}.`);
    return entry ? [entry] : [];
  };
  return {
    async add(draft) {
      const id = draft.kind === "decision" ? draft.decision.id : idOf(draft);
      const entry = { v: 1, id, date: new Date().toISOString(), ...redacted(draft) };
      await writeAtomically(pathOf(id), `${JSON.stringify(entry)}\n`);
    },
    async entries() {
      const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
      const entries: JournalEntry[] = [];
      for (const name of names) entries.push(...(await read(name)));
      return entries.sort((a, b) => a.date.localeCompare(b.date));
    },
    async remove(ids) {
      for (const id of ids.filter(isDecisionId)) rmSync(pathOf(id), { force: true });
    },
  };
}

function redacted(draft: JournalDraft): JournalDraft {
  if (draft.kind === "edit") return { ...draft, reason: redact(draft.reason) };
  return draft.kind === "plan" ? { ...draft, text: redact(draft.text) } : draft;
}
