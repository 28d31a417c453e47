import { expect, test } from "bun:test";
import fc from "fast-check";
import { renderAgent, renderUnit } from "../../plugins/skills/watch/service.ts";
import { schedule } from "../../src/fleet/scheduler.ts";
import { markedBody } from "../../src/forge/markers.ts";
import { codeBlock } from "../../src/forge/outgoing.ts";
import { redact } from "../../src/safety/redact.ts";
import { readCommands } from "../../src/watch/commands.ts";
import { questionOf, renderQuestion } from "../../src/watch/questions.ts";
import { remedyFor } from "../../src/watch/remedy.ts";
import { newTask } from "../../src/watch/state.ts";
import { PLANTED_KEY } from "../support/github-world.ts";

const SEEDED = { seed: 18, numRuns: 300 };
const taskOf = (fields = {}) => newTask({ key: "1", kind: "issue", number: 1, title: "", active: true, ...fields });
const stalled = (code, { parkedAt, ...fields } = {}) => ({
  id: "abc",
  state: "stalled",
  updatedAt: 0,
  parkedAt,
  envelope: {
    outcome: "stalled",
    error_code: code,
    message: "CAUSE",
    stall: { class: "checks", tail: "TAIL" },
    ...fields,
  },
});
const waiting = (name, parkedAt, fields = {}) => ({
  id: "abc",
  state: "waiting",
  parkedAt,
  envelope: {
    outcome: "waiting",
    gate: { name, question: "QUESTION", detail: "DETAIL", choices: ["go", "edit"], with_note: [] },
    ...fields,
  },
});
const shown = (record, fields = {}) => renderQuestion(questionOf(taskOf(fields), record), record.id);

test.each([
  ["/larch approve", "approve", undefined],
  ["\uFEFF/Larch\u00A0APPROVE.\r\n", "approve", undefined],
  ["Looks good.\r\n\r\n  /larch answer: Give\r\nundefined\r\n", "answer", "Give\nundefined"],
  ["> <!-- larch:question v1 a -->\n> /larch cancel\n\n/larch approve", "approve", undefined],
  ["/larch fix Use this:\n```\n> a\n/larch cancel\n```", "fix", "Use this:\n```\n> a\n/larch cancel\n```"],
  ["/larch answer Yes\n\nOn Monday, larch wrote:\n> Is it?", "answer", "Yes"],
  ["Use `<pre>` and <code>a</code>.\n/larch resume", "resume", undefined],
  ["/larch", "", undefined],
])("%j is a command", (body, word, note) => expect(readCommands(body)).toEqual([{ word, note }]));

test.each([
  "> /larch approve",
  "> They said:\n/larch approve",
  "    /larch approve",
  "\t/larch approve",
  "~~~\n/larch approve",
  "- a\n  ```\n  /larch approve\n  ```",
  "`/larch approve`",
  "Type `this:\n/larch approve\nthere`",
  "<pre>\n\n/larch approve\n</pre>",
  "<blockquote>\n\n/larch approve\n\n</blockquote>",
  "<!--\n\n/larch approve\n-->",
  "Do not /larch approve",
  "/larches approve",
])("%j is none", (body) => expect(readCommands(body)).toEqual([]));

test("no text is a command in a quote, in a code block or under larch's marker", () => {
  const line = fc.constantFrom("/larch approve", "", "```", "~~~", "> a", "- a", "-->", "</pre>", "`", "a\r/larch a");
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const text = lines.join("\n");
      const forms = [
        text.replace(/^/gm, "> "),
        text.replace(/^/gm, "    "),
        codeBlock(text),
        markedBody("a", redact(text)),
      ];
      expect(forms.flatMap(readCommands)).toEqual([]);
    }),
    SEEDED,
  );
});

test("whatever its code, a run that is parked at a step of its journal is never resumed for time or money", () => {
  const codes = ["APPROVAL_REQUIRED", "QUOTA_EXCEEDED", "GITHUB_UNAVAILABLE", "DAILY_BUDGET_SPENT", "ISSUE_BLOCKED"];
  for (const code of [...codes, "OPEN_SECURITY_FINDING", "PLAN_CHANGED", "OPEN_BLOCKER", "NOT_SETTLING"])
    expect(
      remedyFor(stalled(code, { parkedAt: "a" }), taskOf({ isPaused: true, fault: { code, message: "", at: 0 } }), 1),
    ).toEqual({ by: "person" });
  const remedies = [...codes, "BUDGET_EXCEEDED", "MERGE_QUEUE_DROPPED", "CHECKS_FAILED", "A_PLUGINS_OWN"].map(
    (code) => remedyFor(stalled(code), taskOf(), 1).by,
  );
  expect(remedies.join(" ")).toBe("pull time time budget blockers person person person person");
  expect(remedyFor(stalled("QUOTA_EXCEEDED", { resets_at: "2030-01-01T00:00:00Z" }), taskOf(), 1).at).toBe(1893456e6);
});

