import type { SubjectDocument } from "./types.ts";

/** What a document's name and delimiters add to a prompt. */
const OVERHEAD = 100;

/** Packs the documents, in order, into parts of about `limit` characters at most. Every character is in one part. */
export function splitSubject(documents: readonly SubjectDocument[], limit: number): SubjectDocument[][] {
  const parts: SubjectDocument[][] = [[]];
  let room = limit;
  for (const piece of documents.flatMap((document) => cut(document, limit))) {
    const size = piece.text.length + OVERHEAD;
    if (size > room && room < limit) {
      parts.push([]);
      room = limit;
    }
    parts.at(-1)?.push(piece);
    room -= size;
  }
  return parts;
}

/** Cuts before a hunk where one begins in the second half of a piece, else after a line. */
function cut(document: SubjectDocument, limit: number): SubjectDocument[] {
  const pieces: SubjectDocument[] = [];
  let rest = document.text;
  while (rest.length > limit) {
    const window = rest.slice(0, limit);
    const breaks = [window.lastIndexOf("\n@@ "), window.lastIndexOf("\n")];
    const whole = /[\uD800-\uDBFF]$/.test(window.slice(-1)) ? limit - 1 : limit;
    const end = (breaks.find((at) => at > limit / 2) ?? whole - 1) + 1;
    pieces.push({ ...document, text: rest.slice(0, end) });
    rest = rest.slice(end);
  }
  return [...pieces, { ...document, text: rest }];
}
