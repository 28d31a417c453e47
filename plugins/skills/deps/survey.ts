import { proseBlockers, readBlock, sameSlug, sha256, splitTitle, withoutMarkers } from "larch/internal";
import { type Forge, type Issue, LarchError, redact, refusal } from "larch/plugin";
import pLimit from "p-limit";

const MAX_ISSUES = 2000;
const MAX_BODY = 4000;

/** An open issue as it was when the run looked. */
export interface Surveyed {
  number: number;
  title: string;
  /** Without its plan, and perhaps cut short. */
  body: string;
  /** Whether the model is shown less than the whole body, so that a rewrite would lose text. */
  isPartial: boolean;
  /** Whether a run is at work on it. */
  isTaken: boolean;
  fingerprint: string;
  /** Among the surveyed issues: its native blockers, and those that its body names. */
  blockers: number[];
  named: number[];
}

export async function survey(forge: Forge, labels: string[]): Promise<Surveyed[]> {
  const issues = await forge.issues.list({ labels });
  if (issues.length > MAX_ISSUES) {
    const message = `There are ${issues.length} open issues, and the limit is ${MAX_ISSUES}.`;
    throw refusal("TOO_LARGE", message, "Take a part of them with --label.");
  }
  const numbers = new Set(issues.map(({ number }) => number));
  const amongThem = (others: { slug?: string; number: number }[]): number[] =>
    others
      .filter(({ slug = forge.slug, number }) => sameSlug(slug, forge.slug) && numbers.has(number))
      .map(({ number }) => number);

  return pLimit(6).map(issues, async (issue) => {
    const native = await forge.issues.dependencies(issue.number, "blocked_by");
    if (!native) {
      const hint = 'On a server without them, write "Blocked by #N" in the issue.';
      throw new LarchError("NO_DEPENDENCIES", `${forge.title} offers no dependencies for #${issue.number}.`, hint);
    }
    const text = proseOf(issue);
    const body = redact(text).slice(0, MAX_BODY).toWellFormed();
    const { prefix = "" } = splitTitle(issue.title);
    return {
      number: issue.number,
      title: redact(issue.title),
      body,
      isPartial: body !== text,
      isTaken: ["DESIGNING", "IMPLEMENTING", "IN PROGRESS", "STALLED"].includes(prefix),
      fingerprint: fingerprintOf(issue),
      blockers: amongThem(native),
      named: amongThem(proseBlockers(text)),
    };
  });
}

export function fingerprintOf({ title, body }: Issue): string {
  return sha256(JSON.stringify([title, body]));
}

/** What people wrote, without larch's blocks and markers. */
export function proseOf({ body }: Issue): string {
  return withoutMarkers(readBlock(readBlock(body, "plan").rest, "design-pause").rest);
}
