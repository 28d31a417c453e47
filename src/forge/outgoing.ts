import { excerpt } from "../base/text.ts";
import type { PublicText } from "../safety/redact.ts";
import { closeFence, mapUnfenced } from "./markdown.ts";

/** GitHub's limit. larch keeps to it on every forge. */
export const MAX_BODY = 65_536;
export const MAX_TITLE = 256;

/** Room for the markers and the closing line that larch puts around a text. */
const FRAME = 500;
const CUT = "\n\n… (cut to fit the size limit)";
const GAP = "\u200B";

const MENTION = /((?<![a-z\d])@|&#0{0,8}64;|&#x0{0,8}40;|&commat;)(?=[a-z\d&\\])/gi;
const MARKER = /(<!--\s{0,20}larch)(?=:)/gi;
/** Gitea also reopens by a keyword, and writes a pull request as `!7`. */
const KEYWORD = "(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)";
const REFERENCE = String.raw`(?:[\w.-]{1,100}/[\w.-]{1,100})?[#!]\d|GH-\d|https?://\S{1,300}?/(?:issues|pulls?)/\d`;
const CLOSING = new RegExp(String.raw`(?<![a-z])(${KEYWORD}(?:[*_:\s]{1,20}|(?=#)))(?=[[<]?(?:${REFERENCE}))`, "gi");

/**
 * Keeps a text from pinging people, closing issues or passing for one of larch's markers. Code keeps its `@`, so
 * that it can be copied.
 */
export function defuse(text: PublicText): PublicText {
  const unmarked = mapUnfenced(
    text.replace(CLOSING, (lead) => `${lead.trimEnd()} issue `),
    (line) => line.replace(MARKER, `$1${GAP}`),
  );
  const gentle = mapUnfenced(unmarked, (line) =>
    line.replace(/`[^`]+`|[^`]+/g, (part) => (part.startsWith("`") ? part : silence(part))),
  );
  // What looks like code may not be, as inside raw HTML, so a real parser has the last word.
  return (pings(gentle) ? silence(unmarked) : gentle) as PublicText;
}

/** Undoes what `defuse` did to mentions, for a plan that an agent is to follow. */
export function revive(text: string): string {
  return text.replaceAll(`@${GAP}`, "@");
}

export function outgoingBody(text: PublicText, limit = MAX_BODY - FRAME): string {
  // Cutting comes first, since it can turn code into prose.
  for (let keep = limit; ; keep = Math.floor(keep * 0.9)) {
    const cut = text.length > keep ? closeFence(text.slice(0, keep).toWellFormed()) + CUT : closeFence(text);
    const safe = defuse(cut as PublicText);
    if (safe.length <= limit || keep === 0) return safe;
  }
}

export function outgoingTitle(text: PublicText): string {
  return excerpt(defuse(excerpt(text, MAX_TITLE) as PublicText), MAX_TITLE - "[IMPLEMENTING] ".length);
}

/** A code fence that the text cannot close. */
export function codeBlock(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function silence(text: string): string {
  return text.replace(MENTION, `$1${GAP}`);
}

function pings(markdown: string): boolean {
  if (markdown.search(MENTION) === -1) return false;
  const prose = Bun.markdown.html(markdown).replace(/<code[^<>]*>[^<]*<\/code>/g, "");
  return prose.search(MENTION) !== -1;
}
