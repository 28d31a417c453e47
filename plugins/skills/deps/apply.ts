import { cycleThrough, defuse, splitTitle } from "larch/internal";
import { type Forge, type Issue, isForgeFault, messageOf, redact } from "larch/plugin";
import type { Proposal } from "./propose.ts";
import { fingerprintOf, proseOf, type Surveyed } from "./survey.ts";
import { endsOf } from "./vet.ts";

/** Writes one proposal, unless an end is no longer as it was approved. Gives the reason for leaving it, or null. */
export async function apply(forge: Forge, proposal: Proposal, issues: Surveyed[], run: string): Promise<string | null> {
  try {
    const ends = await Promise.all(endsOf(proposal).map((number) => forge.issues.get(number)));
    const [issue, blocker = issue] = ends as [Issue, Issue?];
    if (isDone(proposal, issue)) return null;
    for (const end of ends) {
      if (end.state !== "open") return `#${end.number} has been closed`;
      const before = issues.find(({ number }) => number === end.number);
      if (fingerprintOf(end) !== before?.fingerprint) return `#${end.number} has changed`;
    }
    return await write(forge, proposal, issue, blocker, run);
  } catch (error) {
    // A deleted issue or one refused edge must not lose the rest of what was approved.
    if (isForgeFault(error, "not_found", "rejected")) return messageOf(error);
    throw error;
  }
}

async function write(
  forge: Forge,
  proposal: Proposal,
  issue: Issue,
  blocker: Issue,
  run: string,
): Promise<string | null> {
  if (proposal.action === "add") {
    const cycle = await cycleThrough(forge, issue, blocker);
    if (cycle) return `it would make the cycle ${cycle}`;
    await forge.issues.addBlocker(issue.number, blocker);
  } else if (proposal.action === "rewrite") {
    await forge.issues.edit(issue.number, { title: redact(proposal.title), body: redact(proposal.body) });
  } else if (proposal.action === "close") {
    await forge.comments.once(issue.number, `outdated v1 ${run}`, redact(`Closed as outdated. ${proposal.reason}`));
    await forge.issues.close(issue.number, "not_planned");
  } else await forge.issues.removeBlocker(issue.number, blocker);
  return null;
}

/** As after a crash between a write and its entry in the journal. */
function isDone(proposal: Proposal, issue: Issue): boolean {
  if (proposal.action !== "rewrite") return proposal.action === "close" && issue.state === "closed";
  const published = (text: string): string => defuse(redact(text)).trim();
  const hasTitle = splitTitle(issue.title).text === splitTitle(published(proposal.title)).text;
  return hasTitle && proseOf(issue) === published(proposal.body);
}