test("failures back off, and then wait for a person", () => {
  const waits = (record) => [0, 1, 2, 7, 8].map((tries) => remedyFor(record, taskOf({ tries }), 1000).at ?? "ask");
  expect(waits(stalled("FORGE_UNAVAILABLE"))).toEqual([2000, 4000, 8000, 120_000, "ask"]);
  expect(waits({ ...stalled("INTERNAL_ERROR"), state: "failed" })).toEqual([2000, 4000, "ask", "ask", "ask"]);
  const killed = [9, 10].map((deaths) => remedyFor({ state: "interrupted" }, taskOf({ deaths }), 1).by);
  expect(killed).toEqual(["slot", "person"]);
});

test("of a question that may concern a security finding, only its being there is shown", () => {
  const doubts = (security) => ({ evidence: { doubts: [{ code: "OPEN_FINDING", text: "DOUBT", security }] } });
  const hidden = [
    shown(waiting("merge", "ship/merge", doubts(true))),
    shown(waiting("merge", "ship/merge")),
    shown(waiting("secret", "ship/secret")),
    shown(stalled("OPEN_SECURITY_FINDING", { parkedAt: "open-security" })),
    shown(stalled("OPEN_BLOCKER", { parkedAt: "blockers/open" }), { isSensitive: true }),
    shown(stalled("CHECKS_FAILED"), { isSensitive: true }),
    shown(stalled("OPEN_SECURITY_FINDING", { parkedAt: "a" }), {
      fault: { code: "A", message: "", at: 0 },
      deaths: 10,
    }),
    shown(waiting("questions", "code/questions"), { isSensitive: true, isWriterWary: true }),
    shown(waiting("questions", "review/fix/questions"), { isSensitive: true }),
  ];
  expect([...new Set(hidden)]).toEqual(["**larch** run `abc`: A question waits at the terminal: `larch status abc`."]);
  const merge = shown(waiting("merge", "ship/merge", doubts(undefined)));
  expect(shown(waiting("merge", "ship/merge", doubts(undefined)), { isSensitive: true })).toEndWith("- `OPEN_FINDING`");
  expect([merge.includes("DOUBT"), /QUESTION|DETAIL/.test(merge)]).toEqual([true, false]);
  expect(shown(waiting("questions", "code/questions"), { isSensitive: true })).toMatch(/QUESTION.*\/larch go.*DETAIL/s);
  expect(shown(stalled("CHECKS_FAILED"))).toMatch(/CAUSE.*\/larch resume.*TAIL/s);
});

test("a stall that comes again is a new question, unless the watcher itself resumes it", () => {
  const isNew = (code) =>
    new Set([1, 2].map((updatedAt) => questionOf(taskOf(), { ...stalled(code), updatedAt }).key)).size > 1;
  expect(["BUDGET_EXCEEDED", "APPROVAL_REQUIRED"].map(isNew)).toEqual([true, false]);
});

test("a question is redacted before it is cut", () => {
  const record = waiting("plan", "design/plan");
  record.envelope.gate.detail = `${"a ".repeat(24_990)}${PLANTED_KEY}`;
  expect(shown(record)).not.toContain(PLANTED_KEY.slice(0, 12));
});

test("a run that rests holds no slot, and gets one back before any new run", async () => {
  const seen: unknown[] = [];
  const release = Promise.withResolvers();
  const step = async (slots) => {
    const held = [];
    const start = () => slots.start((slot) => held.push(slot) && release.promise);
    start();
    seen.push(slots.isFree());
    held[0].rest();
    seen.push(slots.isFree());
    start();
    seen.push(held[0].retake());
    held[1].rest();
    seen.push(slots.isFree(), held[0].retake(), held[1].retake());
    release.resolve();
    return "empty";
  };
  await schedule({ jobs: 1, pollMs: 1, signal: new AbortController().signal, step, stopping() {} });
  expect(seen).toEqual([false, true, false, false, true, false]);
});

test("a service's words stay text", () => {
  const service = { name: "a", folder: "/a 100%", envFile: "/e", log: "/l", env: { PATH: '/b"$c' } };
  const argv = ["/bin/larch", "watch", '--label=<a> "$HOME" %h \\'];
  expect(renderUnit({ ...service, argv })).toContain(
    'WorkingDirectory=/a 100%%\nExecStart="/bin/larch" "watch" "--label=<a> \\"$$HOME\\" %%h \\\\"\nEnvironment="PATH=/b\\"$c"\n',
  );
  expect(renderAgent({ ...service, argv })).toContain("<string>--label=&lt;a&gt; &quot;$HOME&quot; %h \\</string>");
});
