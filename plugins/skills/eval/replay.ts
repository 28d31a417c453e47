import { PANEL_SIZES, settleAll } from "larch/internal";
import {
  type Finding,
  type PanelSize,
  type ReviewFinding,
  type ReviewOutcome,
  type Run,
  renderPrompt,
  untrusted,
} from "larch/plugin";
import judgePrompt from "./prompts/judge.md" with { type: "text" };
import type { Case, Fault } from "./types.ts";

export interface Scored extends Pick<ReviewFinding, "title" | "file" | "line" | "verdict"> {
  reviewers: string[];
  /** The places, in the case's list, of the faults that it finds. */
  faults: number[];
}

export interface Replay {
  findings: Record<PanelSize, Scored[]>;
  degraded: string[];
}

/** Reviews a case with each size of panel, and tells for each finding which known faults it finds. */
export async function replay(run: Run, { base, head, task, faults }: Case): Promise<Replay> {
  const tree = await run.snapshot("tree", head);
  const outcomes = await settleAll(
    PANEL_SIZES.map((panel) => run.skill<ReviewOutcome>("review", { tree, base, task, panel }, { as: panel })),
  );
  const all = outcomes.flatMap(({ findings }) => findings);

  const finders = async ({ places, description }: Fault, index: number): Promise<Set<string>> => {
    const near = all.filter(({ file, line }) =>
      places.some((at) => at.file === file && at.from <= line && line <= at.to),
    );
    // The same words get one verdict, whichever panel said them.
    const claims = [...new Map(near.map((finding) => [claimOf(finding), finding.title]))];
    if (description === undefined) return new Set(claims.map(([claim]) => claim));
    const { tallies } = await run.vote(`judge-${index + 1}`, {
      role: "judge",
      tree,
      briefing: renderPrompt(judgePrompt, { fault: untrusted("fault", description) }),
      lenses: [{ name: "sameness", brief: "Is it the same fault?" }],
      motions: claims.map(([text, title], at) => ({ id: `F${at + 1}`, title, text })),
    });
    return new Set(claims.filter((_, at) => tallies[at]?.verdict === "accepted").map(([claim]) => claim));
  };
  const found = await settleAll(faults.map(finders));
  await run.discard(tree);

  const score = (finding: ReviewFinding): Scored => {
    const { title, file, line, verdict, authors } = finding;
    const hits = found.flatMap((claims, index) => (claims.has(claimOf(finding)) ? [index] : []));
    return { title, file, line, verdict, reviewers: authors.map(({ reviewer }) => reviewer), faults: hits };
  };
  const bySize = PANEL_SIZES.map((size, index) => [size, outcomes[index]?.findings.map(score) ?? []]);
  return { findings: Object.fromEntries(bySize), degraded: outcomes.flatMap(({ degraded }) => degraded) };
}

function claimOf({ file, line, title, body }: Finding): string {
  return `Place: ${file}:${line}\n${title}\n${body}`;
}
