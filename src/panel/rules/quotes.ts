import { afterOpeningFence } from "../../base/markdown.ts";
import type { SubjectDocument } from "./types.ts";

/** Text without its white space, and where each of its lines begins. */
interface Haystack {
  text: string;
  starts: number[];
  numbers: number[];
}

type NumberedLine = [number: number, text: string];

/** Gives the line where the quote begins, of several the nearest to `near`. */
export type QuoteFinder = (quote: string, near: number) => number | undefined;

export function squeeze(text: string): string {
  return text.replace(/\s+/g, "");
}

/** In a diff, lines are those of the new file; a deleted line has the number of the line that took its place. */
export function createQuoteFinder({ text, diff }: Omit<SubjectDocument, "name">): QuoteFinder {
  const lines = text.split("\n");
  const views = diff ? viewsOfDiff(lines) : [lines.map((line, index): NumberedLine => [index + 1, line])];
  const haystacks = views.map(haystackOf);
  return (quote, near) => {
    for (const needle of readingsOf(quote)) {
      for (const haystack of haystacks) {
        const line = nearestLine(haystack, needle, near);
        if (line !== undefined) return line;
      }
    }
    return undefined;
  };
}

/** The quote as written, and without the code fence, the diff's signs or the line numbers that models copy along. */
function readingsOf(quote: string): string[] {
  const unfenced = afterOpeningFence(quote.trim()).replace(/^`+|(?<!`)`+$/g, "");
  const bare = [/^[+-]/gm, /^ *\d+ ?[:|→\t]/gm].map((margin) => unfenced.replace(margin, ""));
  return [...new Set([quote, unfenced, ...bare].map(squeeze))].filter(Boolean);
}

/** The new side, the old side, and the diff as it was shown. */
function viewsOfDiff(lines: string[]): NumberedLine[][] {
  const added: NumberedLine[] = [];
  const removed: NumberedLine[] = [];
  const shown: NumberedLine[] = [];
  let number = 0;
  for (const line of lines) {
    const hunk = /^@@ -\S+ \+(\d+)/.exec(line);
    if (hunk) number = Math.max(1, Number(hunk[1]));
    shown.push([Math.max(1, number), line]);
    if (number === 0) continue;
    if (line[0] === " " || line[0] === "-") removed.push([number, line.slice(1)]);
    if (line[0] === " " || line[0] === "+" || line === "") added.push([number++, line.slice(1)]);
  }
  return [added, removed, shown];
}

function haystackOf(lines: NumberedLine[]): Haystack {
  const pieces = lines.map(([, text]) => squeeze(text));
  const starts: number[] = [];
  let length = 0;
  for (const piece of pieces) {
    starts.push(length);
    length += piece.length;
  }
  return { text: pieces.join(""), starts, numbers: lines.map(([number]) => number) };
}

function nearestLine({ text, starts, numbers }: Haystack, needle: string, near: number): number | undefined {
  let best: number | undefined;
  let row = 0;
  for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, starts[row + 1] ?? text.length)) {
    while ((starts[row + 1] ?? Infinity) <= at) row++;
    const line = numbers[row] ?? 1;
    if (best === undefined || Math.abs(line - near) < Math.abs(best - near)) best = line;
    if (line >= near) break;
  }
  return best;
}
