import { refusal } from "../base/errors.ts";
import { renderIssueReference } from "./references.ts";
import type { Forge, Issue } from "./types.ts";

const MAX_VISITED = 2000;

/**
 * The cycle that would come of `blocker` blocking `issue`, as the forge has it now, such as `#1 → #2 → #1`.
 * Closed issues count, since one may be reopened.
 */
export async function cycleThrough(forge: Forge, issue: Issue, blocker: Issue): Promise<string | undefined> {
  const nameOf = (one: Issue): string => renderIssueReference(one, forge.slug);
  // A map is walked in the order of insertion, and so serves as the queue too.
  const reached = new Map([[blocker.id, { at: blocker, way: `${nameOf(issue)} → ${nameOf(blocker)}` }]]);
  for (const { at, way } of reached.values()) {
    if (at.id === issue.id) return way;
    if (reached.size > MAX_VISITED) {
      const message = `${nameOf(blocker)} waits for more than ${MAX_VISITED} issues, too many to rule out a cycle.`;
      throw refusal("TOO_LARGE", message, `Set the dependency on ${forge.title}.`);
    }
    const { issues } = forge.at(at.slug);
    const [native = [], open] = await Promise.all([
      issues.dependencies(at.number, "blocked_by"),
      issues.openBlockers(at),
    ]);
    for (const next of [...native, ...open]) {
      if (!reached.has(next.id)) reached.set(next.id, { at: next, way: `${way} → ${nameOf(next)}` });
    }
  }
}
