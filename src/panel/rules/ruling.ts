import { isGrave } from "./states.ts";
import { isAtLeast, tally } from "./tally.ts";
import { type Finding, SEVERITIES, type Verdict, type Vote } from "./types.ts";

type Claim = Pick<Finding, "severity" | "scope">;

export interface Ruling extends Claim {
  verdict: Verdict;
  /** Whether it may be a major or a blocker, and the votes neither accept nor refute it. */
  undecided: boolean;
}

/** Whether these votes are too few to settle the claim: none, a lone voter against a grave claim, or a tie. */
export function needsOpinion(claim: Claim, votes: readonly Vote[]): boolean {
  const [lone, ...others] = votes;
  if (!lone) return true;
  if (others.length > 0) {
    const isTie = votes.filter(({ vote }) => vote === "yes").length === votes.length / 2;
    return isTie && [claim, ...votes].some(({ severity }) => severity !== "nit");
  }
  const defers = claim.scope === "in" && lone.scope === "out";
  return isGrave(claim) && (lone.vote === "no" || !isAtLeast(lone.severity, claim.severity) || defers);
}

/**
 * The voters' verdict, severity and scope. Where a further opinion was due and could not be had, one voter's word
 * weakens nothing. Under `trustsOne`, as in a quick panel, none is ever due.
 */
export function rule(claim: Claim, votes: readonly Vote[], trustsOne: boolean): Ruling {
  const verdict = tally(votes, votes.length);
  const isOpen = votes.length === 0 || (!trustsOne && needsOpinion(claim, votes));
  const cast = votes.map(({ severity, scope = claim.scope }) => ({ severity, scope }));
  const rated = median(isOpen && votes.length < 2 ? [claim, ...cast] : cast);
  const undecided = isOpen && verdict !== "accepted" && (isGrave(claim) || isGrave(rated));
  if (!undecided) return { verdict, ...rated, undecided };
  return { verdict: votes.length > 0 ? "neutral" : verdict, ...median([claim, rated]), undecided };
}

export function gravestFirst<Item extends Pick<Finding, "severity">>(items: readonly Item[]): Item[] {
  return items.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** Of an even number, the graver of the two in the middle. */
function median(ratings: Claim[]): Claim {
  const { severity } = gravestFirst(ratings)[Math.ceil(ratings.length / 2) - 1] as Claim;
  const inside = ratings.filter(({ scope }) => scope === "in").length;
  return { severity, scope: inside >= ratings.length / 2 ? "in" : "out" };
}
