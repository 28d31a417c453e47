import { createDecision, leftAlone, overlayFiles } from "larch/internal";
import {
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

export interface Fix {
  /** The findings that are still open, by id, each with why. */
  left: Map<string, string>;
  /** The tests that joined the change, and pass. */
  tests: ProofTest[];
  /** Undefined where nothing was changed. */
  checks?: CheckReport[];
  reply: WriterReply;
}

/** Has the fixer mend the findings. The checks must then pass, and so must their proofs and the `earlier` ones. */
export async function fix(run: Run, review: Review, open: ReviewFinding[], earlier: ProofTest[]): Promise<Fix> {
  const { subject, tree } = review;
  const tests = testsOf(open);
  const undone = async (reply: WriterReply, head: string, why: string): Promise<Fix> => {
    await run.reset("undo", tree, { head, checkpoint: head });
    return { left: new Map(open.map(({ id }) => [id, why])), tests: [], reply };
  };

  await run.setUp(tree);
  const start = tree.head;
  // The tests are committed with the fix, not before it: a hook that runs them would refuse them alone.
  await layTests(run, "add-tests", tree, tests);
  const prompt = promptFor(review, open, tests);
  const { reply, commit } = await run.change("fix", { role: "fixer", tree, prompt, protected: filesOf(earlier) });
  if (!commit) return undone(reply, tree.head, `The fixer changed nothing: ${reply.summary}`);
  if (await layTests(run, "restore-tests", tree, tests)) {
    const { status } = await run.commit("commit-tests", tree, redact("Restore the tests that prove the findings"));
    if (status === "refused")
      return undone(reply, start, "The fix was dropped, as it changed a test that proves a finding.");
    // A hook that formats the tests has made them what was committed already.
    if (status === "empty") await run.reset("keep-tests", tree, { head: commit, checkpoint: commit });
  }

  const all = [...earlier, ...tests];
  const options = { also: all.map(({ command }) => command), protected: filesOf(all) };
  const checks = await run.verify("checks", tree, subject.task ?? reply.summary, options);
  const left = [...leftAlone(reply.summary)].filter(([id]) => !tests.some((test) => test.id === id));
  return { left: new Map(left.map(([id, why]) => [id, `The fixer left it: ${why}`])), tests, checks, reply };
}

/** In the user's checkout nothing is committed, so the fixer's decisions wait there for the next commit. */
export async function keepDecisions(run: Run, replies: WriterReply[]): Promise<void> {
  for (const draft of replies.flatMap(({ decisions }) => decisions).filter(({ intent }) => intent.trim())) {
    await (await run.memory()).journal.add({ kind: "decision", decision: createDecision(draft) });
  }
}

export function describeFinding({ id, title, severity, focus, file, line, quote, body }: ReviewFinding): string {
  return `${id} ${title}\n${severity}, ${focus}, at ${file}:${line}\n\nQuote:\n${quote}\n\n${body}`;
}

function promptFor({ subject }: Review, open: ReviewFinding[], tests: ProofTest[]): string {
  const listed = tests.map(({ id, files, command }) => `${id}: ${files.join(", ")}\n  run by: ${command}`);
  const sections = [
    subject.task && `## What the work is meant to do\n\n${untrusted("task", subject.task)}`,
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
