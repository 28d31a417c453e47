import type { DecisionDraft } from "../memory/types.ts";
import type { Tree } from "./tree.ts";
import type { WriterReply } from "./writer-reply.ts";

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
  /** False leaves the work uncommitted, in the tree's checkpoint. */
  commit?: boolean;
}

export interface Change {
  reply: WriterReply;
  /** Undefined where nothing was committed. */
  commit?: string;
}
