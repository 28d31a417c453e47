// What a run's steps need from git, on its way through the database to another clone.
import * as v from "valibot";
import type { Host } from "../api/index.ts";
import { tooLarge } from "../base/files.ts";
import { packCommits, unpackCommits } from "../git/pack.ts";
import type { Repository } from "../git/types.ts";
import { NOTES_REF, parseNote } from "../memory/note.ts";
import { extendNote, lockNotes } from "../memory/notes.ts";
import { Commit } from "../store/stored-trees.ts";
import type { StepRecord } from "../store/types.ts";
import type { Query } from "./database.ts";
import { readStored } from "./rows.ts";
import type { RunRow } from "./schema.ts";

export interface CommitPack {
  commits: string[];
  pack: Uint8Array;
  /** Decision notes, by commit. */
  notes: Record<string, string>;
}

export interface Packer {
  /** Has `store` keep what this step adds to the packs so far, if anything. */
  send(step: StepRecord, store: (packed?: CommitPack) => Promise<void>): Promise<void>;
}

const MAX_PACK_BYTES = 100 * 1024 * 1024;
const StoredPack = v.looseObject({
  commits: v.array(Commit),
  notes: v.pipe(v.string(), v.parseJson(), v.record(Commit, v.string())),
});

export function unpackRun(host: Host, query: Query, { id, base }: RunRow, withNotes = true): Promise<Packer> {
  async function* stored() {
    const sql = "SELECT id, commits, pack, notes FROM larch.parcels WHERE run = $1 AND id > $2 ORDER BY id LIMIT 1";
    for (let after = "0"; ; ) {
      const [row] = await query<{ id: string }>(sql, [id, after]);
      if (!row) return;
      yield readStored<CommitPack>(StoredPack, row, "commits");
      after = row.id;
    }
  }
  return unpackAll(host, stored(), base, withNotes);
}

/** Brings a run's commits and notes into this clone, and gives a packer that goes on from there. */
export async function unpackAll(
  host: Host,
  packs: AsyncIterable<CommitPack> | Iterable<CommitPack>,
  base?: string | null,
  withNotes = true,
): Promise<Packer> {
  const [repository, forge] = await Promise.all([host.repository(), host.forge()]);
  // Every clone can fetch the base, so no pack holds its history.
  const fetchBranch = (branch: string) => forge.remote.fetch(`refs/heads/${branch}`);
  const tip = (base && (await fetchBranch(base))) || (await fetchBranch((await forge.info()).defaultBranch));
  const sent = new Set<string>();
  const notes: CommitPack["notes"] = {};

  for await (const packed of packs) {
    if (packed.commits.length > 0) await unpackCommits(repository, packed.pack, packed.commits);
    for (const commit of packed.commits) sent.add(commit);
    Object.assign(notes, packed.notes);
  }
  const context = { repository, dirs: host.dirs, env: host.env, warn: host.warn };
  for (const [commit, text] of withNotes ? Object.entries(notes) : []) {
    const note = parseNote(text);
    using _ = await lockNotes(context);
    if (typeof note === "object") await extendNote(context, commit, note.stored, note.loreId);
  }

  return {
    async send(step, store) {
      const named = [...new Set(idsIn([step.trees, step.value]))].filter((one) => one !== tip && !sent.has(one));
      const commits = await onlyCommits(repository, named);
      const pack = await packCommits(repository, commits, [...(tip ? [tip] : []), ...sent]);
      if (pack.length > MAX_PACK_BYTES) throw tooLarge("What one step of a queued run adds to git", MAX_PACK_BYTES);
      const news = (await notesOn(repository, [...sent, ...commits])).filter(([at, text]) => notes[at] !== text);
      const packed = { commits, pack, notes: Object.fromEntries(news) };
      await store(commits.length + news.length > 0 ? packed : undefined);
      for (const commit of commits) sent.add(commit);
      Object.assign(notes, packed.notes);
    },
  };
}

/** A rebase that is in conflict has its commits in a step's value alone. */
export function idsIn(value: unknown): string[] {
  if (typeof value === "string") return v.is(Commit, value) ? [value] : [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(idsIn) : [];
}

async function onlyCommits({ git }: Repository, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const listing = await git(["cat-file", "--batch-check"], { stdin: `${ids.join("\n")}\n` });
  return [...listing.matchAll(/^(\w+) commit /gm)].map(([, id = ""]) => id);
}

async function notesOn({ git }: Repository, commits: string[]): Promise<[commit: string, text: string][]> {
  if (commits.length === 0) return [];
  const args = ["log", "--no-walk", "--stdin", "--no-notes", `--notes=${NOTES_REF}`, "--format=%H %N%x00"];
  const log = await git(args, { stdin: `${commits.join("\n")}\n` });
  return [...log.matchAll(/(\w+) ([^\0]*)\0/g)].flatMap(([, commit = "", text]) => (text ? [[commit, text]] : []));
}
