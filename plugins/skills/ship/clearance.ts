// No merge without evidence: what must happen between a green CI and the merge.
import {
  attend,
  changedPaths,
  type Dossier,
  type Doubt,
  describeLosses,
  evidenceRows,
  isGrave,
  type MergeRules,
  renderEvidenceText,
  settle,
  stoppers,
  takeStock,
  unseenWork,
} from "larch/internal";
import { hasCode, plural, publishable, type ReviewFinding, type Run, renderPrompt, untrusted } from "larch/plugin";
import { showEvidence } from "./description.ts";
import { forkPoint, isUnchecked, verifyShipment } from "./evidence.ts";
import doubtsPrompt from "./prompts/doubts.md" with { type: "text" };
import { goalOf, type Shipment } from "./shipment.ts";

/** Whether the tree's head can be merged with no more ado. Live state: call it inside a step. */
export async function isCleared(run: Run, shipment: Shipment): Promise<boolean> {
  const rules = await rulesOf(run);
  return !needsChecks(shipment, rules) && !needsReview(shipment) && unanswered(shipment, rules).length === 0;
}

/** Gathers the evidence that is missing, and asks the user about the doubts that remain. False leaves it unmerged. */
export async function clear(run: Run, shipment: Shipment, number: number): Promise<boolean> {
  const { tree, dossier, input } = shipment;
  const rules = await run.step("rules", () => rulesOf(run));
  const [base, commit] = [await forkPoint(run, shipment), tree.head];
  // No agent changes the user's own branch for a check that fails only here, unless they say so at the gate.
  if (needsChecks(shipment, rules)) await verifyShipment(run, shipment, { base, repair: !input.source });
  if (tree.head === commit && needsReview(shipment)) await reviewLast(run, shipment, base);
  // CI has yet to see the new commit.
  if (tree.head !== commit) return true;

  const doubts = unanswered(shipment, rules);
  if (doubts.length === 0) return true;
  await run.step("show", () => showEvidence(run, shipment, number));
  const { choice, note = "" } = await run.consult("merge", {
    question: `#${number} is not merged, for ${plural(doubts.length, "doubt")}: ${doubts
      .map(({ text }) => text)
      .slice(0, 3)
      .join(" ")} What now?`,
    detail: renderEvidenceText(evidenceRows(dossier, commit)),
    choices: ["merge", "fix", "leave"],
    meanings: {
      merge: "Merge it in spite of these doubts.",
      fix: "Have the fixer work on them, as your note says.",
      leave: "End the run, and leave the pull request open.",
    },
    withNote: ["fix"],
  });
  if (choice === "merge") shipment.accepted.push(...doubts);
  if (choice === "fix") await fixDoubts(run, shipment, { doubts, note, base });
  return choice !== "leave";
}

async function rulesOf(run: Run): Promise<MergeRules> {
  const { merge, repository } = await run.config();
  return { user: merge?.stop_on, repository: repository.merge?.stop_on };
}

function unanswered({ dossier, tree, accepted }: Shipment, rules: MergeRules): Doubt[] {
  const isAccepted = ({ code, text }: Doubt): boolean => accepted.some((one) => one.code === code && one.text === text);
  return stoppers(dossier, tree.head, rules).filter((doubt) => !isAccepted(doubt));
}

/** CI can stand in for the checks, but not where they raised a doubt, or where the rules ask for them. */
function needsChecks(shipment: Shipment, { user = [], repository = [] }: MergeRules): boolean {
  const { checks } = shipment.dossier;
  const isInDoubt = checks?.reports.some(({ standing }) => standing === "unclear" || standing === "broken") ?? false;
  const isAsked = [...user, ...repository].some((code) => code === "NO_CHECKS" || code === "CHECK_NOT_RUN");
  return isUnchecked(shipment) || (checks?.commit !== shipment.tree.head && (isInDoubt || isAsked));
}

