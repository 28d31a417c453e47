import { checkShipFlags, keepResumable, SHIP_FLAGS } from "larch/internal";
import { defineSkill, type Result, type Run, refusal, usageError } from "larch/plugin";
import { address } from "./address.ts";
import { finishMerged, finishOpen } from "./finish.ts";
import { sourceOfPull } from "./named-pull.ts";
import { push } from "./push.ts";
import { shepherd } from "./shepherd.ts";
import { prepareShipment, type ShipInput } from "./shipment.ts";

export default defineSkill({
  name: "ship",
  description: "Push the current branch, open its pull request and see it through CI",
  revision: 2,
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
  const shipment = await prepareShipment(run, input);
  const { target, base } = shipment;
  const { number, url } = await push(run, shipment);
  const addressed = input.address ? { addressed: await address(run.scope("address"), shipment, number) } : {};

  // Side by side, each merge would put every other run behind, and its CI would have to run again.
  const takesTurns = input.merge && !(await target.rules(base)).mergeQueue;
  await using _ = takesTurns ? await (await run.store()).turn(`${target.slug}:${base}`, run.signal) : undefined;
  const ending = await shepherd(run, shipment, number);
  const result =
    ending.next === "merged"
      ? finishMerged(run, shipment, number, ending.unfinished)
      : finishOpen(run, shipment, url, ending);
  return { ...(await result), ...addressed };
}
