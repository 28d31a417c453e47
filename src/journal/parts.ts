// A part of a run is one use of a skill or a core routine. Its steps share a prefix, and one more entry says who wrote
// them, so that a later release can tell which of them it may replay.
import * as v from "valibot";
import { sha256 } from "../base/text.ts";
import type { StepRecord } from "../store/types.ts";

export interface Part {
  kind: "skill" | "routine";
  name: string;
  revision: number;
  /** What it was given. After an upgrade, a part that has not changed is replayed as long as this is the same. */
  input: unknown;
  /** The steps that a later revision can still use, as globs. Undefined where the part cannot follow an earlier one. */
  keeps?: readonly string[];
  /** The key of the step that holds its result, where it has one. */
  resultKey?: string;
  /** Whether a finished result is good under every later revision. */
  resultLasts?: boolean;
}

const Mark = v.object({
  kind: v.picklist(["skill", "routine"]),
  name: v.string(),
  revision: v.number(),
  input: v.string(),
  /** The steps that were stored when the part began anew, and that are not to be replayed. */
  outdates: v.array(v.string()),
});

export type Mark = v.InferOutput<typeof Mark>;

const SUFFIX = "@part";

export function markKey(prefix: string): string {
  return `${prefix}${SUFFIX}`;
}

/** Where a routine stores its result. */
export function resultKey(prefix: string): string {
  return `${prefix}@result`;
}

export function isMarkKey(key: string): boolean {
  return key === SUFFIX || key.endsWith(`/${SUFFIX}`);
}

export function readMark(step: StepRecord | undefined): Mark | undefined {
  const parsed = v.safeParse(Mark, step?.value);
  return parsed.success ? parsed.output : undefined;
}

export function marksIn(steps: Map<string, StepRecord>): Mark[] {
  return [...steps].flatMap(([key, step]) => (isMarkKey(key) && readMark(step)) || []);
}

/** Of a tree only the state counts, as its path differs from machine to machine. */
export function fingerprint(input: unknown): string {
  const brief = (key: string, value: unknown): unknown => {
    if (typeof value === "string") return value.length > 1000 ? sha256(value) : value;
    return key === "tree" && typeof value === "object" && value && "checkpoint" in value ? value.checkpoint : value;
  };
  return sha256(JSON.stringify(input ?? null, brief)).slice(0, 16);
}
