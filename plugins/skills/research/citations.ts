import { createQuoteFinder, normaliseText } from "larch/internal";
import pLimit from "p-limit";
import type { Citation, Conclusions } from "./replies.ts";
import type { Page } from "./web.ts";

export interface CheckedCitation extends Citation {
  verified: boolean;
  /** Why it is not verified. */
  problem: string | null;
}

export interface CheckedClaim {
  statement: string;
  citations: CheckedCitation[];
}

export interface CheckedConclusions extends Omit<Conclusions, "claims"> {
  claims: CheckedClaim[];
  /** The `path:line` references and URLs in its prose that do not hold, each with why. */
  strays: [reference: string, problem: string][];
}

export interface Sources {
  readFile(path: string): Promise<string | undefined>;
  /** Absent where the user does not allow the web. */
  readPage?(url: string): Promise<Page>;
}

const MAX_URLS = 100;
const READS_AT_ONCE = 6;
const IS_URL = /^[a-z][a-z\d+-]*:\/\//i;
/** With its port, it looks like `path:line`. */
const HOST = /^[\w.-]+\.(?:com|org|net|io|dev|local|internal)$/i;

/** A URL or `path:line` in running text. */
export const REFERENCE = /\bhttps?:\/\/[^\s<>"`)\]]*[^\s<>"`)\].,;:!?'*]|(?<![\w./-])[\w./-]+\.[a-z]\w{0,9}:\d+/gi;

/** Each file and page is read once, however many accounts cite it. */
export function createChecker(sources: Sources): (account: Conclusions) => Promise<CheckedConclusions> {
  const limit = pLimit(READS_AT_ONCE);
  const files = new Map<string, Promise<Page>>();
  const pages = new Map<string, Promise<Page>>();
  const finders = new Map<Page, ReturnType<typeof createQuoteFinder>>();

  function load(source: string): Promise<Page> {
    const isUrl = IS_URL.test(source);
    const [known, key] = isUrl ? [pages, source.replace(/#.*/s, "")] : [files, source];
    const read = async (): Promise<Page> => {
      if (!isUrl) {
        const text = source ? await sources.readFile(source) : undefined;
        return text === undefined ? { problem: "the repository has no such file" } : { text: normaliseText(text) };
      }
      return (await sources.readPage?.(key)) ?? { problem: "it was not fetched, as the web is not allowed" };
    };
    if (!known.has(key) && isUrl && pages.size >= MAX_URLS) {
      return Promise.resolve({ problem: `it was not fetched, as ${MAX_URLS} URLs is the limit` });
    }
    const page = known.get(key) ?? limit(read);
    known.set(key, page);
    return page;
  }

  function place(written: string): { source: string; line: number | null } {
    if (IS_URL.test(written)) return { source: written, line: null };
    const [, path = "", line] = /^(.*?)(?::(\d+)(?:-\d+)?)?$/s.exec(written) ?? [];
    return { source: path.replace(/^\.\//, ""), line: line ? Number(line) : null };
  }

  async function checkCitation(citation: Citation): Promise<CheckedCitation> {
    const { source, line: inPath } = place(citation.source.trim());
    const { quote } = citation;
    const claimed = IS_URL.test(source) ? null : (citation.line ?? inPath);
    const failed = (problem: string): CheckedCitation => ({ source, line: claimed, quote, verified: false, problem });
    const page = await load(source);
    if ("problem" in page) return failed(page.problem);
    if (!quote.trim()) return failed("it quotes nothing");
    const isUrl = IS_URL.test(source);
    const spell = isUrl ? withPlainMarks : String;
    const find = finders.getOrInsertComputed(page, () => createQuoteFinder({ text: spell(page.text) }));
    const line = find(spell(quote), claimed ?? 1);
    if (line === undefined) return failed(`the quote is not in that ${isUrl ? "page" : "file"}`);
    return { source, line: isUrl ? null : line, quote, verified: true, problem: null };
  }

  /** Prose often shortens the path of a cited file to its name. */
  async function checkReference(reference: string, cited: string[]): Promise<CheckedConclusions["strays"]> {
    const { source, line } = place(reference);
    let page = await load(source);
    const longer = cited.find((path) => !IS_URL.test(path) && path.endsWith(`/${source}`));
    if ("problem" in page && longer) page = await load(longer);
    if ("problem" in page) return HOST.test(source) ? [] : [[reference, page.problem]];
    const exists = line === null || (line >= 1 && line <= page.text.trimEnd().split("\n").length);
    return exists ? [] : [[reference, "the file has no such line"]];
  }

  return async (account) => {
    const claims = await Promise.all(
      account.claims.map(async ({ statement, citations }) => ({
        statement,
        citations: await Promise.all(citations.map(checkCitation)),
      })),
    );
    const prose = [account.answer, ...account.open_questions, ...claims.map(({ statement }) => statement)].join("\n");
    const cited = claims.flatMap(({ citations }) => citations.filter(({ verified }) => verified));
    const paths = cited.map(({ source }) => source);
    const strays = await Promise.all([...new Set(prose.match(REFERENCE))].map((one) => checkReference(one, paths)));
    return { ...account, claims, strays: strays.flat() };
  };
}

/** Pages have typographer's marks where a model types plain ones. */
function withPlainMarks(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—]/g, "-");
}

export function placeOf({ source, line }: CheckedCitation): string {
  return line === null ? source : `${source}:${line}`;
}
