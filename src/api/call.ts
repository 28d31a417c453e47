import type { GenericSchema } from "valibot";
import type { Access } from "../sandbox/types.ts";
import type { Tree } from "./tree.ts";

export interface AgentCall<Reply> {
  /** Picks the vendors, through `[roles]`. */
  role: string;
  /** Without one, the agent starts in an empty folder. */
  tree?: Tree;
  /** In place of a tree: files to copy into that folder, by relative path. */
  files?: Record<string, string | Uint8Array>;
  /** `read` by default. A writer's call ends with a checkpoint. */
  access?: Access;
  prompt: string;
  /** The start of `prompt`, where other calls begin with the same text. A vendor that can will cache it. */
  shared?: string;
  /** Every key must be required, as OpenAI's strict mode demands: use `nullable`, not `optional`. */
  reply: GenericSchema<unknown, Reply>;
  /** Only this vendor, with no fallback. */
  vendor?: string;
  /** Starts this many places down the role's list, so that calls side by side spread over the vendors. */
  spread?: number;
  /** In place of the vendor's own model. */
  model?: string;
  web?: boolean;
  /** For a reader: also a throwaway, writable view of the tree with its dependencies, where one is at hand. */
  playground?: boolean;
  /** Absolute paths that the agent must not read. */
  hide?: string[];
  /** Passed to the vendor untouched. */
  options?: Record<string, unknown>;
  /** Faults that a schema cannot express. They are sent back like any other. */
  check?(reply: Reply): string[];
  /** The reply to go on with where a writer changed files but gave no valid one. */
  salvage?: Reply;
}

export interface Answer<Reply> {
  reply: Reply;
  vendor: string;
  /** The call's key in the journal. */
  key: string;
  facts: Record<string, unknown>;
}
