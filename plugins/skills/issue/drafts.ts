import { resolve } from "node:path";
import { normaliseText } from "larch/internal";
import { excerpt, type Host, LarchError, readUserFile, refusal, usageError } from "larch/plugin";
import { parseBatch } from "./batch.ts";
import type { Draft } from "./types.ts";

interface Sources {
  text: string;
  bodyFile?: string;
  inputFile?: string;
}

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_DRAFTS = 500;
/** GitHub's limit, less room for larch's marker. */
const MAX_BODY = 65_000;
const MAX_TITLE = 120;

export async function readDrafts(host: Host, sources: Sources): Promise<Draft[]> {
  const drafts = await fromSources(host, sources);
  if (drafts.length > MAX_DRAFTS) {
    throw refusal("TOO_LARGE", `The batch has ${drafts.length} issues, and the limit is ${MAX_DRAFTS}.`, "Split it.");
  }
  for (const { title, body } of drafts) {
    if (body.length <= MAX_BODY) continue;
    const message = `"${excerpt(title, 60)}" has ${body.length} characters, and the limit is ${MAX_BODY}.`;
    throw refusal("TOO_LARGE", message, "Shorten it, or split it.");
  }
  return drafts;
}

export function withTitlePrefix(title: string, prefix = ""): string {
  const lead = prefix.trim();
  const rest = title.slice(lead.length);
  const isThere = title.toLowerCase().startsWith(lead.toLowerCase()) && !(/\w$/.test(lead) && /^\w/.test(rest));
  return `${lead} ${(isThere ? rest : title).trim()}`.trim();
}

async function fromSources(host: Host, { text, bodyFile, inputFile }: Sources): Promise<Draft[]> {
  if (inputFile !== undefined) {
    if (text || bodyFile !== undefined) {
      throw usageError("--input-file goes with neither a text nor --body-file.", "Give one.");
    }
    const { drafts, preamble } = parseBatch(await read(host, inputFile, "batch"));
    if (preamble) host.warn(`Not filed, as it comes before the first issue: "${excerpt(preamble, 60)}"`);
    return drafts;
  }
  if (bodyFile === undefined) return [fromText(normaliseText(text))];
  const body = await read(host, bodyFile, "body file");
  return [fromText(`${excerpt(text, MAX_BODY)}\n${body}`)];
}

/** Without the colour codes that a pasted log brings. */
async function read(host: Host, path: string, what: string): Promise<string> {
  const text = await readUserFile(resolve(host.cwd, path), what, MAX_FILE_BYTES);
  if (!/[\0\uFFFD]/.test(text)) return Bun.stripANSI(text);
  throw new LarchError("FILE_UNREADABLE", `The ${what} ${path} is not UTF-8 text.`, "Save it as UTF-8.");
}

/** The first line is the title. Where that has to be cut, the body keeps all of it. */
function fromText(text: string): Draft {
  const [first = "", ...rest] = text.trim().split("\n");
  const line = first.replace(/^#{1,6}(?:\s+|$)/, "").trim();
  if (!line) {
    const hint = 'Give `larch issue "TEXT"`, --body-file or --input-file. The first line is the title.';
    throw usageError("There is nothing to file.", hint);
  }
  const body = line.length > MAX_TITLE ? text.trim() : rest.join("\n");
  return { title: excerpt(line, MAX_TITLE), body: body.replace(/^\s*\n/, "").trimEnd() };
}
