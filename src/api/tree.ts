import type { TreeState } from "../git/types.ts";

/** A folder that agents work in. */
export interface Tree extends Readonly<TreeState> {
  readonly name: string;
  /** It is brought up to date before each step that names the tree. */
  readonly path: string;
  /** The commit that it began at. */
  readonly base: string;
  /** The branch that follows `head`. */
  readonly branch?: string;
}
