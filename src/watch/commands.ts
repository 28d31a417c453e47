// Reading `/larch WORD [note]` from a comment.
import { type MarkdownLine, readMarkdown } from "../base/markdown.ts";
import { openingMarker } from "../forge/markers.ts";

export interface Command {
  /** In lower case. Empty for a bare `/larch`. */
  word: string;
  note?: string;
}

/** Phones put a no-break space after a completed word, and a full stop after a sentence. */
const COMMAND = /^[ \uFEFF]{0,3}\/larch(?=\s|$)\s*(\S*)(.*)$/is;
const RAW_HTML = /<!--|-->|<(\/?)(?:pre|code|blockquote|samp|kbd|tt)\b/gi;
const MAIL_QUOTE = /^(?:\s*>|On .{1,200} wrote:\s*$|-- ?\s*$)/;

/** Each opens a line of its own. Its note runs on to the next command, a quote, or a mail's signature. */
export function readCommands(body: string): Command[] {
  if (!/\/larch/i.test(body) || openingMarker(body) !== undefined) return [];
  const commands: { word: string; note: string }[] = [];
  const isShownAsCode = followCode();
  let open: { note: string } | undefined;
  for (const line of readMarkdown(body).lines) {
    const [, word, note = ""] = (!isShownAsCode(line) && COMMAND.exec(line.text)) || [];
    if (word !== undefined) {
      const command = { word: word.toLowerCase().replace(/[.,:;!]{1,3}$/, ""), note };
      commands.push(command);
      open = command;
    } else if (!line.fenced && MAIL_QUOTE.test(line.text)) open = undefined;
    else if (open) open.note += line.text;
  }
  return commands.map(({ word, note }) => ({ word, note: note.replace(/\r\n?/g, "\n").trim() || undefined }));
}

/** Is given each line in turn. Besides Markdown's blocks it follows raw HTML, and inline code that spans lines. */
function followCode(): (line: MarkdownLine) => boolean {
  let [depth, isHidden] = [0, false];
  let ticks: string | undefined;
  return ({ text, quotedOrCode }) => {
    const isInside = quotedOrCode || depth > 0 || isHidden || ticks !== undefined;
    if (quotedOrCode || text.trim() === "") ticks = undefined;
    const parts = quotedOrCode && depth === 0 && !isHidden ? [] : text.split(/(`+)/);
    for (const part of parts) {
      if (part.startsWith("`")) ticks = ticks === part ? undefined : (ticks ?? part);
      for (const [tag, closing] of ticks === undefined ? part.matchAll(RAW_HTML) : []) {
        if (closing === undefined) isHidden = tag === "<!--";
        else if (!isHidden) depth = Math.max(0, depth + (closing ? -1 : 1));
      }
    }
    return isInside;
  };
}
