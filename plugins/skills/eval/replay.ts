import { settleAll } from "larch/internal";
import {
  type Finding,
  type Motion,
  type PanelSize,
  type ReviewFinding,
  type Run,
  renderPrompt,
  type Tree,
  untrusted,
} from "larch/plugin";
import { reviewPlainly } from "./plain.ts";
import judgePrompt from "./prompts/judge.md" with { type: "text" };
import repeatsPrompt from "./prompts/repeats.md" with { type: "text" };
import type { Case, Fault } from "./types.ts";

export interface Scored extends Pick<ReviewFinding, "title" | "file" | "line" | "verdict"> {
  reviewers: string[];
  /** The places, in the case's list, of the faults that it finds. */
  faults: number[];
  /** Findings of one case that have the same number repeat one another. */
  group: number;
}

export interface Replay {
  findings: Partial<Record<PanelSize | "plain", Scored[]>>;
  degraded: string[];
}

type Reported = Finding & Partial<Pick<ReviewFinding, "verdict" | "authors" | "also">>;

/** Reviews a case plainly and with each size of panel, and tells for each finding which known faults it finds. */
export async function replay(run: Run, one: Case, sizes: PanelSize[]): Promise<Replay> {
  const { base, head, task, faults } = one;
  const tree = await run.snapshot("tree", head);
  const ways = ["plain", ...sizes];
  const outcomes = await settleAll<{ findings: Reported[]; degraded: string[] }>([
    reviewPlainly(run.scope("plain"), tree, one).then((findings) => ({ findings, degraded: [] })),
    ...sizes.map((panel) => run.skill("review", { tree, base, task, panel }, { as: panel })),
  ]);
  // In order of place, so that a judge cannot tell whose a finding is.
  const all = outcomes
    .flatMap(({ findings }) => findings)
    .sort((a, b) => a.file.localeCompare(b.file, "en") || a.line - b.line || a.title.localeCompare(b.title, "en"));

  const mayRepeat = outcomes.some(({ findings }) => findings.length > 1);
  const grouping = mayRepeat ? groupRepeats(run, tree, all) : Promise.resolve(all.map((found) => [claimOf(found)]));
  const finding = settleAll(faults.map((fault, index) => findersOf(run, `judge-${index + 1}`, tree, fault, all)));
  await settleAll<unknown>([grouping, finding]);
  const [groups, found] = [await grouping, await finding];
  await run.discard(tree);

  const score = (reported: Reported): Scored => {
    const { title, file, line, verdict = "accepted", authors = [] } = reported;
    const claim = claimOf(reported);
    const hits = found.flatMap((claims, index) => (claims.includes(claim) ? [index] : []));
    const group = groups.findIndex((claims) => claims.includes(claim));
    return { title, file, line, verdict, reviewers: authors.map(({ reviewer }) => reviewer), faults: hits, group };
  };
  return {
    findings: Object.fromEntries(ways.map((way, index) => [way, outcomes[index]?.findings.map(score) ?? []])),
    degraded: outcomes.flatMap(({ degraded }) => degraded),
  };
}

/** The claims that are this fault. */
async function findersOf(run: Run, name: string, tree: Tree, fault: Fault, all: Reported[]): Promise<string[]> {
  const { places, description, anywhere } = fault;
  const isNear = ({ file, line }: Finding): boolean =>
    places.some((at) => at.file === file && at.from <= line && line <= at.to);
  const motions = motionsOf(all.filter((one) => anywhere || [one, ...(one.also ?? [])].some(isNear)));
  if (description === undefined) return motions.map(({ text }) => text);
  const { tallies } = await run.vote(name, {
    role: "judge",
    tree,
    briefing: renderPrompt(judgePrompt, { fault: untrusted("fault", description) }),
    lenses: [{ name: "sameness", brief: "Is it the same fault?" }],
    motions,
  });
  return motions.filter((_, at) => tallies[at]?.verdict === "accepted").map(({ text }) => text);
}

/** The claims, in groups that are one fault. The judge is not told what the panel's voters joined. */
async function groupRepeats(run: Run, tree: Tree, all: Reported[]): Promise<string[][]> {
  const motions = motionsOf(all);
  const lenses = [{ name: "repeats", brief: "Which entries are one fault?" }];
  const request = { role: "judge", tree, briefing: repeatsPrompt.trim(), lenses, motions, ofFindings: true };
  const { same = [] } = await run.vote("repeats", request);
  return same.map((ids) => motions.filter(({ id }) => ids.includes(id)).map(({ text }) => text));
}

/** The same words get one verdict, whichever review said them. */
function motionsOf(findings: Finding[]): Motion[] {
  const claims = new Map(findings.map((finding) => [claimOf(finding), finding.title]));
  return [...claims].map(([text, title], at) => ({ id: `F${at + 1}`, title, text }));
}

function claimOf({ file, line, title, body }: Finding): string {
  return `Place: ${file}:${line}\n${title}\n${body}`;
}
