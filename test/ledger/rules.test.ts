import { expect, test } from "bun:test";
import fc from "fast-check";
import { quote, withLine } from "../../plugins/skills/cleanup/schedule.ts";
import { layOut } from "../../plugins/skills/dashboard/timeline.ts";
import { renderCsv } from "../../plugins/skills/report-tokens/render.ts";
import { measureReviewers, measureVoters } from "../../src/ledger/calibration.ts";
import { html, spendingBy } from "../../src/ledger/internal.ts";

const SEEDED = { seed: 8, numRuns: 100 };
const call = (key, usd = 1, role = "reviewer") => ({
  ...{ key, role, vendor: "v", usd },
  ...{ fresh_input_tokens: 10, cached_input_tokens: 0, cache_write_tokens: 0, output_tokens: 1 },
});
const run = (fields) => ({ id: "r", skill: "implement", startedAt: 0, calls: [], panels: [], ...fields });
/** "yn" is a yes of voter 0 and a no of voter 1. */
const tally = (cast, verdict = "accepted", authors = ["a"]) => ({
  id: "F1",
  verdict,
  authors: authors.map((reviewer) => ({ reviewer, vendor: "v" })),
  votes: [...cast].map((mark, at) => ({
    voter: `${at}`,
    vendor: "v",
    vote: mark === "y" ? "yes" : "no",
    severity: "minor",
  })),
});

test.each([
  ["19 contrary votes are too few to flag", { yyn: 19 }, [0, false]],
  ["20 contrary votes flag a voter", { yyn: 20 }, [0, true]],
  ["an agreement of exactly 0.50 is not flagged", { yyn: 10, nnn: 10 }, [0.5, false]],
  ["siding with one of two others is agreeing", { yyn: 11, yny: 9 }, [0.45, true]],
])("%s", (_, counts, expected) => {
  const findings = Object.entries(counts).flatMap(([cast, times]) => Array(times).fill(tally(cast)));
  const voters = measureVoters([run({ panels: [{ reviewers: [], findings }] })]);
  expect(voters.filter(({ voter }) => voter === "2").map((row) => [row.agreement, row.flagged])).toEqual([expected]);
  expect(voters.find(({ voter }) => voter === "0")).toMatchObject({ agreement: 1, flagged: false });
});

test("a lone voter has no agreement", () => {
  const panels = [{ reviewers: [], findings: Array(30).fill(tally("y")) }];
  expect(measureVoters([run({ panels })])).toMatchObject([{ votes: 0, agreement: null, flagged: false }]);
});

test("a reviewer pays for its retries, shares merged findings, and is not judged on what got no vote", () => {
  const reviewers = ["a", "b"].map((reviewer) => ({ reviewer, vendor: "v", call: reviewer }));
  const findings = [
    tally("yyy", "accepted", ["a", "b"]),
    tally("yyn"),
    tally("ynn", "neutral"),
    tally("nnn", "rejected"),
    tally("", "rejected"),
  ];
  const calls = [call("a", 1), call("a", 2), call("b", null), call("voter", 50)];
  expect(measureReviewers([run({ calls, panels: [{ reviewers, findings }] })])).toMatchObject([
    { reviewer: "b", score: 1, findings: 1, usd: null, usd_per_accepted: null },
    { reviewer: "a", score: 0.75, shares: { accepted: 0.5, neutral: 0.25, rejected: 0.25 }, usd_per_accepted: 1.5 },
  ]);
});

test("a week runs from Monday to Sunday in UTC, also over New Year", () => {
  const times = ["2027-01-04T00:00:00Z", "2026-12-28T00:00:00Z", "2027-01-03T23:59:59Z"];
  const runs = times.map((time) => run({ startedAt: Date.parse(time), calls: [call("a")] }));
  expect(spendingBy(runs, "week")).toMatchObject([
    { name: "2026-12-28", runs: 2 },
    { name: "2027-01-04", runs: 1 },
  ]);
});

test.each([
  ["implement", "review/round-2/panel/voter/validity", "voter", "review/voter"],
  ["review", "round-1/panel/voter/validity", "voter", "review/voter"],
  ["issue", "judge-D12", "triager", "judge/triager"],
])("in %s, the call %s of a %s is the step %s", (skill, key, role, name) => {
  expect(spendingBy([run({ skill, calls: [call(key, 1, role)] })], "step")).toMatchObject([{ name }]);
});

test.each([
  ["=SUM(A1)", "'=SUM(A1)"],
  ["@x", "'@x"],
  ['a,"b"', '"a,""b"""'],
  ["a;-1", `"a;'-1"`],
])("the CSV cell for %s stays text", (name, cell) => {
  const csv = renderCsv([{ group: "skill", rows: spendingBy([run({ skill: name, calls: [call("a")] })], "skill") }]);
  expect(csv.split("\n")[1]).toBe(`skill,${cell},1,1,10,0,1,1,1,0`);
});

test("no value can open a tag or close an attribute", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."<>\"'&a \n") }), (text) => {
      expect(html`<p title="${text}">${[text, html`${text}`]}</p>`.source).toMatch(
        /^<p title="[^<>"']*">[^<>"']*<\/p>$/,
      );
    }),
    SEEDED,
  );
});

test("timeline bars stay on the axis and in order, however long the run was parked", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(1e7), fc.nat(1e6)), { minLength: 1 }), (pairs) => {
      const bars = layOut(pairs.map(([start, ms]) => ({ start, end: start + ms })).sort((a, b) => a.start - b.start));
      const lefts = bars.map(({ left }) => left);
      expect(lefts).toEqual(lefts.toSorted((a, b) => a - b));
      for (const { left, width } of bars) expect(left >= 0 && left + width < 100.001).toBe(true);
    }),
    SEEDED,
  );
  const [before, after] = layOut([
    { start: 0, end: 1000 },
    { start: 86_400_000, end: 86_401_000 },
  ]);
  expect([before.width, after.width].map(Math.round)).toEqual([48, 48]);
});

test("scheduling keeps one line and gives the other lines back as they were", () => {
  const line = fc.constantFrom(
    "",
    "MAILTO=me",
    "0 1 * * * larch cleanup\r",
    "# 30 12 * * * larch # larch-cleanup",
    " # caf\xe9 ",
  );
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const theirs = lines.map((text) => `${text}\n`).join("");
      const twice = withLine(withLine(theirs, "one # larch-cleanup"), "two # larch-cleanup");
      expect(twice).toBe(`${theirs}two # larch-cleanup\n`);
      expect(withLine(twice, null)).toBe(theirs);
    }),
    SEEDED,
  );
  expect(withLine("0 1 * * * backup", "x # larch-cleanup")).toBe("0 1 * * * backup\nx # larch-cleanup\n");
});

test("a path survives cron and the shell, or is refused", () => {
  const paths = fc.sample(fc.string({ unit: fc.constantFrom(..."a '\"%$`#;*é~"), minLength: 1 }), SEEDED);
  const command = `printf "$0" ${paths.map(quote).join(" ")}`;
  expect(command).not.toMatch(/(?<!\\)%/);
  const { stdout } = Bun.spawnSync(["sh", "-c", command.replaceAll("\\%", "%"), "%s\\n"]);
  expect(stdout.toString().split("\n").slice(0, -1)).toEqual(paths);
  for (const path of ["/a\nb", "/a\\b"]) expect(() => quote(path)).toThrow("backslash or a control character");
});
