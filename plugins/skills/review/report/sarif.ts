import { FOCUSES, sha256, stands } from "larch/internal";
import { type Finding, type ReviewFinding, type ReviewOutcome, redact, type Severity } from "larch/plugin";
import { remarksOn } from "./summary.ts";

const LEVELS: Record<Severity, string> = { blocker: "error", major: "error", minor: "warning", nit: "note" };

/** SARIF 2.1.0, with the findings that are accepted and not fixed. */
export function renderSarif({ findings, degraded }: ReviewOutcome, version: string): string {
  const rules = FOCUSES.map((id) => ({ id, shortDescription: { text: `A finding on ${id}` } }));
  const notifications = degraded.map((text) => ({ level: "warning", message: sarifMessage(text) }));
  const run = {
    tool: { driver: { name: "larch", version, rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
    results: findings.filter(stands).map(resultOf),
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return JSON.stringify(log, null, 2);
}

function resultOf(finding: ReviewFinding): object {
  const { id, title, body, file, quote, severity, focus, scope, proof, also } = finding;
  return {
    ruleId: focus,
    level: LEVELS[severity],
    message: sarifMessage([title, body, ...remarksOn(finding)].join("\n\n")),
    locations: [locationOf(finding)],
    relatedLocations: also?.map((other, at) => ({ id: at + 1, ...locationOf(other) })),
    partialFingerprints: { "quoteHash/v1": sha256(`${file}\n${redact(quote).replace(/\s+/g, "")}`) },
    properties: { id, severity, scope, proof: proof?.status },
  };
}

function locationOf({ file, line, quote }: Finding): object {
  const uri = file.toWellFormed().split("/").map(encodeURIComponent).join("/");
  const region = { startLine: line, snippet: { text: redact(quote) } };
  return { physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region } };
}

/** In a SARIF message, `[text](target)` is a link, and a brace that is not doubled is a placeholder. */
function sarifMessage(text: string): { text: string } {
  return { text: redact(text).replaceAll("](", "] (").replace(/[{}]/g, "$&$&") };
}
