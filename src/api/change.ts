import type { DecisionDraft } from "../memory/types.ts";
import type { Tree } from "./tree.ts";
import type { FixerReply, WriterReply } from "./writer-reply.ts";

export interface ChangeRequest {
  /** `coder`, `fixer` or `repairer`. */
  role: string;
  tree: Tree;
  /** The job. larch adds the rules and the reply format that all writers share. */
  prompt: string;
  vendor?: string;
  /** Globs that this change may not touch, beside the repository's `protected`. */
  protected?: string[];
  /** Given the paths changed so far, what the writer must be told, if anything. It is sent back once. */
  incomplete?(paths: string[]): string | undefined;
  /** Stalls the run where the writer gives up or changes nothing. Otherwise such a change just has no commit. */
  required?: boolean;
  /** To be recorded with the commit, beside the writer's own. */
  decisions?: DecisionDraft[];
  /** The ids of the findings that the writer is to answer, one by one. */
  findings?: string[];
  /** False leaves the work uncommitted, in the tree's checkpoint. */
  commit?: boolean;
}

export interface Change {
  reply: WriterReply;
  /** What it said of each of the request's `findings`. A vendor may leave any out. */
  fixes?: FixerReply["fixes"];
  /** Undefined where nothing was committed. */
  commit?: string;
}
