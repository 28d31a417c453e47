import { type EvidenceRecord, leadWithDoubts, renderCost, renderEvidenceText } from "larch/internal";
import { excerpt, plural, type Result, type Run, type Tree } from "larch/plugin";
import { withheld } from "./security.ts";
import type { Built } from "./types.ts";

type Shipped = Result & { filed: { url: string }[]; verdict?: EvidenceRecord };

/** `ending` is how the run ended on the forge, where it went there. */
export function summarise(run: Run, tree: Tree, built: Built, ending?: Shipped): Result {
  const { verdict: first, ...account } = built;
  const { verdict = first, ...shipped } = ending ?? ({} as Partial<Shipped>);
  const { findings, checks: { reports: checks = [] } = {} } = verdict.dossier;
  const { degraded, dropped, out_of_scope } = account;
  const security = withheld({ findings, out_of_scope });
  const open = findings.filter(({ state }) => state === "open");
  const flaky = checks.filter(({ standing, flaky_tests }) => standing === "flaky" || flaky_tests?.length);
  const caveats = [
    open.length > 0 && `${plural(open.length, "accepted finding")} still open`,
    flaky.length > 0 && plural(flaky.length, "flaky check"),
    degraded.length > 0 && "the panel was short of members",
  ].filter(Boolean);
  const done = shipped.message?.replace(/\.$/, "") ?? `Committed to ${tree.branch}`;
  const message = leadWithDoubts(verdict.evidence, `${done}${caveats.length > 0 ? ` (${caveats.join("; ")})` : ""}.`);
  const usage = run.usage();
  const lines = [
    built.summary.trim(),
    "",
    ...findings.flatMap(({ id, state, severity, title, file, line, note }) => [
      `${state.padEnd(8)} ${id} ${severity}: ${excerpt(title, 120)} (${file}:${line})`,
      ...(state === "open" && note ? [`         ${excerpt(note, 400)}`] : []),
    ]),
    ...(findings.length === 0 ? [`review   ${dropped > 0 ? "no finding that could be placed" : "no findings"}`] : []),
    ...(dropped > 0 ? [`review   dropped ${plural(dropped, "finding")} whose quote is not in the code`] : []),
    ...degraded.map((loss) => `review   ${loss}`),
    ...out_of_scope.filter(({ focus }) => focus !== "security").map(({ title }) => `noticed  ${excerpt(title, 120)}`),
    ...(shipped.filed ?? []).map(({ url }) => `filed    ${url}`),
    ...security.map(({ title }) => `SECURITY ${excerpt(title, 120)} (not published; see \`larch status ${run.id}\`)`),
    ...(run.options.sandbox ? [] : ["sandbox  OFF"]),
    `cost     ${renderCost(usage)} in ${plural(usage.calls, "call")}`,
    "",
    renderEvidenceText(verdict.rows),
    "",
    message,
  ];
  return {
    outcome: "committed",
    hint: ending ? undefined : `See it with: git diff ${tree.base.slice(0, 12)} ${tree.branch}`,
    commit: tree.head,
    ...shipped,
    message,
    display: lines.join("\n"),
    ...account,
    checks,
    findings,
    evidence: verdict.evidence,
    security_findings: security,
  };
}
