import { createQuoteFinder, dismissalOf, type PanelRound } from "larch/internal";
import { type Dismissal, type Finding, plural } from "larch/plugin";
import type { Diff, FindingView } from "./types.ts";

/** The findings of all rounds, each with its place in the diff. */
export function findingsOf(rounds: PanelRound[], diff: Diff, dismissals: Dismissal[]): FindingView[] {
  const all = rounds.flatMap(({ findings }) => findings);
  // Each review of a run counts from F1, and `larch dismiss` means the last of an id.
  const lastOf = new Map(all.map((finding) => [finding.id, finding]));
  const rowOf = createPlacer(diff);
  return all.map((finding, at) => {
    const { id, title, body, file, line, quote, severity, focus, scope, verdict, votes, authors, answer } = finding;
    const state = dismissalOf(finding, dismissals) ? "dismissed" : finding.state;
    return {
      anchor: `finding-${at + 1}`,
      ...{ id, title, body, file, line, quote, severity, verdict, answer },
      about: scope === "out" ? `${focus}, out of scope` : focus,
      state: state === "declined" ? undefined : state,
      authors: authors.map(({ reviewer, vendor }) => `${reviewer} (${vendor})`).join(", "),
      also: (finding.also ?? []).map((other) => `${other.file}:${other.line}: ${other.title}`),
      votes: votes.map(({ voter, vendor, vote, severity, reason }) => ({ voter, vendor, vote, severity, reason })),
      mayDismiss: verdict === "accepted" && state !== "dismissed" && state !== "fixed" && lastOf.get(id) === finding,
      row: rowOf(finding),
    };
  });
}

export function lossesOf(rounds: PanelRound[]): string[] {
  return rounds.flatMap(({ degraded, dropped }) => [
    ...degraded,
    ...(dropped > 0 ? [`${plural(dropped, "finding")} dropped for quoting text that is not there.`] : []),
  ]);
}

/** A fix may have moved the line since, so the quote goes before the number. */
function createPlacer({ files }: Diff): (finding: Finding) => number | undefined {
  const rowsOf = new Map(files.map(({ path, rows }) => [path, rows]));
  const finders = new Map<string, ReturnType<typeof createQuoteFinder>>();
  return ({ file, line, quote }) => {
    const rows = rowsOf.get(file) ?? [];
    const find = finders.getOrInsertComputed(file, () =>
      createQuoteFinder({ text: rows.map(([text]) => text).join("\n"), diff: true }),
    );
    const wanted = find(quote, line) ?? line;
    const row = rows.findIndex(([, , after]) => after === wanted);
    return row === -1 ? undefined : row;
  };
}
