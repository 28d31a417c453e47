import { renderDecision, stillBinds } from "larch/internal";
import { excerpt, type Recalled, type Run, renderPrompt, untrusted } from "larch/plugin";
import * as v from "valibot";
import template from "./prompts/rollup.md" with { type: "text" };

/** A longer backlog is folded in parts, each call taking up the summary of the one before. */
const PART_CHARACTERS = 200_000;

export const Rollup = v.object({ summary: v.string() });

export async function summariseByModel(run: Run, decisions: Recalled[], characters: number): Promise<string> {
  // Half of a small context is left for the earlier summary, and for characters of several bytes.
  const length = await run.step("part-length", async () =>
    Math.min(PART_CHARACTERS, (await run.promptBytesFor("scribe")) / 2),
  );
  let summary = "";
  for (const [at, part] of inParts(decisions.map(renderDecision), length).entries()) {
    const earlier = summary && `Fold in this summary of still older ones:\n\n${untrusted("summary", summary)}`;
    ({ summary } = await run.agent(`part-${at + 1}`, {
      role: "scribe",
      prompt: renderPrompt(template, { characters, earlier, decisions: untrusted("decisions", part) }),
      reply: Rollup,
      check: ({ summary: { length } }) =>
        length > 0 && length <= characters ? [] : [`summary has ${length} characters; it needs 1 to ${characters}.`],
    }));
  }
  return summary;
}

/** The newest of what still binds, constraints first. It cuts between items, and says how many it left out. */
export function summarisePlainly(decisions: Recalled[], characters: number): string {
  const standing = decisions.filter(stillBinds).reverse();
  const items = [
    ...new Set([
      ...standing.flatMap(({ constraints }) => constraints.map((text) => `Constraint: ${text}`)),
      ...standing.flatMap(({ rejected }) => rejected.map(({ alternative }) => `Rejected: ${alternative}`)),
      ...decisions.filter(({ reverted }) => reverted).map(({ intent }) => `Tried and undone: ${intent}`),
      ...standing.map(({ intent }) => intent),
    ]),
  ];
  const room = characters - `; and ${items.length} more`.length;
  let used = 0;
  const kept = items.filter((item, at) => {
    used += item.length + 2;
    return at === 0 || used <= room;
  });
  const more = kept.length < items.length ? `; and ${items.length - kept.length} more` : "";
  return `${excerpt(kept.join("; "), room)}${more}` || "None of these decisions binds any more.";
}

function inParts(texts: string[], length: number): string[] {
  const parts = [""];
  for (const text of texts) {
    const last = parts.pop() ?? "";
    if (last && last.length + text.length > length) parts.push(last, text);
    else parts.push(last ? `${last}\n\n${text}` : text);
  }
  return parts;
}
