// Each action is the command that the user could have typed.
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startDetached } from "larch/internal";
import { type Envelope, type Host, LarchError, parseJson, type RunRecord, refusal } from "larch/plugin";
import * as v from "valibot";
import { askedOf } from "./summary.ts";
import type { Action, Reply } from "./types.ts";

const Words = v.pipe(v.string(), v.maxLength(32_000), v.excludes("\0"));

export const ActionBody: v.GenericSchema<unknown, Action> = v.variant("action", [
  v.object({
    action: v.literal("resume"),
    asked: v.string(),
    answer: v.optional(Words),
    note: v.optional(Words),
    budget: v.optional(v.pipe(v.number(), v.gtValue(0), v.maxValue(1e9))),
  }),
  v.object({ action: v.literal("pause") }),
  v.object({ action: v.literal("dismiss"), finding: Words, reason: Words }),
]);

const Ended = v.object({ message: v.string(), hint: v.nullable(v.string()), error_code: v.nullable(v.string()) });
const LOST_RACES = ["RUN_BUSY", "ALREADY_ANSWERED"];
const START_MS = 30_000;
const POLL_MS = 50;

export async function act(host: Host, record: RunRecord, action: Action): Promise<Reply> {
  const there = host.derive({ cwd: existsSync(record.folder) ? record.folder : host.cwd, interactive: false });
  if (action.action === "resume") return resume(there, record, action);
  const words = action.action === "dismiss" ? [action.finding, action.reason] : [];
  return replyOf((await there.invoke([action.action, "--", record.id, ...words])).envelope);
}

/** Answers once the run has been taken up, or refused. It goes on in a process of its own, which outlives this one. */
async function resume(host: Host, record: RunRecord, action: Extract<Action, { action: "resume" }>): Promise<Reply> {
  const { asked, answer, note, budget } = action;
  if (asked !== askedOf(record)) {
    throw refusal("RUN_MOVED_ON", "The run has moved on since this page showed it.", "Read what it says now.");
  }
  const flags = Object.entries({ answer, note: note?.trim(), budget: budget?.toFixed(4) }).flatMap(([name, value]) =>
    value ? [`--${name}=${value}`] : [],
  );
  const folder = join(host.dirs.state, "tmp");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stdout = join(folder, `resume-${crypto.randomUUID()}.json`);
  // An editor would wait for ever on a terminal that the run does not have.
  const { EDITOR: _editor, VISUAL: _visual, ...env } = host.env;
  const argv = [process.execPath, "resume", `--at=${record.parkedAt ?? ""}`, ...flags, "--json", "--", record.id];
  const { exited } = startDetached({ argv, cwd: host.cwd, env }, stdout);
  try {
    const store = await host.store();
    for (const end = Date.now() + START_MS; Date.now() < end; ) {
      const hasExited = await Promise.race([exited.then(() => true), sleep(POLL_MS, false)]);
      const now = await store.get(record.id);
      const ended = hasExited ? parseJson(Ended, readFileSync(stdout, "utf8")) : undefined;
      const hasMoved = now?.updatedAt !== record.updatedAt;
      if (ended && (!hasMoved || LOST_RACES.includes(ended.error_code ?? ""))) return replyOf(ended);
      if (hasMoved) return { message: now?.options.queued ? "The run is back in the queue." : "The run goes on." };
      if (hasExited) break;
    }
    const hint = `Try it on a terminal: larch resume ${record.id}`;
    throw new LarchError("CANNOT_START", "The run was not taken up.", hint);
  } finally {
    rmSync(stdout, { force: true });
  }
}

function replyOf({ message, hint, error_code }: Pick<Envelope, "message" | "hint" | "error_code">): Reply {
  if (error_code !== null) throw new LarchError(error_code, message, hint ?? "");
  return { message };
}