function needsReview({ dossier, wantsWholeReview }: Shipment): boolean {
  return wantsWholeReview === true || unseenWork(dossier).some(({ review }) => review !== "failed");
}

/** One quick review of all that agents have committed since the last panel. */
async function reviewLast(run: Run, shipment: Shipment, base: string): Promise<void> {
  const { tree, dossier, wantsWholeReview: isWhole } = shipment;
  const reviewed = await run.step("last-review", async (): Promise<Dossier | null> => {
    const given = structuredClone(dossier);
    // A review of the whole branch also covers what earlier runs did on it.
    if (isWhole) for (const entry of [...given.work, ...given.reviews]) entry.inherited = undefined;
    const told = { task: shipment.input.task ?? goalOf(shipment), checks: dossier.checks?.reports };
    const input = { ...told, tree, base, dossier: given, panel: "quick", unseen: !isWhole };
    const call = () => run.skill<{ dossier: Dossier }>("review", input).catch(withoutSubject(run));
    const attendance = await attend([{ who: "The review before the merge", call }]);
    for (const loss of describeLosses(attendance)) run.warn(loss);
    const result = attendance.present[0]?.dossier ?? null;
    if (result) withhold(run, result.findings, dossier.findings);
    return result;
  });
  shipment.wantsWholeReview = false;
  Object.assign(dossier, reviewed);
  // What is left after a review cancelled itself out, so that there was nothing to show.
  for (const work of unseenWork(dossier)) work.review = reviewed ? "seen" : "failed";
  await takeStock(run, "stock", dossier, tree);
}

/** The commits may be too large to show, or gone from this clone. */
function withoutSubject(run: Run): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, "TOO_LARGE") && !hasCode(error, "GIT_FAILED")) throw error;
    run.warn(`The review before the merge cannot be held. ${error.message}`);
  };
}

/** `larch status` shows each new security finding until the user has seen it. */
function withhold(run: Run, findings: ReviewFinding[], known: ReviewFinding[]): void {
  const fresh = findings.filter(({ id, state }) => state !== "declined" && !known.some((one) => one.id === id));
  for (const { title, body, file, line } of fresh.filter((one) => publishable([one]).length === 0))
    run.record({ type: "fact", name: "security_finding", value: { title, body, file, line } });
}

async function fixDoubts(run: Run, shipment: Shipment, asked: { doubts: Doubt[]; note: string; base: string }) {
  const { tree, dossier, repository, input } = shipment;
  const { doubts, note, base } = asked;
  const open = dossier.findings.filter((finding) => finding.state === "open" && isGrave(finding));
  const described = open.map(({ id, title, file, line, body }) => `${id} ${title} (${file}:${line})\n${body}`);
  const others = doubts.filter(({ code }) => code !== "OPEN_FINDING").map(({ code, text }) => `${code}: ${text}`);
  const prompt = renderPrompt(doubtsPrompt, {
    base,
    goal: untrusted("what the branch is for", input.task ?? goalOf(shipment)),
    doubts: untrusted("doubts", [...described, ...others].join("\n\n")),
    note: untrusted("note", note),
  });
  await run.setUp(tree);
  const before = tree.head;
  const change = await run.change("fix", { role: "fixer", tree, prompt, findings: open.map(({ id }) => id) });
  if (!change.commit) await run.step("unchanged", () => run.warn(`The fixer changed nothing: ${change.reply.summary}`));
  await verifyShipment(run.scope("fixed"), shipment, { base });
  const attempt = { ...change, changed: await changedPaths(repository, before, tree.head) };
  dossier.findings = dossier.findings.map((finding) => (open.includes(finding) ? settle(finding, attempt) : finding));
  // No fix can make up for a review that was lost, so that is held again.
  for (const work of dossier.work) if (work.review === "failed") work.review = "unseen";
  shipment.wantsWholeReview = doubts.some(({ code }) => code === "PANEL_INCOMPLETE");
  if (change.commit) await run.skill("run-log", { tree });
}
