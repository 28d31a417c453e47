import { join } from "node:path";
import { requireBudget } from "../agent/budget.ts";
import type { Loss } from "../agent/fallback.ts";
import type { Member } from "../agent/roster.ts";
import type { AgentCall } from "../api/index.ts";
import { hasCode, stalledBy } from "../base/errors.ts";
import { lock } from "../base/lock.ts";
import { sha256 } from "../base/text.ts";
import type { Session } from "../session/session.ts";

/** The vendors as one session knows them. */
export interface Pool {
  /** In the order in which this call tries them. */
  lineUp(call: Pick<AgentCall<unknown>, "role" | "vendor" | "spread">): Promise<Member[]>;
  /** Waits for one of the vendor's slots, which all larch processes on this machine share, and checks the budget. */
  admit(member: Member): Promise<Disposable>;
  /** A vendor that is logged out or out of quota is passed over by later calls. */
  bench(loss: Loss): void;
  benched(vendor: string): Loss | undefined;
  recall(): void;
}

const MAX_SLOTS = 256;

export function openPool(session: Session): Pool {
  const { host, record } = session;
  const benched = new Map<string, Loss>();
  return {
    async lineUp({ role, vendor, spread = 0 }) {
      const roster = await host.roster();
      const members = await roster.forRole(role, vendor).catch((error) => {
        if (!hasCode(error, "NO_VENDOR") || session.calls.length === 0) throw error;
        throw stalledBy("auth", error);
      });
      if (vendor === undefined) for (const line of await roster.declinedFor(role)) session.once("warn", line);
      const first = spread % members.length;
      return [...members.slice(first), ...members.slice(0, first)];
    },
    async admit({ name, vendor, settings, probe }) {
      const parallel = settings.parallelChosen ? settings.parallel : (vendor.parallel ?? settings.parallel);
      const slot = (at: number): string => join(host.dirs.state, "locks", `vendor-${sha256(name).slice(0, 8)}-${at}`);
      const slots = Array.from({ length: Math.min(parallel, MAX_SLOTS) }, (_, at) => slot(at));
      using stack = new DisposableStack();
      stack.use(await lock(slots, session.signal));
      await session.giveWay();
      requireBudget(session.calls, record.options.budget);
      await (await host.store()).requireBudget?.();
      // Who pays for a command of the user's own is not for larch to know.
      const isKnown = probe.status === "ready" && settings.type !== "command";
      if (isKnown) session.once("info", `${name} is paid by ${probe.payer}.`);
      return stack.move();
    },
    bench(loss) {
      if (loss.kind === "auth" || loss.kind === "quota") benched.set(loss.vendor, loss);
    },
    benched(vendor) {
      const loss = benched.get(vendor);
      return loss?.resetsAt !== undefined && loss.resetsAt <= Date.now() ? undefined : loss;
    },
    recall: () => benched.clear(),
  };
}
