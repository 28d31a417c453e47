import { expect, test } from "bun:test";
import fc from "fast-check";
import { neighbourhoods, orderFor, packBallots } from "../../src/panel/rules/ballot.ts";
import { needsOpinion, rule } from "../../src/panel/rules/ruling.ts";
import { groupSame, votesOnFault } from "../../src/panel/rules/same-fault.ts";
import { briefsOf, seatReviewers, seatVoters } from "../../src/panel/rules/seating.ts";
import { chooseReviewers, fewestReviewers } from "../../src/panel/seats/specialists.ts";
import { finding } from "../support/agents.ts";

const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 });
/** `a=x` is the vendor a with the model x. */
const vendors = (text) => text.split(" ").map((one) => ({ vendor: one.split("=")[0], model: one.split("=")[1] }));
const seated = (size, lines, names, { author, path = "a.js", own = [] } = {}) => {
  const files = [{ path, kind: "text", added: lines, removed: 0 }];
  const request = { size, reviewers: chooseReviewers(size, files, own), fewest: fewestReviewers(files) };
  return seatReviewers(request, vendors(names), author);
};

test.each([
  ["standard", 50, "a", {}, "a"],
  ["standard", 51, "a", {}, "a a"],
  ["standard", 50, "a b c", {}, "a b"],
  ["standard", 51, "a b c", {}, "a b c"],
  ["standard", 51, "a b c d e", {}, "a b c d"],
  ["standard", 51, "a=x b=X c=y", {}, "a c"],
  ["standard", 51, "a=x b=x", {}, "a b"],
  ["standard", 50, "a b c", { author: "a" }, "b c"],
  ["standard", 51, "a b", { author: "a" }, "b a"],
  ["standard", 500, "a b", { path: "README.md" }, "a"],
  ["standard", 1, "a", { own: [{ name: "sql", brief: "Look." }] }, "a a"],
  ["quick", 500, "a=x b=x c=y", { author: "b" }, "c"],
  ["deep", 1, "a b", {}, "a b a b a"],
])("%s, for %i lines, with %p and %j, seats %p", (size, lines, names, options, expected) => {
  const seats = seated(size, lines, names, options);
  expect(seats.map(({ spread }) => vendors(names)[spread].vendor).join(" ")).toBe(expected);
});

test("however many models there are, each brief has exactly one seat", () => {
  holds(fc.constantFrom("quick", "standard", "deep"), fc.nat(100), fc.integer({ min: 1, max: 6 }), (size, lines, n) => {
    const seats = seated(size, lines, [..."abcdef"].slice(0, n).join(" "));
    expect(seats.flatMap(briefsOf).sort().join()).toBe("architecture,correctness,edge-cases,security,testing");
    expect(seats.flatMap(({ brief }) => brief.match(/^[A-Z][a-z ]+: \w.*\?$/gm))).toHaveLength(5);
  });
});

test.each([
  ["quick", "a b c", 1, 0],
  ["standard", "a", 1, 2],
  ["standard", "a=x b=x c", 2, 2],
  ["standard", "a b c d", 3, 2],
  ["deep", "a", 3, 2],
])("%s with %p has %i voters, who share all lenses, and %i in reserve", (size, names, count, reserve) => {
  const lenses = ["x", "y", "z"].map((name) => ({ name, brief: name }));
  const { first, further } = seatVoters(size, lenses, vendors(names));
  expect([first.length, further.length, first.flatMap(briefsOf).sort().join("")]).toEqual([count, reserve, "xyz"]);
});

/** `yes:major:in no:nit` */
const cast = (text) =>
  (text.match(/\S+/g) ?? []).map((one, voter) => {
    const [vote, severity, scope] = one.split(":");
    return { voter, vote, severity, scope };
  });

