import { changedPaths, createDecision, type Dossier, type FixAttempt, overlayFiles } from "larch/internal";
import {
  type Change,
  type CheckReport,
  type ReviewFinding,
  type Run,
  redact,
  renderPrompt,
  type Tree,
  untrusted,
  type WriterReply,
} from "larch/plugin";
import fixerPrompt from "./prompts/fixer.md" with { type: "text" };
import proofsPrompt from "./prompts/proofs.md" with { type: "text" };
import type { Review } from "./round.ts";

/** The test that proves a finding. */
export interface ProofTest {
  id: string;
  files: string[];
  commit: string;
  command: string;
}

export interface Fix extends FixAttempt {
  /** The tests that joined the change, and pass. */
  tests: ProofTest[];
  /** Undefined where nothing was changed. */
  checks?: CheckReport[];
}

/** Has the fixer mend the findings. The checks must then pass, and so must their proofs and the `earlier` ones. */
export async function fix(
  run: Run,
  review: Review & { dossier: Dossier },
  open: ReviewFinding[],
  earlier: ProofTest[],
): Promise<Fix> {
  const { input, subject, tree } = review;
  const tests = testsOf(open);
  const undone = async (change: Change, head: string): Promise<Fix> => {
    await run.reset("undo", tree, { head, checkpoint: head });
    return { ...change, changed: [], tests: [] };
  };

  await run.setUp(tree);
  const start = tree.head;
  // The tests are committed with the fix, not before it: a hook that runs them would refuse them alone.
  await layTests(run, "add-tests", tree, tests);
  const prompt = promptFor(review, open, tests);
  const findings = open.map(({ id }) => id);
  const change = await run.change("fix", { role: "fixer", tree, prompt, findings, protected: filesOf(earlier) });
  const { reply, commit } = change;
  if (!commit) return undone(change, tree.head);
  if (await layTests(run, "restore-tests", tree, tests)) {
    const { status } = await run.commit("commit-tests", tree, redact("Restore the tests that prove the findings"));
    const summary = "Its fix was dropped, as it changed a test that proves a finding.";
    if (status === "refused") return undone({ reply: { ...reply, summary } }, start);
    // A hook that formats the tests has made them what was committed already.
    if (status === "empty") await run.reset("keep-tests", tree, { head: commit, checkpoint: commit });
  }

  const all = [...earlier, ...tests];
  // What the user's own change has broken is not the fix's doing.
  const base = input.tree ? (review.dossier.base ?? subject.base) : tree.base;
  const options = { also: all.map(({ command }) => command), protected: filesOf(all), base };
  const checks = await run.verify("checks", tree, subject.task ?? reply.summary, options);
  const changed = await changedPaths(await run.repository(), start, tree.head);
  return { ...change, changed, proven: tests.map(({ id }) => id), tests, checks };
}

/** In the user's checkout nothing is committed, so the fixer's decisions wait there for the next commit. */
export async function keepDecisions(run: Run, replies: WriterReply[]): Promise<void> {
  for (const draft of replies.flatMap(({ decisions }) => decisions).filter(({ intent }) => intent.trim())) {
    await (await run.memory()).journal.add({ kind: "decision", decision: createDecision(draft) });
  }
}

export function describeFinding(finding: ReviewFinding): string {
  const { id, title, severity, focus, quote, body, also = [] } = finding;
  const places = new Set([finding, ...also].map(({ file, line }) => `${file}:${line}`));
  return `${id} ${title}\n${severity}, ${focus}, at ${[...places].join(", ")}\n\nQuote:\n${quote}\n\n${body}`;
}

function promptFor({ input, subject }: Review, open: ReviewFinding[], tests: ProofTest[]): string {
  const listed = tests.map(({ id, files, command }) => `${id}: ${files.join(", ")}\n  run by: ${command}`);
  const sections = [
    subject.task && `## What the work is meant to do\n\n${untrusted("task", subject.task)}`,
    input.summary && `## What the coder says it did\n\n${untrusted("summary", input.summary)}`,
    !subject.named && `\`git diff ${subject.base}\` shows the work so far.`,
    `## The findings\n\n${open.map((finding) => untrusted("finding", describeFinding(finding))).join("\n\n")}`,
    tests.length > 0 && renderPrompt(proofsPrompt, { tests: untrusted("tests", listed.join("\n")) }),
  ];
  return renderPrompt(fixerPrompt, { sections: sections.filter(Boolean).join("\n\n") });
}

/** Of two tests that share a file's name, only the first can join the change. */
function testsOf(findings: ReviewFinding[]): ProofTest[] {
  const tests: ProofTest[] = [];
  for (const { id, proof } of findings) {
    const { files = [], commit, command } = proof ?? {};
    const taken = filesOf(tests);
    if (commit && command && !files.some((file) => taken.includes(file))) tests.push({ id, files, commit, command });
  }
  return tests;
}

function filesOf(tests: ProofTest[]): string[] {
  return tests.flatMap(({ files }) => files);
}

/** Puts the tests in the tree as they were proven, uncommitted. Gives whether that changed anything. */
async function layTests(run: Run, name: string, tree: Tree, tests: ProofTest[]): Promise<boolean> {
  const { head } = tree;
  const repository = await run.repository();
  let all = head;
  for (const { commit, files } of tests) all = await overlayFiles(repository, all, commit, files);
  if (all === head) return false;
  await run.reset(name, tree, { head, checkpoint: await overlayFiles(repository, head, all, filesOf(tests)) });
  return true;
}
