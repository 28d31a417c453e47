import { expect, test } from "bun:test";
import fc from "fast-check";
import { confirm, settle } from "../../src/evidence/fixes.ts";
import { resultOfTrial } from "../../src/evidence/new-tests.ts";
import { stoppers, weigh } from "../../src/evidence/policy.ts";
import { evidenceRows, leadWithDoubts, renderEvidenceMarkdown } from "../../src/evidence/table.ts";
import { coded, finding } from "../support/agents.ts";

const HEAD = "a".repeat(40);
const OLD = "b".repeat(40);
const open = (fields = {}) => finding({ id: "F1", state: "open", ...fields });
const review = (fields = {}) => ({
  ...{ subject: "fix", commit: HEAD, reviewers: [{ vendor: "alder", briefs: ["security"] }] },
  ...{ uncovered: [], undecided: [], unplaced: [], unread: [], ...fields },
});
const failing = (standing, fields = {}) => ({ command: "lint", passed: false, standing, ...fields });
const sound = () => ({
  ...{ version: 1, commit: HEAD, findings: [], reviews: [review({ subject: "change" })], work: [], weakenings: [] },
  checks: { commit: HEAD, reports: [{ command: "test", passed: true, standing: "passed" }] },
});
const lost = (fields = {}) => ({ kind: "deleted", file: "a.test.js", what: "adds", from: OLD, to: HEAD, ...fields });
const ci = (state, commit = HEAD) => ({ commit, state, names: ["test"] });
const codes = (doubts) => doubts.map(({ code }) => code);

const STOPPING = [
  ["OPEN_FINDING", (d) => d.findings.push(open())],
  ["OPEN_FINDING", (d) => d.findings.push(open({ severity: "blocker", unconfirmed: true }))],
  ["PANEL_INCOMPLETE", (d) => d.reviews.push(review({ uncovered: ["security"] }))],
  ["PANEL_INCOMPLETE", (d) => d.reviews.push(review({ undecided: [finding()] }))],
  ["PANEL_INCOMPLETE", (d) => d.reviews.push(review({ unplaced: [finding()] }))],
  ["UNREVIEWED", (d) => d.work.push({ from: OLD, to: HEAD, review: "unseen" })],
  ["UNREVIEWED", (d) => d.work.push({ from: OLD, to: HEAD, review: "failed" })],
  ["UNREVIEWED", (d) => Object.assign(d, { commit: OLD })],
  ["TESTS_WEAKENED", (d) => d.weakenings.push(lost())],
  ["TESTS_WEAKENED", (d) => d.weakenings.push(lost({ needed: false }))],
  ["CHECK_UNCLEAR", (d) => d.checks.reports.push(failing("unclear"))],
  ["CHECK_UNCLEAR", (d) => d.checks.reports.push(failing("broken"))],
];
const HARMLESS = [
  (d) =>
    d.findings.push(open({ severity: "minor" }), ...["fixed", "deferred", "declined"].map((state) => open({ state }))),
  (d) => d.work.push({ from: OLD, to: HEAD, review: "minor" }, { from: OLD, to: HEAD, review: "seen" }),
  (d) => d.weakenings.push(lost({ needed: true })),
  (d) => d.checks.reports.push({ command: "e2e", passed: true, standing: "flaky" }),
  (d) => d.reviews.unshift(review({ subject: "change", uncovered: ["testing"] })),
  (d) => d.reviews.push(review({ unread: ["a.min.js"] })),
  (d) => Object.assign(d, { newTests: { result: "pass", trial: OLD } }),
  (d) => Object.assign(d, { ci: ci("none") }),
  (d) => Object.assign(d, { ci: ci("passed") }),
];
const withAll = (changes) => {
  const dossier = sound();
  for (const change of changes) change(dossier);
  return dossier;
};

test.each(STOPPING)("%s stops a merge, even where CI passed", (code, change) => {
  const dossier = { ...withAll([change]), ci: ci("passed") };
  expect([weigh(dossier, HEAD).verified, codes(stoppers(dossier, HEAD))]).toEqual([false, [code]]);
});

test("any mix is verified, and may merge, exactly where it has no fault", () => {
  const holds = fc.property(fc.subarray(STOPPING), fc.subarray(HARMLESS), (faults, harmless) => {
    const dossier = withAll([...faults.map(([, change]) => change), ...harmless]);
    const evidence = weigh(dossier, HEAD);
    expect(evidence.verified).toBe(faults.length === 0);
    expect(new Set(codes(stoppers(dossier, HEAD)))).toEqual(new Set(faults.map(([code]) => code)));
    expect(leadWithDoubts(evidence, "Done.").startsWith("Not verified")).toBe(faults.length > 0);
  });
  fc.assert(holds, { seed: 13, numRuns: 300 });
});

