// What agents have committed, and what those commits cost the tests.
import * as v from "valibot";
import type { Run, Tree } from "../api/index.ts";
import { changedPaths, isAncestor } from "../git/ancestry.ts";
import type { Repository } from "../git/types.ts";
import { RUN_LOGS } from "../ledger/run-logs.ts";
import { readEdits } from "./edits.ts";
import { holdsTests, lostTests } from "./lost-tests.ts";
import { narrowedChecks, steersChecks } from "./narrowed-checks.ts";
import type { Dossier, TestLoss, Weakening, Work } from "./types.ts";

const Committed = v.object({ status: v.literal("committed"), commit: v.string() });
/** By the step that made the commit. */
const PURPOSES: [RegExp, string][] = [
  [/(?:verify|checks)\/round-\d+\/repair\//, "a repair of a check that failed here"],
  [/\/repair\//, "a repair of failing CI"],
  [/(?:^|\/)address\//, "an answer to review comments"],
  [/\/clearance\//, "a fix that the user asked for"],
  [/\/fix\//, "a fix of findings"],
];

type Span = Pick<Work, "from" | "to" | "purpose">;

/**
 * Brings the dossier up to the tree's head. Call it before a rebase too, which leaves no trace of whose each commit
 * was. `more` has the resolutions of conflicts, which are no commits of their own.
 */
export async function takeStock(
  run: Run,
  name: string,
  dossier: Dossier,
  tree: Tree,
  more: Span[] = [],
): Promise<void> {
  const { checked, ...found } = await run.step(name, async () => {
    const [repository, { head }] = [await run.repository(), tree];
    const resolved = more.map((span) => ({ ...span, purpose: "the resolution of a merge conflict" }));
    const spans = [...(dossier.commit === head ? [] : await newCommits(run, dossier, head)), ...resolved];
    const work = [...dossier.work, ...spans.map((span): Work => ({ ...span, review: "unseen" }))];
    const checks =
      dossier.checks?.reports.map(({ command }) => command) ?? (await run.config()).repository.checks ?? [];
    const fresh: Weakening[] = [];
    for (const { from, to } of spans)
      fresh.push(...(await lossesBetween(repository, from, to, checks)).map((loss) => ({ ...loss, from, to })));
    const weakenings = await stillLost(repository, [...dossier.weakenings, ...fresh], head, checks);
    return { commit: head, work, weakenings, checked: await checkedCommit(run, dossier, head) };
  });
  Object.assign(dossier, found);
  if (dossier.checks && checked) dossier.checks.commit = checked;
}

/** The journal knows each commit that larch made for an agent, however deep in which skill. */
async function newCommits(run: Run, { work }: Dossier, head: string): Promise<Span[]> {
  const [repository, store] = await Promise.all([run.repository(), run.store()]);
  const spans: Span[] = [];
  for (const [key, { value }] of await store.steps(run.id)) {
    if (!v.is(Committed, value) || /(?:^|\/)run-log\//.test(key)) continue;
    const { commit: to } = value;
    if ([...work, ...spans].some((known) => known.to === to) || !(await isAncestor(repository, to, head))) continue;
    const purpose = PURPOSES.find(([step]) => step.test(key))?.[1];
    spans.push({ from: (await repository.resolve(`${to}^`)) ?? to, to, purpose });
  }
  return spans;
}

async function lossesBetween(repository: Repository, from: string, to: string, checks: string[]): Promise<TestLoss[]> {
  const edits = await readEdits(repository, from, to, (path) => holdsTests(path) || steersChecks(path, checks));
  const tests = lostTests(edits);
  const isTold = ({ file }: TestLoss): boolean => tests.some((test) => test.what === file);
  return [...tests, ...narrowedChecks(edits, checks).filter((loss) => !isTold(loss))];
}

/** What a later commit has put back is no loss. */
async function stillLost(repository: Repository, all: Weakening[], head: string, checks: string[]) {
  const keyOf = ({ file, what }: TestLoss): string => `${file}\n${what}`;
  const kept: Weakening[] = [];
  for (const [from, ofOne] of Map.groupBy(all, (weakening) => weakening.from)) {
    const isSettled = ofOne.every(({ to }) => to === head) || !(await repository.resolve(from));
    const lost = new Set((isSettled ? ofOne : await lossesBetween(repository, from, head, checks)).map(keyOf));
    kept.push(...ofOne.filter((weakening) => lost.has(keyOf(weakening))));
  }
  return kept;
}

/** The commit of this run's own log changes nothing that was checked. */
async function checkedCommit(run: Run, { checks }: Dossier, head: string): Promise<string | undefined> {
  const repository = await run.repository();
  if (!checks || checks.commit === head || !(await repository.resolve(checks.commit))) return undefined;
  const isOwnLog = (path: string): boolean => path.startsWith(`${RUN_LOGS}/`) && path.includes(`/${run.id}/`);
  return (await changedPaths(repository, checks.commit, head)).every(isOwnLog) ? head : undefined;
}
