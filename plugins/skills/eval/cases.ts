import { resolve } from "node:path";
import { parseToml, pathInRepository } from "larch/internal";
import { excerpt, type Host, LarchError, messageOf, readUserFile } from "larch/plugin";
import * as v from "valibot";
import { undoFix } from "./history.ts";
import { originOf } from "./origin.ts";
import type { Case, Fault } from "./types.ts";

export const MAX_CASES = 500;
const MAX_BYTES = 1024 * 1024;
/** A finding may point this far from a fault's lines: as far as a diff's context goes. */
const SLACK = 3;

const Text = v.pipe(v.string(), v.trim(), v.nonEmpty("must not be blank"));
const Line = v.pipe(v.number(), v.integer(), v.minValue(1));
const FaultEntry = v.strictObject({
  file: Text,
  line: Line,
  end_line: v.optional(Line),
  description: v.optional(Text),
});
const CaseEntry = v.strictObject({
  name: v.optional(Text),
  undo: v.optional(Text),
  fix: v.optional(Text),
  head: v.optional(Text),
  base: v.optional(Text),
  task: v.optional(Text),
  faults: v.optional(v.array(FaultEntry)),
});
const CaseFile = v.strictObject({
  version: v.optional(v.literal(1, "must be the number 1; a later format needs `larch upgrade`")),
  cases: v.pipe(v.array(CaseEntry), v.nonEmpty("must hold a case"), v.maxLength(MAX_CASES)),
});

export async function readCases(host: Host, path: string): Promise<Case[]> {
  const text = await readUserFile(resolve(host.cwd, path), "case file", MAX_BYTES);
  const parsed = v.safeParse(CaseFile, parseToml(path, text), { abortEarly: true });
  if (!parsed.success) throw invalid(path, describeIssue(parsed.issues[0]));
  const cases: Case[] = [];
  for (const [index, entry] of parsed.output.cases.entries()) {
    try {
      cases.push(await resolveCase(host, entry));
    } catch (error) {
      throw invalid(`${path}, case ${index + 1}`, messageOf(error));
    }
  }
  return cases;
}

/** Mined cases as a case file, for the user to weed. */
export function renderCases(cases: Case[]): string {
  const entries = cases.map(
    ({ name, undo, fix }) =>
      `[[cases]]\nname = ${JSON.stringify(name)}\n${fix ? `fix = "${fix}"` : `undo = "${undo}"`}`,
  );
  return ["version = 1", ...entries].join("\n\n");
}

async function resolveCase(host: Host, entry: v.InferOutput<typeof CaseEntry>): Promise<Case> {
  const repository = await host.repository();
  const commitOf = async (ref: string): Promise<string> => {
    const commit = await repository.resolve(ref);
    if (!commit) throw new Error(`"${ref}" names no commit here`);
    return commit;
  };
  const { name, undo, fix, task } = entry;
  if (fix !== undefined) {
    if (undo ?? entry.head ?? entry.base ?? entry.faults) throw new Error("`fix` goes only with `name` and `task`");
    const origin = await originOf(repository, await commitOf(fix));
    if (!origin) throw new Error(`blame names no one commit that wrote the lines which ${fix} changed; try \`undo\``);
    return { ...origin, name: name ?? origin.name, task };
  }
  if (undo !== undefined) {
    if (entry.head ?? entry.base ?? entry.faults) throw new Error("`undo` goes without `head`, `base` and `faults`");
    const undone = await undoFix(repository, await commitOf(undo));
    if (!undone) throw new Error(`${undo} changes no source file that its parent had`);
    return { ...undone, name: name ?? undone.name, task };
  }
  if (!entry.head || !entry.faults)
    throw new Error("it needs `fix`, `undo`, or `head` and `faults` ([] for a sound change)");
  const head = await commitOf(entry.head);
  const base = await commitOf(entry.base ?? `${entry.head}^`);
  if ((await repository.diff(base, head)).length === 0) throw new Error("its base and its head hold the same files");
  const faults: Fault[] = [];
  for (const { file: written, line, end_line = line, description } of entry.faults) {
    const file = pathInRepository(repository.root, repository.root, written.replaceAll("\\", "/"));
    const lines = (await repository.readFile(head, file))?.split("\n").length;
    if (lines === undefined) throw new Error(`${entry.head} has no file ${written}`);
    if (line > lines || end_line < line) throw new Error(`${written} has no lines ${line} to ${end_line}`);
    faults.push({ places: [{ file, from: line - SLACK, to: end_line + SLACK }], description });
  }
  return { name: name ?? entry.head, base, head, task, faults };
}

/** Such as `case 2, fault 1, line: is missing`. */
function describeIssue({ type, expected, input, message, path }: v.BaseIssue<unknown>): string {
  const keys = (path ?? []).map(({ key }) => (typeof key === "number" ? key + 1 : key)).join(", ");
  const place = keys.replace(/s, (\d+)/g, " $1");
  if (type === "strict_object" && expected === "never") return `${place}: there is no such key`;
  return `${place}: ${type === "strict_object" && input === undefined ? "is missing" : message}`;
}

function invalid(where: string, cause: string): LarchError {
  const hint = "`larch eval --list` prints a case file to start from.";
  return new LarchError("BAD_CASES", `${where}: ${excerpt(cause, 400).replace(/\.$/, "")}.`, hint);
}
