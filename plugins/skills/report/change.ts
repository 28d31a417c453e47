import { type Html, html, RUN_LOGS, treesOf } from "larch/internal";
import { type ChangedFile, type Host, LarchError, plural, type RunRecord, type StepRecord } from "larch/plugin";
import { mask } from "./mask.ts";

const MAX_SHOWN_LINES = 20_000;
const MAX_OPEN_LINES = 400;
const LINE_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export type Change = { from: string; to: string; files: ChangedFile[] } | { missing: string };

/** What the run made or reviewed. For a run that has not ended, its work so far. */
export async function readChange(host: Host, record: RunRecord, steps: Map<string, StepRecord>): Promise<Change> {
  const { base, commit, head }: Record<string, unknown> = record.envelope ?? {};
  const written = [...treesOf(steps).values()].find((tree) => tree.checkpoint !== tree.base);
  // The commit of a merge also holds what others have merged meanwhile.
  const isStated = record.state === "done" && record.envelope?.outcome !== "merged";
  const from = base ?? written?.base;
  const to = (isStated ? (commit ?? head) : undefined) ?? written?.checkpoint ?? head;
  if (typeof from !== "string" || typeof to !== "string") return { missing: "This run has no change to show." };
  try {
    await (await host.store()).fetchCommits?.(record.id);
    const repository = (await host.derive({ cwd: record.folder }).findRepository()) ?? (await host.repository());
    return { from, to, files: await repository.diff(from, to) };
  } catch (error) {
    if (!(error instanceof LarchError)) throw error;
    return { missing: `The diff of ${from.slice(0, 12)}..${to.slice(0, 12)} cannot be shown. ${error.message}` };
  }
}

export function renderChange(change: Change): Html {
  if ("missing" in change) return html`<p class="muted">${change.missing}</p>`;
  const range = `${change.from.slice(0, 12)} ${change.to.slice(0, 12)}`;
  let room = MAX_SHOWN_LINES;
  const files = change.files
    .toSorted((a, b) => Number(isLog(a)) - Number(isLog(b)))
    .map((file) => {
      const hunks = file.patch.indexOf("\n@@");
      const lines =
        hunks === -1
          ? []
          : mask(file.patch.slice(hunks + 1))
              .replace(/\n$/, "")
              .split("\n");
      const shown = lines.slice(0, room);
      room -= shown.length;
      const isOpen = lines.length <= MAX_OPEN_LINES && !isLog(file);
      const rest = lines.length - shown.length;
      return html`<details class="card file" ${isOpen && "open"}>
<summary><code>${file.oldPath && `${file.oldPath} → `}${file.path}</code> <span class="good">+${file.added}</span>
<span class="bad">−${file.removed}</span> <span class="muted">${file.status}${file.kind !== "text" && `, ${file.kind}: not shown`}</span></summary>
${shown.length > 0 && html`<pre class="diff">${shown.map((line) => html`<span class="${LINE_CLASSES[line.charAt(0)]}">${line}\n</span>`)}</pre>`}
${rest > 0 && html`<p class="muted">${plural(rest, "more line")} past the page's limit of ${MAX_SHOWN_LINES}.</p>`}</details>`;
    });
  return html`<p class="muted">${plural(files.length, "file")} · <code>git diff ${range}</code></p>${files}`;
}

/** A run log is no part of the change that the reader came for, so it comes last, and folded. */
function isLog({ path }: ChangedFile): boolean {
  return path.startsWith(`${RUN_LOGS}/`);
}
