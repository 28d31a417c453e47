// How far each task goes: from words or an issue, to a branch, a pull request or a merge.
import { checkShipFlags, fetchBase, findRoute, resolveIssueNumber, type ShipFlags } from "larch/internal";
import { type Host, parseIssueReference, usageError } from "larch/plugin";
import type { Task } from "./types.ts";

export interface DestinationFlags extends ShipFlags {
  tasks: string[];
  plan?: string;
  continue?: string;
  next: boolean;
  design: boolean;
  "skip-approve": boolean;
  force: boolean;
  emergency: boolean;
  local: boolean;
  ship: boolean;
}

/** One item for each text or, under `--next`, just one. */
export async function readDestinations(
  host: Host,
  given: DestinationFlags,
  texts: string[],
): Promise<Pick<Task, "issue" | "ship">[]> {
  const { next, design, local, "skip-approve": skipApprove } = given;
  const force = given.force || given.emergency;
  const flags = checkShipFlags(given);
  const references = texts.map(parseIssueReference);
  const ships = given.ship || flags.merge;
  const lone = (names: (keyof DestinationFlags)[]): string | undefined => names.find((name) => given[name]);
  const clash = (flag: string, other: string | undefined): void => {
    if (other) throw usageError(`--${flag} and --${other} do not go together.`, "Drop one of them.");
  };
  if (next && given.tasks.length > 0) throw usageError("--next picks the issue itself.", "Drop it, or the task.");
  if (next) clash("next", lone(["plan", "continue", "force", "emergency", "design"]));
  if (local) clash("local", lone(["ship", "merge", "draft", "design", "tend"]));
  if (design) clash("design", lone(["force", "emergency", "forked"]));
  if (skipApprove && !design) throw usageError("--skip-approve applies to the design.", "Add --design.");
  if (given.continue !== undefined && references.some(Boolean)) {
    throw usageError("--continue takes a task in words, not an issue.", "Drop --continue.");
  }
  if (references.includes(undefined)) {
    const [forIssues, forShipping] = [
      lone(["design", "force", "emergency"]),
      ships ? undefined : lone(["draft", "forked", "base", "tend"]),
    ];
    if (forIssues) throw usageError(`--${forIssues} applies to an issue.`, "Name one, as in: larch implement 123");
    if (forShipping) throw usageError(`--${forShipping} applies to a pull request.`, "Add --ship.");
  }

  if (next || ships || references.some(Boolean)) await host.forge();
  const links = texts.filter((_, at) => references[at]?.slug);
  if (flags.base || links.length > 0) {
    const { target } = await findRoute(await host.forge(), flags, { pushes: false });
    // Found out later, a mistyped name would leave the issue claimed and stalled.
    if (flags.base) await fetchBase({ target, base: flags.base });
    for (const link of links) await resolveIssueNumber(target, link);
  }
  const onIssue = (number?: number): Pick<Task, "issue" | "ship"> => ({
    issue: { number, force, design, skipApprove, flags },
    ship: local ? undefined : flags,
  });
  if (next) return [onIssue()];
  return references.map((reference) => (reference ? onIssue(reference.number) : { ship: ships ? flags : undefined }));
}
