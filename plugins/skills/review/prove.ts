import { attend, describeLosses, overlayFiles, settleAll, sha256 } from "larch/internal";
import {
  type ChangedFile,
  excerpt,
  hasCode,
  type Proof,
  type ReviewFinding,
  type Run,
  renderPrompt,
  type Tree,
  untrusted,
} from "larch/plugin";
import * as v from "valibot";
import { describeFinding } from "./fix.ts";
import proverPrompt from "./prompts/prover.md" with { type: "text" };

export const ProverReply = v.object({ test_files: v.array(v.string()), command: v.string(), summary: v.string() });

/** Each proof has two trees, each with its own `setup`. */
const AT_ONCE = 3;

/** Tries to prove each finding on the code at `head`. Gives the proofs by the findings' ids. */
export async function proveAll(run: Run, head: string, findings: ReviewFinding[]): Promise<Map<string, Proof>> {
  const proofs = new Map<string, Proof>();
  if (findings.length === 0) return proofs;
  const unsound = await run.step("checks", () => checkSetUp(run.scope("checks"), head).catch(setUpFailure));
  if (unsound) return new Map(findings.map(({ id }) => [id, unsound]));
  for (let at = 0; at < findings.length; at += AT_ONCE) {
    const batch = findings.slice(at, at + AT_ONCE).map(async (finding) => {
      proofs.set(finding.id, await run.step(finding.id, () => tryProof(run, head, finding)));
    });
    await settleAll(batch);
  }
  return proofs;
}

/** Gives what every finding gets where no failing test could be trusted. */
async function checkSetUp(run: Run, head: string): Promise<Proof | undefined> {
  await using copy = await throwaway(run, "tree", head);
  const checks = await run.checks("run", copy.tree);
  if (checks.length === 0) return unproven("The repository has no checks. Name them under `checks` in larch.toml.");
  const red = checks.find(({ passed }) => !passed);
  return red && unproven(`The check \`${red.command}\` fails already, so a failing test would show nothing.`);
}

async function tryProof(run: Run, head: string, finding: ReviewFinding): Promise<Proof> {
  const call = () => prove(run.scope(finding.id), head, finding).catch(setUpFailure);
  const attendance = await attend([{ who: "The prover", call }]);
  return attendance.present[0] ?? unproven(describeLosses(attendance).join(" "));
}

async function prove(run: Run, head: string, finding: ReviewFinding): Promise<Proof> {
  const repository = await run.repository();
  const marker = `regression ${sha256(`${head} ${finding.id}`).slice(0, 6)}`;
  await using trial = await throwaway(run, "trial", head);
  const prompt = renderPrompt(proverPrompt, { marker, finding: untrusted("finding", describeFinding(finding)) });
  const call = { role: "prover", tree: trial.tree, prompt, reply: ProverReply };
  const { test_files, command, summary } = await run.agent("prover", { ...call, access: "write" });
  if (test_files.length === 0 || command.trim() === "") return unproven(`The prover has no failing test: ${summary}`);

  const files = [...new Set(test_files.map((path) => path.replace(/^\.\//, "")))];
  const flaw = flawOf(await repository.diff(head, trial.tree.checkpoint), files, command, marker);
  if (flaw) return unproven(flaw);

  // A fresh tree, since the prover's holds its fix and whatever it left among the ignored files.
  const commit = await overlayFiles(repository, head, trial.tree.checkpoint, files);
  await using bare = await throwaway(run, "test", commit);
  const [without] = await run.checks("without-fix", bare.tree, [command]);
  if (!without || without.passed) return unproven("The test passes on this code.");
  if (!without.output.includes(marker)) return unproven("The test fails, but not by its own assertion.");

  // It begins at `head`, so that the prover does not choose the checks.
  await using fixed = await throwaway(run, "control", head);
  await run.reset("trial-fix", fixed.tree, { head, checkpoint: trial.tree.checkpoint });
  const [control] = await run.checks("with-fix", fixed.tree, [command]);
  if (!control?.passed) return unproven("The test also fails with a trial fix, so it may fail on any code.");
  if (control.output.includes(marker)) return unproven("The test prints its failure message even when it passes.");
  const broken = (await run.checks("checks", fixed.tree)).find(({ passed }) => !passed);
  if (broken) return unproven(`What the test asks for breaks the check \`${broken.command}\`.`);
  return { status: "proven", reason: excerpt(summary, 300), files, command, commit, output: without.output };
}

function flawOf(changed: ChangedFile[], files: string[], command: string, marker: string): string | undefined {
  const tests = files.map((file) => changed.find(({ path }) => path === file));
  // An edit to a file that exists could be what breaks the code.
  if (tests.some((test) => test?.status !== "added")) return "The test is not made of new files alone.";
  const spelt = [command, ...changed.map(({ patch }) => patch)].some((text) => text.includes(marker));
  return spelt ? "The test's source spells out its failure message, so a compiler could print it too." : undefined;
}

async function throwaway(run: Run, name: string, commit: string): Promise<{ tree: Tree } & AsyncDisposable> {
  const tree = await run.snapshot(name, commit);
  await run.setUp(tree).catch((error) => run.discard(tree).then(() => Promise.reject(error)));
  return { tree, [Symbol.asyncDispose]: () => run.discard(tree) };
}

function setUpFailure(error: unknown): Proof {
  if (hasCode(error, "SETUP_FAILED")) return unproven(error.message);
  throw error;
}

function unproven(reason: string): Proof {
  return { status: "unproven", reason: excerpt(reason, 300) };
}
