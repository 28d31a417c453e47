import type { Host } from "../api/index.ts";
import { LarchError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import type { RunStore } from "../store/types.ts";
import type { RemoteStore } from "./remote-store.ts";

/** Commands such as `larch runs` have this machine's runs to show, so they wait little for a silent server. */
const CONNECT_MS = 2000;
const ANSWER_MS = 5000;
/** For the journal of a queued run, which may be long and has no stand-in here. */
const JOURNAL_MS = 20_000;

/** Undefined on a machine that belongs to no fleet. */
export async function queueUrl(host: Host): Promise<string | undefined> {
  return host.env.LARCH_QUEUE_URL?.trim() || (await host.config()).queue.url;
}

/** This machine's runs and, where it has a queue's URL, the fleet's. Its own never wait for Postgres. */
export function joinStores(host: Host, local: RunStore): RunStore {
  const leaveOut = (error: unknown): undefined => {
    if (!(error instanceof LarchError)) throw error;
    host.warn(`Queued runs are left out. ${error.message} ${error.hint}`);
    return undefined;
  };
  const remote = lazy(async (): Promise<RemoteStore | undefined> => {
    // A broken config is for the commands that need it to report.
    const url = await queueUrl(host).catch(() => undefined);
    if (!url) return undefined;
    const [{ connect }, { openRemoteStore }] = await Promise.all([import("./connect.ts"), import("./remote-store.ts")]);
    return within(ANSWER_MS, connect(url, (await host.config()).queue, CONNECT_MS))
      .then((fleet) => openRemoteStore(host, fleet))
      .catch(leaveOut);
  });
  const askRemote = async <Value>(ask: (store: RemoteStore) => Promise<Value>): Promise<Value | undefined> => {
    const store = await remote();
    return store && within(ANSWER_MS, ask(store)).catch(leaveOut);
  };
  const queued = new Set<string>();
  const homeOf = async (id: string): Promise<RemoteStore> => {
    if (!queued.has(id) && !(await local.get(id)) && (await askRemote((store) => store.get(id)))) queued.add(id);
    return (queued.has(id) && (await remote())) || local;
  };

  return {
    ...local,
    get: async (id) =>
      (await local.get(id)) ??
      (queued.has(id) ? within(JOURNAL_MS, (await homeOf(id)).get(id)) : askRemote((store) => store.get(id))),
    async list(filter = {}) {
      const own = await local.list(filter);
      if (filter.local || own.some(({ id }) => id === filter.prefix)) return own;
      const others = (await askRemote((store) => store.list(filter))) ?? [];
      for (const { id } of others) queued.add(id);
      return [...own, ...others].sort((a, b) => b.createdAt - a.createdAt).slice(0, filter.limit);
    },
    claim: async (id) => (await homeOf(id)).claim(id),
    steps: async (id) => within(JOURNAL_MS, (await homeOf(id)).steps(id)),
    events: async (id, filter) => within(JOURNAL_MS, (await homeOf(id)).events(id, filter)),
    requestPause: async (id) => (await homeOf(id)).requestPause(id),
    fetchCommits: async (id) => (await homeOf(id)).fetchCommits?.(id),
  };
}

/** A server that takes the connection and then hangs would otherwise get the two minutes that a worker gives it. */
function within<Value>(ms: number, answer: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      const cause = `The queue's database gave no answer in ${ms / 1000} seconds.`;
      reject(
        new LarchError("QUEUE_UNREACHABLE", cause, "Check that Postgres is well, and holds no lock on larch's tables."),
      );
    }, ms);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
