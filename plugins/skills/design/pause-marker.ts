import { readBlock, sameSlug, sha256, writeBlock } from "larch/internal";
import { type Issue, type LarchError, refusal } from "larch/plugin";
import * as v from "valibot";

const Marker = v.object({
  version: v.literal("1"),
  repository: v.string(),
  issue: v.pipe(v.string(), v.digits()),
  run: v.pipe(v.string(), v.regex(/^[a-z\d][\w-]{0,99}$/)),
  /** Of the bundle. */
  commit: v.pipe(v.string(), v.hexadecimal()),
  body_hash: v.string(),
});

export type Marker = v.InferOutput<typeof Marker>;

export function renderMarker(issue: Issue, slug: string, run: string, commit: string): string {
  const body_hash = hashOf(writeBlock(issue.body, "design-pause", "paused"));
  const marker: Marker = { version: "1", repository: slug, issue: String(issue.number), run, commit, body_hash };
  const lines = Object.entries(marker).map(([name, value]) => `${name}: ${value}`);
  return [`The design is paused. Go on with \`larch design ${issue.number}\`.\n`, "```", ...lines, "```"].join("\n");
}

/** Refuses one that cannot be read, or was copied from another issue. */
export function readMarker(issue: Issue, slug: string): Marker | undefined {
  const block = readBlock(issue.body, "design-pause");
  if (block.status === "missing") return undefined;
  if (block.status === "malformed") throw badMarker(issue.number, `is broken: the body has ${block.problem}`);
  const fields = [...block.content.matchAll(/^(\w+): (\S+)/gm)].map(([, name, value]) => [name, value]);
  const parsed = v.safeParse(Marker, Object.fromEntries(fields));
  if (!parsed.success) throw badMarker(issue.number, "is not in a form that this larch can read");
  const marker = parsed.output;
  if (sameSlug(marker.repository, slug) && Number(marker.issue) === issue.number) return marker;
  throw badMarker(issue.number, `belongs to ${marker.repository}#${marker.issue}`);
}

export function hashOf(body: string): string {
  return sha256(readBlock(body, "design-pause").rest);
}

export function badMarker(issue: number, problem: string): LarchError {
  const hint = "To design the issue anew, delete the larch:design-pause block from its body.";
  return refusal("BAD_PAUSE_MARKER", `The pause marker in #${issue} ${problem}.`, hint);
}
