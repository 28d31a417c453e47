import { basename, join, parse } from "node:path";
import { parsePlan, planFiles } from "larch/internal";
import { type FiledIssue, type IssueOutcome, type Result, type Run, redact } from "larch/plugin";
import * as v from "valibot";
import type { Input } from "./input.ts";
import { bulleted, Cancelled, type Job, promptFor } from "./job.ts";
import partitionPrompt from "./prompts/partition.md" with { type: "text" };

const LIMITS = { diffLines: 1500, files: 30, characters: 40_000 };
const MAX_PARTS = 10;

const Part = v.object({ title: v.string(), body: v.string(), after: v.array(v.number()) });
export const PartitionReply = v.object({ parts: v.array(Part) });
type Part = v.InferOutput<typeof Part>;

/** Offers to split a large plan. Gives the run's result where the user takes the offer. */
export async function offerSplit(run: Run, job: Job, input: Input, plan: string): Promise<Result | undefined> {
  const excess = excessOf(plan, job.room);
  if (!excess && !input.partition) return undefined;
  const { parts } = await run.agent("partition", {
    role: "partitioner",
    tree: job.tree,
    prompt: promptFor(job, partitionPrompt, { plan }, { most: MAX_PARTS }),
    reply: PartitionReply,
    check: (reply) => partFaults(reply.parts),
  });
  const choice = await run.gate("size", {
    question: `${excess ?? ""} Split the work into these ${parts.length} parts, or keep one plan?`.trim(),
    detail: parts.map(renderPart).join("\n\n"),
    choices: ["split", "keep", "cancel"],
    meanings: {
      split: job.issue
        ? "File each part as an issue, and publish no plan."
        : "Write each part to a file, in place of the plan.",
      keep: "Go on with the one plan.",
      cancel: "End the run, and publish no plan.",
    },
  });
  if (choice === "cancel") throw new Cancelled("at the offer of a split", plan);
  if (choice === "keep") return undefined;
  const made = job.issue
    ? await fileParts(run, job.issue.number, parts)
    : await writeParts(run, input.out ?? "", parts);
  return { outcome: "split", plan, ...made };
}

function excessOf(plan: string, room = Number.POSITIVE_INFINITY): string | undefined {
  const sizes = [
    [parsePlan(plan).trailers.diff_lines ?? 0, LIMITS.diffLines, "lines of change"],
    [planFiles(plan).length, LIMITS.files, "files"],
    [plan.length, Math.min(room, LIMITS.characters), "characters"],
  ] as const;
  const [size, limit, unit] = sizes.find(([size, limit]) => size > limit) ?? [];
  return size ? `The plan has ${size} ${unit}, more than ${limit}.` : undefined;
}

/** A part waits only for earlier ones, so there can be no cycle. */
function partFaults(parts: Part[]): string[] {
  if (parts.length < 2 || parts.length > MAX_PARTS) return [`Give from 2 to ${MAX_PARTS} parts.`];
  return parts.flatMap(({ title, body, after }, index) => {
    if (!title.trim() || !body.trim()) return `Part ${index + 1} needs a title and a body.`;
    const isEarlier = (number: number): boolean => Number.isInteger(number) && number >= 1 && number <= index;
    return after.every(isEarlier) ? [] : `Part ${index + 1} may come after earlier parts only, numbered from 1.`;
  });
}

function renderPart({ title, body, after }: Part, index: number): string {
  return `${index + 1}. ${title}${after.length > 0 ? ` (after ${after.join(", ")})` : ""}\n${body}`;
}

/** Each dependency is written in prose, which every server keeps, and linked where the server has links. */
async function fileParts(run: Run, parent: number, parts: Part[]): Promise<Omit<Result, "outcome">> {
  const issues: (FiledIssue & { blocked_by: number[] })[] = [];
  for (const [index, { title, body, after }] of parts.entries()) {
    const blockers = issues.filter((_, earlier) => after.includes(earlier + 1)).map(({ number }) => number);
    const text = [body, `Part of #${parent}.`, ...blockers.map((number) => `Blocked by #${number}.`)].join("\n\n");
    const filing = { drafts: [{ title, body: text }], dedup: false };
    const [{ number, url, status }] = (await run.skill<IssueOutcome>("issue", filing, { as: `part-${index + 1}` }))
      .issues;
    issues.push({ number, url, title, status, blocked_by: blockers });
  }
  const list = bulleted(issues.map(({ number, title }) => `#${number} ${title}`));
  await run.step("link-parts", async () => {
    const forge = await run.forge();
    await forge.comments.once(parent, `design-split run=${run.id}`, redact(`This work is split into:\n\n${list}`));
    if (!(await forge.issues.dependencies(parent, "blocked_by"))) return;
    const whole = { number: parent, blocked_by: issues.map(({ number }) => number) };
    for (const { number, blocked_by } of [...issues, whole]) {
      for (const blocker of blocked_by) await forge.issues.addBlocker(number, await forge.issues.get(blocker));
    }
  });
  const message = `Split #${parent} into ${issues.length} issues.`;
  return { message, display: `${message}\n${list}`, hint: `Next: larch design ${issues[0]?.number}`, issues };
}

async function writeParts(run: Run, out: string, parts: Part[]): Promise<Omit<Result, "outcome">> {
  const { dir, name, ext } = parse(out);
  const pathOf = (number: number): string => join(dir, `${name}-part-${number}${ext}`);
  await run.step("write-parts", async () => {
    for (const [index, { title, body, after }] of parts.entries()) {
      const order = after.map((number) => `Comes after ${basename(pathOf(number))}.`);
      await Bun.write(pathOf(index + 1), `${[`# ${title}`, body, ...order].join("\n\n")}\n`);
    }
  });
  const files = parts.map((_, index) => pathOf(index + 1));
  const message = `Split the work into ${files.length} files.`;
  return {
    message,
    display: `${message}\n${bulleted(files)}`,
    hint: "Give the text of each to `larch design`.",
    files,
  };
}
