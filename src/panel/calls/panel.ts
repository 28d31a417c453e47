import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { findRepeated, mergeDuplicates, wasVotedDown } from "../rules/merge.ts";
import { gravestFirst, rule } from "../rules/ruling.ts";
import { jointClaim } from "../rules/same-fault.ts";
import { isAtLeast, pointsFor } from "../rules/tally.ts";
import type { Finding, JudgedFinding, PanelResult } from "../rules/types.ts";
import { gatherReports } from "./find.ts";
import { type Entry, type Fault, judge } from "./judge.ts";
import type { Report } from "./read.ts";

type Author = Pick<Report, "reviewer" | "vendor" | "call">;

/** Find, check the evidence, merge duplicates, vote. */
export async function holdPanel(run: Run, request: PanelRequest): Promise<PanelResult> {
  // The step fixes who was lost and which finding has which id: after a resume, the journaled votes must still fit.
  const { candidates, authors, ...found } = await run.step("findings", () => nominate(run, request));
  const { faults, degraded } = await judge(
    run,
    request,
    candidates.map(({ finding }) => finding),
  );

  const authorsOf = new Map(candidates.map(({ finding, by }) => [finding.id, by]));
  const judged = faults.map((fault) => {
    const by = fault.entries.flatMap(({ id }) => authorsOf.get(id) ?? []);
    return { by, finding: findingOf(fault, by, request.size === "quick") };
  });
  const scoreOf = ({ call }: Author): number =>
    judged.reduce((sum, { by, finding }) => sum + (by.some((one) => one.call === call) ? pointsFor(finding) : 0), 0);
  const findings = gravestFirst(judged.map(({ finding }) => finding));
  const result: PanelResult = {
    findings,
    ...found,
    degraded: [...found.degraded, ...degraded],
    undecided: findings.filter(({ undecided }) => undecided).map(({ id }) => id),
    unread: request.unread ?? [],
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
  const { reports, degraded, uncovered } = await gatherReports(run, request);
  const authors = reports.map(({ reviewer, vendor, call }): Author => ({ reviewer, vendor, call }));
  const dropped = reports.flatMap((report) => report.dropped);
  const grave = dropped.filter(({ severity }) => isAtLeast(severity, "major"));
  const claims = [...reports.flatMap(({ findings }) => findings), ...grave];
  const screened = new Set(request.screen && claims.length > 0 ? await request.screen(claims) : claims);
  const evidenced = reports.flatMap(({ findings }, at) =>
    findings.filter((finding) => screened.has(finding)).map((finding) => ({ finding, author: authors[at] as Author })),
  );
  const last = earlier.reduce((most, { id }) => Math.max(most, Number(id.slice(1))), 0);
  const candidates = mergeDuplicates(evidenced)
    .map((merged) => ({ ...merged, repeated: findRepeated(merged.finding, earlier) }))
    .filter(({ repeated }) => !repeated || !wasVotedDown(repeated))
    .map(({ finding, authors: by, repeated }, index) => {
      const repeats = repeated?.verdict === "accepted" ? repeated.id : undefined;
      return { finding: { id: `F${last + index + 1}`, ...finding, ...(repeats && { repeats }) } satisfies Entry, by };
    });
  const unplaced = mergeDuplicates(
    grave.filter((one) => screened.has(one)).map((finding) => ({ finding, author: {} })),
  );
  const rows = reports.flatMap(({ briefs, reviewer, vendor }) => briefs.map((brief) => ({ brief, reviewer, vendor })));
  return {
    candidates,
    authors,
    dropped: dropped.length,
    degraded,
    coverage: [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()],
    uncovered,
    unplaced: unplaced.map(({ finding }) => finding),
  };
}

function findingOf({ entries, votes }: Fault, by: Author[], trustsOne: boolean): JudgedFinding {
  const [lead, ...others] = entries;
  const claim = jointClaim(entries);
  const { verdict, severity, scope, undecided } = rule(claim, votes, trustsOne);
  const repeats = entries.find((entry) => entry.repeats)?.repeats;
  const named = new Map(by.map(({ reviewer, vendor }) => [`${reviewer}/${vendor}`, { reviewer, vendor }]));
  const isAsClaimed = severity === claim.severity && scope === claim.scope;
  return {
    ...lead,
    ...claim,
    severity,
    scope,
    authors: [...named.values()],
    verdict,
    votes,
    ...(repeats && { repeats }),
    ...(undecided && { undecided }),
    ...(!isAsClaimed && { claimed: { severity: claim.severity, scope: claim.scope } }),
    ...(others.length > 0 && { also: others.map(({ id: _, repeats: __, ...other }): Finding => other) }),
  };
}
