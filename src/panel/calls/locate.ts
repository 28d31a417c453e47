import { posix } from "node:path";
import type { Run } from "../../api/index.ts";
import type { PanelRequest } from "../../api/panel.ts";
import { afterOpeningFence } from "../../base/markdown.ts";
import { isNotebook } from "../../git/notebook.ts";
import { createQuoteFinder, type QuoteFinder, squeeze } from "../rules/quotes.ts";
import type { Finding } from "../rules/types.ts";

/** A shorter quote could be anywhere, so it counts only in the subject and in the file that the finding names. */
const DISTINCTIVE = 12;
const MAX_CANDIDATES = 20;

/** Gives a finding with its true file and line, or undefined where its quote is nowhere. */
export type Locator = (finding: Finding) => Promise<Finding | undefined>;

/** Files come from git's objects, so that no path from a model, and no symlink, is ever followed on the disk. */
export function createLocator(run: Run, { documents, tree, unread = [] }: PanelRequest): Locator {
  const files = new Map<string, QuoteFinder | undefined>();
  const subject = documents.map((document) => {
    let finder: QuoteFinder | undefined;
    const find: QuoteFinder = (quote, near) => {
      finder ??= createQuoteFinder(document);
      return finder(quote, near);
    };
    return { ...document, find };
  });

  const inTree = async (path: string): Promise<QuoteFinder | undefined> => {
    if (!tree || !/^(?!\/|\.\.?(\/|$))\P{Cc}+$/u.test(path)) return undefined;
    if (!files.has(path)) {
      const text = await (await run.repository()).readFile(tree.checkpoint, path);
      files.set(path, text === undefined ? undefined : createQuoteFinder({ text }));
    }
    return files.get(path);
  };

  const nameOf = (file: string): string =>
    posix.normalize(tree && file.startsWith(`${tree.path}/`) ? file.slice(tree.path.length + 1) : file);

  /** In a notebook's JSON, each line of source is a string of its own. */
  const inNotebook = async (name: string, quote: string, near: number): Promise<number | undefined> => {
    const first = afterOpeningFence(quote).trim().split("\n")[0]?.replace(/^[+-]/, "") ?? "";
    return isNotebook(name) ? (await inTree(name))?.(JSON.stringify(first.trim()).slice(1, -1), near) : undefined;
  };

  async function* places({ file, quote }: Finding): AsyncGenerator<{ name: string; find?: QuoteFinder }> {
    const named = nameOf(file);
    // The whole file goes before its diff, which may show the same words only in another place.
    if (!documents.some(({ name, diff }) => name === named && !diff)) {
      yield { name: named, find: await inTree(named) };
    }
    yield* subject.filter(({ name }) => name === named);
    // A finder takes several times the room of its text, so a large diff gets one only where the quote may be.
    const words = leadingWords(quote);
    const mayHold = (text: string): boolean => words.every((word) => text.includes(word));
    yield* subject.filter(({ name, text, diff }) => name !== named && (!diff || mayHold(text)));
    if (!tree || squeeze(quote).length < DISTINCTIVE) return;
    for (const name of await grep(run, tree.checkpoint, words)) yield { name, find: await inTree(name) };
  }

  return async (finding) => {
    const { quote, line: near } = finding;
    const file = nameOf(finding.file);
    if (unread.includes(file)) {
      // Read as UTF-8, each other letter of a one-byte encoding is the replacement character.
      const line = (await inTree(file))?.(quote.replace(/\P{ASCII}/gu, "\uFFFD"), near);
      return { ...finding, file, line: line ?? Math.max(1, near) };
    }
    for await (const { name, find } of places(finding)) {
      const line = find?.(quote, near);
      if (line !== undefined) return { ...finding, file: name, line: (await inNotebook(name, quote, line)) ?? line };
    }
    return undefined;
  };
}

/** The first words of the quote's longest line. */
function leadingWords(quote: string): string[] {
  const lines = afterOpeningFence(quote).split("\n");
  const longest = lines.reduce((a, b) => (b.trim().length > a.trim().length ? b : a), "");
  return (longest.match(/[\p{L}\p{N}_]{1,100}/gu) ?? []).slice(0, 12);
}

/** The files that hold all the words on one line. */
async function grep(run: Run, commit: string, words: string[]): Promise<string[]> {
  if (words.length === 0) return [];
  const patterns = words.flatMap((word) => ["--and", "-e", word]).slice(1);
  const { stdout } = await (await run.repository()).tryGit(["grep", "-lzIF", ...patterns, commit, "--"]);
  const hits = stdout.split("\0").filter(Boolean).slice(0, MAX_CANDIDATES);
  return hits.map((hit) => hit.slice(commit.length + 1));
}
