import { changedPaths } from "../git/ancestry.ts";
import type { ChangedFile, Repository } from "../git/types.ts";
import type { ContextSection, Finding, PanelResult } from "../panel/rules/types.ts";
import { describeLoss, listSome } from "./policy.ts";
import { isSource } from "./test-files.ts";
import type { Dossier, FindingOutline, ReviewPass, Work } from "./types.ts";

const MAX_LISTED = 50;

/** Enters a round of the panel, which has seen all that agents of this run had done by then. */
export function noteReview(
  dossier: Dossier,
  { subject, commit }: Pick<ReviewPass, "subject" | "commit">,
  result: PanelResult,
  files: ChangedFile[] = [],
): void {
  const { coverage = result.reviewers.map((one) => ({ ...one, brief: one.reviewer })) } = result;
  const reviewers = [...Map.groupBy(coverage, ({ vendor }) => vendor)].map(([vendor, own]) => ({
    vendor,
    briefs: [...new Set(own.map(({ brief }) => brief))],
  }));
  const hidden = files.filter(({ kind, status, path }) => kind !== "text" && status !== "deleted" && isSource(path));
  dossier.reviews.push({
    subject,
    commit,
    reviewers,
    uncovered: result.uncovered ?? [],
    undecided: result.findings.filter(({ undecided }) => undecided).map(outlineOf),
    unplaced: (result.unplaced ?? []).map(outlineOf),
    unread: [...new Set([...(result.unread ?? []), ...hidden.map(({ path }) => path)])],
  });
  for (const work of dossier.work) if (subject === "last commits" || !work.inherited) work.review = "seen";
}

export function unseenWork({ work }: Dossier): Work[] {
  return work.filter(({ review }) => review !== "seen");
}

/** For the review before a merge: why each piece of that work was done, and what the tests have lost. */
export async function describeUnseen(repository: Repository, dossier: Dossier): Promise<ContextSection[]> {
  const lines: string[] = [];
  for (const { from, to, purpose = "a change" } of unseenWork(dossier))
    lines.push(`- ${purpose}: ${listSome(await changedPaths(repository, from, to))}`);
  const lost = dossier.weakenings.filter(({ needed }) => !needed).map((one) => `- An agent ${describeLoss(one)}`);
  const guidance = "The checks passed without these. They have a vote of their own, so raise no finding on them.";
  return [
    { heading: "Why these changes were made", text: lines.join("\n") },
    { heading: "What the tests have lost", guidance, text: lost.slice(0, MAX_LISTED).join("\n") },
  ];
}

/** What this work changed, as one diff for each file, without what people or a rebase changed in between. */
export async function diffOfWork(repository: Repository, work: Work[]): Promise<ChangedFile[]> {
  const spans: Pick<Work, "from" | "to">[] = [];
  for (const { from, to } of work) {
    const last = spans.at(-1);
    if (last?.to === from) last.to = to;
    else spans.push({ from, to });
  }
  const files = new Map<string, ChangedFile>();
  for (const { from, to } of spans) {
    for (const file of await repository.diff(from, to)) {
      const { patch = "", added = 0, removed = 0 } = files.get(file.path) ?? {};
      files.set(file.path, {
        ...file,
        patch: patch + file.patch,
        added: added + file.added,
        removed: removed + file.removed,
      });
    }
  }
  return [...files.values()];
}

function outlineOf({ title, file, severity, focus }: Finding): FindingOutline {
  return { title, file, severity, focus };
}
