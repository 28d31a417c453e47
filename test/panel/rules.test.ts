import { expect, test } from "bun:test";
import fc from "fast-check";
import { motionOf, orderFor, renderBallot, voteOn } from "../../src/panel/rules/ballot.ts";
import { findRepeated, mergeDuplicates } from "../../src/panel/rules/merge.ts";
import { publishable } from "../../src/panel/rules/publishable.ts";
import { createQuoteFinder } from "../../src/panel/rules/quotes.ts";
import { splitSubject } from "../../src/panel/rules/split.ts";
import { pointsFor, tally } from "../../src/panel/rules/tally.ts";
import { FOCUSES, SEVERITIES } from "../../src/panel/rules/types.ts";
import { finding } from "../support/agents.ts";

const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 });
/** `Y` is a yes that calls it major, `y` one that calls it minor, `n` a no. */
const cast = (letters) =>
  [...letters].map((letter) => ({ vote: letter === "n" ? "no" : "yes", severity: letter === "Y" ? "major" : "minor" }));

test.each([
  ["YYn", 3, "accepted", 2],
  ["Yyy", 3, "accepted", 1],
  ["Ynn", 3, "neutral", -0.25],
  ["nnn", 3, "rejected", -1],
  ["Y", 3, "neutral", -0.25],
  ["Yy", 2, "accepted", 1],
  ["Yn", 2, "neutral", -0.25],
  ["Y", 2, "neutral", -0.25],
  ["Y", 1, "accepted", 2],
  ["n", 1, "rejected", -1],
  ["", 3, "rejected", 0],
])("the votes %p of %i voters make a finding %s, for %p points", (letters, voters, verdict, points) => {
  expect(tally(cast(letters), voters)).toBe(verdict);
  expect(pointsFor({ verdict, votes: cast(letters) })).toBe(points);
});

test("a voter who says both yes and no has said no, however the id is written", () => {
  const both = [
    { id: "F1", vote: "yes" },
    { id: " f1 ", vote: "no" },
    { id: "F12", vote: "yes" },
  ];
  expect([voteOn("F1", both).vote, voteOn("F2", both)]).toEqual(["no", undefined]);
});

test("each voter sees every finding, and from three findings on in an order of its own", () => {
  holds(fc.integer({ min: 3, max: 60 }), (length) => {
    const items = Array.from({ length }, (_, at) => at);
    const orders = [0, 1, 2].map((seat) => orderFor(items, seat, 3));
    for (const order of orders) expect(order.toSorted((a, b) => a - b)).toEqual(items);
    expect(new Set(orders.map(String)).size).toBe(3);
  });
});

test("no text of a finding can pass for another entry of the ballot", () => {
  const text = fc.array(fc.constantFrom("\n", "\r", "\u2028", "F9 Forged", " ")).map((parts) => parts.join(""));
  holds(text, text, text, (title, body, file) => {
    const ballot = renderBallot([motionOf({ id: "F1", ...finding({ title, body, file }) })]);
    expect(ballot.match(/^F\d/gm)).toEqual(["F1"]);
  });
});

const DIFF = `diff --git a/x b/x
--- a/x
+++ b/x
@@ -10,4 +20,4 @@ function f() {
 keep(1);
-removed(2);
+added(3);
 keep(4);
@@ -50,1 +60,2 @@
 keep(1);
+-negative;
`;

test.each([
  ["added(3);", 1, 21],
  ["removed(2);", 1, 21],
  ["keep(1);\nremoved(2);\nkeep(4);", 1, 20],
  ["keep(1); added( 3 );", 1, 20],
  ["-removed(2);\n+added(3);", 1, 21],
  ["```js\nkeep(4);\n```", 1, 22],
  ["`keep(4)`", 1, 22],
  ["   21\tadded(3);\n   22\tkeep(4);", 1, 21],
  ["21: added(3);", 1, 21],
  ["keep(1);", 58, 60],
  ["keep(1);", 30, 20],
  ["-negative", 1, 61],
  ["added(4);", 21, undefined],
  [" \n", 21, undefined],
  ["``", 21, undefined],
])("in a diff, the quote %p said to be near line %i is at %p", (quote, near, line) => {
  expect(createQuoteFinder({ text: DIFF, diff: true })(quote, near)).toBe(line);
});

