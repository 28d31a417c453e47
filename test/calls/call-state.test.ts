import { expect, test } from "bun:test";
import { answered, begun, failed, forgiven, sentBack } from "../../src/calls/call-state.ts";
import { progressOf, readProgress } from "../../src/calls/stored-progress.ts";
// What release 0.1.0 stored after each attempt of one coder's call, with its temporary folder taken out of the paths.
import released from "./released-progress.json";

const throughJson = (value) => JSON.parse(JSON.stringify(value));
const loss = (vendor, kind) => ({ vendor, kind, message: "It failed." });
const answer = { reply: { said: "Done." }, vendor: "one", key: "coder", facts: {} };
const refusals = [{ kind: "write", target: "/repo/a.js", strayed: true }];

test("what the release stored between attempts loads in its phase, and is stored again as it was", () => {
  const states = released.map((progress) => readProgress("coder", progress));
  expect(states.map(({ phase, lost, failures, keptWork }) => [phase, lost.length, failures.length, keptWork])).toEqual([
    ["asking", 0, 1, false],
    ["asking", 0, 2, true],
    ["asking", 1, 0, true],
    ["answered", 1, 0, true],
    ["sentBack", 1, 1, true],
    ["answered", 1, 1, true],
  ]);
  expect(states[3].refusals).toMatchObject([{ strayed: true }]);
  expect(throughJson(states.slice(0, 5).map(progressOf))).toEqual(released.slice(0, 5));
});

test("a writer that the release had sent back is not sent back again", () => {
  const progress = { ...released[5], answered: { ...released[5].answered, refusals } };
  expect(readProgress("coder", progress)).toMatchObject({ phase: "answered", refusals: [] });
});

test("an outside vendor's odd failure loads, and a damaged progress names its call", () => {
  const odd = { ...loss("one", "melted"), resetsAt: null };
  expect(readProgress("coder", { lost: [odd], failures: [] }).lost).toEqual([loss("one", "rejected")]);
  expect(() => readProgress("coder", { lost: 1, failures: [] })).toThrow(/call coder cannot be read \(lost:/);
});

test("a vendor keeps its turn until one kind of failure has used up its tries", () => {
  const twice = failed(failed(begun("abc"), loss("one", "crash"), false), loss("one", "invalid"), true);
  expect(twice).toMatchObject({ lost: [], failures: [{ kind: "crash" }, { kind: "invalid" }], keptWork: true });
  expect(failed(twice, loss("two", "crash"), false)).toMatchObject({ lost: [], failures: [{ vendor: "two" }] });
  const lost = failed(twice, loss("one", "crash"), false);
  expect(lost).toMatchObject({ lost: [{ vendor: "one" }], failures: [], keptWork: true });
  expect(forgiven(lost)).toEqual({ ...begun("abc"), keptWork: true });
});

test("each phase comes back from the journal, and only a first answer can be sent back", () => {
  const first = answered(begun("abc"), { answer, refusals, note: "Mind the tests." });
  const again = sentBack(first, ["a.js"]);
  const second = answered(again, { answer, refusals, note: undefined });
  expect([first.refusals, second.refusals]).toEqual([refusals, []]);
  for (const state of [begun(undefined), first, again, second]) {
    expect(readProgress("coder", throughJson(progressOf(state)))).toEqual(state);
  }
});
