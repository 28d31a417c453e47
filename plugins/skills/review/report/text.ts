import { printable, stands } from "larch/internal";
import { excerpt, type ReviewFinding, type ReviewOutcome } from "larch/plugin";
import { caveatsOf, groupFindings, isFolded, labelsOf, remarksOn, summarise } from "./summary.ts";

export function renderText(outcome: ReviewOutcome, shown: ReviewFinding[]): string {
  const ending = [...caveatsOf(outcome), summarise(outcome)].join("\n");
  return [renderFindings(shown), printable(ending)].filter(Boolean).join("\n\n");
}

export function renderFindings(shown: ReviewFinding[]): string {
  const groups = groupFindings(shown).flatMap(({ heading, findings }) => [
    `${heading}:`,
    ...findings.filter((one) => !isFolded(one)).map(renderFinding),
    findings.filter(isFolded).map(renderNit).join("\n"),
  ]);
  return printable(groups.filter(Boolean).join("\n\n"));
}

function renderNit({ id, title, file, line }: ReviewFinding): string {
  return `  ${id} nit: ${excerpt(title, 300)} (${file}:${line})`;
}

function renderFinding(finding: ReviewFinding): string {
  const { id, title, file, line, quote, body } = finding;
  const detail =
    stands(finding) || finding.undecided
      ? [quote.trimEnd().replace(/^/gm, "| "), body.trim(), ...remarksOn(finding)]
      : [];
  const lines = [`${file}:${line} (${labelsOf(finding)})`, ...detail].join("\n");
  return `  ${id} ${excerpt(title, 300)}\n${lines.replace(/^/gm, "     ")}`;
}
