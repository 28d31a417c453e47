import { expect, test } from "bun:test";
import fc from "fast-check";
import { renderComment } from "../../plugins/skills/review/report/markdown.ts";
import { addRound, leftAlone } from "../../src/panel/rules/states.ts";
import { chooseReviewers } from "../../src/panel/seats/specialists.ts";
import { finding } from "../support/agents.ts";

const changed = (path, added, fields = {}) => ({ path, added, removed: 0, kind: "text", ...fields });

test.each([
  ["standard", [changed("a.js", 51)], "correctness security testing architecture"],
  ["standard", [changed("a.js", 50), changed("yarn.lock", 900, { kind: "lockfile" })], "correctness security"],
  ["standard", [changed("README.md", 900), changed("docs/a.txt", 1)], "documentation"],
  ["standard", [changed("requirements.txt", 1)], "correctness security"],
  ["standard", [changed("auth.md", 0, { oldPath: "auth.js" })], "correctness security"],
  ["deep", [changed("README.md", 1)], "correctness security testing architecture edge-cases"],
])("a %s panel on %j seats %s", (size, files, names) => {
  expect(chooseReviewers(size, files, []).map(({ name }) => name)).toEqual(names.split(" "));
});

test.each([
  ["Fixed F1 and F2.", {}],
  ["Done.\nNot fixed: F2: it is mistaken.\nF3 is done.", { F2: "it is mistaken." }],
  ["- **Not fixed:** f2, F10 and F3 — no tool", { F2: "no tool", F10: "no tool", F3: "no tool" }],
  ["Not fixed: F1: one. Not fixed: F2: two.", { F1: "one.", F2: "two." }],
])("the summary %p leaves %j", (summary, left) => {
  expect(Object.fromEntries(leftAlone(summary))).toEqual(left);
});

test.each([
  ["accepted", ["yes"], [["F2", "open", "security"]]],
  ["rejected", [], [["F2", "open", "security"]]],
  [
    "rejected",
    ["no"],
    [
      ["F1", "fixed", "security"],
      ["F2", "declined", "correctness"],
    ],
  ],
])("a fixed finding that is raised again, and %s with the votes %j, ends as %j", (verdict, cast, expected) => {
  const before = { ...finding({ focus: "security" }), id: "F1", state: "fixed", votes: [{ vote: "yes" }] };
  const again = { ...finding(), id: "F2", repeats: "F1", verdict, votes: cast.map((vote) => ({ vote })) };
  expect(addRound([before], [again], 2).map(({ id, state, focus }) => [id, state, focus])).toEqual(expected);
});

test("a model's text brings no image, link, heading or HTML into Markdown", () => {
  const pieces = [
    "`",
    "```",
    "~~~",
    "\n",
    "\\",
    " ",
    "    ",
    "# h",
    "===",
    "-",
    "|",
    "|-|",
    "> ",
    "x",
    "<img src=x>",
    "![a](b)",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 20, size: "max" }).map((parts) => parts.join(""));
  const property = fc.property(text, text, text, (title, body, quote) => {
    const comment = renderComment({ ...finding({ title, body, quote }), votes: [] });
    expect(Bun.markdown.html(comment)).not.toMatch(/<(img|a|h\d)\b/);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