test("a pass counts only on the very commit, and a check that is red on the base gives way to CI", () => {
  const stale = { ...sound(), checks: { ...sound().checks, commit: OLD } };
  const inherited = withAll([(d) => d.checks.reports.push(failing("as_before"))]);
  const verdicts = (dossier) =>
    [undefined, ci("passed", OLD), ci("none"), ci("passed")].map(
      (one) => weigh({ ...dossier, ci: one }, HEAD).verified,
    );
  expect(verdicts(stale)).toEqual([false, false, false, true]);
  expect(verdicts(inherited)).toEqual([false, false, false, true]);
  expect(verdicts({ ...sound(), awaitsCi: true })).toEqual([false, false, true, true]);
  expect(["failed", "red_on_base"].map((state) => weigh({ ...sound(), ci: ci(state) }, HEAD).verified)).toEqual([
    false,
    false,
  ]);

  const nothing = { ...sound(), checks: { commit: HEAD, reports: [] }, ci: ci("none") };
  expect(weigh(nothing, HEAD)).toMatchObject({ verified: false, doubts: [{ code: "NO_CI" }, { code: "NO_CHECKS" }] });
  expect(stoppers(nothing, HEAD)).toEqual([]);
});

test("a check that cannot start, times out or is refused is not said to fail as before", () => {
  const texts = [undefined, "not_started", "timeout", "refused"].map(
    (ended) => weigh(withAll([(d) => d.checks.reports.push(failing("as_before", { ended }))]), HEAD).doubts[0].text,
  );
  expect([new Set(texts).size, texts.filter((text) => text.includes("as before")).length]).toEqual([4, 1]);
});

test("the user's stop_on replaces the defaults, the repository's only adds, and neither lets a security finding by", () => {
  const dossier = { ...withAll([STOPPING[0][1], STOPPING[8][1]]), ci: ci("none") };
  const stopping = (rules) => codes(stoppers(dossier, HEAD, rules));
  expect(stopping({ user: [] })).toEqual([]);
  expect(stopping({ user: ["NO_CI"], repository: ["OPEN_FINDING"] })).toEqual(["OPEN_FINDING", "NO_CI"]);
  expect(stopping({ repository: [] })).toEqual(["OPEN_FINDING", "TESTS_WEAKENED"]);
  dossier.findings = [open({ focus: "security" })];
  expect(stopping({ user: [] })).toEqual(["OPEN_FINDING"]);
});

test("the published table is the same with a security finding as without, and its text stays text", () => {
  const hole = finding({ title: "HOLE", focus: "security" });
  const table = (dossier) => renderEvidenceMarkdown(evidenceRows(dossier, HEAD));
  const reviews = [review({ subject: "change", undecided: [hole], unplaced: [hole] })];
  expect(table({ ...sound(), reviews, findings: [open(hole)] })).toBe(table(sound()));
  const rude = table({ ...sound(), findings: [open({ title: "a | b\n![x](http://h) <img>" })] });
  expect(Bun.markdown.html(rude)).toMatch(/<td>The major finding F1 is not fixed: a \| b !\[x\]\(.*&lt;img&gt;/);
});

const fix = (status, files = []) => [{ id: " f1", status, reason: "Because.", files }];
test.each([
  ["its file changed", "minor", { changed: ["src/app.js"] }, "fixed", "fixed"],
  ["its file changed, and it is grave", "major", { changed: ["src/app.js"] }, "open", "fixed"],
  ["another file changed", "minor", { changed: ["README.md"], fixes: fix("fixed") }, "open", "open"],
  ["the fixer names that file", "major", { changed: ["b.js"], fixes: fix("fixed", ["./b.js"]) }, "open", "fixed"],
  ["the named file did not change", "minor", { changed: ["c.js"], fixes: fix("fixed", ["b.js"]) }, "open", "open"],
  ["the fixer left it", "major", { changed: ["src/app.js"], fixes: fix("not_fixed") }, "open", "open"],
  [
    "its summary left it",
    "minor",
    { changed: ["src/app.js"], reply: coded({ summary: "Not fixed: F1: no" }) },
    "open",
    "open",
  ],
  ["its proof passes", "blocker", { changed: ["b.js"], proven: ["F1"] }, "fixed", "fixed"],
])("a finding, where %s", (_, severity, attempt, atOnce, afterRound) => {
  const settled = settle(open({ severity }), { reply: coded(), ...attempt });
  expect([settled.state, confirm([settled])[0].state]).toEqual([atOnce, afterRound]);
  if (atOnce === "open") expect(settled.note).toContain(settled.answer.replace("Not fixed. ", ""));
});

test("the new tests bite only where a check breaks on the base with them", () => {
  const [passing] = sound().checks.reports;
  const trials = [
    [passing],
    [passing, failing("broken")],
    [failing("as_before")],
    [failing("broken", { ended: "not_started" })],
    [],
  ];
  expect(trials.map(resultOfTrial)).toEqual(["pass", "fail", "unknown", "unknown", "unknown"]);
});
