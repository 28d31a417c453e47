import type { Host } from "../api/index.ts";
import { messageOf } from "../base/errors.ts";
import { openBlockersOf } from "../forge/admission.ts";
import type { Fleet } from "./connect.ts";
import { lockRow, type RunRow } from "./schema.ts";

/** It waits for no run that is itself still in line: the forge need not be asked about those. */
export const IS_DUE = `place = 'blocked' AND look_at <= now() AND NOT EXISTS (
  SELECT FROM larch.runs other WHERE other.repository = runs.repository AND other.place IN ('queued', 'held')
    AND '#' || other.issue = ANY (runs.blockers))`;

/** The more runs are blocked, the longer each waits for its next look, so that the forge's rate limit is safe. */
const NEXT = `UPDATE larch.runs SET look_at = now() + greatest(3,
    (SELECT count(*) FROM larch.runs WHERE repository = $1 AND place = 'blocked')) * interval '20 seconds'
  WHERE id = (SELECT id FROM larch.runs WHERE repository = $1 AND ${IS_DUE} ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING *`;

/** Asks the forge about one blocked run, and queues it if it is free. False where none is due. */
export async function lookAtBlocked(host: Host, fleet: Fleet, repository: string): Promise<boolean> {
  const [due] = await fleet.database.query<RunRow>(NEXT, [repository]);
  if (!due) return false;
  let blockers: string[];
  try {
    const forge = await host.forge();
    blockers = await openBlockersOf(forge, await forge.issues.get(due.issue));
  } catch (error) {
    if (!host.signal.aborted) host.warn(`Cannot tell whether #${due.issue} is still blocked. ${messageOf(error)}`);
    return true;
  }
  const jobs = await fleet.jobs();
  await fleet.database.transaction(async (query) => {
    const row = await lockRow(query, due.id);
    if (row?.place !== "blocked") return;
    await query("UPDATE larch.runs SET blockers = $2 WHERE id = $1", [row.id, blockers]);
    if (blockers.length === 0) await jobs.move(query, row, "queued");
  });
  return true;
}
