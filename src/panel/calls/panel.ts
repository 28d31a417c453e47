import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { findRepeated, mergeDuplicates, wasVotedDown } from "../rules/merge.ts";
import { pointsFor } from "../rules/tally.ts";
import type { Finding, JudgedFinding, PanelResult } from "../rules/types.ts";
import { gatherReports, type Report } from "./find.ts";
import { judge } from "./judge.ts";
import { createLocator } from "./locate.ts";

type Author = Omit<Report, "findings">;

/** Find, check the evidence, merge duplicates, vote. */
export async function holdPanel(run: Run, request: PanelRequest): Promise<PanelResult> {
  // The step fixes who was lost and which finding has which id: after a resume, the journaled votes must still fit.
  const { candidates, authors, dropped, degraded } = await run.step("findings", () => nominate(run, request));
  const vote = await judge(
    run,
    request,
    candidates.map(({ finding }) => finding),
  );

  const judged = candidates.map(({ finding, by }, index) => {
    const { verdict = "rejected", votes = [] } = vote.tallies[index] ?? {};
    const named = new Map(by.map(({ reviewer, vendor }) => [`${reviewer}/${vendor}`, { reviewer, vendor }]));
    return { by, finding: { ...finding, authors: [...named.values()], verdict, votes } satisfies JudgedFinding };
  });
  const scoreOf = ({ call }: Author): number =>
    judged.reduce((sum, { by, finding }) => sum + (by.some((one) => one.call === call) ? pointsFor(finding) : 0), 0);
  const result: PanelResult = {
    findings: judged.map(({ finding }) => finding),
    dropped,
    degraded: [...degraded, ...vote.degraded],
    reviewers: authors.map((author) => ({ ...author, score: scoreOf(author) })),
  };
  await run.step("verdicts", () => {
    for (const loss of result.degraded) run.warn(loss);
    run.record({ type: "panel", key: authors[0]?.call.replace(/\/?reviewer\/[^/]*$/, "") ?? "", result });
  });
  return result;
}

async function nominate(run: Run, request: PanelRequest) {
  const { earlier = [] } = request;
  const { reports, degraded } = await gatherReports(run, request);
  const locate = createLocator(run, request);
  const authors: Author[] = [];
  const evidenced: { finding: Finding; author: Author }[] = [];
  let dropped = 0;
  for (const { findings, ...author } of reports) {
    authors.push(author);
    for (const claimed of findings) {
      const finding = await locate(claimed);
      if (finding) evidenced.push({ finding, author });
      else dropped++;
    }
  }
  const last = earlier.reduce((most, { id }) => Math.max(most, Number(id.slice(1))), 0);
  const claims = evidenced.map(({ finding }) => finding);
  const screened = new Set(request.screen && claims.length > 0 ? await request.screen(claims) : claims);
  const candidates = mergeDuplicates(evidenced.filter(({ finding }) => screened.has(finding)))
    .map((merged) => ({ ...merged, repeated: findRepeated(merged.finding, earlier) }))
    .filter(({ repeated }) => !repeated || !wasVotedDown(repeated))
    .map(({ finding, authors: by, repeated }, index) => {
      const repeats = repeated?.verdict === "accepted" ? repeated.id : undefined;
      return { finding: { id: `F${last + index + 1}`, ...finding, ...(repeats && { repeats }) }, by };
    });
  return { candidates, authors, dropped, degraded };
}
