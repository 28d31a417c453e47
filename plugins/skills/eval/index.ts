import { PANEL_SIZES, parseCount } from "larch/internal";
import {
  type Arguments,
  defineSkill,
  type Host,
  type PanelSize,
  plural,
  type Run,
  refusal,
  usageError,
} from "larch/plugin";
import { MAX_CASES, readCases, renderCases } from "./cases.ts";
import { KINDS, mineCases } from "./history.ts";
import { replay } from "./replay.ts";
import { type Call, scoreTrials, type Trial } from "./score.ts";
import { renderRows } from "./table.ts";
import type { Case } from "./types.ts";

const MINED = 10;

const args = {
  file: { type: "positional", required: false, description: "A file of cases" },
  mine: {
    type: "string",
    valueHint: "N",
    description: `Make cases from the last N bug fixes (${MINED} where there is no file)`,
  },
  only: {
    type: "enum",
    options: Array.from(KINDS),
    description: "Mine only the commits that brought a fault in, or only fixes to undo",
  },
  panel: { type: "enum", options: Array.from(PANEL_SIZES), description: "Measure only this size of panel" },
  list: { type: "boolean", description: "Print the mined cases as a case file, and call no agent" },
} as const;

export default defineSkill({
  name: "eval",
  description: "Measure each reviewer and each size of panel on changes with known faults",
  revision: 2,
  keeps: [],
  args,

  async withoutRun(host, given) {
    if (!given.list) return undefined;
    if (given.file !== undefined) throw usageError("--list takes no file.", "Leave it out.");
    const cases = await gatherCases(host, given);
    return { outcome: "listed", message: `${plural(cases.length, "case")}.`, cases, display: renderCases(cases) };
  },
  prepare: async (host, given): Promise<{ cases: Case[]; panel?: PanelSize }> => ({
    cases: await gatherCases(host, given),
    panel: given.panel,
  }),
  title: ({ cases }) => plural(cases.length, "case"),

  async run(run, { cases, panel }) {
    const replays = [];
    for (const [index, one] of cases.entries()) {
      const key = `case-${index + 1}`;
      const result = await run.step(key, () => {
        run.info(`Case ${index + 1} of ${cases.length}: ${one.name}`);
        return replay(run.scope(key), one, panel ? [panel] : [...PANEL_SIZES]);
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

async function gatherCases(host: Host, { file, mine, only }: Arguments<typeof args>): Promise<Case[]> {
  const count = mine === undefined ? (file === undefined ? MINED : 0) : parseCount("--mine", mine, MAX_CASES);
  const repository = await host.repository();
  const written = file === undefined ? [] : await readCases(host, file);
  const mined = count > 0 ? await mineCases(repository, count, only) : [];
  if (mined.length < count) host.info(`The history gives ${plural(mined.length, "case")}.`);
  const fixOf = ({ fix, undo }: Case): string | undefined => fix ?? undo;
  const cases = [...written, ...mined.filter((one) => !written.some((other) => fixOf(other) === fixOf(one)))];
  if (cases.length > 0) return cases;
  throw refusal("NO_CASES", "There is no bug fix to make a case of.", "Write a case file, and name it.");
}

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
