import { type Html, html, type PanelRound } from "larch/internal";
import { plural, type Verdict } from "larch/plugin";
import { mask } from "./mask.ts";

const TONES: Record<Verdict, string> = { accepted: "good", neutral: "warn", rejected: "muted" };

export function renderFindings(rounds: PanelRound[]): Html {
  if (rounds.length === 0) return html`<p class="muted">No review has finished in this run.</p>`;
  return html`${rounds.map(
    ({ key, reviewers, findings, dropped, degraded }) => html`
<p class="muted">${key && `${key} · `}${plural(reviewers.length, "reviewer")} · ${plural(findings.length, "finding")}${
      dropped > 0 && ` · ${dropped} dropped for quoting text that is not there`
    }</p>
${degraded.map((loss) => html`<p class="warn">${mask(loss)}</p>`)}${findings.map(renderFinding)}`,
  )}`;
}

function renderFinding(finding: PanelRound["findings"][number]): Html {
  const { id, title, body, file, line, quote, severity, focus, scope, verdict, state, authors, votes } = finding;
  const yes = votes.filter(({ vote }) => vote === "yes").length;
  const raisedBy = authors.map(({ reviewer, vendor }) => `${reviewer} (${vendor})`).join(", ");
  const rows = votes.map(
    ({ voter, vendor, vote, severity, reason }) => html`<tr><td class="${vote === "yes" ? "good" : "bad"}">${vote}</td>
<td>${voter} <span class="muted">${vendor}</span></td><td>${severity}</td><td class="prose">${mask(reason)}</td></tr>`,
  );
  const others = (finding.also ?? []).map(
    (other) => html`<p class="muted">Also at <code>${mask(other.file)}:${other.line}</code>: ${mask(other.title)}</p>`,
  );
  return html`<details class="card finding" ${verdict === "accepted" && "open"}>
<summary><span class="badge ${TONES[verdict]}">${votes.length > 0 ? `${verdict} ${yes}/${votes.length}` : "no vote"}</span>
${state && state !== "declined" && html`<span class="badge ${state === "fixed" ? "good" : "warn"}">${state}</span>`}
<b>${id} ${mask(title)}</b> <span class="muted">${severity} · ${focus}${scope === "out" && " · out of scope"}</span></summary>
<p class="muted"><code>${mask(file)}:${line}</code> · raised by ${raisedBy}</p>
<pre class="quote">${mask(quote)}</pre><p class="prose">${mask(body)}</p>${others}
<table class="votes" aria-label="Votes">${rows}</table></details>`;
}
