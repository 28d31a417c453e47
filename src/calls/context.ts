import type { Programs } from "../checks/programs.ts";
import type { Session } from "../session/session.ts";
import type { Trees } from "../trees/trees.ts";
import type { Pacing } from "./pacing.ts";
import type { Pool } from "./pool.ts";
import type { Stagger } from "./stagger.ts";

/** What an agent's call needs of its run. */
export interface CallContext {
  session: Session;
  trees: Trees;
  programs: Programs;
  pool: Pool;
  pacing: Pacing;
  stagger: Stagger;
}
