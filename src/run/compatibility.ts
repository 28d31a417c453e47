import type { Registry, Skill } from "../api/index.ts";
import { hasCode } from "../base/errors.ts";
import { incompatible, requireKnownFormat } from "../journal/incompatible.ts";
import { type Mark, marksIn } from "../journal/parts.ts";
import { ROUTINES } from "../journal/routines.ts";
import type { RunRecord, StepRecord } from "../store/types.ts";

type Used = Pick<Mark, "kind" | "name" | "revision">;

/** Gives the run's skill. Refuses, before anything is written, where this larch cannot follow a part of the run. */
export async function requireCompatible(
  registry: Registry,
  { id, command, revision, format }: RunRecord,
  steps: Map<string, StepRecord>,
): Promise<Skill> {
  requireKnownFormat(id, format);
  const skill = await registry.command(command);
  if (skill.kind !== "skill") throw incompatible(id, `\`${command}\``, false);
  for (const used of [{ kind: "skill", name: command, revision } as const, ...marksIn(steps)]) {
    const now = await asItIsNow(registry, used);
    const isNewer = used.revision > now.revision;
    if (isNewer || (used.revision < now.revision && !now.follows)) throw incompatible(id, `\`${used.name}\``, isNewer);
  }
  return skill;
}

/** One that is unknown here is as good as newer. */
async function asItIsNow(registry: Registry, { kind, name }: Used): Promise<{ revision: number; follows: boolean }> {
  if (kind === "routine") return { revision: (ROUTINES as Record<string, number>)[name] ?? 0, follows: true };
  const skill = await registry.command(name).catch((error) => {
    if (!hasCode(error, "UNKNOWN_COMMAND")) throw error;
  });
  if (skill?.kind !== "skill") return { revision: 0, follows: false };
  return { revision: skill.revision ?? 1, follows: skill.keeps !== undefined };
}
