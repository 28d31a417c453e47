import { renderCost } from "larch/internal";
import { excerpt, plural, type Result, type Run, type Tree } from "larch/plugin";
import { withheld } from "./security.ts";
import type { Built } from "./types.ts";

/** `shipped` is how the run ended on GitHub, where it went there. */
export function summarise(run: Run, tree: Tree, built: Built, shipped?: Result & { filed: { url: string }[] }): Result {
  const { checks, findings, degraded, out_of_scope } = built;
  const security = withheld(built);
  const open = findings.filter(({ state }) => state === "open");
  const red = checks.filter(({ passed }) => !passed);
  const caveats = [
    open.length > 0 && `${plural(open.length, "accepted finding")} still open`,
    red.length > 0 && `${plural(red.length, "check")} failing as before the change`,
    degraded.length > 0 && "the panel was short of members",
  ].filter(Boolean);
  const done = shipped?.message?.replace(/\.$/, "") ?? `Committed to ${tree.branch}`;
  const message = `${done}${caveats.length > 0 ? ` (${caveats.join("; ")})` : ""}.`;
  const usage = run.usage();
  const lines = [
    built.summary.trim(),
    "",
    ...checks.map(
      ({ command, passed }) => `check    ${passed ? "passed" : "FAILS, and did before the change"}: ${command}`,
    ),
    ...(checks.length === 0 ? ["check    none found"] : []),
    ...findings.map(
      ({ id, state, severity, title, file, line }) =>
        `${state.padEnd(8)} ${id} ${severity}: ${excerpt(title, 120)} (${file}:${line})`,
    ),
    ...(findings.length === 0 ? ["review   no findings"] : []),
    ...degraded.map((loss) => `review   ${loss}`),
    ...out_of_scope.filter(({ focus }) => focus !== "security").map(({ title }) => `noticed  ${excerpt(title, 120)}`),
    ...(shipped?.filed ?? []).map(({ url }) => `filed    ${url}`),
    ...security.map(({ title }) => `SECURITY ${excerpt(title, 120)} (not published; see \`larch status ${run.id}\`)`),
    ...(run.options.sandbox ? [] : ["sandbox  OFF"]),
    `cost     ${renderCost(usage)} in ${plural(usage.calls, "call")}`,
    "",
    message,
  ];
  return {
    outcome: "committed",
    hint: shipped ? undefined : `See it with: git diff ${tree.base.slice(0, 12)} ${tree.branch}`,
    commit: tree.head,
    ...shipped,
    message,
    display: lines.join("\n"),
    ...built,
    security_findings: security,
  };
}
