// A job in CI gets a new clone each time, and keeps only the state folder. So under `--once` a run's commits are
// stored there with its steps, as a fleet stores them in its database.
import pLimit from "p-limit";
import { idsIn, unpackAll } from "../fleet/commit-packs.ts";
import type { Lease, RunStore } from "../store/types.ts";
import type { Watcher } from "./context.ts";

export function withLuggage({ host, state, options }: Watcher, store: RunStore): RunStore {
  if (!options.once) return store;
  const carrying = async (run: string, take: () => Promise<Lease>): Promise<Lease> => {
    const packer = await unpackAll(host, state.packs(run), options.base);
    const lease = await take();
    const inTurn = pLimit(1);
    return {
      ...lease,
      writeStep: (key, step, events) =>
        inTurn(async () => {
          if (idsIn([step.trees, step.value]).length > 0)
            await packer.send(step, async (packed) => packed && state.addPack(run, packed));
          await lease.writeStep(key, step, events);
        }),
    };
  };
  return {
    ...store,
    create: (record) => carrying(record.id, () => store.create(record)),
    claim: (id) => carrying(id, () => store.claim(id)),
  };
}
