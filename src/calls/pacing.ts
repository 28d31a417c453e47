import { spentOn } from "../agent/budget.ts";
import type { Session } from "../session/session.ts";

/** Holds calls back under a budget, since what a call costs is known only when it has ended. */
export interface Pacing {
  /** Dispose of it once the call's cost is counted. */
  admit(role: string): Promise<Disposable>;
}

/** The calls of one standard panel. However wrong the guesses are, no more than these pass the budget. */
const MOST_AT_ONCE = 7;
const FIRST_GUESS_USD = 1;

export function openPacing({ calls, record }: Pick<Session, "calls" | "record">): Pacing {
  const going = new Set<{ role: string }>();
  const waiting: { role: string; start(): void }[] = [];

  const startWhatFits = (): void => {
    const { budget } = record.options;
    for (let [next] = waiting; next; [next] = waiting) {
      const roles = [...going, next].map(({ role }) => role);
      if (budget !== undefined && !mayStart(calls, roles, budget)) return;
      waiting.shift();
      going.add(next);
      next.start();
    }
  };

  return {
    async admit(role) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const call = { role, start: resolve };
      waiting.push(call);
      startWhatFits();
      await promise;
      return {
        [Symbol.dispose]() {
          going.delete(call);
          startWhatFits();
        },
      };
    },
  };
}

/** Whether calls of these roles may be under way together. One always may: it is the budget's own check that stalls it. */
export function mayStart(calls: Session["calls"], roles: string[], budget: number): boolean {
  if (roles.length === 1) return true;
  const likely = roles.reduce((sum, role) => sum + likelyCost(calls, role), 0);
  return roles.length <= MOST_AT_ONCE && Number((spentOn(calls) + likely).toFixed(8)) <= budget;
}

/** The dearest call of the role so far or, before its first, the run's average. */
function likelyCost(calls: Session["calls"], role: string): number {
  // A call that failed at once says nothing of the next.
  const telling = calls.filter((call) => call.ok || spentOn([call]) > 0);
  const own = telling.filter((call) => call.role === role);
  if (own.length > 0) return own.reduce((most, call) => Math.max(most, spentOn([call])), 0);
  return telling.length > 0 ? spentOn(telling) / telling.length : FIRST_GUESS_USD;
}
