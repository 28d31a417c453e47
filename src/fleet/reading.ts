import * as v from "valibot";
import { StoredTrees } from "../store/stored-trees.ts";
import type { RunEvent, RunStore, StepRecord } from "../store/types.ts";
import type { Query } from "./database.ts";
import { readStored } from "./rows.ts";
import type { RunRow } from "./schema.ts";

const Step = v.pipe(v.string(), v.parseJson(), v.looseObject({ trees: v.optional(StoredTrees) }));
const Event = v.pipe(v.string(), v.parseJson(), v.looseObject({ type: v.string() }));

export function journalReader(query: Query): Pick<RunStore, "steps" | "events"> {
  return {
    async steps(id) {
      const sql = "SELECT key, step FROM larch.steps WHERE run = $1 ORDER BY position";
      const rows = await query<{ key: string; step: string }>(sql, [id]);
      return new Map(rows.map(({ key, step }) => [key, readStored<StepRecord>(Step, step, "journal")]));
    },
    async events(id, { after = 0, types } = {}) {
      const sql = `SELECT id, at, event FROM larch.events
        WHERE run = $1 AND id > $2 AND ($3::text[] IS NULL OR type = ANY ($3)) ORDER BY id`;
      const rows = await query<{ id: string; at: Date; event: string }>(sql, [id, after, types]);
      return rows.map((row) => ({
        ...readStored<RunEvent>(Event, row.event, "log"),
        id: Number(row.id),
        at: row.at.getTime(),
      }));
    },
  };
}

export async function readRow(query: Query, id: string): Promise<RunRow | undefined> {
  return (await query<RunRow>("SELECT * FROM larch.runs WHERE id = $1", [id]))[0];
}
