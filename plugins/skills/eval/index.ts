import { parseCount } from "larch/internal";
import { defineSkill, plural, type Run, refusal, usageError } from "larch/plugin";
import { MAX_CASES, readCases, renderCases } from "./cases.ts";
import { mineCases } from "./history.ts";
import { replay } from "./replay.ts";
import { type Call, scoreTrials, type Trial } from "./score.ts";
import { renderRows } from "./table.ts";
import type { Case } from "./types.ts";

const MINED = 10;

export default defineSkill({
  name: "eval",
  description: "Measure each reviewer and each size of panel on changes with known faults",
  keeps: [],
  args: {
    file: { type: "positional", required: false, description: "A file of cases" },
    mine: {
      type: "string",
      valueHint: "N",
      description: `Make cases by undoing the last N bug fixes (${MINED} where there is no file)`,
    },
    list: { type: "boolean", description: "Print the mined cases as a case file, and call no agent" },
  },

  async prepare(host, { file, mine, list }): Promise<{ cases: Case[]; list: boolean }> {
    const count = mine === undefined ? (file === undefined ? MINED : 0) : parseCount("--mine", mine, MAX_CASES);
    if (list && file !== undefined) throw usageError("--list takes no file.", "Leave it out.");
    const repository = await host.repository();
    const written = file === undefined ? [] : await readCases(host, file);
    const mined = count > 0 ? await mineCases(repository, count) : [];
    if (mined.length < count) host.info(`The history has ${plural(mined.length, "small bug-fix commit")}.`);
    const cases = [...written, ...mined.filter(({ undo }) => !written.some((other) => other.undo === undo))];
    if (cases.length === 0)
      throw refusal("NO_CASES", "There is no bug fix to undo.", "Write a case file, and name it.");
    return { cases, list };
  },
  title: ({ cases }) => plural(cases.length, "case"),

  async run(run, { cases, list }) {
    if (list)
      return { outcome: "listed", message: `${plural(cases.length, "case")}.`, cases, display: renderCases(cases) };

    const replays = [];
    for (const [index, one] of cases.entries()) {
      const key = `case-${index + 1}`;
      const result = await run.step(key, () => {
        run.info(`Case ${index + 1} of ${cases.length}: ${one.name}`);
        return replay(run.scope(key), one);
      });
      replays.push({ ...one, ...result });
    }

    const calls = await callsByCase(run);
    const rows = scoreTrials(
      replays.map((one, index): Trial => ({ ...one, faults: one.faults.length, calls: calls.get(index + 1) ?? [] })),
    );
    const degraded = replays.flatMap(({ name, degraded }) => degraded.map((loss) => `${name}: ${loss}`));
    return {
      outcome: "measured",
      message: `Measured the panel on ${plural(cases.length, "case")}.`,
      rows,
      cases: replays,
      degraded,
      display: [renderRows(rows), ...degraded].join("\n"),
    };
  },
});

async function callsByCase(run: Run): Promise<Map<number, Call[]>> {
  const calls = new Map<number, Call[]>();
  for (const event of await (await run.store()).events(run.id, { types: ["call_end"] })) {
    // A call that Ctrl-C cut short was made again.
    if (event.type !== "call_end" || event.outcome === "interrupted") continue;
    const [, number, key = ""] = /(?:^|\/)case-(\d+)\/(.*)/.exec(event.key) ?? [];
    calls.getOrInsert(Number(number), []).push({ ...event, key });
  }
  return calls;
}
