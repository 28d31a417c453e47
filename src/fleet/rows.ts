// Other machines write the database, so what it holds is checked before it becomes a path or an argument here.

import * as v from "valibot";
import { LarchError } from "../base/errors.ts";
import { parseJson } from "../base/parse.ts";
import { excerpt, printable } from "../base/text.ts";
import { RUN_FORMAT } from "../journal/routines.ts";
import { endingOfError } from "../outcome/envelope.ts";
import type { RunRecord } from "../store/types.ts";
import type { RunRow } from "./schema.ts";

const FLAG = /^--(?:merge|admin|draft|tend|prove|design|skip-approve|force|(?:panel|rounds|base|coder)=.+)$/;

const Row = v.object({
  id: v.pipe(v.string(), v.regex(/^[0-9a-f]{12}$/)),
  flags: v.array(v.pipe(v.string(), v.regex(FLAG))),
  // It goes into a refspec.
  base: v.nullable(v.pipe(v.string(), v.regex(/^[^\s:*]+$/))),
  record: v.pipe(
    v.string(),
    v.parseJson(),
    v.looseObject({
      command: v.literal("implement"),
      title: v.string(),
      options: v.looseObject({ budget: v.optional(v.number()) }),
      createdAt: v.number(),
      updatedAt: v.number(),
    }),
  ),
});

/** A damaged row reads as a failed run, so that it stops no worker and no list. */
export function recordOf(row: RunRow): RunRecord {
  const { id, issue, state } = row;
  const parsed = v.safeParse(Row, row);
  if (parsed.success) return { ...(parsed.output.record as unknown as RunRecord), id, state };
  const { envelope } = endingOfError(
    { command: "implement", run: id },
    damaged(v.getDotPath(parsed.issues[0]) ?? "row"),
  );
  return { ...standIn(id, `issue #${issue}`), state: "failed", envelope };
}

/** Readable even where the rest of the row is not, as where a newer larch has queued it. */
export function formatOf({ record }: RunRow): number | undefined {
  return parseJson(v.object({ format: v.number() }), record)?.format;
}

/** What `larch status` shows until a worker starts the run. */
export function standIn(id: string, title: string): RunRecord {
  return {
    id,
    command: "implement",
    revision: 1,
    format: RUN_FORMAT,
    title: excerpt(printable(title), 100),
    input: null,
    options: { sandbox: true },
    folder: "",
    repositoryConfig: { version: 1, protected: [], dry_run: {} },
    state: "queued",
    createdAt: Date.now(),
    updatedAt: Date.now(),
  };
}

export function readStored<Value>(schema: v.GenericSchema, stored: unknown, what: string): Value {
  const parsed = v.safeParse(schema, stored);
  if (!parsed.success) throw damaged(what);
  return parsed.output as Value;
}

function damaged(what: string): LarchError {
  const hint = "If a newer larch queued it, run `larch upgrade`. Add the issue again with `larch queue add`.";
  return new LarchError("QUEUE_DAMAGED", `The queue's database has a run whose ${what} larch cannot read.`, hint);
}
