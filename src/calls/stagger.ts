/** A call's turn to send text that other calls send too. */
export interface Turn extends Disposable {
  /** Call it when the vendor has begun to answer: from then on the text is in its cache. */
  begun(): void;
}

export type Stagger = (key: string) => Promise<Turn>;

/** A vendor that is slow to answer the first call must not hold up the others for long. */
const MAX_WAIT_MS = 60_000;

/**
 * Calls that start together all miss a vendor's cache. So of the calls with one key the first goes alone, and the
 * others follow once it is being answered. Where it ends without an answer, the next takes its place.
 */
export function createStagger(): Stagger {
  const leaders = new Map<string, Promise<boolean>>();
  return async (key) => {
    for (let leader = leaders.get(key); leader; leader = leaders.get(key)) {
      if (await leader) return { begun() {}, [Symbol.dispose]() {} };
    }
    const { promise, resolve } = Promise.withResolvers<boolean>();
    leaders.set(key, promise);
    const timer = setTimeout(resolve, MAX_WAIT_MS, true);
    let hasBegun = false;
    return {
      begun() {
        hasBegun = true;
        resolve(true);
      },
      [Symbol.dispose]() {
        clearTimeout(timer);
        if (!hasBegun) leaders.delete(key);
        resolve(false);
      },
    };
  };
}
