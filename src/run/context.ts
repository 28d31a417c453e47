import type { CallContext } from "../calls/context.ts";
import { openPacing } from "../calls/pacing.ts";
import { openPool } from "../calls/pool.ts";
import { createStagger } from "../calls/stagger.ts";
import type { CheckContext } from "../checks/job.ts";
import { openPrograms } from "../checks/programs.ts";
import type { Session } from "../session/session.ts";
import { openTrees } from "../trees/trees.ts";

/** What all scopes of one session share. */
export type Context = CallContext & CheckContext;

export function createContext(session: Session): Context {
  const trees = openTrees(session);
  return {
    session,
    trees,
    programs: openPrograms(session, trees),
    pool: openPool(session),
    pacing: openPacing(session),
    stagger: createStagger(),
    baselines: new Map(),
  };
}