test("any lines of a file are found at their place, whatever their spacing", () => {
  const spacing = fc.constantFrom("", " ", "\t", "\r\n", "\u00a0");
  holds(fc.array(fc.stringMatching(/^[a-c ]{0,5}$/), { minLength: 1 }), fc.nat(), spacing, (words, pick, gap) => {
    const lines = words.map((word, at) => `  <${at}> ${word}`);
    const at = pick % lines.length;
    const quote = lines.slice(at, at + 3).join(" ");
    expect(createQuoteFinder({ text: lines.join("\r\n") })(quote.replaceAll(" ", gap), pick)).toBe(at + 1);
  });
});

test.each([
  ["the same words close by", { title: "Wrong value", line: 3 }, 1],
  ["another fault on the line", { title: "No test covers it" }, 2],
  ["the same words far away", { line: 40 }, 2],
  ["the same words in another file", { file: "b.js" }, 2],
])("two reviewers' findings with %s are merged only where they are one", (_, fields, count) => {
  const reports = [finding(), finding(fields)].map((one, author) => ({ finding: one, author }));
  expect(mergeDuplicates(reports)).toHaveLength(count);
});

test("merging loses no author, security label or severity, and invents no finding", () => {
  const report = fc.record({
    author: fc.nat(3),
    finding: fc
      .record({
        title: fc.constantFrom("Wrong value", "The value is wrong", "Leaks a handle"),
        line: fc.integer({ min: 1, max: 8 }),
        severity: fc.constantFrom(...SEVERITIES),
        focus: fc.constantFrom(...FOCUSES),
      })
      .map(finding),
  });
  holds(fc.array(report), (reports) => {
    const merged = mergeDuplicates(reports);
    for (const { author, finding: said } of reports) {
      const covers = ({ authors, finding: kept }) =>
        authors.includes(author) &&
        kept.title.includes("Leaks") === said.title.includes("Leaks") &&
        SEVERITIES.indexOf(kept.severity) <= SEVERITIES.indexOf(said.severity) &&
        (said.focus !== "security" || kept.focus === "security");
      expect(merged.some(covers)).toBe(true);
    }
    for (const { finding: kept } of merged) {
      expect(reports.some(({ finding: said }) => said.title === kept.title && said.line === kept.line)).toBe(true);
    }
  });
});

test("a finding of an earlier round is known again after its line has moved", () => {
  const earlier = [{ ...finding(), verdict: "rejected" }];
  expect(findRepeated(finding({ line: 90 }), earlier)).toBe(earlier[0]);
  expect(findRepeated(finding({ line: 90, quote: "elsewhere" }), earlier)).toBeUndefined();
});

test("splitting keeps each character once, in order, and each part within the limit", () => {
  const text = fc.array(fc.constantFrom("\n", "\n@@ ", "word ", "😀"), { size: "large" }).map((all) => all.join(""));
  holds(fc.array(text, { maxLength: 5 }), fc.integer({ min: 50, max: 500 }), (texts, limit) => {
    const parts = splitSubject(
      texts.map((one, at) => ({ name: at, text: one })),
      limit,
    );
    const joined = (pieces) => pieces.map((piece) => piece.text).join("");
    expect(texts.map((_, at) => joined(parts.flat().filter(({ name }) => name === at)))).toEqual(texts);
    for (const part of parts) expect(joined(part).length).toBeLessThanOrEqual(limit);
    expect(parts.flat().every((piece) => piece.text.isWellFormed())).toBe(true);
  });
});

test.each([
  ["correctness", "out", "deferred", false, true],
  ["security", "in", "fixed", false, true],
  ["security", "in", "open", false, false],
  ["security", "in", "open", true, true],
  ["security", "out", "deferred", true, false],
  ["security", undefined, undefined, true, false],
])("a %s finding, scope %p and %p, where the user's asking is %p, is public: %p", (focus, scope, state, asked, is) => {
  expect(publishable([{ focus, scope, state }], { openSecurity: asked })).toHaveLength(is ? 1 : 0);
});
