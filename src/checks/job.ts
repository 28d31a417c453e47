import type { CheckResult, Run, Tree, VerifyOptions } from "../api/index.ts";
import type { Session } from "../session/session.ts";
import type { Trees } from "../trees/trees.ts";
import type { Programs } from "./programs.ts";

/** What `verify` needs of its run. */
export interface CheckContext {
  session: Session;
  trees: Trees;
  programs: Programs;
  /** What each check gave before the change, by commit and command. */
  baselines: Map<string, Promise<CheckResult | undefined>>;
}

export interface Verification extends VerifyOptions {
  context: CheckContext;
  /** The run without a scope: a baseline is found once for all of it. */
  root: Run;
  tree: Tree;
  goal: string;
  base: string;
}
