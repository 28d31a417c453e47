import {
  checkShipFlags,
  type EvidenceRecord,
  keepResumable,
  leadWithDoubts,
  NO_EVIDENCE,
  renderEvidenceText,
  reportEvidence,
  SHIP_FLAGS,
  takeStock,
  withEvidence,
} from "larch/internal";
import { defineSkill, type Result, type Run, refusal, usageError } from "larch/plugin";
import { address } from "./address.ts";
import { showEvidence } from "./description.ts";
import { forkPoint, isUnchecked, judgeMerged, verifyShipment } from "./evidence.ts";
import { finishMerged, finishOpen } from "./finish.ts";
import { sourceOfPull } from "./named-pull.ts";
import { push } from "./push.ts";
import { shepherd } from "./shepherd.ts";
import { prepareShipment, type ShipInput, type Shipment } from "./shipment.ts";

export default defineSkill({
  name: "ship",
  description: "Push the current branch, open its pull request and see it through CI",
  revision: 3,
  keeps: ["start", "merged", "close-issue", "remove-branch"],
  args: {
    ...SHIP_FLAGS,
    address: { type: "boolean", description: "Have the fixer deal with unresolved review comments, and answer each" },
    resolve: { type: "boolean", description: "With --address: mark the threads that were mended as resolved" },
    pr: { type: "string", valueHint: "N", description: "Ship this pull request's branch, not the one that you are on" },
  },

  async prepare(host, args): Promise<ShipInput> {
    const flags = checkShipFlags(args);
    const { address, resolve } = args;
    if (resolve && !address)
      throw usageError("--resolve only applies to threads that are addressed.", "Add --address.");
    const repository = await host.repository();
    if (args.pr !== undefined) return { ...flags, address, resolve, source: await sourceOfPull(host, flags, args.pr) };
    const [branch, commit] = await Promise.all([repository.branch(), repository.head()]);
    if (!branch) throw refusal("NO_BRANCH", "HEAD is on no branch.", "Run `git switch -c NAME` first, or pass --pr N.");
    await host.forge();
    if (await repository.git(["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])) {
      host.warn("Only commits are shipped. Your uncommitted changes stay here.");
    }
    return { ...flags, address, resolve, source: { branch, commit } };
  },

  title: ({ source }) => source?.branch ?? "",

  run: (run, input) =>
    ship(run, input).catch((error) => {
      throw keepResumable(error, run.usage());
    }),
});

async function ship(run: Run, input: ShipInput): Promise<Result> {
  if (!input.dossier) run.report({ evidence: NO_EVIDENCE });
  const shipment = await prepareShipment(run, input);
  const { verdict, ...result } = await withEvidence(run, shipment.dossier, shipment.tree, () => deliver(run, shipment));
  // The skill that made the change has the last word on it.
  if (input.dossier) return { ...result, verdict };
  const { evidence, rows, dossier } = verdict;
  const message = leadWithDoubts(evidence, result.message ?? "");
  return {
    ...result,
    evidence,
    findings: dossier.findings,
    message,
    display: `${renderEvidenceText(rows)}\n\n${message}`,
  };
}

async function deliver(run: Run, shipment: Shipment): Promise<Result & { verdict: EvidenceRecord }> {
  const { target, base, input, dossier, tree } = shipment;
  const { number, url } = await push(run, shipment);
  const addressed = input.address ? { addressed: await address(run.scope("address"), shipment, number) } : {};

  // Side by side, each merge would put every other run behind, and its CI would have to run again.
  const takesTurns = input.merge && !(await target.rules(base)).mergeQueue;
  await using _ = takesTurns ? await (await run.store()).turn(`${target.slug}:${base}`, run.signal) : undefined;
  const ending = await shepherd(run, shipment, number);
  if (ending.next === "merged") {
    const result = await finishMerged(run, shipment, number, ending.unfinished);
    const verdict = await judgeMerged(run, shipment, number, ending.unfinished !== undefined);
    return { ...result, ...addressed, verdict };
  }

  // After a rebase with no CI, nothing has run on this commit.
  if (dossier.checks && isUnchecked(shipment)) {
    await verifyShipment(run, shipment, { base: await forkPoint(run, shipment), repair: false });
    await takeStock(run, "stock", dossier, tree);
  }
  await run.step("show", () => showEvidence(run, shipment, number));
  const result = await finishOpen(run, shipment, url, ending);
  return { ...result, ...addressed, verdict: reportEvidence(run, dossier, tree.head) };
}
