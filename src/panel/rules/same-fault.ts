import { isAtLeast } from "./tally.ts";
import type { Finding, Vote } from "./types.ts";

/** What one voter said: pairs of entries that are one fault. */
export type Links = [id: string, other: string][];

/**
 * The ids in groups, each in the given order. Two are together where more than half of the voters put them together,
 * directly or through others. An id that is not on the ballot links nothing.
 */
export function groupSame(ids: readonly string[], voters: readonly Links[]): string[][] {
  const views = voters.map((links) => connect(ids, links));
  const agreed = ids.flatMap((id, at) =>
    ids
      .slice(0, at)
      .filter((other) => views.filter((view) => view.get(id) === view.get(other)).length > views.length / 2)
      .map((other): Links[number] => [id, other]),
  );
  const groups = connect(ids, agreed);
  return [...Map.groupBy(ids, (id) => groups.get(id)).values()];
}

/** Each voter's vote on a fault that stood on the ballot in several words: the one most in its favour. */
export function votesOnFault(all: readonly Vote[]): Vote[] {
  const stronger = (a: Vote, b: Vote): Vote => {
    if (a.vote !== b.vote) return a.vote === "yes" ? a : b;
    const graver = isAtLeast(a.severity, b.severity) ? a : b;
    return a.scope === "in" || b.scope === "in" ? { ...graver, scope: "in" } : graver;
  };
  return [...Map.groupBy(all, ({ voter }) => voter).values()].map((own) => own.reduce(stronger));
}

/** What several reports of one fault claim together. The security label, and being in scope, survive. */
export function jointClaim(findings: readonly Finding[]): Pick<Finding, "severity" | "scope"> & { focus?: "security" } {
  const { severity } = findings.reduce((a, b) => (isAtLeast(a.severity, b.severity) ? a : b));
  return {
    severity,
    scope: findings.some(({ scope }) => scope === "in") ? "in" : "out",
    ...(findings.some(({ focus }) => focus === "security") && { focus: "security" }),
  };
}

/** Gives each id the name of its group. */
function connect(ids: readonly string[], links: Links): Map<string, string> {
  const groups = new Map(ids.map((id) => [id, id]));
  for (const [id, other] of links) {
    const [from, to] = [groups.get(id), groups.get(other)];
    if (from === undefined || to === undefined || from === to) continue;
    for (const [member, group] of groups) if (group === from) groups.set(member, to);
  }
  return groups;
}
