import { printable } from "larch/internal";
import { excerpt, plural } from "larch/plugin";
import { type CheckedCitation, type CheckedConclusions, placeOf, REFERENCE } from "./citations.ts";
import type { Lane } from "./replies.ts";
import type { JudgedClaim, JudgedConclusions, Judgement } from "./verdicts.ts";

export interface LaneResult extends Lane {
  vendor: string;
  account: CheckedConclusions;
}

export interface Report {
  question: string;
  /** Such as "commit 1a2b3c4". */
  revision: string;
  lanes: LaneResult[];
  synthesis: JudgedConclusions;
  degraded: string[];
}

const MAX_QUOTE_LENGTH = 240;

/** Only this function writes the report's structure and marks. What models wrote is set in it as text. */
export function renderReport({ question, revision, lanes, synthesis, degraded }: Report): string {
  const strays = new Map(synthesis.strays);
  const prose = (text: string): string => markStrays(text, strays);
  const line = (text: string): string => prose(excerpt(text, 2000));
  const claim = (judged: JudgedClaim): string =>
    [
      `- ${line(judged.statement)}`,
      ...[...judged.citations.map(renderCitation), ...doubtsOn(judged)].map((note) => `  - ${note}`),
    ].join("\n");

  const confirmed = synthesis.claims.filter(({ confirmed }) => confirmed);
  const unconfirmed = synthesis.claims.filter(({ confirmed }) => !confirmed);
  const kept = new Set(citationsOf(synthesis).map(renderCitation));
  const failed = lanes.flatMap(({ account }) => citationsOf(account)).filter(({ verified }) => !verified);
  const dropped = [...new Set(failed.map(renderCitation))].filter((citation) => !kept.has(citation));
  const standing = `Confirmed: ${confirmed.length} of ${plural(synthesis.claims.length, "claim")}.`;

  const sections: [string, string[]][] = [
    [
      "Answer",
      [quoteBlock(prose(synthesis.answer)), "", [standing, ...objections(synthesis.judgement, "the answer")].join(" ")],
    ],
    ["Confirmed claims", confirmed.map(claim)],
    ["Claims that were not confirmed", unconfirmed.map(claim)],
    ["Citations that failed in the lanes", dropped.map((citation) => `- ${citation}`)],
    ["Open questions", synthesis.open_questions.map((open) => `- ${line(open)}`)],
    [
      "Method",
      [
        `Models wrote this from ${revision}. Code looked up each quote, and a panel of models voted on each claim.`,
        "",
        ...lanes.map(({ title, vendor }) => `- Lane: ${asText(excerpt(title, 200))} (${vendor})`),
        ...degraded.map((loss) => `- **Incomplete:** ${asText(excerpt(loss, 600))}`),
      ],
    ],
  ];
  const rendered = sections.flatMap(([heading, lines]) =>
    lines.length > 0 ? [`## ${heading}\n\n${lines.join("\n")}`] : [],
  );
  return printable(`${["## Question", quoteBlock(asText(question)), ...rendered].join("\n\n")}\n`);
}

function citationsOf({ claims }: CheckedConclusions): CheckedCitation[] {
  return claims.flatMap(({ citations }) => citations);
}

function renderCitation(citation: CheckedCitation): string {
  const cited = [placeOf(citation), citation.quote].map((text) => codeSpan(excerpt(text, MAX_QUOTE_LENGTH)));
  return `${citation.verified ? "" : `${unverified(citation.problem ?? "")} `}${cited.filter(Boolean).join(": ")}`;
}

function unverified(problem: string): string {
  return `**[UNVERIFIED: ${asText(problem)}]**`;
}

function doubtsOn(claim: JudgedClaim): string[] {
  return [...(claim.citations.length === 0 ? [unverified("it cites nothing")] : []), ...objections(claim, "it")];
}

function objections({ verdict, votes }: Judgement, subject: string): string[] {
  if (verdict === "accepted") return [];
  const against = votes.filter(({ vote }) => vote === "no");
  const reason = asText(excerpt(against[0]?.reason ?? "", 400));
  return [
    `**The panel did not accept ${subject}** (${votes.length - against.length} of ${plural(votes.length, "vote")}). ${reason}`.trim(),
  ];
}

/** The marks follow each line, where no code span or link can swallow them. */
function markStrays(text: string, strays: Map<string, string>): string {
  const marked = text.split("\n").map((line) => {
    const marks = [...new Set(line.match(REFERENCE))].flatMap((reference) => {
      const problem = strays.get(reference);
      return problem ? [`**[UNVERIFIED ${codeSpan(reference)}: ${asText(problem)}]**`] : [];
    });
    return [asText(line), ...marks].join(" ");
  });
  return marked.join("\n");
}

/** Keeps code spans and emphasis. HTML, images, links and fences, which could hide a mark or load a URL, become text. */
function asText(text: string): string {
  return printable(text)
    .replace(/(?<!`)`[^`\n<[]+`(?!`)|[\\`<[]|~(?=~)/g, (part) => (part.length > 1 ? part : `\\${part}`))
    .replace(/^(\s*)#/gm, "$1\\#");
}

function quoteBlock(text: string): string {
  return text.trim().replace(/^/gm, "> ");
}

function codeSpan(text: string): string {
  const fence = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return text && (fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`);
}
