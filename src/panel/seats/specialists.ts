import type { ChangedFile } from "../../git/types.ts";
import type { PanelSize, Reviewer } from "../rules/types.ts";
import architecture from "./prompts/architecture.md" with { type: "text" };
import correctness from "./prompts/correctness.md" with { type: "text" };
import documentation from "./prompts/documentation.md" with { type: "text" };
import edgeCases from "./prompts/edge-cases.md" with { type: "text" };
import security from "./prompts/security.md" with { type: "text" };
import testing from "./prompts/testing.md" with { type: "text" };

const BRIEFS = { correctness, security, testing, architecture, "edge-cases": edgeCases, documentation };

type Specialty = keyof typeof BRIEFS;
/** The briefs that one agent takes. It goes by the name of the first. */
type Seat = [Specialty, ...Specialty[]];

const SEATS = {
  deep: [["correctness"], ["security"], ["testing"], ["architecture"], ["edge-cases"]],
  standard: [["correctness", "edge-cases"], ["security"], ["testing"], ["architecture"]],
  small: [
    ["correctness", "edge-cases", "testing"],
    ["security", "architecture"],
  ],
  prose: [["documentation"]],
} satisfies Record<string, Seat[]>;

const SMALL_LINES = 50;
const PROSE = /\.(md|markdown|rst|adoc)$|(^|\/)(readme|license|notice|changelog|authors)(\.txt)?$|^docs?\/.*\.txt$/i;

/**
 * The reviewers that fit a change; without one, as for described code, the full set. One of `own` that has a
 * specialist's name takes the place of that brief, and the others get a seat each.
 */
export function chooseReviewers(size: PanelSize, files: ChangedFile[] | undefined, own: Reviewer[]): Reviewer[] {
  const seats: Seat[] = SEATS[size === "deep" ? "deep" : shapeOf(files)];
  const briefOf = (name: Specialty): string => (own.find((one) => one.name === name)?.brief ?? BRIEFS[name]).trim();
  const seated = new Set<string>(seats.flat());
  return [
    ...seats.map((seat) => ({ name: seat[0], brief: seat.map(briefOf).join("\n\n"), covers: seat })),
    ...own.filter(({ name }) => !seated.has(name)).map((one) => ({ ...one, ownSeat: true })),
  ];
}

/** How many reviewers a standard panel has even with a single model. */
export function fewestReviewers(files: ChangedFile[] | undefined): number {
  return shapeOf(files) === "standard" ? 2 : 1;
}

function shapeOf(files?: ChangedFile[]): "standard" | "small" | "prose" {
  if (!files) return "standard";
  if (files.every(({ path, oldPath = path }) => PROSE.test(path) && PROSE.test(oldPath))) return "prose";
  const lines = files.reduce((sum, { kind, added, removed }) => sum + (kind === "text" ? added + removed : 0), 0);
  return lines <= SMALL_LINES ? "small" : "standard";
}
