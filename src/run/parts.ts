import type { Skill } from "../api/index.ts";
import type { Part } from "../journal/parts.ts";
import { ROUTINES } from "../journal/routines.ts";

export function partOfSkill({ name, revision = 1, keeps }: Skill, input: unknown, resultKey?: string): Part {
  return { kind: "skill", name, revision, input, keeps, resultKey };
}

export function partOfRoutine(name: keyof typeof ROUTINES, input: unknown, keeps: string[] = []): Part {
  return { kind: "routine", name, revision: ROUTINES[name], input, keeps };
}
