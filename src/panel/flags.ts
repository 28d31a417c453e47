import type { ArgumentDefinitions } from "../arguments/definitions.ts";
import { parseCount } from "../arguments/parse.ts";
import { PANEL_SIZES } from "./rules/types.ts";

const MAX_ROUNDS = 20;

/** The flags of each command that holds a review. */
export const PANEL_FLAGS = {
  panel: { type: "enum", options: [...PANEL_SIZES], default: "standard", description: "How many review and vote" },
  rounds: { type: "string", valueHint: "N", default: "3", description: "The most rounds of review" },
  prove: { type: "boolean", description: "Try to prove each accepted correctness finding with a failing test" },
} as const satisfies ArgumentDefinitions;

export function parseRounds(written: string): number {
  return parseCount("--rounds", written, MAX_ROUNDS);
}
