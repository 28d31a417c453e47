import { expect, test } from "bun:test";
import fc from "fast-check";
import { createDecision } from "../../src/memory/decision.ts";
import { parseTrailers, withDecisionTrailers } from "../../src/memory/trailers.ts";

const piece = fc.constantFrom(
  "a",
  "word ",
  " ",
  "\\",
  "\\ ",
  "語",
  "😀",
  "x".repeat(45),
  "long words go on ".repeat(3),
);
const text = fc.array(piece, { minLength: 1, maxLength: 40 }).map((pieces) => `a${pieces.join("")}`);

test("no trailer is longer than commitlint allows, and each is read back whole", () => {
  const holds = (constraint, reason) => {
    const decision = createDecision({
      intent: "Do it",
      files: [],
      constraints: [constraint],
      rejected: [{ alternative: "Other", reason }],
    });
    const message = withDecisionTrailers("feat: do it", [decision]);
    expect(message.split("\n").filter((line) => line.length > 100 || !line.isWellFormed())).toEqual([]);
    expect(parseTrailers(message).records).toMatchObject([
      { constraints: decision.constraints, rejected: decision.rejected },
    ]);
  };
  fc.assert(fc.property(text, text, holds), { seed: 1, numRuns: 300 });
});
