// All runs, kept in memory and renewed by what has changed, so that a page may ask twice a second among thousands.
import { setTimeout as sleep } from "node:timers/promises";
import { isResumable } from "larch/internal";
import type { RunRecord, RunStore, StoredEvent } from "larch/plugin";
import { maskAll } from "./mask.ts";
import { endingOf, needOf, repositoryOf, type Subject, subjectInRecord, subjectInSteps, summaryOf } from "./summary.ts";
import type { Inbox, RunList, RunSummary } from "./types.ts";

export interface Filter {
  text: string;
  state: string;
  repository: string;
  command: string;
  limit: number;
}

export interface Runs {
  inbox(limit: number): Promise<Inbox>;
  list(filter: Filter): Promise<RunList>;
}

interface Entry {
  record: RunRecord;
  subject: Subject;
  /** Whether the journal was read for what the record does not say. */
  isLookedUp?: boolean;
  /** Kept only while the run has no ending. */
  events: StoredEvent[];
  /** Kept only once it has one. */
  summary?: RunSummary;
}

/** A run that was imported or deleted leaves no newer time behind. */
const RELOAD_MS = 60_000;
const FLEET_PATIENCE_MS = 200;
const FOLLOWED = ["session", "step", "wait", "call_start", "call_end", "program_start", "program_end"] as const;
const STATES: Record<string, (record: RunRecord) => boolean> = {
  going: ({ state }) => state === "running" || state === "queued",
  parked: ({ state }) => isResumable(state),
  done: ({ state }) => state === "done",
  failed: ({ state }) => state === "failed" || state === "refused",
};

export function followRuns(store: RunStore): Runs {
  const entries = new Map<string, Entry>();
  let [readAt, reloadedAt] = [0, 0];
  let withFleet: Promise<unknown> | undefined;

  const take = (record: RunRecord): void => {
    const known = entries.get(record.id);
    if (known && known.record.updatedAt > record.updatedAt) return;
    if (known?.record.updatedAt === record.updatedAt && known.record.state === record.state) return;
    entries.set(record.id, { record, subject: { ...known?.subject, ...subjectInRecord(record) }, events: [] });
  };

  const renew = async (): Promise<Entry[]> => {
    const now = Date.now();
    const isWhole = now - reloadedAt > RELOAD_MS;
    // A record's time is taken just before it is written.
    const local = await store.list({ local: true, changedSince: isWhole ? undefined : readAt - 5000 });
    if (isWhole) {
      const ids = new Set(local.map(({ id }) => id));
      for (const [id, { record }] of entries) if (!ids.has(id) && record.state === "done") entries.delete(id);
      reloadedAt = now;
    }
    readAt = now;
    local.forEach(take);
    // A fleet's database that is slow to answer must not hold up this machine's runs.
    withFleet ??= store
      .list({ changedSince: now })
      .then((records) => records.forEach(take))
      .finally(() => {
        withFleet = undefined;
      });
    await Promise.race([withFleet, sleep(FLEET_PATIENCE_MS)]);
    // A process that dies writes nothing.
    for (const { record } of [...entries.values()]) {
      if (record.state === "running" && !record.options.queued) take((await store.get(record.id)) ?? record);
    }
    const shown = [...entries.values()].filter(({ record }) => !record.background);
    return shown.sort((a, b) => b.record.createdAt - a.record.createdAt);
  };

  const summarise = async (entry: Entry): Promise<RunSummary> => {
    if (entry.summary) return entry.summary;
    const { record } = entry;
    const hasEnded = endingOf(record) !== undefined;
    const after = entry.events.at(-1)?.id ?? 0;
    const news = hasEnded ? [] : await store.events(record.id, { after, types: [...FOLLOWED] });
    entry.events.push(...news.filter(({ id }) => id > (entry.events.at(-1)?.id ?? 0)));
    const { issue, title, pullRequest } = entry.subject;
    const mayLearn = hasEnded ? issue !== undefined && !title : !pullRequest;
    if (mayLearn && (!entry.isLookedUp || news.some(({ type }) => type === "step"))) {
      entry.subject = { ...subjectInSteps(await store.steps(record.id)), ...entry.subject };
      entry.isLookedUp = true;
    }
    const summary = maskAll(summaryOf(record, entry.subject, entry.events));
    if (hasEnded || record.state === "interrupted") entry.summary = summary;
    return summary;
  };

  return {
    async inbox(limit) {
      const all = await renew();
      const parked = all.filter(({ record }) => isResumable(record.state));
      // A question goes before a stall, and that before what the user has stopped themselves.
      const rank = ({ record }: Entry): number => ["waiting", "stalled", "interrupted", "paused"].indexOf(record.state);
      parked.sort((a, b) => rank(a) - rank(b) || b.record.updatedAt - a.record.updatedAt);
      const runs: Inbox["runs"] = [];
      for (const entry of parked.slice(0, limit)) {
        const need = needOf(entry.record);
        if (need) runs.push({ ...(await summarise(entry)), need: maskAll(need) });
      }
      const working = all.filter(({ record }) => record.state === "running").slice(0, limit);
      return {
        runs,
        total: parked.length,
        working: await Promise.all(working.map(summarise)),
        hasRuns: all.length > 0,
      };
    },
    async list(filter) {
      const all = await renew();
      const found = all.filter(matcher(filter));
      const distinct = (pick: (record: RunRecord) => string): string[] =>
        [...new Set(all.map(({ record }) => pick(record)))].sort();
      return {
        runs: await Promise.all(found.slice(0, filter.limit).map(summarise)),
        total: found.length,
        repositories: distinct(repositoryOf),
        commands: distinct(({ command }) => command),
      };
    },
  };
}

function matcher({ text, state, repository, command }: Filter): (entry: Entry) => boolean {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return ({ record, subject }) => {
    if ((command && record.command !== command) || (repository && repositoryOf(record) !== repository)) return false;
    if (Object.hasOwn(STATES, state) && !STATES[state]?.(record)) return false;
    const names = `${record.id} ${record.title} ${subject.title ?? ""} #${subject.issue ?? ""} ${subject.pullRequest ?? ""}`;
    return words.every((word) => names.toLowerCase().includes(word));
  };
}