test.each([
  ["minor in", "yes:blocker yes:blocker yes:blocker", false, "accepted blocker in"],
  ["blocker out", "yes:blocker:in yes:major:in yes:nit:out", false, "accepted major in"],
  ["major in", "yes:minor:out yes:blocker:in", false, "accepted blocker in"],
  ["major in", "yes:minor:out yes:minor:out", false, "accepted minor out"],
  ["major out", "yes:major", false, "accepted major out"],
  ["minor in", "no:minor", false, "rejected minor in"],
  ["minor in", "yes:nit:out", false, "accepted nit out"],
  ["major in", "no:nit no:nit", false, "rejected nit in"],
  ["major in", "no:major yes:major no:major", false, "neutral major in"],
  ["nit in", "no:nit yes:nit", false, "neutral nit in"],
  ["minor in", "no:minor yes:minor", true, "neutral minor in"],
  ["major in", "no:nit", true, "neutral major in undecided"],
  ["blocker in", "no:nit yes:minor", true, "neutral blocker in undecided"],
  ["blocker in", "yes:major", true, "accepted blocker in"],
  ["major in", "yes:major:out", true, "accepted major in"],
  ["blocker in", "", true, "rejected blocker in undecided"],
])(
  "a claim of %p with the votes %p needs another opinion: %p; without one it is %p",
  (claimed, votes, needs, ruled) => {
    const [severity, scope] = claimed.split(" ");
    const ruling = rule({ severity, scope }, cast(votes), false);
    expect(needsOpinion({ severity, scope }, cast(votes))).toBe(needs);
    expect(`${ruling.verdict} ${ruling.severity} ${ruling.scope}${ruling.undecided ? " undecided" : ""}`).toBe(ruled);
  },
);

test("a quick panel's one voter decides, but no vote decides nothing", () => {
  const claim = { severity: "major", scope: "in" };
  expect(rule(claim, cast("no:nit"), true)).toMatchObject({ verdict: "rejected", undecided: false });
  expect(rule(claim, [], true)).toMatchObject({ undecided: true });
});

test.each([
  [["b>a"], "ab c"],
  [["b>a", ""], "a b c"],
  [["b>a", "a>b", ""], "ab c"],
  [["b>a c>b", "c>a", ""], "ac b"],
  [["a>a b>z"], "a b c"],
  [[], "a b c"],
])("the voters' links %j give the faults %p", (voters, expected) => {
  const links = voters.map((text) => (text.match(/\S+/g) ?? []).map((link) => link.split(">")));
  expect(
    groupSame([..."abc"], links)
      .map((group) => group.join(""))
      .join(" "),
  ).toBe(expected);
});

test("joining loses no entry, whatever the voters link", () => {
  const id = fc.constantFrom(..."abcdefz");
  holds(fc.array(fc.array(fc.tuple(id, id)), { maxLength: 3 }), (voters) => {
    expect(
      groupSame([..."abcdef"], voters)
        .flat()
        .sort()
        .join(""),
    ).toBe("abcdef");
  });
});

test("a no on a mere repeat does not count against the fault", () => {
  const votes = cast("no:blocker yes:minor:in yes:major:out").map((vote) => ({ ...vote, voter: "one" }));
  expect(votesOnFault(votes)).toEqual([{ voter: "one", vote: "yes", severity: "major", scope: "in" }]);
});

test("neighbours share a ballot, and stand together in every voter's order", () => {
  holds(fc.array(fc.integer({ min: 1, max: 400 }), { maxLength: 30 }), fc.nat(2), (lines, seat) => {
    const findings = lines.toSorted((a, b) => a - b).map((line) => finding({ line }));
    const ballots = packBallots(neighbourhoods(findings, 8), 8);
    expect(ballots.flat(2)).toEqual(findings);
    for (const runs of ballots) {
      const runOf = (one) => runs.findIndex((run) => run.includes(one));
      const order = orderFor(runs.flat(), seat, 3, runOf).map(runOf);
      expect(order.length).toBeLessThanOrEqual(8);
      expect(order.filter((run, at) => run !== order[at - 1])).toHaveLength(runs.length);
    }
  });
});
