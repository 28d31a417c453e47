import { existsSync } from "node:fs";
import { join } from "node:path";
import { sha256, writeAtomically } from "larch/internal";
import type { Host, RunRecord } from "larch/plugin";
import * as v from "valibot";

const Withheld = v.object({
  title: v.string(),
  body: v.string(),
  file: v.optional(v.string()),
  line: v.optional(v.number()),
});

type Unseen = v.InferOutput<typeof Withheld> & { run: string };

export async function unseenFindings(host: Host, records: RunRecord[]): Promise<Unseen[]> {
  const store = await host.store();
  const found = new Map<string, Unseen>();
  for (const { id } of records) {
    for (const event of await store.events(id, { types: ["fact"] })) {
      if (event.type !== "fact" || event.name !== "security_finding" || !v.is(Withheld, event.value)) continue;
      const finding = { run: id, ...event.value };
      if (!existsSync(markOf(host, finding))) found.set(markOf(host, finding), finding);
    }
  }
  return [...found.values()];
}

export async function markSeen(host: Host, findings: Unseen[]): Promise<void> {
  for (const finding of findings) await writeAtomically(markOf(host, finding), "");
}

export function renderUnseen(findings: Unseen[], nowSeen: boolean): string {
  if (findings.length === 0) return "";
  const items = findings.map(
    ({ run, title, body, file, line }) => `- ${title}${file ? ` (${file}:${line})` : ""}, from run ${run}\n  ${body}`,
  );
  const footer = nowSeen ? "These are now marked as seen." : "They are shown until you run `larch status --seen`.";
  return ["Security findings that larch has not published:", ...items, footer].join("\n");
}

/** An empty file beside the store, since a live run's journal has only one writer. */
function markOf({ dirs }: Host, { run, title, body }: Unseen): string {
  return join(dirs.state, "seen.v1", sha256(JSON.stringify([run, title, body])));
}
