import type { PanelSize, Reviewer } from "./types.ts";

/** A vendor that can take a role, with its model where the settings name one. */
export interface Candidate {
  vendor: string;
  model?: string;
}

/** A reviewer or a voter, and the place in its role's list of vendors at which its call starts. */
export interface Seat extends Reviewer {
  spread: number;
}

const MAX_REVIEWERS = 4;
const MAX_VOTERS = 3;

/**
 * `author` wrote the subject, and its model reviews last. With `fewest`, a standard panel shares the briefs out among
 * one seat for each model.
 */
export function seatReviewers(
  { size, reviewers, fewest }: { size: PanelSize; reviewers: Reviewer[]; fewest?: number },
  candidates: Candidate[],
  author?: string,
): Seat[] {
  const { places, models } = rank(candidates, author);
  if (size === "quick") return placed([generalist(reviewers)], places);
  if (size === "deep" || fewest === undefined) return placed(reviewers, places);
  const pooled = reviewers.filter(({ ownSeat }) => !ownSeat);
  const count = Math.max(fewest, Math.min(models, MAX_REVIEWERS));
  return placed([...shareOut(pooled, count), ...reviewers.filter(({ ownSeat }) => ownSeat)], places);
}

/** Those who vote at once, and those who are asked in turn for a further opinion. */
export function seatVoters(
  size: PanelSize,
  lenses: Reviewer[],
  candidates: Candidate[],
): { first: Seat[]; further: Seat[] } {
  const { places, models } = rank(candidates);
  const count = { quick: 1, standard: Math.min(models, MAX_VOTERS), deep: MAX_VOTERS }[size];
  const further = size === "quick" ? [] : ["second-opinion", "third-opinion"];
  const all = placed([...shareOut(lenses, count), ...further.map((name) => joined(lenses, name))], places);
  return { first: all.slice(0, count), further: all.slice(count) };
}

/** The names of the briefs that a reviewer holds. */
export function briefsOf({ name, covers = [name] }: Reviewer): string[] {
  return covers;
}

/** One agent with all of these briefs. */
export function joined(reviewers: Reviewer[], name = reviewers[0]?.name ?? ""): Reviewer {
  return { name, brief: reviewers.map(({ brief }) => brief.trim()).join("\n\n"), covers: reviewers.flatMap(briefsOf) };
}

function generalist(reviewers: Reviewer[]): Reviewer {
  return joined(reviewers, reviewers.length === 1 ? undefined : "generalist");
}

/** The briefs that are left over go to the last seats, since the first brief is the weightiest. */
function shareOut(reviewers: Reviewer[], count: number): Reviewer[] {
  const seatOf = (at: number): number => (at < count ? at : count - 1 - ((reviewers.length - 1 - at) % count));
  return [...Map.groupBy(reviewers, (_, at) => seatOf(at)).values()].map((own) => joined(own));
}

function placed(reviewers: Reviewer[], places: number[]): Seat[] {
  return reviewers.map((reviewer, at) => ({ ...reviewer, spread: places[at % places.length] ?? 0 }));
}

/** The candidates' places: one for each model first, and then the other ways to the same models. */
function rank(candidates: Candidate[], author?: string): { places: number[]; models: number } {
  const modelOf = ({ vendor, model }: Candidate): string =>
    model ? `model ${model.toLowerCase()}` : `vendor ${vendor}`;
  const models = candidates.map(modelOf);
  const authors = models[candidates.findIndex(({ vendor }) => vendor === author)];
  const weights = models.map((model, at) => 2 * Number(models.indexOf(model) < at) + Number(model === authors));
  const places = [...models.keys()].sort((a, b) => (weights[a] ?? 0) - (weights[b] ?? 0));
  return { places, models: Math.max(1, new Set(models).size) };
}
