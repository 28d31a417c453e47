import { proseBlockers } from "larch/internal";
import type { Proposal } from "./propose.ts";
import type { Surveyed } from "./survey.ts";

export type Rejected = Proposal & { why: string };

/** Each issue's blockers. */
type Graph = Map<number, Set<number>>;

/** A stale dependency goes before a new one can clash with it, and the edits that change fingerprints go last. */
const ORDER = ["remove", "add", "rewrite", "close"];

/** Splits proposals into those that can be applied, in the order to apply them, and those that cannot. */
export function vet(issues: Surveyed[], proposals: Proposal[]): { accepted: Proposal[]; rejected: Rejected[] } {
  const byNumber = new Map(issues.map((issue) => [issue.number, issue]));
  const graph: Graph = new Map(issues.map(({ number, blockers }) => [number, new Set(blockers)]));
  const rewrites = new Map(
    proposals.flatMap((one) => (one.action === "rewrite" ? [[one.issue, one] as const] : [])).reverse(),
  );
  const closing = new Set(
    proposals
      .filter(({ action, issue }) => action === "close" && !byNumber.get(issue)?.isTaken)
      .map(({ issue }) => issue),
  );

  /** Whether the issue's body, after any rewrite, says that it waits for the blocker. */
  function stated(number: number, blocker: number): boolean {
    const rewrite = rewrites.get(number);
    if (rewrite && !faultOf(rewrite)) return proseBlockers(rewrite.body).some((other) => other.number === blocker);
    return byNumber.get(number)?.named.includes(blocker) ?? false;
  }

  function faultOf(proposal: Proposal): string | undefined {
    const stranger = endsOf(proposal).find((end) => !byNumber.has(end));
    const issue = byNumber.get(proposal.issue);
    if (stranger !== undefined || !issue) return `#${stranger} is not among the open issues`;
    const closed = endsOf(proposal).find((end) => closing.has(end));
    if (closed && proposal.action !== "close") return `#${closed} is to be closed`;
    switch (proposal.action) {
      case "add":
        return reaches(graph, proposal.blocked_by, proposal.issue) ? "it would make a cycle" : undefined;
      case "remove":
        if (!issue.blockers.includes(proposal.blocked_by)) return "there is no such dependency";
        // The prose would still block the issue, and the next run would put the dependency back.
        return stated(proposal.issue, proposal.blocked_by) ? "its body would still name that blocker" : undefined;
      default:
        if (issue.isTaken) return "it is being worked on";
        if (proposal.action === "close") return undefined;
        if (issue.isPartial) return "the model saw only part of it";
        return proposal.title.trim() && proposal.body.trim() ? undefined : "the new text is empty";
    }
  }

  const accepted: Proposal[] = [];
  const rejected: Rejected[] = [];
  const seen = new Set(issues.flatMap(({ number, blockers }) => blockers.map((blocker) => `add ${number},${blocker}`)));
  for (const proposal of proposals.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action))) {
    const key = `${proposal.action} ${endsOf(proposal)}`;
    if (seen.has(key)) continue;
    seen.add(key);
    const why = faultOf(proposal);
    if (why) rejected.push({ ...proposal, why });
    else {
      accepted.push(proposal);
      if (proposal.action === "add") graph.get(proposal.issue)?.add(proposal.blocked_by);
      if (proposal.action === "remove") graph.get(proposal.issue)?.delete(proposal.blocked_by);
    }
  }
  return { accepted, rejected };
}

export function endsOf(proposal: Proposal): number[] {
  return "blocked_by" in proposal ? [proposal.issue, proposal.blocked_by] : [proposal.issue];
}

function reaches(graph: Graph, from: number, to: number): boolean {
  const reached = new Set([from]);
  for (const number of reached) for (const blocker of graph.get(number) ?? []) reached.add(blocker);
  return reached.has(to);
}
