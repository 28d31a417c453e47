import { codeBlock, printable, splitAtFences, stands } from "larch/internal";
import { excerpt, plural, type ReviewFinding, type ReviewOutcome } from "larch/plugin";
import { caveatsOf, groupFindings, isFolded, labelsOf, remarksOn, summarise } from "./summary.ts";

export function renderMarkdown(outcome: ReviewOutcome, shown: ReviewFinding[]): string {
  const caveats = caveatsOf(outcome).map((caveat) => `- ${inline(caveat)}`);
  const groups = groupFindings(shown).flatMap(({ heading, findings }) => {
    const nits = findings.filter(isFolded);
    return [
      `## ${heading}`,
      ...findings.filter((one) => !isFolded(one)).map(renderFinding),
      nits.length > 0 && folded(plural(nits.length, "nit"), nits.map(renderFinding).join("\n\n")),
    ];
  });
  return printable(["# Review", summarise(outcome), caveats.join("\n"), ...groups].filter(Boolean).join("\n\n"));
}

/** For a pull request, where the place is given by the line that the comment is on. */
export function renderComment(finding: ReviewFinding): string {
  const scope = finding.scope === "out" ? ", not caused by this change" : "";
  const detail = isFolded(finding) ? folded("Details", renderDetail(finding)) : renderDetail(finding);
  return printable(`**${inline(finding.title)}** (${labelsOf(finding)}${scope})\n\n${detail}`);
}

function folded(summary: string, markdown: string): string {
  return `<details><summary>${summary}</summary>\n\n${markdown}\n\n</details>`;
}

function renderFinding(finding: ReviewFinding): string {
  const title = `${finding.id} ${inline(finding.title)}`;
  const place = `${inline(`${finding.file}:${finding.line}`)} (${labelsOf(finding)})`;
  return stands(finding) || finding.undecided
    ? `### ${title}\n\n${place}\n\n${renderDetail(finding)}`
    : `- ${title}: ${place}`;
}

function renderDetail(finding: ReviewFinding): string {
  return [codeBlock(finding.quote), prose(finding.body.trim()), ...remarksOn(finding).map(inline)].join("\n\n");
}

function inline(text: string): string {
  return escapeMarkup(excerpt(text, 600));
}

/** A model's text keeps its code, and can bring in no image, disguised link, heading or HTML. */
function prose(text: string): string {
  return splitAtFences(text, ({ closed, lead }) => closed && lead.trim() === "")
    .map((piece) =>
      typeof piece === "string" ? piece.trim().split("\n").map(escapeMarkup).join("\n") : codeBlock(piece.content),
    )
    .filter(Boolean)
    .join("\n\n");
}

/** Of one line. A span in single backticks stays code; a pipe in it could end it inside a table. */
function escapeMarkup(line: string): string {
  return line.replace(/(?<!`)`[^`]+`(?!`)|[\\`<[\]#~*|]|^(?=\s*[=-]+\s*$)/g, (match) =>
    match.length > 1 ? match : `\\${match}`,
  );
}
