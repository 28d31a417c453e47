import { findOpenIssue } from "larch/internal";
import { defineSkill, type FiledIssue, type Host, plural, type Result, type Run, redact } from "larch/plugin";
import { readDrafts, withTitlePrefix } from "./drafts.ts";
import { type Duplicate, findDuplicates } from "./duplicates.ts";
import { slipInText } from "./slip.ts";
import type { Draft } from "./types.ts";

interface Input {
  drafts: Draft[];
  label: string[];
  dedup: boolean;
  "title-prefix"?: string;
  "blocked-by-issue"?: string | number;
  "dry-run": boolean;
}

/** `number` and `url` are null where a dry run leaves no issue to name. */
interface Filing extends Omit<FiledIssue, "number" | "url" | "status"> {
  number: number | null;
  url: string | null;
  status: FiledIssue["status"] | "planned";
}

export default defineSkill({
  name: "issue",
  description: "File an issue, or a Markdown batch of them, without duplicates",
  // Its steps decide what is filed, or file it.
  keeps: ["*"],
  args: {
    text: {
      type: "positional",
      multiple: true,
      required: false,
      description: "The issue; its first line is the title",
      slip: slipInText,
    },
    "body-file": {
      type: "string",
      valueHint: "FILE",
      description: "Read the issue from a file; TEXT is then its title",
    },
    "input-file": {
      type: "string",
      valueHint: "FILE",
      description: "File one issue for each heading of a Markdown file",
    },
    "title-prefix": { type: "string", valueHint: "TEXT", description: "Put this before each title" },
    label: { type: "string", multiple: true, valueHint: "NAME", description: "Add this label, if it exists" },
    "blocked-by-issue": {
      type: "string",
      valueHint: "ISSUE",
      description: "Mark each new issue as blocked by this one",
    },
    "dry-run": { type: "boolean", description: "Show what would be filed, and write nothing" },
    dedup: {
      type: "boolean",
      default: true,
      description: "Look for duplicates",
      negativeDescription: "Do not look for duplicates",
    },
  },

  async prepare(host, { text, "body-file": bodyFile, "input-file": inputFile, ...flags }): Promise<Input> {
    return { ...flags, drafts: await readDrafts(host, { text: text.join(" "), bodyFile, inputFile }) };
  },
  title: ({ drafts }) => (drafts.length === 1 && drafts[0]?.title) || plural(drafts.length, "issue"),

  async run(run, input) {
    const drafts = input.drafts.map(({ title, body }) => ({
      title: withTitlePrefix(title, input["title-prefix"]),
      body,
    }));
    const labels = await run.step("labels", () => existingLabels(run, input.label));
    const blocker = await run.step("blocker", async () => {
      const named = input["blocked-by-issue"];
      if (named === undefined) return null;
      const { id, number, slug } = await findOpenIssue(await run.forge(), String(named));
      return { id, number, slug };
    });
    const duplicates = input.dedup && drafts.length > 0 ? await findDuplicates(run, drafts) : [];

    const filings: Filing[] = [];
    for (const [at, draft] of drafts.entries()) {
      const title = redact(draft.title);
      const duplicate = duplicates[at];
      if (duplicate) filings.push(asDuplicate(title, duplicate, filings));
      else if (input["dry-run"]) filings.push({ number: null, url: null, title, status: "planned" });
      else {
        const { number, url } = await run.step(`file-${at + 1}`, () => file(run, draft, at, labels));
        if (blocker) {
          await run.step(`block-${at + 1}`, async () => (await run.forge()).issues.addBlocker(number, blocker));
        }
        filings.push({ number, url, title, status: "created" });
      }
    }
    return summarise(filings, labels, input["dry-run"]);
  },
});

/** The forge would create a label that it does not know. */
async function existingLabels(host: Host, wanted: string[]): Promise<string[]> {
  if (wanted.length === 0) return [];
  const existing = await (await host.forge()).issues.labels();
  // As in `gh`, one flag can name several.
  const names = wanted.flatMap((text) => (existing.includes(text) ? text : text.split(/\s*,\s*/)));
  return [...new Set(names)].filter((label) => {
    if (existing.includes(label)) return true;
    const near = existing.find((other) => other.toLowerCase() === label.trim().toLowerCase());
    host.warn(`There is no label "${label}", so it is left off.${near ? ` Did you mean "${near}"?` : ""}`);
    return false;
  });
}

async function file(run: Run, draft: Draft, at: number, labels: string[]): Promise<{ number: number; url: string }> {
  const { number, url, title } = await (await run.forge()).issues.create({
    key: JSON.stringify([run.id, at, draft]),
    title: redact(draft.title),
    body: redact(draft.body),
    labels,
  });
  run.info(`Filed #${number}: ${title}`);
  return { number, url };
}

function asDuplicate(title: string, { original, reason }: Duplicate, earlier: Filing[]): Filing {
  const { number = null, url = null } = earlier[original.draft ?? -1] ?? original;
  const closed = original.state === "closed" ? " (closed)" : "";
  return { number, url, title, status: "duplicate", original: original.title + closed, reason };
}

function summarise(issues: Filing[], labels: string[], isDry: boolean): Result {
  const repeats = issues.filter(({ status }) => status === "duplicate").length;
  const skipped = repeats > 0 ? `, and ${isDry ? "skip" : "skipped"} ${plural(repeats, "duplicate")}` : "";
  const message = `${isDry ? "Would file" : "Filed"} ${plural(issues.length - repeats, "issue")}${skipped}.`;
  const lines = issues.map(({ status, title, url, original, reason }) => {
    const detail = original === undefined ? "" : `\n           repeats "${original}": ${reason}`;
    return `${status.padEnd(9)}  ${title}${url ? `  ${url}` : ""}${detail}`;
  });
  const hint = repeats > 0 ? "--no-dedup files an issue without looking for duplicates." : undefined;
  const outcome = isDry ? "planned" : repeats === issues.length ? "duplicate" : "filed";
  return { outcome, message, hint, issues, labels, display: [...lines, message].join("\n") };
}
