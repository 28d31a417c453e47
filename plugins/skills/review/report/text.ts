import { printable, stands } from "larch/internal";
import { excerpt, type ReviewFinding, type ReviewOutcome } from "larch/plugin";
import { caveatsOf, groupFindings, labelsOf, remarksOn, summarise } from "./summary.ts";

export function renderText(outcome: ReviewOutcome, shown: ReviewFinding[]): string {
  const ending = [...caveatsOf(outcome), summarise(outcome)].join("\n");
  return [renderFindings(shown), printable(ending)].filter(Boolean).join("\n\n");
}

export function renderFindings(shown: ReviewFinding[]): string {
  const groups = groupFindings(shown).flatMap(({ heading, findings }) => [
    `${heading}:`,
    ...findings.map(renderFinding),
  ]);
  return printable(groups.join("\n\n"));
}

function renderFinding(finding: ReviewFinding): string {
  const { id, title, file, line, quote, body } = finding;
  const detail = stands(finding) ? [quote.trimEnd().replace(/^/gm, "| "), body.trim(), ...remarksOn(finding)] : [];
  const lines = [`${file}:${line} (${labelsOf(finding)})`, ...detail].join("\n");
  return `  ${id} ${excerpt(title, 300)}\n${lines.replace(/^/gm, "     ")}`;
}
