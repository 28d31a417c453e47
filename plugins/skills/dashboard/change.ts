import { RUN_LOGS, treesOf } from "larch/internal";
import { type ChangedFile, type Host, LarchError, plural, type RunRecord, type StepRecord } from "larch/plugin";
import { mask } from "./mask.ts";
import type { Diff, DiffFile, DiffRow } from "./types.ts";

const MAX_SHOWN_LINES = 20_000;
const MAX_OPEN_LINES = 400;

export type Range = { from: string; to: string } | undefined;

/** What the run made or reviewed. For a run that has not ended, its work so far. */
export function rangeOf(record: RunRecord, steps: Map<string, StepRecord>): Range {
  const { base, commit, head }: Record<string, unknown> = record.envelope ?? {};
  const written = [...treesOf(steps).values()].find((tree) => tree.checkpoint !== tree.base);
  // The commit of a merge also holds what others have merged meanwhile.
  const isStated = record.state === "done" && record.envelope?.outcome !== "merged";
  const reviewed: Record<string, unknown> = Object(steps.get("subject")?.value);
  const from = base ?? reviewed.base ?? written?.base;
  const to = (isStated ? (commit ?? head) : undefined) ?? written?.checkpoint ?? head ?? reviewed.head;
  return typeof from === "string" && typeof to === "string" ? { from, to } : undefined;
}

export async function readDiff(host: Host, record: RunRecord, range: Range): Promise<Diff> {
  if (!range) return { files: [], missing: "This run has no change to show." };
  const named = `${range.from.slice(0, 12)} ${range.to.slice(0, 12)}`;
  try {
    await (await host.store()).fetchCommits?.(record.id);
    const repository = (await host.derive({ cwd: record.folder }).findRepository()) ?? (await host.repository());
    return { range: named, files: present(await repository.diff(range.from, range.to)) };
  } catch (error) {
    if (!(error instanceof LarchError)) throw error;
    return { files: [], missing: mask(`The diff of ${named.replace(" ", "..")} cannot be shown. ${error.message}`) };
  }
}

function present(files: ChangedFile[]): DiffFile[] {
  let room = MAX_SHOWN_LINES;
  return files
    .toSorted((a, b) => Number(isLog(a)) - Number(isLog(b)))
    .map((file) => {
      const { path, oldPath, status, kind, added, removed, patch } = file;
      const hunks = patch.indexOf("\n@@");
      const text = hunks === -1 ? "" : mask(patch.slice(hunks + 1)).replace(/\n$/, "");
      const lines = text === "" ? [] : text.split("\n");
      const rows = numbered(lines.slice(0, room));
      const rest = lines.length - rows.length;
      room -= rows.length;
      return {
        path: mask(path),
        oldPath: oldPath && mask(oldPath),
        about: kind === "text" ? status : `${status}, ${kind}: not shown`,
        added,
        removed,
        rows,
        rest: rest > 0 ? `${plural(rest, "more line")} past the page's limit of ${MAX_SHOWN_LINES}.` : undefined,
        isOpen: lines.length <= MAX_OPEN_LINES && !isLog(file),
      };
    });
}

function numbered(lines: string[]): DiffRow[] {
  let [before, after] = [0, 0];
  return lines.map((line): DiffRow => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk || line.startsWith("\\")) return [line, null, null];
    return [line, line.startsWith("+") ? null : before++, line.startsWith("-") ? null : after++];
  });
}

/** A run log is no part of the change that the reader came for, so it comes last, and folded. */
function isLog({ path }: ChangedFile): boolean {
  return path.startsWith(`${RUN_LOGS}/`);
}
