// Which stored steps a later release may replay. A part whose revision has changed outdates its own steps and all that
// came after them, since those may rest on its result. Shields then spare what was paid for, answered or published.
import type { StepRecord } from "../store/types.ts";
import { fingerprint, isMarkKey, type Mark, markKey, type Part, readMark } from "./parts.ts";

export interface Upgrade {
  isOutdated(key: string): boolean;
  /** Spares this step, and those inside it. */
  keep(key: string): void;
  /** Whether this very step is spared by name, and not just with the part around it. */
  isKept(key: string): boolean;
  /** Spares an answer, unless an agent has since written anew what the user had answered to. */
  keepAnswer(key: string): void;
  /** Told of each call that wrote files or a plan, replayed or not. */
  noteWriting(key: string): void;
  noteStored(key: string): void;
  /** `mark` is to be stored before the part's first step. `isRedone` says that its revision has outdated some. */
  enter(prefix: string, part: Part): { mark?: Mark; isRedone?: boolean };
}

/** Gives the spared step that a key is, or is inside. */
type Shield = (key: string) => string | undefined;

/** The revision of all that was stored before parts had marks. */
const FIRST_REVISION = 1;

/** `stored` is in the order of writing, and is read as it grows. */
export function planUpgrade(stored: ReadonlyMap<string, StepRecord>): Upgrade {
  /** For each outdated step, the prefixes of the parts that outdated it. */
  const causes = new Map<string, Set<string>>();
  const shields: Shield[] = [];
  const kept = new Set<string>();
  let hasNewWriting = false;

  /** A shield holds against changes around the spared step, not against a part within it that has changed itself. */
  const isShielded = (key: string, cause: string): boolean =>
    [...ancestorsOf(key).filter((root) => kept.has(root)), ...shields.flatMap((shield) => shield(key) ?? [])].some(
      (root) => !cause.startsWith(`${root}/`),
    );
  const isOutdated = (key: string): boolean => [...(causes.get(key) ?? [])].some((cause) => !isShielded(key, cause));
  const outdate = (keys: string[], cause: string): void => {
    for (const key of keys) causes.getOrInsert(key, new Set()).add(cause);
  };

  const enter: Upgrade["enter"] = (prefix, part) => {
    const { kind, name, revision, keeps, resultKey } = part;
    const input = fingerprint(part.input);
    const earlier = readMark(stored.get(markKey(prefix)));
    const was = earlier?.revision ?? (keeps ? FIRST_REVISION : revision);
    const isSamePart = (earlier?.name ?? name) === name;
    const hasChanged = !isSamePart || was !== revision;
    const isFinished = resultKey !== undefined && stored.has(resultKey);
    const isSpared = isFinished && causes.has(resultKey) && !isOutdated(resultKey);

    if (keeps && keeps.length > 0) shields.push(shieldOf(prefix, keeps));
    if (isSamePart && earlier?.input === input && prefix !== "") kept.add(prefix.slice(0, -1));
    // Those that were done again since stand after the mark.
    const keys = [...stored.keys()];
    const beforeMark = new Set(keys.slice(0, Math.max(0, keys.indexOf(markKey(prefix)))));
    const pending = (earlier?.outdates ?? []).filter((key) => beforeMark.has(key));
    outdate(pending, prefix);
    if (isFinished && !isOutdated(resultKey) && (!hasChanged || isSpared || part.resultLasts)) return {};
    if (!hasChanged && earlier?.input === input) return {};

    const steps = keys.filter((key) => !isMarkKey(key));
    const isOwn = (key: string): boolean => key.startsWith(prefix) || key === resultKey;
    const isRedone = hasChanged && steps.some((key) => isOwn(key) && !isShielded(key, prefix));
    // With this input in its mark, the part will pass for unchanged next time, so the mark says what is still to do.
    const news = isRedone ? steps.slice(steps.findIndex(isOwn)) : steps.filter((key) => isOwn(key) && isOutdated(key));
    outdate(news, prefix);
    return { mark: { kind, name, revision, input, outdates: [...new Set([...pending, ...news])] }, isRedone };
  };

  return {
    isOutdated,
    keep: (key) => void kept.add(key),
    isKept: (key) => kept.has(key) || shields.some((shield) => shield(key) === key),
    keepAnswer: (key) => void (hasNewWriting || kept.add(key)),
    noteWriting(key) {
      hasNewWriting ||= causes.size > 0 && (!causes.has(key) || isOutdated(key));
    },
    noteStored: (key) => void causes.delete(key),
    enter,
  };
}

function shieldOf(prefix: string, keeps: readonly string[]): Shield {
  const globs = keeps.map((pattern) => new Bun.Glob(pattern));
  return (key) =>
    key.startsWith(prefix)
      ? ancestorsOf(key.slice(prefix.length))
          .filter((name) => globs.some((glob) => glob.match(name)))
          .map((name) => prefix + name)[0]
      : undefined;
}

/** `a`, `a/b` and `a/b/c`, for `a/b/c`. */
function ancestorsOf(key: string): string[] {
  return key.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"));
}
