import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseArguments, readRunFlags } from "../../src/arguments/parse.ts";

const DEFINITIONS = {
  first: { type: "positional" },
  rest: { type: "positional", multiple: true },
  label: { type: "string", multiple: true },
  note: { type: "string" },
  panel: { type: "enum", options: ["quick", "deep"], default: "deep" },
  force: { type: "boolean", alias: "f" },
  dedup: { type: "boolean", default: true },
};
const parse = (...argv) => parseArguments("try", DEFINITIONS, argv);

test.each([
  [[], { rest: [], label: [], panel: "deep", force: false, dedup: true }],
  [["a", "-f", "b", "c"], { first: "a", rest: ["b", "c"], force: true }],
  [["--label", "x", "--label=y", "--no-dedup"], { label: ["x", "y"], dedup: false }],
  [["--panel", " Quick"], { panel: "quick" }],
  [["--note", "- a list", "--", "--force"], { note: "- a list", first: "--force", force: false }],
])("%j is read as it is meant", (argv, expected) => {
  expect(parse(...argv)).toMatchObject(expected);
});

test.each([
  [["--froce"], /Unknown flag --froce/],
  [["--constructor"], /Unknown flag/],
  [["--no-note"], /Unknown flag/],
  [["--first", "a"], /Unknown flag/],
  [["--note", "--force"], /needs a value/],
  [["--force=no"], /takes no value/],
  [["--panel", "huge"], /cannot be "huge"/],
])("%j is refused", (argv, cause) => {
  expect(() => parse(...argv)).toThrow(cause);
});

test("any text passes unchanged after = and after --", () => {
  const unchanged = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), (text) => {
    expect(parse(`--note=${text}`, "--", text)).toMatchObject({ note: text, first: text });
  });
  fc.assert(unchanged, { seed: 1 });
});

test("a budget is read as people write dollars", () => {
  expect(["5", "$5.00", " 5 USD", "5$"].map((budget) => readRunFlags({ budget }).budget)).toEqual([5, 5, 5, 5]);
  for (const budget of ["", "-1", "1,5", "1e9", "five"]) expect(() => readRunFlags({ budget })).toThrow(/--budget/);
});
